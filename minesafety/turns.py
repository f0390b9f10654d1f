"""SQLite has one writer and keeps no queue, so commits that follow one another closely would shut out the feeds."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def then_let_others_write() -> Iterator[None]:
    """Around one commit of many. It is followed by a pause as long as itself."""
    began = time.monotonic()
    yield
    time.sleep(time.monotonic() - began)
