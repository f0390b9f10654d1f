"""Exceedances and other alarms, with their causes and the actions taken."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Count, QuerySet

from apps.alarms.board import RANK
from apps.alarms.models import RANKS, Alarm, Alert, Basis, Entry
from apps.reports.choosing import report_around
from apps.reports.document import Cell, Link, Table, column, moment, number_column, table
from apps.reports.models import Kind
from apps.reports.report import Report
from apps.reports.stints import place_at
from apps.reports.wording import counted, exactly, lasting, measured, named, timed, words
from apps.sensors.limits import sign_of
from apps.sites.templatetags.mine import amount, when

SENSOR = column("Sensor", 70, {"Sensor": 14, "Place": 30})
LEVEL = column("Level", 55, {"Level": 9})
START = column("Start", 54, {"Start": 20})
LASTED = number_column("Lasted", 56, {"Ended": 20, "Minutes": 10})
LASTED_AND_OVER = number_column("Lasted", 62, LASTED["sheet"] | {"Minutes over": 10})
ANSWER = column("Cause and action", 0, {"Cause": 50, "Action taken": 50, "Acknowledged by": 18, "Remarks": 40})
PEAK = number_column("Peak", 75, {"Peak": 10, "Peak time": 20, "Unit": 8})
LIMIT = number_column("Limit", 40, {"Limit": 8})
THROUGH_GAPS = "Missing data ends no exceedance, so its time includes any gap, which the table “Sensors” leaves out."
NONE_FOUND = "None was registered. That says nothing of the time without data."


def exceedances(report: Report, most: int) -> Table:
    columns = [START, LEVEL, SENSOR, PEAK, LIMIT, LASTED_AND_OVER, ANSWER]
    ids, times, levels, _ = report.onsets
    worst = [pk for *_, pk in sorted(zip([-RANKS[level] for level in levels], times, ids, strict=True))[:most]]
    found = Alarm.objects.select_related("acknowledged_by").in_bulk(worst)
    rows = [
        [_start(one), _level(one), _sensor(report, one), _peak(one), _limit(one), _lasted(one), _answer(one)]
        for one in _oldest_first(report, found.values())
    ]
    return table("Exceedances", columns, rows, sheet="Alarms", total=len(ids), empty=NONE_FOUND, remark=THROUGH_GAPS)


def superseded(report: Report, most: int) -> Table:
    rows: list[list[Cell]] = [
        [
            *(_start(one), words(one.get_level_display()), _sensor(report, one), _peak(one), _limit(one)),
            {"text": one.superseded_by.reason, "note": when(one.superseded_by.published_at)},
        ]
        for one in _worst(report, report.superseded.select_related("superseded_by"), most)
    ]
    return table(
        "Superseded entries",
        [START, LEVEL, SENSOR, PEAK, LIMIT, column("Superseded by")],
        rows,
        total=report.superseded.count() if len(rows) == most else 0,
        remark="These were registered, and later data or a correction has since replaced or withdrawn them.",
    )


def alerts(report: Report, most: int) -> Table:
    rows: list[list[Cell]] = [
        [
            *(_start(one), _level(one)),
            {"text": one.title, "note": one.get_kind_display(), "values": [one.get_kind_display(), one.title]},
            *(_lasted(one), _answer(one)),
        ]
        for one in _worst(report, report.alerts, most)
    ]
    columns = [START, LEVEL, column("What", 0, {"Kind": 18, "What": 50}), LASTED, ANSWER]
    return table("Faults, fire and other alarms", columns, rows, sheet="Other alarms", total=report.alerts.count())


def by_sensor(report: Report, most: int) -> Table:
    """The count, total time and peak that AQ 6201 asks of an alarm record, for at most so many of the worst sensors."""
    alike = report.alarms.order_by().values_list("sensor", "level", "rule", "basis", "limit").annotate(Count("pk"))
    worst_first = [row[0] for row in sorted(alike, key=lambda row: (-RANKS[row[1]], -row[-1], row[0]))]
    chosen = list(dict.fromkeys(worst_first))[:most]
    groups: dict[tuple[Any, ...], list[Alarm]] = defaultdict(list)
    for one in _with_sensors(report, report.alarms.filter(sensor__in=chosen)):
        place = place_at(one.sensor, report.whereabouts, one.start_time)
        groups[one.sensor.tag, place, -one.rank, one.rule, one.basis, one.limit].append(one)
    rows = []
    for (tag, place, *_), alarms in sorted(groups.items()):
        first = alarms[0]
        worst = max(alarms, key=lambda one: float("inf") if one.peak is None else sign_of(one.rule) * one.peak)
        remarks = ". ".join(filter(None, [_basis(first), first.rule_words]))
        name = named(tag, place) | {"flag": remarks, "values": [tag, place, remarks]}
        seconds, unexplained = sum(one.seconds_beyond for one in alarms), sum(not one.cause for one in alarms)
        rows.append(
            [
                *(name, _level(first), _limit(first), counted(len(alarms)), lasting(seconds), _peak(worst)),
                counted(unexplained, "attention"),
            ]
        )
    columns = [column("Sensor", 0, SENSOR["sheet"] | {"Remarks": 30}), LEVEL, LIMIT, number_column("Count", 40)]
    columns += [number_column("Time over", 70, {"Minutes over": 12}), PEAK, number_column("No cause", 46)]
    remark = f"An exceedance that runs past either end of the period is counted whole. {THROUGH_GAPS}"
    return table("By sensor", columns, rows, total=len(worst_first), remark=remark)


def by_part(report: Report) -> Table:
    """A day's exceedances by shift, or a month's by day, each in the part in which it began."""
    kind, name = (Kind.SHIFT, "shift") if report.kind == Kind.DAILY else (Kind.DAILY, "day")
    parts = [report_around(report.site, kind, report.start)]
    while parts[-1].end < report.end:
        parts.append(report_around(report.site, kind, parts[-1].end))
    starts, counts = [part.start for part in parts], [Counter[str]() for _ in parts]
    for _, start, level, lacks_cause in zip(*report.onsets, strict=True):
        count = counts[bisect_right(starts, start, lo=1) - 1]
        count[level] += 1
        count["unexplained"] += lacks_cause
    levels = ("cutoff", "alarm", "warning")
    rows = [
        [
            words(part.title.split(", ", 1)[1]),
            *(counted(count[level], level) for level in levels),
            counted(count["unexplained"], "attention"),
        ]
        for part, count in zip(parts, counts, strict=True)
        if count
    ]
    numbers = [number_column(title, 70) for title in ("Cut-off level", "Alarms", "Warnings", "No cause")]
    remark = f"Each counts in the {name} in which it began, or in the first if that was earlier. It may have run on."
    return table(f"By {name}", [column(name.capitalize()), *numbers], rows, remark=remark)


def _worst(report: Report, rows: QuerySet[Any], most: int) -> list[Any]:
    return _oldest_first(report, rows.select_related("acknowledged_by").order_by(RANK.desc(), "start_time")[:most])


def _oldest_first(report: Report, rows: Iterable[Any]) -> list[Any]:
    return sorted(_with_sensors(report, rows), key=lambda entry: (entry.start_time, RANKS[entry.level], entry.pk))


def _with_sensors(report: Report, rows: Iterable[Any]) -> Sequence[Any]:
    sensors, entries = {sensor.pk: sensor for sensor in report.sensors}, list(rows)
    for entry in entries:
        if entry.sensor_id in sensors:
            entry.sensor = sensors[entry.sensor_id]
    return entries


def _start(entry: Entry) -> Cell:
    return timed(entry.start_time) | {"link": Link(route=entry.noun, pk=entry.pk, query="")}


def _level(entry: Entry) -> Cell:
    return {"text": entry.get_level_display(), "tone": entry.level, "values": [entry.level]}


def _sensor(report: Report, alarm: Alarm) -> Cell:
    return named(alarm.sensor.tag, place_at(alarm.sensor, report.whereabouts, alarm.start_time))


def _peak(alarm: Alarm) -> Cell:
    return {
        "text": "Over range" if alarm.peak is None else "≥ " * alarm.over_range + amount(alarm.peak, alarm.unit),
        "note": when(alarm.peak_time),
        "values": ["over range" if alarm.peak is None else alarm.peak, moment(alarm.peak_time), alarm.unit],
    }


def _limit(alarm: Alarm) -> Cell:
    return measured(alarm.limit, alarm.unit)


def _lasted(entry: Alarm | Alert) -> Cell:
    cell: Cell = {"text": "Not ended", "values": ["not ended", None]}
    if (seconds := entry.seconds) is not None:
        cell = {"text": exactly(seconds), "values": [moment(entry.cleared_time), seconds / 60]}
    if isinstance(entry, Alarm):
        cell["values"].append(entry.seconds_beyond / 60)
        cell["note"] = f"{exactly(entry.seconds_beyond)} over" if entry.seconds_beyond != entry.seconds else ""
    return cell


def _basis(alarm: Alarm) -> str:
    return "" if alarm.basis == Basis.MEASURED else alarm.get_basis_display()


def remarks_on(entry: Entry) -> str:
    notes = ["Unacknowledged" if not entry.acknowledged_at and not entry.is_historical else ""]
    if isinstance(entry, Alarm):
        notes += [entry.rule_words, _basis(entry), "Historical" * entry.is_historical, "Arrived late" * entry.is_late]
        notes += ["Limit unconfirmed" * (not entry.sensor.limits_confirmed), "Over range" * entry.over_range]
    return ". ".join(filter(None, notes))


def _answer(entry: Entry) -> Cell:
    remarks, by = remarks_on(entry), str(entry.acknowledged_by or "")
    acknowledged = f"Acknowledged{by and f' by {by}'}, {when(entry.acknowledged_at)}" if entry.acknowledged_at else ""
    return {
        "text": (entry.cause or "No cause recorded") + f"\nAction: {entry.action}" * bool(entry.action),
        "note": ". ".join(filter(None, [acknowledged, remarks])),
        "values": [entry.cause, entry.action, by, remarks],
    }
