from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from minesafety.refusal import Refusal
from tests.worker.ml.faults.fleets import reloaded, specimen, trained
from worker.ml.faults import media, simulator
from worker.ml.faults.data import MODALITIES, NORMAL

BEARING, BLADE, _ = simulator.simulate(3, seed=0)


def recordings(life, modality, steps):
    made = {
        "sounds": lambda step: media.encode_sound(life.sound(step), simulator.RATE),
        "pictures": lambda step: media.encode_picture(life.picture(step)),
    }[modality]
    return [specimen(NORMAL if step < 40 else life.fault, **{modality: {0: made(step)}}) for step in steps]


@pytest.mark.parametrize(("life", "modality"), [(BEARING, "sounds"), (BLADE, "pictures")])
def test_sound_or_pictures_alone_tell_a_fault(life, modality):
    examples = recordings(life, modality, [*range(14), *range(len(life) - 14, len(life))])
    predictor = reloaded(trained(examples[2:-2], "auto"))
    assert [each.risk > 0.5 for each in predictor.assess(examples[:2] + examples[-2:])] == [False, False, True, True]
    assert reloaded(trained(examples, "lods", batches=3)).assess(examples[:1])[0].faults.keys() == {NORMAL, life.fault}
    with pytest.raises(Refusal, match="reads sensors alone"):
        trained(examples, "stan-lstm")


def test_lods_answers_from_any_modalities_and_heeds_each():
    machines = [life.machine() for life in simulator.simulate(4, seed=1)]
    machines[0] = replace(machines[0], sounds={})
    machines[1] = replace(machines[1], channels=(), signals=machines[1].signals[:, :0])
    predictor, whole = reloaded(trained(machines, "lods", batches=8)), machines[2]
    without = {"sensors": {"signals": whole.signals * np.nan}, "sound": {"sounds": {}}, "pictures": {"pictures": {}}}
    lives = set()
    for kept in (each for count in range(4) for each in combinations(MODALITIES, count)):
        changes = {key: value for name in without if name not in kept for key, value in without[name].items()}
        said = predictor.assess([replace(whole, **changes)])[0]
        assert said.modalities == kept
        assert (said.risk is None) == (not kept)
        lives.add(said.remaining_life)
    assert len(lives) == 8

    stale = replace(whole, pictures={0: next(iter(whole.pictures.values()))})
    assert predictor.assess([stale])[0].modalities == ("sensors", "sound")


def test_a_recording_reads_the_same_at_another_rate():
    def hum(rate):
        time = np.arange(rate) / rate
        return media.encode_sound(sum(np.sin(2 * np.pi * pitch * time) for pitch in (440, 3000)), rate)

    peaks = [np.argsort(hum(rate)[:129])[-2:].tolist() for rate in (16_000, 44_100)]
    assert sorted(peaks[0]) == sorted(peaks[1]) == [7, 48]


def test_silence_and_blank_pictures_encode_and_a_click_is_refused():
    assert np.isfinite(media.encode_sound(np.zeros(2000), 8000)).all()
    assert np.isfinite(media.encode_picture(np.zeros((1, 3, 3), np.uint8))).all()
    with pytest.raises(Refusal, match="quarter of a second"):
        media.encode_sound(np.zeros(100), 8000)
