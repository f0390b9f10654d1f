import pytest

from apps.sensors.presets import PRESETS
from apps.sensors.register import changed, new_sensor
from apps.sites.models import Site
from minesafety.refusal import Refusal


def under(preset, sensor=None, **fields):
    return changed(sensor or new_sensor(Site(), "S"), {"preset": preset, **fields})


@pytest.mark.parametrize("key", PRESETS)
def test_each_preset_names_its_source_and_sets_up_an_unknown_sensor(key):
    preset = PRESETS[key]
    sensor = under(key, **({"ambient": 0} if preset.over_ambient else {}))
    assert sensor.limits.triggers == preset.limits.in_unit(sensor.unit).triggers != {}
    assert (sensor.kind, sensor.needs) == (preset.limits.kind, "")
    assert preset.law.edition in str(preset) and preset.clause in str(preset)


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("cn2025-longwall-corner", ["Alarm ≥ 1 %", "Cut-off ≥ 1.5 %", "Restore < 1 %"]),
        ("cn2025-belt-shaft", ["Alarm ≥ 0.5 %", "Cut-off ≥ 0.75 %", "Restore < 0.5 %"]),
        ("cn2025-main-return", ["Alarm ≥ 0.75 %"]),
        ("cn2025-o2-intake", ["Alarm < 20 %"]),
        ("us-return-alternative", ["Alarm ≥ 1.5 %", "Cut-off ≥ 1.5 %", "Restore < 1.5 %"]),
        ("us-air-belt-face", ["Alarm < 0.508 m/s", "Alarm > 5.08 m/s"]),
        ("qld2017-continuous-miner", ["Alarm > 1 %", "Cut-off > 2 %"]),
    ],
)
def test_the_figures(key, words):
    assert under(key).limits.describe() == words


def test_a_site_may_tighten_and_a_blank_goes_back_to_the_law():
    sensor = under("cn2025-longwall-return", warning=0.6, cutoff=0.8)
    assert (sensor.warning, sensor.alarm, sensor.cutoff, sensor.restore) == (0.6, 0.8, 0.8, 0.8)
    assert changed(sensor, {"cutoff": None}).cutoff == 1.0
    assert under("cn2025-longwall-face", sensor).limits.levels == {"warning": 0.6, "alarm": 1.0}
    assert under("cn2025-longwall-intake", sensor).limits.levels == {"alarm": 0.5}


def test_a_cut_off_for_oxygen_lies_below_its_alarm():
    assert under("cn2025-o2-intake", cutoff=19).limits.describe() == ["Alarm < 20 %", "Cut-off < 19 %"]


def test_co_limits_follow_the_ambient_level():
    sensor = under("us-ams-co", ambient=3)
    assert sensor.limits.levels == {"warning": 8, "alarm": 13}
    assert changed(sensor, {"ambient": 1}).limits.levels == {"warning": 6, "alarm": 11}


@pytest.mark.parametrize(
    ("key", "fields", "cause"),
    [
        ("cn2025-longwall-face", {"alarm": 1.2}, "never looser"),
        ("cn2025-longwall-face", {"restore": 1.4}, "never looser"),
        ("cn2025-longwall-face", {"exclusive": True}, "never looser"),
        ("cn2025-air-face", {"opposite": 6}, "never looser"),
        ("cn2025-longwall-face", {"kind": "co"}, "for another kind"),
        ("us-ams-co", {}, "needs the ambient level"),
        ("poland", {}, "is not a preset"),
        ("", {"kind": "methane", "alarm": 1, "cutoff": 0.5}, "must be below the cut-off"),
        ("", {"kind": "methane", "alarm": 1, "restore": 0.5}, "needs a cut-off"),
        ("", {"kind": "methane", "alarm": 1, "fall_1h": 1}, "only for the kind"),
    ],
)
def test_what_is_refused(key, fields, cause):
    with pytest.raises(Refusal, match=cause):
        under(key, **fields)
