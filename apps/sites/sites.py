"""Finding and creating sites."""

from functools import cache
from zoneinfo import available_timezones

from django.utils.text import slugify

from apps.sites.models import Site
from minesafety.refusal import Refusal


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime"})


def find_zone(name: str) -> str:
    for zone in zone_names():
        if zone.casefold() == name.strip().casefold():
            return zone
    raise Refusal(f"“{name}” is not a time zone. Use a name such as Asia/Shanghai, Europe/Warsaw or UTC.")


def find_site(name: str) -> Site | None:
    """By its slug, or by the name that the slug was made from."""
    return Site.objects.filter(slug=slugify(name, allow_unicode=True)).first()


def get_site(name: str) -> Site:
    if site := find_site(name):
        return site
    known = ", ".join(Site.objects.values_list("slug", flat=True)) or "none yet"
    raise Refusal(f"There is no site “{name}”. The sites are: {known}.")


def create_site(name: str, timezone: str | None = None, is_simulated: bool = False) -> Site:
    slug = slugify(name, allow_unicode=True)
    if not slug or max(len(name), len(slug)) > 100:
        raise Refusal("A site's name needs a letter or digit, and has at most 100 characters.")
    zone = {"timezone": find_zone(timezone or "UTC"), "timezone_assumed": not timezone}
    values = {"name": name.strip(), "is_simulated": is_simulated, **zone}
    site, created = Site.objects.get_or_create(slug=slug, defaults=values)
    if not created:
        raise Refusal(f"There is already a site called “{site.name}”.")
    return site
