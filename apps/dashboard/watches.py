"""Fire and equipment, as the home page and the wall show them."""

import logging
from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.urls import reverse

from apps.equipment import summary as equipment
from apps.fire import summary as fire
from apps.sites.models import Site

logger = logging.getLogger(__name__)
# Worst first, with what each is called in a tally.
LEVELS = {"alarm": "in alarm", "warning": "at warning", "attention": "unsure", "advisory": "advisory", "": "normal"}
# Each with its page.
SOURCES: dict[str, tuple[Any, str]] = {"Fire": (fire, "fire"), "Equipment": (equipment, "fleet")}


@dataclass(frozen=True)
class Watch:
    title: str
    page: str
    rows: list[Any]  # with a title, state, level, time and url; worst first

    @property
    def pressing(self) -> list[Any]:
        return [row for row in self.rows if row.level]

    @property
    def tally(self) -> str:
        counts = Counter(row.level for row in self.rows)
        return " · ".join(f"{counts[level]:,} {words}" for level, words in LEVELS.items() if counts[level])


def watches(site: Site) -> list[Watch]:
    """Those that the site has set up."""
    order = list(LEVELS)
    return [
        Watch(title, page, sorted(rows, key=lambda row: order.index(row.level)))
        for title, (source, page) in SOURCES.items()
        if (rows := _rows(source, site, title, page))
    ]


def _rows(source: Any, site: Site, title: str, page: str) -> list[Any]:
    """A fault here must not take the gas alarms off the screen."""
    try:
        return source.summary(site)
    except Exception:
        logger.exception("The summary of %s failed", title.lower())
        return [fire.Row(title, "Could not be read", "attention", None, reverse(page, args=[site.slug]))]
