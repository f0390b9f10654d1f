"""The training studio's way into a data set of labelled curves."""

from collections import Counter

from apps.anomalies.models import Episode
from apps.anomalies.sets import OWN_EPISODES, mark_changed
from apps.sensors.readings import from_ms
from apps.training.models import ModelVersion, Run
from worker.ml.curves.curve import UNKNOWN, Curve
from worker.ml.curves.problem import CurveProblem
from worker.ml.curves.starter import stand_ins


def load_problem(run: Run) -> CurveProblem:
    """Labels go on arriving during a long run, so it takes each episode's label as it stood when the run began."""
    assert run.dataset
    rows = Episode.objects.filter(dataset=run.dataset).current()
    history = rows.filter(labels__recorded_at__lte=run.created_at).order_by("labels__id")
    standing = history.values_list("pk", "labels__name", "labels__undone_at")
    labels = {pk: name for pk, name, undone in standing if undone is None or undone > run.created_at}
    episodes = [each for each in rows.order_by("id").iterator() if labels.get(each.pk, UNKNOWN) != UNKNOWN]
    if is_dated := all(episode.is_dated for episode in episodes):
        episodes.sort(key=lambda episode: episode.start_time)
    names = [labels[episode.pk] for episode in episodes]
    # A mine that has yet to see a roof fall must not get a model that can only call one a calibration.
    simulated = stand_ins(Counter(names)) if run.dataset.name == OWN_EPISODES else ([], [])
    problem = CurveProblem([Curve(*each.points) for each in episodes], names, [each.pk for each in episodes], simulated)
    if is_dated:
        problem.data_range = from_ms(episodes[0].start_time), from_ms(max(each.end_time for each in episodes))
    return problem


def activated(version: ModelVersion) -> None:
    assert version.dataset
    mark_changed(version.dataset)
