"""What only an incident report has: the event itself, the limits and neighbours then, and who did what."""

from django.db.models import Q

from apps.alarms.models import Alarm, Event
from apps.reports.document import Cell, Table, column, table
from apps.reports.report import Report
from apps.reports.sections.alarms import remarks_on
from apps.reports.sections.context import when_column
from apps.reports.stints import place_at
from apps.reports.wording import exactly, named, timed, words
from apps.sensors.models import Calibration
from apps.sites.shifts import shift_at
from apps.sites.templatetags.mine import amount, when


def facts(report: Report) -> list[Cell]:
    entry = report.entry
    found: list[Cell] = [{"note": "Level", "text": entry.get_level_display(), "tone": entry.level}]
    if entry.is_exceedance:
        peak = "Over range" if entry.peak is None else "≥ " * entry.over_range + amount(entry.peak, entry.unit)
        found += [{"note": "Peak", "text": peak}, {"note": "Limit", "text": amount(entry.limit, entry.unit)}]
        found.append({"note": "Time over, with any gaps", "text": exactly(entry.seconds_beyond)})
    return [*found, {"note": "Lasted", "text": "Not ended" if entry.is_open else exactly(entry.seconds)}]


def event(report: Report) -> Table:
    entry, sensor = report.entry, report.entry.sensor
    is_superseded = entry.is_exceedance and Alarm.objects.superseded().filter(pk=entry.pk).exists()
    by = f"By {entry.acknowledged_by} at" if entry.acknowledged_by else "At"
    answered = f"{by} {when(entry.acknowledged_at)}" if entry.acknowledged_at else "No"
    if entry.is_exceedance:
        what = f"{sensor.get_kind_display()} at {sensor.tag}, peaking at {when(entry.peak_time)}"
    else:
        what = ". ".join(filter(None, [entry.title, entry.detail]))
    lines = {
        "What": what,
        "Place at the time": sensor and place_at(sensor, report.whereabouts, entry.start_time),
        "Began": f"{when(entry.start_time)}, in the shift “{shift_at(report.site, entry.start_time).name}”",
        "Ended": "Not yet" if entry.is_open else when(entry.cleared_time),
        "Acknowledged": answered,
        "Cause": entry.cause or "None recorded",
        "Action taken": entry.action or "None recorded",
        "A model's opinion": getattr(entry, "suggestion", ""),
        "Remarks": remarks_on(entry),
        "Superseded": is_superseded and f"This entry no longer stands: {entry.superseded_by.reason}",
    }
    rows = [[words(label), words(text)] for label, text in lines.items() if text]
    return table("The event", [column("Item", 90), column("Record", 0, {"Record": 110})], rows, sheet="Event")


def limits_then(report: Report) -> Table:
    entry, where = report.entry, report.whereabouts
    near = where.neighbours(entry.sensor_id, entry.start_time)
    roles = {sensor.pk: side for side in ("upwind", "downwind") for sensor in getattr(near, side)}
    rows = []
    for sensor in report.sensors:
        placement = where.at(sensor.pk, entry.start_time)
        role = "This sensor" if sensor.pk == entry.sensor_id else roles.get(sensor.pk, "not in its airway").capitalize()
        rows.append(
            [
                named(sensor.tag, place_at(sensor, where, entry.start_time)),
                *(words(sensor.get_kind_display()), words(placement.airway if placement else ""), words(role)),
                words("; ".join(sensor.timeline.at(entry.start_time).describe()) or "None"),
            ]
        )
    columns = [column("Sensor", 120, {"Sensor": 14, "Place": 30}), column("Kind", 70), column("Airway", 80)]
    columns += [column("Position", 76), column("Limits")]
    remark = "" if roles else "No neighbours were recorded for that time. Sensors are put in order on the mine plan."
    return table("Neighbours and limits when it began", columns, rows, sheet="Neighbours", remark=remark)


def log(report: Report, most: int) -> Table:
    """With the other levels that the same sensor reached meanwhile."""
    entry = report.entry
    about = Q(alert=entry.pk)
    if entry.is_exceedance:
        same = Alarm.objects.published().filter(sensor=entry.sensor_id)
        about = Q(alarm__in=same.filter(start_time__lte=entry.end_time, end_time__gte=entry.start_time))
    events = Event.objects.filter(about).select_related("user", "alarm")
    rows = [
        [
            *(timed(one.time), words((one.alarm or entry).get_level_display()), words(one.get_kind_display())),
            *(words(str(one.user or "")), words(one.text)),
        ]
        for one in events[:most]
    ]
    columns = [when_column("Logged"), column("Level", 50), column("Event", 76), column("By", 70), column("Detail")]
    return table("Event log", columns, rows, total=events.count(), empty="Nothing was logged, as is so for uploads.")


def calibrations(report: Report) -> list[Calibration]:
    """Those in the period, after each sensor's last one before it."""
    before = (sensor.calibrations.filter(end_time__lt=report.start).first() for sensor in report.sensors)
    return [*sorted(filter(None, before), key=lambda one: one.start_time), *report.calibrations]
