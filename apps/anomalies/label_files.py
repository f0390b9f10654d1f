"""Labels without their readings, to and from files; and the list of episodes with their causes."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from django.db import transaction
from django.http import Http404, StreamingHttpResponse

from apps.anomalies.causes import spellings
from apps.anomalies.curve_files import (
    MOST_CURVES,
    Outcome,
    curves_csv,
    imported_label,
    label_cells,
    open_table,
    optional_texts,
    sayings,
)
from apps.anomalies.labels import record
from apps.anomalies.marking import add_episode, adjust_episode, sensor_fields
from apps.anomalies.models import Episode, Episodes
from apps.anomalies.sets import OWN_EPISODES, mark_changed
from apps.datasets.models import Dataset
from apps.sensors.models import Sensor
from apps.sensors.readings import from_ms
from apps.training.runs import Person
from minesafety.refusal import Refusal
from minesafety.tables import csv_download, csv_lines

LABELS_HEADER = ("sensor", "start", "end", "label", "labelled_by", "labelled_at", "curve")
ANOMALIES_HEADER = ("sensor", "start", "end", "peak", "label", "probability", "source", "curve")


def _place(episode: Episode) -> list[Any]:
    if not episode.sensor:
        return ["", "", ""]
    return [
        episode.sensor.tag,
        *(episode.dataset.site.iso(from_ms(at)) for at in (episode.start_time, episode.end_time)),
    ]


def labels_csv(dataset: Dataset) -> Iterator[str]:
    episodes = Episode.objects.filter(dataset=dataset).labelled().listed()
    return csv_lines(LABELS_HEADER, ([*_place(each), *label_cells(each), each.name] for each in episodes.iterator()))


def anomalies_csv(episodes: Episodes) -> Iterator[str]:
    """A person's label where there is one, and otherwise the suggestion. `source` says which."""

    def cause(episode: Episode) -> Iterable[Any]:
        if episode.label:
            return episode.label, 1, f"labelled by {episode.labelled_by}"
        suggestion = getattr(episode, "suggestion", None)
        return (
            (suggestion.label, suggestion.chance, f"suggested by {suggestion.source}") if suggestion else ("", "", "")
        )

    rows = ([*_place(each), each.peak, *cause(each), each.name] for each in episodes.listed().iterator())
    return csv_lines(ANOMALIES_HEADER, rows)


DOWNLOADS = {
    "curves": curves_csv,
    "labels": labels_csv,
    "anomalies": lambda dataset: anomalies_csv(Episode.objects.filter(dataset=dataset).current()),
}


def download(dataset: Dataset, kind: str) -> StreamingHttpResponse:
    if kind not in DOWNLOADS:
        raise Http404
    return csv_download(DOWNLOADS[kind](dataset), dataset.site.file_name(f"{dataset.name}-{kind}.csv"))


def import_labels(
    dataset: Dataset, path: Path, person: Person, overwrite: bool = False, name: str = "", date_order: str = ""
) -> Outcome:
    """All or nothing. A row names an imported `curve`, or else a `sensor` with a `start` and an `end`."""
    table = open_table(path, ["label"], name)
    if len(table) > MOST_CURVES:
        raise Refusal(f"The file has {len(table):,} labels, and the limit is {MOST_CURVES:,}. Split it.")
    said, curves = sayings(table, list(range(len(table)))), optional_texts(table, "curve")
    periods = _periods(dataset, table, curves == "", date_order)
    outcome = Outcome()
    with transaction.atomic():
        spelt = spellings(dataset, [saying.label for saying in said])
        locked = Episode.objects.filter(dataset=dataset).current().listed().select_for_update(of=["self"])
        named = {episode.name: episode for episode in locked.filter(sensor=None)}
        for row, saying in enumerate(said):
            if row in periods:
                episode = _episode_at(locked, *periods[row], outcome, overwrite)
            elif curves[row] in named:
                episode = named[curves[row]]
            else:
                raise table.refusal(row, "curve", f"is not a curve of “{dataset}”")
            record(labels := imported_label(episode, saying, spelt, person, overwrite))
            outcome.labelled += len(labels)
            outcome.unchanged += not labels
        mark_changed(dataset)
    return outcome


def _periods(dataset: Dataset, table: Any, wanted: Any, date_order: str) -> dict[int, tuple[Sensor, dict[str, Any]]]:
    """By row. The readings are fetched here, before the transaction begins."""
    rows = wanted.nonzero()[0]
    if not len(rows):
        return {}
    if dataset.name != OWN_EPISODES:
        raise Refusal(f"Labels on sensors belong in the data set “{OWN_EPISODES}”. Those for “{dataset}” name a curve.")
    sensors, whole = {sensor.tag: sensor for sensor in dataset.site.sensors.all()}, table.batch
    table.batch, periods = whole.take(rows), {}
    starts, ends = (
        table.seconds(end, timezone=dataset.site.timezone, date_order=date_order) for end in ("start", "end")
    )
    for at, tag in enumerate(table.texts("sensor")):
        if tag not in sensors:
            raise table.refusal(at, "sensor", f"is not a sensor of {dataset.site}")
        try:
            fields = sensor_fields(sensors[tag], *(round(min(max(1000 * t[at], 0), 2**53)) for t in (starts, ends)))
        except Refusal as refusal:
            raise table.refusal(at, "start", f"cannot be marked: {str(refusal).rstrip('.')}") from None
        periods[int(rows[at])] = sensors[tag], fields
    table.batch = whole
    return periods


def _episode_at(
    episodes: Episodes, sensor: Sensor, fields: dict[str, Any], outcome: Outcome, overwrite: bool
) -> Episode:
    """The episode with these very bounds. Any that was found there and has no label gives way to it."""
    start, end = fields["start_time"], fields["end_time"]
    there = episodes.filter(sensor=sensor).during(start, end)
    if same := there.filter(start_time=start, end_time=end).first():
        return same
    Episode.objects.filter(pk__in=list(there.filter(label="").values_list("pk", flat=True))).delete()
    if other := there.first():
        if not overwrite:
            raise Refusal(
                f"The file's episode of {sensor.tag} at {sensor.site.iso(from_ms(start))} overlaps one that "
                f"{other.labelled_by} labelled. Nothing was imported. To replace it, choose overwrite (--overwrite)."
            )
        adjust_episode(other, other.stamp, start, end)
        return episodes.get(pk=other.pk)
    outcome.added += 1
    return add_episode(sensor, start, end, fields)
