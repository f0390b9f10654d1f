"""Each sensor's figures, at the place and under the limits then in force."""

from collections.abc import Sequence
from urllib.parse import urlencode

from apps.reports.document import Cell, Link, Table, column, moment, number_column, table
from apps.reports.report import Report
from apps.reports.stints import Stint
from apps.reports.wording import lasting, named
from apps.sites.templatetags.mine import amount, share, when

COMPLETE = 0.99  # coverage
METHOD = (
    "Figures come from every measured reading: good, uncertain and over range. Faulty and calibration readings count "
    "as missing, and their exceedances are still listed. Means are weighted by time. Time over a limit counts no gaps. "
    "Where low values are the danger, the peak is the lowest. Limits are warning / alarm / cut-off as then in force, "
    "and a sensor has a row for each place and set of limits that it had."
)
COLUMNS = [
    column("Sensor", 0, {"Sensor": 14, "Place": 34, "Kind": 16, "Unit": 8}),
    number_column("Limits", 70, {"Warning limit": 10, "Alarm limit": 10}),
    number_column("Peak", 76, {"Peak": 10, "Peak time": 20, "Peak is": 11}),
    number_column("Mean", 58, {"Mean": 10}),
    number_column("Time over warning", 58, {"Minutes over warning": 13}),
    number_column("Time over alarm", 58, {"Minutes over alarm": 13}),
    number_column(
        "Coverage",
        46,
        {
            "Coverage (%)": 11,
            "Readings": 11,
            "Needs": 24,
            "From": 20,
            "Up to": 20,
            "All limits": 60,
            "Minutes over cut-off": 13,
        },
    ),
]


def sensors(report: Report, stints: Sequence[Stint]) -> Table:
    span = urlencode(report.span)
    rows = [_row(report, stint, span) for stint in stints if stint.is_shown]
    return table("Sensors", COLUMNS, rows, empty="No sensor is concerned.", remark=METHOD)


def _row(report: Report, stint: Stint, span: str) -> list[Cell]:
    sensor, figures, limits = stint.sensor, stint.figures, stint.limits
    mean, ends = figures.mean, {"from": stint.start, "until": stint.end}
    dates = [f"{word} {when(time)}" for word, time in ends.items() if report.start < time < report.end]
    name = named(sensor.tag, "\n".join(filter(None, [stint.place, *dates])))
    name |= {"flag": sensor.needs, "link": Link(route="sensor", pk=sensor.pk, query=span)}
    name["values"] = [sensor.tag, stint.place, sensor.get_kind_display(), sensor.unit]
    rest = [figures.count, sensor.needs, moment(stint.start), moment(stint.end), "; ".join(limits.describe())]
    over_cutoff = lasting(figures.seconds_beyond["cutoff"])
    over = {level: lasting(figures.seconds_beyond[level]) for level in ("warning", "alarm")}
    if figures.seconds_beyond["cutoff"]:
        over["alarm"]["note"] = f"{over_cutoff['text']} at cut-off"
    return [
        name,
        _limits(stint),
        _peak(stint),
        {
            "text": amount(mean and float(f"{mean:.4g}" if abs(mean) >= 10 else f"{mean:.3g}"), sensor.unit),
            "values": [mean],
        },
        *over.values(),
        {
            "text": share(figures.coverage),
            "tone": "attention" if figures.coverage < COMPLETE else "",
            "link": Link(route="sensor-quality", pk=sensor.pk, query=span),
            "values": [100 * figures.coverage, *rest, *over_cutoff["values"]],
        },
    ]


def _limits(stint: Stint) -> Cell:
    limits = stint.limits
    main = [limits.warning, limits.alarm, *([] if limits.cutoff is None else [limits.cutoff])]
    numbers = " / ".join("–" if limit is None else f"{limit:g}" for limit in main)
    others = limits._replace(warning=None, alarm=None, cutoff=None).describe()
    is_set = any(limit is not None for limit in main)
    text = f"{limits.comparator()}\N{NO-BREAK SPACE}{numbers}" if is_set else "–"
    return {"text": text, "note": "\n".join(others), "values": main[:2]}


def _peak(stint: Stint) -> Cell:
    peak, is_low = stint.figures.peak, stint.limits.falling
    if peak is None:
        return {"text": "No data", "values": [None, None, "no data"]}
    prefix, sense = ("≥ ", "over range") if peak.over_range else ("low ", "lowest") if is_low else ("", "highest")
    return {
        "text": "Over range" if peak.value is None else prefix + amount(peak.value, stint.sensor.unit),
        "note": when(peak.time),
        "tone": stint.level,
        "values": [peak.value, moment(peak.time), sense],
    }
