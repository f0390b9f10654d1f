"""Settings under which real processes train their forecasts for half as long."""

from apps.training.catalogue.forecast import EPOCHS
from minesafety.settings import *  # noqa: F403

object.__setattr__(EPOCHS, "default", 6)
