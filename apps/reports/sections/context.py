"""What else bears on the figures: calibrations, hand-held readings, outages, and changes of limits and places."""

from collections.abc import Iterable

from apps.reports import hand_held
from apps.reports.document import Cell, Column, Table, column, number_column, table
from apps.reports.report import Report
from apps.reports.stints import place_at
from apps.reports.wording import lasting, measured, named, timed, words
from apps.sensors.models import Calibration, Placement, Sensor, SensorChange
from apps.sensors.quality import DataQuality
from apps.sites.templatetags.mine import amount

SENSOR = column("Sensor", 110, {"Sensor": 14, "Place": 30})
MINUTES = number_column("Lasted", 56, {"Minutes": 10})


def when_column(title: str) -> Column:
    return column(title, 88, {title: 20})


def calibrations(
    report: Report, rows: Iterable[Calibration], empty: str = "", remark: str = "", total: int = 0
) -> Table:
    columns = [when_column("Start"), SENSOR, MINUTES, number_column("Test gas", 48), number_column("It read", 48)]
    columns.append(column("Outcome", 0, {"Outcome": 16, "By": 18, "Note": 50}))
    cells = [_calibration(report, one) for one in rows]
    return table("Calibrations", columns, cells, total=total, empty=empty, remark=remark)


def _calibration(report: Report, one: Calibration) -> list[Cell]:
    outcome = one.get_outcome_display() or ("No outcome recorded" if one.is_over else "Under way")
    return [
        *(timed(one.start_time), _sensor(report, one.sensor, one.start_time), lasting(one.seconds)),
        *(measured(value, one.sensor.unit) for value in (one.test_gas, one.reading)),
        {
            "text": outcome,
            "tone": "attention" if one.outcome in Calibration.NOT_DONE else "",
            "note": ". ".join(filter(None, [one.started_by, one.note])),
            "values": [outcome, one.started_by, one.note],
        },
    ]


def hand_readings(report: Report, most: int, empty: str = "") -> Table:
    rows: list[list[Cell]] = []
    for one, fixed in hand_held.beside_fixed(report.hand_readings[:most]):
        converted = hand_held.in_sensors_unit(one)
        value, unit = (one.value, one.unit) if converted is None else (converted, one.sensor.unit)
        said = [one.taken_by, one.instrument, one.note, one.entered_by, one.struck_out]
        note = ". ".join(filter(None, [f"Entered by {one.entered_by}", one.struck_out]))
        taken: Cell = {"text": amount(value, unit), "tone": hand_held.level_of(one), "values": [value, unit]}
        rows.append(
            [
                *(timed(one.time), _sensor(report, one.sensor, one.time)),
                taken | {"flag": "Struck out" if one.struck_out else "Another unit" * (converted is None)},
                words("No data") if fixed is None else measured(fixed, one.sensor.unit),
                {"text": ". ".join(filter(None, said[:3])), "note": note, "values": said},
            ]
        )
    columns = [when_column("Time"), SENSOR, number_column("Hand-held", 62, {"Hand-held": 11, "Unit": 8})]
    headings = {"Taken by": 18, "Instrument": 18, "Note": 40, "Entered by": 18, "Struck out": 40}
    columns += [number_column("Fixed sensor", 62), column("Taken by, with", 0, headings)]
    return table("Hand-held readings", columns, rows, total=report.hand_readings.count(), empty=empty)


def outages(report: Report, with_gaps: bool = False) -> Table:
    """The server's own downtime and, with `with_gaps`, each sensor's longest gaps."""
    spans = [(start, end, "The server was not watching") for start, end in report.outages]
    total = len(spans)
    for sensor in report.sensors if with_gaps else ():
        gaps = DataQuality(sensor, report.start, report.end).gaps
        spans += [(gap.start, gap.end, f"No measured reading from {sensor.tag}") for gap in gaps.longest]
        total += gaps.count
    rows = [
        [timed(start), timed(end), lasting((end - start) / 1000), words(what)] for start, end, what in sorted(spans)
    ]
    columns = [when_column("From"), when_column("Up to"), MINUTES, column("What")]
    empty = "None: the server was not down, and these sensors have no gaps." * with_gaps
    return table("Outages", columns, rows, total=total, empty=empty)


def changes(report: Report) -> Table:
    """Who changed a limit or moved a sensor, with effect from within the period."""
    within = {"sensor__in": report.sensor_ids, "since__gt": report.start, "since__lt": report.end}
    found = [
        (one.since, one.sensor, f"{one.get_action_display()}: {one.place}", one.by, one.reason)
        for one in Placement.objects.filter(**within).select_related("sensor")
    ]
    found += [
        (
            one.since,
            one.sensor,
            "; ".join(one.sensor.timeline.at(one.since).describe()) or "No limits",
            one.by,
            one.reason,
        )
        for one in SensorChange.objects.filter(**within).select_related("sensor")
        if one.since is not None
    ]
    rows: list[list[Cell]] = [
        [timed(since), _sensor(report, sensor, since), words(what), {"text": why, "note": by, "values": [why, by]}]
        for since, sensor, what, by, why in sorted(found, key=lambda row: row[0])
    ]
    columns = [when_column("From"), SENSOR, column("Now"), column("Why, and by whom", 0, {"Why": 50, "By": 18})]
    return table("Changes of limits and places", columns, rows, sheet="Changes")


def _sensor(report: Report, sensor: Sensor, time: int) -> Cell:
    return named(sensor.tag, place_at(sensor, report.whereabouts, time))
