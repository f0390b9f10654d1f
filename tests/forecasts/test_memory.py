import numpy as np

from apps.alarms.ingest import ingest
from apps.sensors import store
from apps.sensors.readings import Readings
from tests.forecasts.conftest import UPLOADED
from tests.history import MINUTE, START, each_minute, upload
from worker.ml.forecast.windows import MEMORY
from worker.tasks.forecast_data import grid_for, load_forecaster
from worker.tasks.forecast_memory import Memory


def test_remembered_cells_equal_those_read_afresh_whatever_arrives(version):
    site, forecaster, random = version.site, load_forecaster(version), np.random.default_rng(3)
    memory, now = Memory(site), START + UPLOADED * MINUTE
    face = site.sensors.get(tag="FACE")

    def send(tag, times):
        ingest(site, {tag: Readings.of(times, random.uniform(0.1, 0.4, len(times)).round(2))})

    happenings = [
        lambda: send("RETURN", [now - 1000]),  # a lone one, often after a silence
        lambda: send("FACE", [now - int(random.integers(MEMORY))]),  # late
        lambda: send("AIR", now - np.arange(1, 9) * 7000),
        lambda: upload(face, each_minute([random.uniform(0.1, 0.4)], first=int(random.integers(UPLOADED)))),
        lambda: site.sensors.filter(tag="AIR").update(calibration_spans=[[now - 300 * MINUTE, now - 200 * MINUTE]]),
        store.tidy,
    ]
    for _ in range(40):
        now += int(random.choice([1, 1, 3, 25])) * MINUTE
        send("FACE", [now - 30_000])
        happenings[random.choice(len(happenings), p=[0.4, 0.2, 0.2, 0.05, 0.1, 0.05])]()
        end = now + 1 - int(random.choice([0, 0, 2])) * MINUTE
        kept, fresh = memory.read(forecaster, end - MEMORY, end), grid_for(site, forecaster, end - MEMORY, end)
        for name in ("times", "is_methane", "means", "peaks"):
            np.testing.assert_array_equal(getattr(kept, name), getattr(fresh, name))
