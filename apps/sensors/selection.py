"""Which sensors and which period a query string or a command asks for."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db.models import Q, QuerySet

from apps.sensors.models import Sensor
from apps.sensors.readings import EARLIEST, LATEST, to_ms
from apps.sites.models import Site
from minesafety.refusal import Refusal

FEW_TAGS = 100


def chosen_sensors(site: Site, tags: Iterable[str] | None) -> list[Sensor]:
    """Those with the given tags, or all when none is given."""
    wanted = dict.fromkeys(tag for tag in tags or () if tag)
    is_few = 0 < len(wanted) <= FEW_TAGS and not any("\0" in tag for tag in wanted)
    by_tag = {sensor.tag: sensor for sensor in (site.sensors.filter(tag__in=wanted) if is_few else site.sensors.all())}
    if unknown := [tag for tag in wanted if tag not in by_tag]:
        raise Refusal(f"{site} has no sensor with the tag “{unknown[0]}”.")
    return [by_tag[tag] for tag in wanted or by_tag]


def matching(sensors: QuerySet[Sensor], words: str) -> QuerySet[Sensor]:
    """By what was typed into a search box."""
    words = words.strip()
    return sensors.filter(Q(tag__icontains=words) | Q(name__icontains=words) | Q(kind__iexact=words))


def named_sensors(site: Site, tags: Iterable[str]) -> list[Sensor]:
    """For a change, which must never fall on all sensors because none was named."""
    if not (wanted := [tag for tag in tags if tag]):
        raise Refusal("Name at least one sensor.")
    return chosen_sensors(site, wanted)


def period(site: Site, options: Mapping[str, Any], start: int = EARLIEST, end: int = LATEST) -> tuple[int, int]:
    """`from` and `to` of a query string or a command, in milliseconds."""
    first = to_ms(site.parse_time(options["from"])) if options.get("from") else None
    last = to_ms(site.parse_time(options["to"])) if options.get("to") else None
    if first is not None and last is not None and first >= last:
        raise Refusal("The period must end after it starts. A date means its midnight, and “to” is not included.")
    return start if first is None else first, end if last is None else last
