"""The shapes of the catalogue's plain data."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Setting:
    """A hyperparameter: its untuned value and where a tuner may look."""

    name: str
    label: str
    default: Any
    scale: Literal["linear", "log", "integer", "log-integer", "choice"]
    low: float = 0
    high: float = 0
    choices: tuple[Any, ...] = ()
    multiple_of: str = ""  # another setting that must divide this one, as heads divide the width


@dataclass(frozen=True)
class ModelEntry:
    name: str
    title: str
    summary: str
    settings: tuple[Setting, ...] = ()
    tuner: str = "ssa"  # its own paper's
    short_trials: bool = True  # False where less effort saves no time, so that every trial is a full fit


@dataclass(frozen=True)
class TaskEntry:
    """Something to predict. `worker.tasks.<name>.load_problem` supplies its data."""

    name: str
    title: str
    trains_on: Literal["site", "dataset"]
    models: tuple[ModelEntry, ...]  # the default first
    page: str = ""  # the URL name, taking the site's slug, of the page where its models are put to use
    details_template: str = ""  # shown on a version's page, and given `version`
