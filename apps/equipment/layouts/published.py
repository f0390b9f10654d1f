"""Public sets whose files have no header, so that their names say what they hold."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from apps.equipment.layouts.members import Member
from apps.equipment.layouts.runs import FAULT, NORMAL, Runs, Unit
from minesafety.refusal import Refusal

TEP_FILE = re.compile(r"d(\d\d)(_te)?\.dat")
TEP_SIGNALS = [*(f"XMEAS {number}" for number in range(1, 42)), *(f"XMV {number}" for number in range(1, 12))]
TEP_ONSET = 160  # rows of normal running before a test file's fault
SECOM_DATA, SECOM_LABELS = "secom.data", "secom_labels.data"
# C-MAPSS has test_FD001.txt, and PHM08 test.txt and final_test.txt. A browser saves a second copy with “ (1)”.
CUT_SHORT = re.compile(r"(?:final_)?test(?:(_fd\d+).*| ?\(\d+\))?\.\w+")
LIVES_LEFT = re.compile(r"rul(_fd\d+)?\.txt")


def companions(path: Path) -> Iterator[Path]:
    """The file beside this one that holds its labels."""
    name = path.name.lower().removesuffix(".gz")
    cut_short = CUT_SHORT.fullmatch(name)
    wanted = SECOM_LABELS if name == SECOM_DATA else f"rul{cut_short[1]}.txt" if cut_short and cut_short[1] else ""
    if wanted and path.is_file():
        yield from (other for other in path.parent.iterdir() if other.name.lower().removesuffix(".gz") == wanted)


def read_tep(members: Sequence[Member]) -> Runs:
    units = []
    for member in members:
        if not (named := TEP_FILE.fullmatch(member.file)):
            raise Refusal(f"{member.name} is not one of the Tennessee Eastman files that it came with.")
        values, fault, is_test = _matrix(member), int(named[1]), bool(named[2])
        if values.shape[1] != len(TEP_SIGNALS):
            values = np.ascontiguousarray(values.T)  # as d00.dat is published
        if values.shape[1] != len(TEP_SIGNALS):
            raise Refusal(f"{member.name}: A Tennessee Eastman file has {len(TEP_SIGNALS)} columns.")
        faulty = (fault > 0) & (np.arange(len(values)) >= TEP_ONSET * is_test)
        labels = np.where(faulty, f"fault {fault:02}", NORMAL)
        units.append(Unit(member.place.stem, values, labels=labels, split="test" if is_test else "train"))
    return Runs("tep", TEP_SIGNALS, units, ["The Tennessee Eastman plant is simulated."])


def read_secom(members: Sequence[Member], needs_labels: bool) -> Runs:
    files = {member.file: member for member in members}
    if SECOM_DATA not in files or (needs_labels and SECOM_LABELS not in files):
        raise Refusal(f"SECOM comes as two files, {SECOM_DATA} and {SECOM_LABELS}. Give both.")
    unit = Unit("secom", _matrix(files[SECOM_DATA]))
    if outcomes := files.get(SECOM_LABELS):
        try:
            rows = np.loadtxt(outcomes.path, str, quotechar='"', ndmin=2, encoding="utf-8-sig")
            failed = rows[:, 0].astype(int) == 1
            moments = [datetime.strptime(text, "%d/%m/%Y %H:%M:%S").replace(tzinfo=UTC) for text in rows[:, 1]]
        except (ValueError, IndexError, OverflowError):
            raise Refusal(f'{outcomes.name}: Each line must be like -1 "19/07/2008 11:55:00".') from None
        if len(rows) != len(unit.values):
            raise Refusal(f"{outcomes.name} has {len(rows):,} rows, but {SECOM_DATA} has {len(unit.values):,}.")
        times = np.array([moment.timestamp() * 1000 for moment in moments], np.int64)
        unit = replace(unit, times=times, labels=np.where(failed, FAULT, NORMAL))
    return Runs("secom", [f"signal {number + 1}" for number in range(unit.values.shape[1])], [unit])


def with_true_lives(runs: Runs, member: Member, members: Sequence[Member]) -> Runs:
    """A C-MAPSS test file stops before its units fail, and must never be taken for runs to failure."""
    cut_short = CUT_SHORT.fullmatch(member.file)
    # Given a header, it is known only by its subset: anybody's table may be called test.csv.
    if (
        not cut_short
        or not (runs.layout == "cmapss" or cut_short[1])
        or any(each.life_left != 0 for each in runs.units)
    ):
        return runs
    answers = next((other for other in members if other.file == f"rul{cut_short[1] or ''}.txt"), None)
    if answers is None:
        note = f"{member.name} stops before its units fail, and no RUL file says how long before."
        return replace(runs, units=[replace(unit, life_left=None) for unit in runs.units], notes=[*runs.notes, note])
    lives = _matrix(answers).ravel().tolist()
    if {unit.name for unit in runs.units} != {str(number + 1) for number in range(len(lives))}:
        raise Refusal(f"{answers.name} has {len(lives):,} rows, but {member.name} has {len(runs.units):,} units.")
    return replace(
        runs, units=[replace(each, life_left=lives[int(each.name) - 1], split="test") for each in runs.units]
    )


def _matrix(member: Member) -> np.ndarray:
    try:
        lines = member.path.read_text("utf-8-sig").strip().splitlines()
        values = np.loadtxt(lines or ["nothing"], np.float32, ndmin=2)
    except ValueError as error:
        raise Refusal(f"{member.name}: As published, it holds only numbers between spaces ({error}).") from None
    return np.where(np.isfinite(values), values, np.nan)
