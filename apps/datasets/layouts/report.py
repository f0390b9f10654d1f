"""What reading a file found, for the preview and the import's page."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from apps.sensors.readings import Readings
from minesafety.refusal import Refusal

# More unreadable rows than this mean that the file has been misunderstood, so none of it is stored.
MOST_UNREADABLE_SHARE, A_FEW_ROWS, MOST_SHARE_BEYOND_A_FEW = 0.1, 100, 0.01
MOST_UNREADABLE_ROWS = 100_000
VERSION = 1


@dataclass
class Found:
    """A sensor that a file has readings of."""

    key: str  # as the file calls it
    tag: str
    name: str
    kind: str
    unit: str  # blank where neither the file nor the user states one
    usual_unit: str  # which then applies
    falling: bool
    is_new: bool
    is_registered: bool  # whether the site already knows its kind
    count: int = 0
    of_statistics: bool = False  # whether `falling` chose between a maximum and a minimum


class Piece(NamedTuple):
    sensor: Found
    unit: str
    readings: Readings


class Unreadable(NamedTuple):
    table: str
    row: int
    column: str
    value: str
    reason: str

    def __str__(self) -> str:
        where = f"Row {self.row}, column “{self.column}”: “{self.value[:80]}”" if self.column else f"Row {self.row}"
        return f"{self.table}: {where} {self.reason}."


@dataclass
class Report:
    tables: list[dict[str, Any]] = field(default_factory=list)
    sensors: dict[str, Found] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    columns: list[dict[str, Any]] = field(default_factory=list)  # of the first table
    passed_over: set[tuple[str, int]] = field(default_factory=set)  # rows that are not data, such as totals
    is_partial: bool = False  # whether only the start of the file was read
    rows: int = 0
    readings: int = 0
    not_good: int = 0
    first_time: int | None = None
    last_time: int | None = None
    progress: float = 0.0

    @property
    def unreadable_rows(self) -> int:
        return len({entry[:2] for entry in self.unreadable})

    def note(self, text: str) -> None:
        if text not in self.notes and len(self.notes) < 50:
            self.notes.append(text)

    def refuse(self, entry: Unreadable) -> None:
        self.unreadable.append(entry)
        if len(self.unreadable) > MOST_UNREADABLE_ROWS:
            raise Refusal(f"{self.unreadable[0]} More than {MOST_UNREADABLE_ROWS:,} cells cannot be read.")

    def count(self, piece: Piece) -> Piece:
        times = piece.readings.times
        piece.sensor.count += len(times)
        self.readings += len(times)
        self.not_good += int((piece.readings.qualities != 0).sum())
        first, last = int(times.min()), int(times.max())
        self.first_time, self.last_time = min(first, self.first_time or first), max(last, self.last_time or last)
        return piece

    def check(self) -> None:
        if self.passed_over:
            rows = ", ".join(str(row) for _, row in sorted(self.passed_over)[:10])
            self.note(f"Rows left out as totals or other text: {len(self.passed_over):,} (row {rows}).")
        count = self.unreadable_rows
        if count > self.rows * (MOST_UNREADABLE_SHARE if count <= A_FEW_ROWS else MOST_SHARE_BEYOND_A_FEW):
            first = min(self.unreadable, key=lambda entry: entry[:2])
            raise Refusal(f"{first} Unreadable rows: {count:,} of {self.rows:,}, so nothing was stored.")

    def to_json(self) -> dict[str, Any]:
        figures = {name: getattr(self, name) for name in ("rows", "readings", "not_good", "first_time", "last_time")}
        lists = {"tables": self.tables[:20], "sensors": list(map(asdict, self.sensors.values())), "notes": self.notes}
        lists["unreadable"] = [str(entry) for entry in sorted(self.unreadable)[:5]]
        lists["left_out"] = [
            column["heading"] for column in self.columns if column["role"] == "ignore" and any(column["cells"])
        ]
        return {
            "version": VERSION,
            "unreadable_rows": self.unreadable_rows,
            "has_statistics": any(sensor.of_statistics for sensor in self.sensors.values()),
            "is_partial": self.is_partial,
            "columns": self.columns,
            **figures,
            **lists,
        }
