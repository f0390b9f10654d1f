import csv

import numpy as np
import pytest

from benchmarks import fire_nuisance, fire_sensors
from minesafety.epoch import DAY, MINUTE
from minesafety.fusion.flames import Flames
from minesafety.fusion.rule import CO, DEFAULT, HEAT, PAPER, SMOKE, VIDEO, Rule
from minesafety.fusion.scoring import Watch, judge_sensors
from minesafety.fusion.series import OVER_RANGE, Series

MINUTES = np.arange(0, 300, 1 / 6)
TIMES = np.rint(MINUTES * MINUTE).astype(np.int64)
QUIET = {HEAT: 33.0, SMOKE: 0.003, CO: 4.0}


def judge(rule=DEFAULT, spreads=None, **added):
    air = {source: level + added.get(source, 0) + 0 * MINUTES for source, level in QUIET.items()}
    inputs = [Series.of(source, TIMES, values, None, spreads or {}) for source, values in air.items()]
    return judge_sensors(inputs, 0, int(TIMES[-1]), Rule(rule))


def first_minute(**added):
    return next((spell.start / MINUTE for spell in judge(**added).spells()), None)


def ramp(per_minute):
    return per_minute * (MINUTES - 60).clip(0)


def between(first, last):
    return (first <= MINUTES) & (last > MINUTES)


def test_warm_air_is_ordinary_and_a_sudden_heat_is_not():
    assert first_minute(temperature=ramp(0.04)) is None
    assert 60 < first_minute(temperature=ramp(8)) < 61


def test_the_baseline_freezes_so_that_a_slow_smoulder_cannot_become_usual():
    [spell] = judge(co=ramp(0.06)).spells()  # a baseline that followed would lag by only 3.6 ppm
    assert spell.strengths.keys() == {CO} and spell.last == TIMES[-1]


def test_glitches_and_puffs_raise_nothing_but_both_gases_over_their_limits_do_at_once():
    assert first_minute(temperature=500 * (MINUTES == 100)) is None
    assert first_minute(smoke=0.015 * between(60, 62), co=15 * between(60, 62)) is None
    assert first_minute(smoke=0.015 * between(60, 99), co=15 * between(60, 99)) == pytest.approx(63, abs=0.3)
    assert first_minute(smoke=0.03 * between(60, 62), co=30 * between(60, 62)) == pytest.approx(60, abs=0.2)


def test_an_input_that_dies_keeps_the_score_up_and_one_gas_no_longer_waits_for_it():
    burnt = np.where(MINUTES < 70, ramp(8), np.nan)
    judgment = judge(temperature=burnt)
    assert judgment.scores[judgment.times > 62 * MINUTE].min() == 1 and not judgment.evidence[HEAT].alive[-1]
    assert first_minute(smoke=0.03 * between(60, 62)) is None
    assert first_minute(smoke=0.03 * between(60, 62), co=np.where(MINUTES < 30, 0, np.nan)) < 60.2


def test_over_range_is_a_sign():
    assert first_minute(co=OVER_RANGE * between(60, 99)) == pytest.approx(69, abs=0.5)


def test_a_swing_that_comes_every_day_is_learnt_but_one_bad_day_is_not():
    assert first_minute(smoke=0.02 * between(60, 99), spreads={-1: 0.05})
    assert not first_minute(smoke=0.02 * between(60, 99), spreads={-1: 0.05, -3: 0.04})


def test_simulated_drift_diesels_and_small_shots_do_not_flood_it():
    mine = fire_nuisance.Mine(days=2, seed=5)
    for air in list(fire_nuisance.scenarios(mine).values())[:3]:
        assert len(judge_sensors(mine.series(air), 0, 2 * DAY, Rule()).spells()) <= 1


def test_the_nist_fires_are_all_found_and_none_before_ignition(shared):
    folder = shared / "data/fire-sensors"
    for test in csv.DictReader((folder / "tests.csv").read_text().splitlines()):
        early, later = fire_sensors.alarm_times(list(fire_sensors.channels(folder / test["file"]).values()), DEFAULT)
        assert early is None and (later is not None or "failed" in test["scenario"])


def first_frame(places, rule=DEFAULT, gap=40):
    flames, watch = Flames(0.4, Rule(rule)), Watch(Rule(rule))
    for index, x in enumerate(places):
        boxes = np.array([] if x is None else [0.45, x, 0.5, 0.05, 0.05]).reshape(-1, 5)
        if watch.step(index * gap, {VIDEO: flames.in_frame(index * gap, boxes)}):
            return index * gap
    return None


def test_a_flame_must_last_and_stay_in_place_but_is_seen_within_two_seconds():
    assert 2000 < first_frame([None] * 50 + [0.5, 0.5, 0.5, None] * 20) <= 3000
    assert first_frame([0.5] * 9, gap=1000) == 2000
    glint, headlamp = [None] * 50 + [0.5] * 8 + [None] * 50, np.linspace(0, 1, 60)
    assert first_frame(glint) is None and first_frame(headlamp) is None
    assert first_frame(glint, PAPER) == 2000


def test_gases_that_are_over_their_limits_from_the_first_reading_count_within_a_minute():
    assert first_minute(smoke=0.1, co=OVER_RANGE) < 1


def test_readings_that_come_twice_neither_look_dead_nor_wait_for_each_other():
    times, values = np.sort(np.r_[TIMES, TIMES + 20]), np.repeat(30 + 40 * between(60, 99), 2)
    judgment = judge_sensors([Series.of(HEAT, times, values, None, {})], 0, int(TIMES[-1]), Rule())
    assert judgment.spells()[0].start < 60.5 * MINUTE and judgment.evidence[HEAT].alive.all()


def test_a_second_source_that_reads_low_hides_no_fire():
    values = np.c_[QUIET[HEAT] + 0 * MINUTES, QUIET[HEAT] + ramp(8)].ravel()
    spells = judge_sensors([Series.of(HEAT, TIMES.repeat(2), values, None, {})], 0, int(TIMES[-1]), Rule()).spells()
    assert spells[0].start / MINUTE == first_minute(temperature=ramp(8))


def test_a_loggers_code_for_a_fault_raises_no_fire_when_the_sensor_comes_back():
    assert first_minute(temperature=-999 * between(60, 65), co=-9999 * between(90, 95)) is None
