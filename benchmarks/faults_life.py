"""Remaining life: on C-MAPSS, and on simulated machines with sensors, sound and pictures."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.faults_data import load, train
from worker.ml.faults.data import MODALITIES, Assessment, Machine
from worker.ml.faults.predictor import Predictor
from worker.ml.faults.scores import life_by_age
from worker.ml.faults.simulator import simulate
from worker.ml.faults.syllabus import USUAL_CAP
from worker.ml.metrics import rmse

FLEET = 200


def cmapss(data: Path, models: Sequence[str], subsets: Sequence[str]) -> None:
    print("subset,model,validation_rmse,rmse,coverage,mean_risk,failed_within_30,brier,training_cpu_seconds,chosen")
    for subset in subsets:
        training = load(data / "cmapss" / f"train_{subset}.txt.gz")[0]
        tested, units = load(data / "cmapss" / f"test_{subset}.txt.gz")
        left = np.array([unit.life_left for unit in units])
        print(f"{subset},age alone,,{rmse(_by_age(training, tested), left.clip(max=USUAL_CAP)):.2f},,,,,,")
        for model in models:
            fitted, seconds = train(training, model)
            said = Predictor(fitted).assess(tested, explain=False)
            risk, fails = np.array([each.risk for each in said]), left <= 30
            calibration = f"{risk.mean():.3f},{fails.mean():.3f},{np.mean((risk - fails) ** 2):.3f}"
            figures = f"{fitted.validation_loss:.2f},{_errors(said, left.clip(max=USUAL_CAP))},{calibration}"
            print(f"{subset},{model},{figures},{seconds:.0f},{' '.join(fitted.details['chosen'])}", flush=True)


def modalities(models: Sequence[str], count: int, seed: int) -> None:
    """Each modality alone has a model of its own. The last rows take modalities away from the model of all three."""
    training = [life.machine() for life in simulate(count, seed)]
    tested = [life.machine() for life in simulate(count, seed + 1)]
    print("model,trained_on,given,rmse,coverage,fault_accuracy,training_cpu_seconds")
    for model in models:
        for trained_on in [*((each,) for each in MODALITIES), MODALITIES]:
            fitted, seconds = train([_only(machine, trained_on) for machine in training], model, "hours")
            fewer = [(each,) for each in MODALITIES] if trained_on == MODALITIES else []
            for given in [trained_on, *fewer]:
                figures = _along_lives(Predictor(fitted), [_only(machine, given) for machine in tested])
                print(f"{model},{' '.join(trained_on)},{' '.join(given)},{figures},{seconds:.0f}", flush=True)


def fleet(models: Sequence[str]) -> None:
    """The model's part alone, on machines whose recordings and photos were encoded as they arrived."""
    training = [life.machine() for life in simulate(12, 0)]
    running = [life.machine(until=len(life) * 3 // 4) for life in simulate(20, 1)] * (FLEET // 20)
    print("model,machines,drivers,cpu_seconds")
    for model in models:
        predictor = Predictor(train(training, model, "hours")[0])
        for explain in (True, False):
            started = time.process_time()
            predictor.assess(running, explain=explain)
            print(f"{model},{len(running)},{explain},{time.process_time() - started:.2f}", flush=True)


def _by_age(training: Sequence[Machine], tested: Sequence[Machine]) -> np.ndarray:
    """The capped life that training machines had left, on average, at the age of each tested one."""
    ages = np.concatenate([*(each.ages for each in training), [each.ages[-1] for each in tested]])
    left = np.concatenate([each.ages[-1] - each.ages for each in training]).clip(max=USUAL_CAP)
    return life_by_age(ages, left, np.arange(len(ages)) < len(left))[len(left) :]


def _only(machine: Machine, kept: Sequence[str]) -> Machine:
    width = len(machine.channels) * ("sensors" in kept)
    return replace(
        machine,
        channels=machine.channels[:width],
        signals=machine.signals[:, :width],
        sounds=machine.sounds if "sound" in kept else {},
        pictures=machine.pictures if "pictures" in kept else {},
    )


def _along_lives(predictor: Predictor, machines: Sequence[Machine]) -> str:
    """Every fifth hour from the 25th, when each has been recorded and photographed. Types in the last 60 hours."""
    said, left, right = [], [], []
    for machine in machines:
        steps = np.arange(25, len(machine), 5)
        for step, each in zip(steps, predictor.trend(machine, steps), strict=True):
            said.append(each)
            left.append(len(machine) - 1 - step)
            right += [next(iter(each.faults)) == machine.fault] * int(left[-1] <= 60)
    return f"{_errors(said, np.clip(left, 0, predictor.cap))},{np.mean(right):.3f}"


def _errors(said: Sequence[Assessment], truth: np.ndarray) -> str:
    life, low, high = np.array([(each.remaining_life, each.low, each.high) for each in said], float).T
    return f"{rmse(life, truth):.2f},{np.mean((low <= truth) & (truth <= high)):.3f}"
