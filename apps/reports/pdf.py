"""A document as PDF. Typst gets everything as JSON strings, which it never reads as markup."""

import json
import re
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import typst
from django.conf import settings

from apps.reports.document import Document, Endorsement, shortened

TEMPLATE = settings.PACKAGE_DIR / "templates" / "reports" / "report.typ"
MOST_PRINTED = 2000  # rows of one table
NO_FONT = (
    "Some characters print as boxes, because this server has no font for them, such as {}. For Chinese, "
    "install the font Noto Sans CJK (on Debian, the package fonts-noto-cjk) and restart minesafety."
)


def write(document: Document, endorsement: Endorsement | None, warn: Callable[[str], None]) -> bytes:
    tables = [shortened(table, MOST_PRINTED) for table in document["tables"]]
    content = {**document, "tables": tables, "endorsement": endorsement, "notice": ""}
    try:
        # PDF/A suits records that are kept for years. It also refuses a missing glyph, where plain PDF is silent.
        return _compile(content, ["a-2b"])
    except typst.TypstError as error:
        missing = re.search(r'the text `?"(.*?)"`? could not be displayed', error.message)
        if missing is None:
            raise
    notice = NO_FONT.format(" ".join(f"U+{ord(character):04X}" for character in missing[1][:3]))
    warn(notice)
    return _compile(content | {"notice": notice}, [])


def _compile(content: dict[str, Any], standards: Any) -> bytes:
    compiler = typst.Compiler(TEMPLATE, font_paths=fonts(), sys_inputs={"report": json.dumps(content)})
    # Tags for screen readers would double the time that a long table takes.
    document: Any = compiler.compile(format="pdf", pdf_standards=standards, pdf_tags=False)
    return document


@cache
def fonts() -> typst.Fonts:
    """Matplotlib brings DejaVu Sans, so Latin and Cyrillic print the same on every machine."""
    package = Path(getattr(find_spec("matplotlib"), "origin", "")).parent  # found without the wait to import it
    return typst.Fonts(font_paths=[package / "mpl-data" / "fonts" / "ttf"])
