"""A trained model's remaining life, risk and likely fault for machines in the register."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from apps.equipment.findings import Findings
from apps.equipment.memory import LIFE_COLUMNS, TREND_SPAN
from apps.equipment.models import Attachment
from apps.equipment.register import role_name
from apps.sensors.outline import bucket_width, outline
from apps.sensors.readings import EARLIEST, Readings
from apps.training.models import ModelVersion
from minesafety.epoch import DAY
from minesafety.refusal import Refusal
from worker.ml.faults.data import Assessment, Machine
from worker.tasks.faults_data import life_as_machine
from worker.tasks.faults_health import Track, plain_drivers
from worker.tasks.faults_media import Taken, by_step, newest_of, taken_of
from worker.tasks.faults_predictions import guesses_faults, predictor_of

if TYPE_CHECKING:
    from worker.tasks.faults_blocks import FleetPredictor

logger = logging.getLogger(__name__)
MEDIA_LAST = 7 * DAY  # for which a recording or photo speaks for a machine, to a model that reads nothing else
POINTS_A_LIFE, MOST_POINTS = 80, 400  # in the trend
FIGURES = (*LIFE_COLUMNS, "cap", "horizon", "risk_curve", "faults", "model_drivers", "model_time")
REMARKS = ("is_fault_unknown", "model_note", "error")


def assess(version: ModelVersion, tracks: Sequence[Track]) -> None:
    """In one batch. A model that fails leaves the health scores standing, and says so on each machine."""
    _forget(version, tracks)
    if not version.beats_baseline:
        return
    try:
        _assess(predictor_of(version), version, tracks)
    except Exception as error:
        logger.exception("%s could not score its machines", version)
        _forget(version, tracks)
        for track in tracks:
            track.found.error = str(error) if isinstance(error, Refusal) else f"Its model, {version}, failed."


def _forget(version: ModelVersion, tracks: Sequence[Track]) -> None:
    for track in tracks:
        blank = Findings()
        vars(track.found).update({name: getattr(blank, name) for name in FIGURES + REMARKS})
        track.found.version, track.found.is_chance = version.pk, not version.beats_baseline


def _assess(predictor: "FleetPredictor", version: ModelVersion, tracks: Sequence[Track]) -> None:
    reads_media = {"sound", "pictures"} & set(version.details["modalities"])
    machines = [track.rig.machine.pk for track in tracks if reads_media]
    has_trend = any(track.is_replayed for track in tracks)
    taken = taken_of(Attachment.objects.filter(machine__in=machines) if has_trend else newest_of(machines))
    read = _as_machine if predictor.channels else _as_specimen
    shown = [(track, one) for track in tracks if (one := read(predictor, track, taken[track.rig.machine.pk]))]
    for (track, _), said in zip(shown, predictor.of_blocks.assess([one for _, one in shown]), strict=True):
        if track.is_replayed and predictor.channels:
            _replay_trend(predictor, track, taken[track.rig.machine.pk])
        if said.risk is None and not said.faults:
            track.found.model_note = "It has nothing recent that its model reads."
        else:
            track.found.is_fault_unknown = guesses_faults(version)
            _record(predictor, track, replace(said, faults={}) if track.found.is_fault_unknown else said)


def _as_machine(predictor: "FleetPredictor", track: Track, taken: list[Taken]) -> Machine | None:
    past, found = track.past, track.found
    assert past
    if lacking := [name for name in predictor.channels if role_name(name) not in track.rig.roles]:
        found.model_note = f"Its model also reads {', '.join(lacking)[:200]}. No sensor here has such a role."
        if 2 * len(lacking) > len(predictor.channels):
            found.model_note = f"Its model is not used, as no sensor here has the roles {', '.join(lacking)[:200]}."
            return None
    if not (past.folded or len(past.cycle_times)):
        found.model_note = "Its model starts after the first whole cycle of running."
        return None
    since = track.rig.machine.repaired_time or EARLIEST
    times, life = predictor.fold(past, _channels(predictor, track))
    found.model_time = int(times[-1])
    placed = by_step((one for one in taken if one.time >= since), times)
    return replace(life, sounds=placed["sounds"], pictures=placed["pictures"])


def _channels(predictor: "FleetPredictor", track: Track) -> tuple[str, ...]:
    """Its roles, as the model spells them."""
    spelt = {role_name(name): name for name in predictor.channels}
    return tuple(spelt.get(role, role) for role in track.rig.roles)


def _as_specimen(predictor: "FleetPredictor", track: Track, taken: list[Taken]) -> Machine | None:
    score, machine = track.score, track.rig.machine
    assert track.past
    track.past.drop_cycles()
    since = max(machine.repaired_time or EARLIEST, (score.seen_time or EARLIEST) - MEDIA_LAST)
    if not (recent := [each for each in taken if each.time >= since]):
        track.found.model_note = "Its model needs a recent recording or photo."
        return None
    track.found.model_time = time = recent[-1].time
    if not track.rig.sensors:
        score.seen_time, score.stale_time = time, time + MEDIA_LAST
    recent = [each for each in recent if each.time >= time - MEDIA_LAST]
    return replace(life_as_machine(track.rig, np.array([time]), np.empty((1, 0)), recent), channels=())


def _record(predictor: "FleetPredictor", track: Track, said: Assessment) -> None:
    found, hours, figures = track.found, track.cycle_hours, _figures(track, said)
    vars(found).update(zip(LIFE_COLUMNS, figures, strict=True))
    found.faults = {name: float(chance) for name, chance in said.faults.items()}
    found.model_drivers = plain_drivers(said.drivers)
    if said.remaining_life is not None and predictor.cap and predictor.horizon:
        horizons, risks = predictor.risk_curve(said.remaining_life, said.modalities)
        found.cap, found.horizon = float(predictor.cap * hours), float(predictor.horizon * hours)
        found.risk_curve = [np.round(np.multiply(horizons, hours), 2).tolist(), np.round(risks, 4).tolist()]
    _extend_trend(track, [found.model_time or 0], [figures])


def _figures(track: Track, said: Assessment) -> list[float | None]:
    lives = [
        None if each is None else float(each * track.cycle_hours) for each in (said.remaining_life, said.low, said.high)
    ]
    return [*lives, None if said.risk is None else float(said.risk)]


def _replay_trend(predictor: "FleetPredictor", track: Track, taken: list[Taken]) -> None:
    for life, times, values in track.lives:
        shown = np.flatnonzero(times > (track.score.read_until or 0) - TREND_SPAN)
        if len(shown):
            steps = np.unique(np.linspace(shown[0], shown[-1], POINTS_A_LIFE).round().astype(int))
            during = [each for each in taken if life.start <= each.time <= times[-1]]
            whole = replace(life_as_machine(track.rig, times, values, during), channels=_channels(predictor, track))
            said = predictor.trend(whole, steps)
            _extend_trend(track, times[steps], [_figures(track, each) for each in said])


def _extend_trend(track: Track, times: Sequence[int] | np.ndarray, figures: list[list[float | None]]) -> None:
    past = track.past
    assert past
    earlier = (past.life_times < times[0]) & (past.life_times > times[-1] - TREND_SPAN)
    past.life_times = np.concatenate([past.life_times[earlier], times])
    past.lives = np.concatenate([past.lives[earlier], np.array(figures, float)])
    if len(past.life_times) > MOST_POINTS:  # thinned as readings are, so that the worst risk of every stretch survives
        risks = Readings.of(past.life_times, np.nan_to_num(past.lives[:, -1]))
        kept = np.isin(risks.times, outline(risks, bucket_width(int(np.ptp(risks.times)), MOST_POINTS // 3)).times)
        past.life_times, past.lives = past.life_times[kept], past.lives[kept]
