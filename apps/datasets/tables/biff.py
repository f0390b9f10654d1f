"""The number format of each cell of a legacy .xls workbook, from its BIFF8 records ([MS-XLS], inside [MS-CFB])."""

import struct
from collections.abc import Iterator

from minesafety.refusal import Refusal

FORMAT, STYLE, SHEET, BEGIN = 0x41E, 0xE0, 0x85, 0x809
NUMBER, SHORT_NUMBER, SHORT_NUMBERS, FORMULA = 0x203, 0x27E, 0xBD, 0x06
BUILT_IN_FORMATS = {9: "0%", 10: "0.00%"}
LAST_SECTOR = 0xFFFFFFFA  # higher numbers end a chain
SMALLEST_STREAM = 4096  # Excel pads its workbooks to this; smaller streams are stored in another way


def number_formats(data: bytes) -> Iterator[tuple[int, int, int, str]]:
    """The sheet, row, column and format code of each number. Other built-in formats than percent are blank."""
    codes, styles, starts, sheet = dict(BUILT_IN_FORMATS), [], [], -1
    for position, kind, body in _records(_workbook_stream(data)):
        if kind == FORMAT:
            codes[_word(body, 0)] = body[5:].decode("utf_16_le" if body[4] & 1 else "latin_1", "replace")
        elif kind == STYLE:
            styles.append(_word(body, 2))
        elif kind == SHEET:
            starts.append(_long(body, 0))
        elif kind == BEGIN and position in starts:
            sheet = starts.index(position)
        elif kind in (NUMBER, SHORT_NUMBER, SHORT_NUMBERS, FORMULA):
            cells = range(4, len(body) - 2, 6) if kind == SHORT_NUMBERS else [4]
            for column, at in enumerate(cells, _word(body, 2)):
                style = _word(body, at)
                yield sheet, _word(body, 0), column, codes.get(styles[style], "") if style < len(styles) else ""


def _records(stream: bytes) -> Iterator[tuple[int, int, bytes]]:
    position = 0
    while position + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, position)
        yield position, kind, stream[position + 4 : position + 4 + size]
        position += 4 + size


def _workbook_stream(data: bytes) -> bytes:
    size = 1 << _word(data, 30)

    def sector(number: int) -> bytes:
        return data[(number + 1) * size : (number + 2) * size]

    def chain(number: int) -> bytes:
        parts: list[bytes] = []
        while number <= LAST_SECTOR and len(parts) * size < len(data):
            parts.append(sector(number))
            number = _long(links, 4 * number)
        return b"".join(parts)

    index, more = data[76:512], _long(data, 68)
    while more <= LAST_SECTOR and len(index) < len(data):
        index, more = index + sector(more)[:-4], _long(sector(more), size - 4)
    links = b"".join(sector(number) for (number,) in struct.iter_unpack("<I", index[: 4 * _long(data, 44)]))
    directory = chain(_long(data, 48))
    for at in range(0, len(directory), 128):
        is_workbook = directory[at : at + 18].lower() == "workbook\0".encode("utf_16_le")
        if is_workbook and (length := _long(directory, at + 120)) >= SMALLEST_STREAM:
            return chain(_long(directory, at + 116))[:length]
        if is_workbook:
            # Its 64-byte pieces lie within the root entry's stream, with links of their own.
            pieces, small_links = chain(_long(directory, 116)), chain(_long(data, 60))
            stream, number = b"", _long(directory, at + 116)
            for _ in range(0, length, 64):
                stream, number = stream + pieces[64 * number : 64 * number + 64], _long(small_links, 4 * number)
            return stream[:length]
    raise Refusal("This workbook is older than Excel 97. Save it as XLSX or CSV.")


def _word(data: bytes, at: int) -> int:
    return struct.unpack_from("<H", data, at)[0]


def _long(data: bytes, at: int) -> int:
    return struct.unpack_from("<I", data, at)[0]
