"""Collecting server errors, so that one run names them all."""

import os
import traceback
from contextlib import contextmanager

import pytest

from benchmarks.servers import ROOT

# The suite tries a seeded few of everything. docs/bad-input.md gives the commands for the long runs.
EFFORT = int(os.environ.get("FUZZ_EFFORT", "1"))


class Faults(dict):
    """The first request that crashed at each line of the product."""

    tried = 0

    @contextmanager
    def noting(self, what):
        self.tried += 1
        try:
            yield
        except (KeyboardInterrupt, pytest.fail.Exception):
            raise
        except BaseException as error:  # a panic in Rust is no Exception
            frames = [one for one in traceback.extract_tb(error.__traceback__) if "site-packages" not in one.filename]
            own = [f"{one.filename[len(str(ROOT)) + 1 :]}:{one.lineno}" for one in frames if str(ROOT) in one.filename]
            if (place := (*own[-2:], type(error).__name__)) not in self:
                self[place] = f"{error!a:.150} from {what!a:.400}"
                print(place, self[place], flush=True)

    def check(self):
        print(f"Tried: {self.tried:,}")
        assert not self, "\n".join(f"{place}: {cause}" for place, cause in self.items())
