"""Telling alarms what their episodes look like. Only `Alarm.suggestion` is written: nothing closes or is lowered."""

import numpy as np

from apps.alarms.models import Alarm
from apps.anomalies.causes import sensor_causes, title_of
from apps.anomalies.models import Episode, Origin, Suggestion
from minesafety.epoch import MINUTE

LIKELY = 0.7
AT_ONCE = 500
EDGE = 5 * MINUTE  # a warning starts a little before the threshold is reached, and ends a little after


def annotation(episode: Episode, suggestion: Suggestion | None) -> str:
    if episode.label:
        return f"Labelled “{title_of(episode.label)}” by {episode.labelled_by}."
    if suggestion is None or not suggestion.label:
        return ""
    # In words, since each new label moves the figure a little and the register should hold still.
    opinion = f"{'Looks like' if suggestion.chance >= LIKELY else 'May be'}: {title_of(suggestion.label).lower()}."
    if suggestion.label == "unknown":
        opinion = f"Cause unknown. {suggestion.reason}"
    confirmed = ", ".join(episode.evidence.get("confirmed_by", [])[:3])
    return f"{opinion}{f' Confirmed by {confirmed}.' if confirmed else ''} Suggested by {suggestion.source}."


def annotate_alarms(sensor_id: int, start: int, end: int) -> None:
    rows = Alarm.objects.all().current().filter(sensor=sensor_id, end_time__gte=start, start_time__lte=end)
    alarms = list(rows.order_by().values_list("pk", "start_time", "end_time", "suggestion"))
    if not alarms:
        return
    ids, starts, ends, told = map(np.array, zip(*alarms, strict=True))
    found = Episode.objects.all().current().filter(sensor=sensor_id).exclude(origin=Origin.STUCK).listed()
    episodes = list(found.during(int(starts.min()), int(ends.max())))
    blaming = sensor_causes(episodes[0].dataset) if episodes else set()
    texts = np.full(len(ids), "", object)
    # Where several explain one alarm the last stands: real gas before the sensor, and then the highest.
    for episode in sorted(episodes, key=lambda each: (_cause(each) not in blaming, each.peak or 0)):
        explained = (starts <= episode.end_time) & (ends >= episode.start_time)
        if _cause(episode) in blaming:  # a calibration in the middle of a long warning does not explain that warning
            explained &= (starts >= episode.start_time - EDGE) & (ends <= episode.end_time + EDGE)
        texts[explained] = annotation(episode, getattr(episode, "suggestion", None))
    changed = texts != told.astype(object)
    for text in set(texts[changed]):
        chosen = ids[changed & (texts == text)].tolist()
        for first in range(0, len(chosen), AT_ONCE):
            Alarm.objects.filter(pk__in=chosen[first : first + AT_ONCE]).update(suggestion=text)


def _cause(episode: Episode) -> str:
    return episode.label or getattr(getattr(episode, "suggestion", None), "label", "")
