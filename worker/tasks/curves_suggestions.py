"""Level two for a data set: the model's opinions, revised by the labels, as suggestions, a queue and clusters."""

import math
import time
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Q

from apps.anomalies.annotations import annotate_alarms, annotation
from apps.anomalies.causes import sensor_causes
from apps.anomalies.models import Episode, Episodes, Freshness, Origin, Suggestion
from apps.anomalies.sets import OWN_EPISODES, TASK
from apps.datasets.models import Dataset
from apps.training.models import ModelVersion
from apps.training.versions import active_version
from minesafety.turns import then_let_others_write
from worker.ml.contract import Fitted
from worker.ml.curves.classifier import Opinions, judge
from worker.ml.curves.curve import STUCK, UNKNOWN, Curve
from worker.ml.curves.learning import MOST_TAUGHT, nearest_examples, taught
from worker.ml.curves.queue import clusters, informative_order
from worker.ml.curves.verdicts import Evidence, Verdict, guarded, plain_verdict, with_airflow
from worker.tasks.curves_starter import starter, starter_digest
from worker.tasks.model_files import load_fitted

RANKED = 60
NOTICEABLE = 0.025  # each label stirs every chance, and rewriting thousands of rows would hold up the next
ROWS_PER_COMMIT, REVISED_PER_COMMIT = 200, 10


@dataclass(frozen=True)
class Model:
    version: ModelVersion | None  # none for the starter

    @cached_property
    def fitted(self) -> Fitted:
        return _load(self.version, self.key) if self.version else starter()

    @property
    def key(self) -> str:
        return f"{self.version.pk} {self.version.file.name}" if self.version else starter_digest()

    @property
    def source(self) -> str:
        if self.version is None:
            return "the starter model, trained on simulated curves"
        partly = ", trained partly on simulated curves" if self.version.details.get("simulated") else ""
        return f"model {self.version}{', trained on simulated curves' if self.version.is_simulated else partly}"

    def unlearnt(self, dataset: Dataset) -> Episodes:
        """The labelled episodes that it was not trained on."""
        episodes = Episode.objects.filter(dataset=dataset).labelled().exclude(label=UNKNOWN)
        run = self.version.run if self.version else None
        if run is None:
            return episodes
        changed = episodes.filter(Q(labels__recorded_at__gt=run.created_at) | Q(labels__undone_at__gt=run.created_at))
        return episodes.filter(pk__in=changed.values("pk"))

    def verdicts(self, opinions: Opinions, examples: Opinions, labels: list[str]) -> tuple[Opinions, list[Verdict]]:
        revised = taught(opinions, examples, labels, self.fitted.arrays["reach"][0])
        pairs = zip(revised.chances, revised.strangeness, strict=True)
        return revised, [plain_verdict(revised.classes, *pair) for pair in pairs]


@lru_cache(maxsize=4)
def _load(version: ModelVersion, key: str) -> Fitted:
    return load_fitted(version)


def model_for(dataset: Dataset) -> Model:
    """A model that loses to its baseline annotates no alarms."""
    version = active_version(dataset.site, TASK, dataset)
    return Model(None if version and dataset.name == OWN_EPISODES and not version.beats_baseline else version)


def classify(dataset: Dataset | None, model: Model, curves: list[Curve]) -> list[Verdict]:
    examples = list(model.unlearnt(dataset).order_by("-labelled_at")[:MOST_TAUGHT]) if dataset else []
    opinions = judge(model.fitted, curves + [Curve(*episode.points) for episode in examples])
    asked = np.arange(len(opinions.chances)) < len(curves)
    return model.verdicts(opinions[asked], opinions[~asked], [episode.label for episode in examples])[1]


def refresh(dataset: Dataset, deadline: float = math.inf) -> None:
    """Stops judging new curves at the deadline, and carries on at the next call."""
    model, freshness = model_for(dataset), Freshness.objects.get_or_create(dataset=dataset)[0]
    while (freshness.considered, freshness.model) != (freshness.changes, model.key) and time.monotonic() < deadline:
        finished = _judge_new(dataset, model, deadline)
        _suggest(dataset, model)
        if finished:
            Freshness.objects.filter(pk=freshness.pk).update(considered=freshness.changes, model=model.key)
        freshness.refresh_from_db()


def _judged(model: Model, episode: Episode) -> str:
    return f"{model.key} {episode.digest[:16]} {episode.start_time} {episode.end_time}"


def _judge_new(dataset: Dataset, model: Model, deadline: float) -> bool:
    episodes = Episode.objects.filter(dataset=dataset).current()
    rows = episodes.select_related("suggestion").only("digest", "start_time", "end_time", "suggestion__judged")
    stale = [
        each.pk
        for each in rows.reverse()
        if not hasattr(each, "suggestion") or each.suggestion.judged != _judged(model, each)
    ]
    for start in range(0, len(stale), ROWS_PER_COMMIT):
        if time.monotonic() > deadline and start:
            return False
        batch = list(episodes.filter(pk__in=stale[start : start + ROWS_PER_COMMIT]))
        if not batch:
            continue
        said = judge(model.fitted, [Curve(*episode.points) for episode in batch])
        opinions = np.column_stack([said.strangeness, said.chances, said.embeddings]).astype("<f4")
        with transaction.atomic():
            alive = set(
                episodes.filter(pk__in=[each.pk for each in batch]).select_for_update().values_list("pk", flat=True)
            )
            pairs = [(each, row) for each, row in zip(batch, opinions, strict=True) if each.pk in alive]
            fresh = [
                Suggestion(episode=each, judged=_judged(model, each), opinion=row.tobytes()) for each, row in pairs
            ]
            Suggestion.objects.bulk_create(
                fresh, update_conflicts=True, update_fields=["judged", "opinion"], unique_fields=["episode"]
            )
    return True


def _suggest(dataset: Dataset, model: Model) -> None:
    rows = Episode.objects.filter(dataset=dataset, suggestion__judged__startswith=f"{model.key} ").current()
    episodes = list(rows.select_related("suggestion").defer("blob", "sketch").order_by("labelled_at", "id"))
    if not episodes:
        return
    classes = model.fitted.state["classes"]
    stored = np.stack([np.frombuffer(episode.suggestion.opinion, "<f4") for episode in episodes])
    opinions = Opinions(classes, stored[:, 1 : 1 + len(classes)], stored[:, 1 + len(classes) :], stored[:, 0])
    ids, labels = np.array([each.pk for each in episodes]), np.array([each.label for each in episodes])
    waiting, labelled = np.flatnonzero(labels == ""), np.flatnonzero(labels != "")
    new = np.isin(ids, list(model.unlearnt(dataset).values_list("pk", flat=True))) & (labels != "")
    revised, verdicts = model.verdicts(opinions[waiting], opinions[new], labels[new].tolist())
    verdicts = _for_a_mine(dataset, episodes, waiting, verdicts)
    ranks = {row: rank for rank, row in enumerate(informative_order(revised, opinions.embeddings[labelled], RANKED))}
    leaders = ids[waiting][clusters(revised.embeddings, [verdict.label for verdict in verdicts])].tolist()
    nearest = ids[labelled][nearest_examples(revised.embeddings, opinions.embeddings[labelled])].tolist()
    # A labelled episode keeps the suggestion that it had, so that the two can be compared.
    updates: list[dict[str, Any]] = [{"rank": None, "cluster": None} for _ in episodes]
    for at, (row, verdict) in enumerate(zip(waiting, verdicts, strict=True)):
        chances = {name: round(chance, 2) for name, chance in verdict.chances.items() if chance >= 0.005}
        updates[row] = {"label": verdict.label, "chance": min(round(verdict.chance, 2), 0.99), "chances": chances}
        updates[row] |= {"reason": verdict.reason, "source": model.source}
        updates[row] |= {"rank": ranks.get(at), "cluster": leaders[at], "nearest": nearest[at]}
    _store(episodes, updates)


def _for_a_mine(
    dataset: Dataset, episodes: list[Episode], waiting: np.ndarray, verdicts: list[Verdict]
) -> list[Verdict]:
    """Weigh in what the neighbours and the air did."""
    blaming = sensor_causes(dataset)
    # A rule finds stuck sensors, so its chance is its own record at this site (Laplace's rule of succession).
    record = [each.label == STUCK for each in episodes if each.origin == Origin.STUCK and each.label]
    stuck = (sum(record) + 1) / (len(record) + 2)

    def weighed(episode: Episode, verdict: Verdict) -> Verdict:
        if episode.origin == Origin.STUCK:
            return Verdict(
                STUCK, stuck, {STUCK: stuck, "normal": 1 - stuck}, "Check that it is uncovered and responds."
            )
        if not episode.sensor_id:
            return verdict
        seen = episode.evidence
        confirmed = bool(seen.get("confirmed_by") or seen.get("airflow"))
        verdict = with_airflow(verdict, seen.get("airflow", {}).values())
        facts = (bool(seen.get(name)) for name in ("settled", "tested_too", "may_hide_a_tail"))
        return guarded(verdict, blaming, Evidence(confirmed, *facts))

    return [weighed(episodes[row], verdict) for row, verdict in zip(waiting, verdicts, strict=True)]


def _store(episodes: list[Episode], updates: list[dict[str, Any]]) -> None:
    """Only what has changed, in short commits."""
    changed = []
    for episode, update in zip(episodes, updates, strict=True):
        suggestion, before = episode.suggestion, vars(episode.suggestion).copy()
        if update.get("label") == before["label"] and abs(update["chance"] - before["chance"]) < NOTICEABLE:
            del update["chance"], update["chances"]
        vars(suggestion).update(update)
        update["annotation"] = annotation(episode, suggestion) if episode.sensor_id else ""
        if differences := {name: value for name, value in update.items() if value != before[name]}:
            changed.append((episode, differences))
    for start in range(0, len(changed), REVISED_PER_COMMIT):
        with then_let_others_write(), transaction.atomic():
            for episode, differences in changed[start : start + REVISED_PER_COMMIT]:
                Suggestion.objects.filter(pk=episode.pk).update(**differences)
                if "annotation" in differences and episode.sensor_id:
                    annotate_alarms(episode.sensor_id, episode.start_time, episode.end_time)
