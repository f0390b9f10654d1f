"""The product's settings, but workers keep their priority: on a busy machine the lowest would never get a turn."""

import psutil

from minesafety.settings import *  # noqa: F403

psutil.Process.nice = lambda process, value: None  # type: ignore[method-assign, assignment]
