"""Real Celery workers on PostgreSQL and Redis."""

import numpy as np
import pandas as pd

from benchmarks.servers import wait_for
from benchmarks.tuning_workers import ONE_THREAD, Studio, train_worker


def test_trials_spread_over_workers_and_killing_one_loses_only_its_trial(scaled_installation, tmp_path):
    installation = scaled_installation
    installation.variables |= ONE_THREAD
    times = pd.date_range("2026-01-01", periods=400, freq="5min", name="time")
    pd.DataFrame({"T1": (0.4 + 0.2 * np.sin(np.arange(400) / 7)).round(2)}, times).to_csv(tmp_path / "readings.csv")
    (tmp_path / "sensors.csv").write_text("tag,name,kind,unit,warning,alarm\nT1,Face,methane,%,1,1.5\n")
    installation.run("import_sensors", tmp_path / "sensors.csv", "--site", "mine")
    installation.run("import_readings", tmp_path / "readings.csv", "--site", "mine")

    def in_state(state):
        return [trial for trial in studio.trials(run) if trial["state"] == state]

    with installation.serve("--train-workers", 0) as server, train_worker(installation) as leading:
        studio = Studio(installation, server, "mine")
        run = studio.call("runs/", {"task": "forecast", "model": "mlp", "budget_seconds": 3600})["id"]
        wait_for(lambda: in_state("running"))
        with train_worker(installation):
            wait_for(lambda: len(in_state("running")) == 2 and in_state("done"))
            leading.kill()
            leading.wait()
            before, caught = in_state("done"), studio.trials(run)
            wait_for(lambda: len(in_state("done")) >= len(caught) + 3)
            studio.call(f"runs/{run}/cancel/", {})
            version = wait_for(lambda: studio.call(f"runs/{run}/")["version"])
            after = studio.trials(run)
            best = studio.call(f"models/{version}/")

    assert all(trial in after for trial in before)
    assert {trial["state"] for trial in after[: len(caught)]} == {"done"}
    assert len({str((trial["params"], trial["effort"])) for trial in after}) == len(after)
    assert best["validation_loss"] <= after[0]["loss"]
