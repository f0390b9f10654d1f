"""The bar at the top: a few sections, and below them the pages of the one that is open."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django import template
from django.urls import reverse
from django.utils.encoding import escape_uri_path

register = template.Library()

# Each page's URL name and label. A section opens at its first.
SECTIONS = {
    "Home": {"home": "Overview", "plans": "Mine plan", "wall": "Wall display"},
    "Alarms": {
        "alarms": "Alarms",
        "alerts": "Alerts",
        "handover": "Handover",
        "alarm-statistics": "Statistics",
        "alarm-log": "Event log",
        "action-plans": "Action plans",
        "notifications": "Notifications",
    },
    "Gas": {"explorer": "Curves", "forecasts": "Forecast", "heating": "Heating", "anomalies": "Labelling"},
    "Fire": {"fire": "Zones and events", "fire-uploads": "Check a picture or video", "pictures": "Training pictures"},
    "Equipment": {"fleet": "Equipment"},
    "Reports": {
        "reports": "Figures",
        "stored-reports": "Stored and signed",
        "hand-readings": "Hand-held readings",
        "shifts": "Schedule and shifts",
    },
    "Set-up": {
        "sensors": "Sensors",
        "calibrations": "Calibration",
        "presets": "Legal presets",
        "imports": "Import",
        "feeds": "Feeds",
        "studio": "Training",
    },
}
FOR_ADMINISTRATORS = {"notifications"}


@dataclass(frozen=True)
class Link:
    section: str
    label: str
    url: str


@register.simple_tag(takes_context=True)
def navigation(context: template.RequestContext) -> dict[str, Any]:
    """`current` is the link whose address this page lies under, if any."""
    site, path = context["site"], escape_uri_path(context.request.path)
    links = [
        Link(section, label, reverse(name, args=[site.slug]))
        for section, pages in SECTIONS.items()
        for name, label in pages.items()
        if context["is_administrator"] or name not in FOR_ADMINISTRATORS
    ]
    home = links[0]  # every page lies under it
    above = [link for link in links if path == link.url or (link != home and path.startswith(link.url))]
    current = max(above, key=lambda link: len(link.url), default=None)
    firsts = [next(pages) for _, pages in groupby(links, key=lambda link: link.section)]
    siblings = [link for link in links if current and link.section == current.section]
    return {"current": current, "sections": firsts, "pages": siblings}
