"""Real Celery workers on PostgreSQL and Redis."""

from benchmarks.servers import wait_for
from benchmarks.tuning_workers import Studio, train_worker

TOY = "--settings=tests.training.toy_settings"


def test_trials_spread_over_workers_and_killing_one_loses_only_its_trial(scaled_installation):
    installation = scaled_installation
    installation.run("shell", "-c", "from apps.sites.sites import create_site; create_site('mine')")

    with installation.serve("--train-workers", 0, TOY) as server, train_worker(installation, TOY) as leading:
        studio = Studio(installation, server, "mine")
        run = studio.call("runs/", {"task": "toy", "budget_seconds": 3600})["id"]
        wait_for(lambda: studio.trials(run, "running"))
        with train_worker(installation, TOY):
            wait_for(lambda: len(studio.trials(run, "running")) == 2 and studio.trials(run, "done"))
            leading.kill()
            leading.wait()
            before, caught = studio.trials(run, "done"), len(studio.trials(run))
            wait_for(lambda: {trial["state"] for trial in studio.trials(run)[:caught]} == {"done"})
            wait_for(lambda: len(studio.trials(run, "done")) > caught)
            best = studio.call(f"models/{studio.cancel(run)}/")
            after = studio.trials(run)

    assert all(trial in after for trial in before)
    assert len({str((trial["params"], trial["effort"])) for trial in after}) == len(after)
    assert best["validation_loss"] <= after[0]["loss"]
