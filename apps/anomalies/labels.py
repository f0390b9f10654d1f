"""Giving and undoing labels. Each change names the stamp that its author saw, so nobody overwrites unawares."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from apps.anomalies.causes import find_class, title_of
from apps.anomalies.models import Episode, Label
from apps.anomalies.sets import mark_changed
from apps.datasets.models import Dataset
from apps.training.runs import Person, name_of
from minesafety.refusal import Refusal

Stamps = Mapping[int, int]  # by episode
LABEL_FIELDS = ["label", "labelled_by", "labelled_at", "stamp"]


class Conflict(Refusal):
    """Someone else got there first."""


def claim(dataset: Dataset, stamps: Stamps) -> list[Episode]:
    """Lock the episodes for this transaction, and refuse if any is not as its stamp says."""
    rows = Episode.objects.filter(dataset=dataset, pk__in=stamps).defer("blob").order_by("pk")
    episodes = list(rows.select_for_update())
    if len(episodes) < len(stamps):
        raise Conflict("An episode has gone, because it was removed or its readings changed. Nothing was saved.")
    for episode in episodes:
        if episode.stamp != stamps[episode.pk]:
            what = (
                f"{episode.labelled_by} has labelled it “{title_of(episode.label)}”"
                if episode.label
                else "it has changed"
            )
            raise Conflict(f"Since you opened {episode}, {what}. Nothing was saved. Look again before you label it.")
    return episodes


@transaction.atomic
def give_label(dataset: Dataset, stamps: Stamps, name: str, person: Person) -> list[Episode]:
    """All of them, or none."""
    name, episodes = find_class(dataset, name), claim(dataset, stamps)
    record([new_label(episode, name, person) for episode in episodes])
    mark_changed(dataset)
    return episodes


@transaction.atomic
def undo_label(dataset: Dataset, stamps: Stamps, person: Person) -> list[Episode]:
    """Each goes back to the label that it had before, if any."""
    episodes = claim(dataset, stamps)
    for episode in episodes:
        standing = list(episode.labels.filter(undone_at=None)[:2])
        if not standing:
            raise Refusal(f"{episode} has no label to undo.")
        episode.labels.filter(pk=standing[0].pk).update(undone_by=name_of(person), undone_at=timezone.now())
        _show(episode, standing[1] if standing[1:] else None)
        episode.save(update_fields=LABEL_FIELDS)
    mark_changed(dataset)
    return episodes


def new_label(episode: Episode, name: str, person: Person, at: datetime | None = None) -> Label:
    """Unsaved, and shown on the episode in memory."""
    label = Label(episode=episode, name=name, by=name_of(person), at=at or timezone.now())
    _show(episode, label)
    return label


def record(labels: Sequence[Label]) -> None:
    for label in labels:
        label.episode.save(update_fields=LABEL_FIELDS)
    Label.objects.bulk_create(labels)


def _show(episode: Episode, label: Label | None) -> None:
    episode.label, episode.labelled_by, episode.labelled_at = (
        (label.name, label.by, label.at) if label else ("", "", None)
    )
    episode.stamp += 1
