from apps.sensors.store.batch import Batch
from apps.sensors.store.extent import extent
from apps.sensors.store.latest import Latest
from apps.sensors.store.live import append, fold, fold_if_long, tidy
from apps.sensors.store.reading import (
    PUBLISHED,
    Fetched,
    Summary,
    View,
    holds_for,
    in_unit,
    latest_holds_for,
    pieces,
    read,
    read_each,
    summarise,
    summarise_each,
    survey,
    windows,
)
from apps.sensors.store.spells import Spells, spells
from apps.sensors.store.writing import Writer, discard

__all__ = [
    "PUBLISHED",
    "Batch",
    "Fetched",
    "Latest",
    "Spells",
    "Summary",
    "View",
    "Writer",
    "append",
    "discard",
    "extent",
    "fold",
    "fold_if_long",
    "holds_for",
    "in_unit",
    "latest_holds_for",
    "pieces",
    "read",
    "read_each",
    "spells",
    "summarise",
    "summarise_each",
    "survey",
    "tidy",
    "windows",
]
