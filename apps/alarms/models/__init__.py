from apps.alarms.models.alerts import Alert, AlertKind, AlertLevel
from apps.alarms.models.entries import ADVISORY, RANKS, Entry, State
from apps.alarms.models.exceedances import Alarm, Alarms, Basis, Level, Revision, Rule
from apps.alarms.models.log import Event
from apps.alarms.models.notifications import Destination, Message, Step
from apps.alarms.models.plans import ActionPlan, ResponsePolicy

__all__ = [
    "ADVISORY",
    "RANKS",
    "ActionPlan",
    "Alarm",
    "Alarms",
    "Alert",
    "AlertKind",
    "AlertLevel",
    "Basis",
    "Destination",
    "Entry",
    "Event",
    "Level",
    "Message",
    "ResponsePolicy",
    "Revision",
    "Rule",
    "State",
    "Step",
]
