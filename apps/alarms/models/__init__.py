from apps.alarms.models.exceedances import Alarm, Alarms, Basis, Level, Revision

__all__ = ["Alarm", "Alarms", "Basis", "Level", "Revision"]
