"""The readings store: compressed chunks in the database, one sensor and one source to each.

Every source keeps all that it delivered. Reading merges them: exact repeats count once, and readings that
disagree about one moment are all returned.
"""

from apps.sensors.store.reading import PUBLISHED, Summary, View, holds_for, pieces, read, summarise, survey, windows
from apps.sensors.store.writing import Writer, append, discard

__all__ = [
    "PUBLISHED",
    "Summary",
    "View",
    "Writer",
    "append",
    "discard",
    "holds_for",
    "pieces",
    "read",
    "summarise",
    "survey",
    "windows",
]
