"""What one upload may hold. docs/importing.md states the same figures."""

from minesafety.refusal import Refusal

MB = 1024**2
FILE_BYTES = 4096 * MB
UNPACKED_BYTES = 8192 * MB
# These formats are read whole, where text and Parquet are streamed.
WORKBOOK_BYTES = 512 * MB
WORKBOOK_CELLS = 20_000_000
WHOLE_BYTES, WHOLE_CELLS = 1024 * MB, 100_000_000  # of text, in a table that is held at once
UPLOAD_RECORDS = 1_000_000
MARKUP_BYTES = 64 * MB
LINE_CHARACTERS = 1_000_000
ARCHIVE_MEMBERS = 20_000
ARCHIVE_DEPTH = 3
COLUMNS = 5_000
SENSORS = 5_000


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise Refusal(f"{what} is larger than the limit of {limit // MB:,} MB. Export a shorter period in each file.")


def check_cells(count: int, limit: int) -> None:
    if count > limit:
        raise Refusal(f"The file spans more than the limit of {limit:,} cells. Split it, or clear far-off cells.")
