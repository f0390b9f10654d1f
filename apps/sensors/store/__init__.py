from apps.sensors.store.reading import (
    PUBLISHED,
    Summary,
    View,
    holds_for,
    pieces,
    read,
    read_each,
    summarise,
    summarise_each,
    survey,
    survey_after,
    windows,
)
from apps.sensors.store.spells import Spells, spells
from apps.sensors.store.writing import Writer, append, discard

__all__ = [
    "PUBLISHED",
    "Spells",
    "Summary",
    "View",
    "Writer",
    "append",
    "discard",
    "holds_for",
    "pieces",
    "read",
    "read_each",
    "spells",
    "summarise",
    "summarise_each",
    "survey",
    "survey_after",
    "windows",
]
