"""File names that hold on Windows too."""

import glob
import re
from collections.abc import Iterable
from pathlib import Path

DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)  # in any folder, with any ending
LONGEST = 80


def portable(name: str) -> str:
    """As much of a name from outside as any system can store. Its ending is kept."""
    allowed = "".join(letter for letter in name if letter.isprintable() and letter not in '<>:"/\\|?*')
    return no_device(allowed[-LONGEST:].strip(". ") or "unnamed")


def no_device(name: str) -> str:
    return f"_{name}" if DEVICE.match(name) else name


def expanded(paths: Iterable[Path]) -> list[Path]:
    """Windows' shells hand over `*.csv` as it is. What matches nothing stays, for the command to refuse by name."""
    return [match for path in paths for match in _matches(path) or [path]]


def _matches(pattern: Path) -> list[Path]:
    if pattern.exists():
        return []
    # As in those shells, brackets are plain characters.
    return sorted(map(Path, glob.glob(str(pattern).replace("[", "[[]"))))  # noqa: PTH207 (it may be absolute)
