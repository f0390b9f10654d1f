import json
import time
from argparse import RawDescriptionHelpFormatter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.core.management.base import CommandParser

from apps.jobs import runner
from apps.sites.commands import MineCommand
from apps.training import catalogue
from apps.training.commands import add_person, find_data, score_table
from apps.training.models import Run, Trial
from apps.training.ranges import parse_range
from apps.training.runs import DEFAULT_BUDGET_SECONDS, resume_run, start_run
from apps.training.trials import gain_over_defaults, trials_of
from minesafety.refusal import Refusal

SAY_EVERY_SECONDS = 3


class Command(MineCommand):
    help = "Train a model, and print its scores on unseen data beside the baseline's."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.formatter_class = RawDescriptionHelpFormatter
        models = {name: ", ".join(model.name for model in task.models) for name, task in catalogue.tasks().items()}
        parser.epilog = "\n".join(f"{name} models: {listed}" for name, listed in models.items())
        parser.add_argument("task", help=" or ".join(models))
        parser.add_argument("--site")
        parser.add_argument("--dataset")
        parser.add_argument("--until", help="leave out readings from this time on")
        parser.add_argument("--model")
        parser.add_argument("--tuner", help=f"auto (the model's own), {', '.join(catalogue.TUNERS)}")
        parser.add_argument("--budget", type=float, metavar="SECONDS", help=f"for tuning; {DEFAULT_BUDGET_SECONDS}")
        parser.add_argument("--trials", type=int, help="stop tuning after this many")
        parser.add_argument("--range", action="append", default=[], metavar="SETTING=LOW:HIGH")
        parser.add_argument("--option", action="append", default=[], metavar="NAME=VALUE", help="for the task")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--activate", action="store_true", help="even if another model is active")
        parser.add_argument("--resume", type=int, metavar="RUN", help="carry on with a cancelled or failed run")
        add_person(parser)

    def handle(self, resume: int | None, **options: Any) -> None:
        run = self.start(**options) if resume is None else self.resume(resume, options["task"])
        try:
            runner.run_here(run.job, self.listener())
        except KeyboardInterrupt:
            kept = f", keeping {run.best_version}" if run.best_version else ""
            raise Refusal(f"Cancelled{kept}. To carry on: train {run.task} --resume {run.pk}") from None
        if run.tuner:
            self.say(_outcome_of_tuning(trials_of(run)))
        if version := run.best_version:
            use = "It is active." if version.is_active else f"To use it: activate_model {version.pk}"
            self.say(f"Trained {version}{' on simulated data' * version.is_simulated}. {use}")
            if not version.beats_baseline:
                self.say("It did not beat its baseline on held-back data, so it raises no alerts.")
            self.print_csv(score_table([version]))

    def start(self, task: str, tuner: str | None, until: str | None, **options: Any) -> Run:
        entry = catalogue.find_task(task)
        site, dataset = find_data(entry, options["site"], options["dataset"])
        run = start_run(
            site,
            entry.name,
            options["by"],
            dataset=dataset,
            model=options["model"],
            tuner=tuner,
            until=site.parse_time(until) if until else None,
            budget_seconds=options["budget"] if tuner else None,
            trial_limit=options["trials"] if tuner else None,
            seed=options["seed"],
            options=_pairs(options["option"], _json_or_text),
            ranges=_pairs(options["range"], parse_range),
            activate=options["activate"],
            in_foreground=True,
        )
        if not tuner and (options["budget"] or options["trials"]):
            self.say("Without --tuner the defaults are fitted once. Add --tuner auto to spend the budget on tuning.")
        return run

    def resume(self, number: int, task: str) -> Run:
        run = Run.objects.filter(pk=number, task=catalogue.find_task(task).name).first()
        if run is None:
            raise Refusal(f"There is no {task} run {number}.")
        resume_run(run, in_foreground=True)
        return run

    def listener(self) -> Callable[[str], None]:
        next_time = 0.0

        def say_now_and_then(text: str) -> None:
            nonlocal next_time
            if time.monotonic() >= next_time:
                next_time = time.monotonic() + SAY_EVERY_SECONDS
                self.say(text)

        return say_now_and_then


def _outcome_of_tuning(trials: list[Trial]) -> str:
    if (count := sum(trial.state != Trial.State.STOPPED for trial in trials)) == 1:
        return "Only the defaults were fitted: the budget allowed no more, or the model has nothing to tune."
    if gain := gain_over_defaults(trials):
        return f"After {count} trials, the validation loss is {gain:.2g}% below that of the defaults."
    return f"The defaults failed: {trials[0].error}" if trials[0].error else f"The defaults won, of {count} trials."


def _pairs(given: list[str], parse: Callable[[str], Any]) -> dict[str, Any]:
    pairs = {}
    for text in given:
        name, equals, value = text.partition("=")
        if not equals:
            raise Refusal(f"“{text[:60]}” needs a name and a value, with = between them.")
        pairs[name.strip()] = parse(value)
    return pairs


def _json_or_text(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_constant=str)
    return text
