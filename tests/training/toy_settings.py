"""Settings that give real processes the toy task, so that they need neither data nor torch."""

import sys

import psutil

from apps.training import catalogue
from minesafety.settings import *  # noqa: F403
from tests.training.toy import TASK, Toy

toy = Toy()
toy.epoch_seconds = 0.3
catalogue.tasks()["toy"] = TASK
sys.modules["worker.tasks.toy"] = toy
psutil.Process.nice = lambda process, value: None  # at the lowest priority, a busy machine starves the workers
