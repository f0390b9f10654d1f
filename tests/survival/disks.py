from contextlib import contextmanager
from functools import partial

import psutil


@contextmanager
def full_disk(parts, size):
    """These processes can write no file beyond this size. Yields the function that makes room."""

    def limit(size):
        for part in parts:
            part.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))

    limit(size)
    try:
        yield partial(limit, psutil.RLIM_INFINITY)
    finally:
        limit(psutil.RLIM_INFINITY)
