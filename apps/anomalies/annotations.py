"""Telling alarms what their episodes look like. Only `Alarm.suggestion` is written: nothing closes or is lowered."""

from apps.alarms.models import Alarm
from apps.anomalies.causes import sensor_causes, title_of
from apps.anomalies.models import Episode, Origin, Suggestion

EDGE = 5 * 60_000  # a warning starts a little before the threshold is reached, and ends a little after


def annotation(episode: Episode, suggestion: Suggestion | None) -> str:
    if episode.label:
        return f"Labelled “{title_of(episode.label)}” by {episode.labelled_by}."
    if suggestion is None or not suggestion.label:
        return ""
    opinion = f"Looks like: {title_of(suggestion.label).lower()} ({min(suggestion.chance, 0.99):.0%})."
    if suggestion.label == "unknown":
        opinion = f"Cause unknown. {suggestion.reason}"
    confirmed = ", ".join(episode.evidence.get("confirmed_by", [])[:3])
    return f"{opinion}{f' Confirmed by {confirmed}.' if confirmed else ''} Suggested by {suggestion.source}."


def annotate_alarms(sensor_id: int, start: int, end: int) -> None:
    alarms = list(Alarm.objects.all().current().filter(sensor=sensor_id, end_time__gte=start, start_time__lte=end))
    if not alarms:
        return
    rows = Episode.objects.all().current().filter(sensor=sensor_id).exclude(origin=Origin.STUCK).listed()
    episodes = list(rows.during(min(each.start_time for each in alarms), max(each.end_time for each in alarms)))
    blaming = sensor_causes(episodes[0].dataset) if episodes else set()
    for alarm in alarms:
        fitting = [episode for episode in episodes if _explains(episode, alarm, blaming)]
        best = max(fitting, key=lambda each: (_cause(each) not in blaming, each.peak or 0), default=None)
        text = annotation(best, getattr(best, "suggestion", None)) if best else ""
        if text != alarm.suggestion:
            Alarm.objects.filter(pk=alarm.pk).update(suggestion=text)


def _cause(episode: Episode) -> str:
    return episode.label or getattr(getattr(episode, "suggestion", None), "label", "")


def _explains(episode: Episode, alarm: Alarm, blaming: set[str]) -> bool:
    """A calibration in the middle of a long warning does not explain that warning."""
    if episode.end_time < alarm.start_time or episode.start_time > alarm.end_time:
        return False
    within = episode.start_time - EDGE <= alarm.start_time and alarm.end_time <= episode.end_time + EDGE
    return within or _cause(episode) not in blaming
