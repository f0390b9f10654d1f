"""Finding, creating and changing sites."""

from functools import cache
from zoneinfo import available_timezones

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.utils.text import slugify

from apps.sites.models import Site
from minesafety.refusal import Refusal

ZONE_EFFECTS = (
    "Stored readings and alarms keep their moments, so pages show them at other hours. Feeds and files whose times "
    "have no offset are read in the new zone from now on: if it is wrong, live readings come late or are refused. "
    "Shifts and scheduled reports follow it. Re-read imports that were read in the wrong zone, and retrain forecasts."
)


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


def namesakes(name: str) -> list[Site]:
    """The sites that a command could mean by this name. One that was renamed keeps its slug."""
    slug = slugify(name, allow_unicode=True)
    return [site for site in Site.objects.all() if slug in (site.slug, slugify(site.name, allow_unicode=True))]


def create_site(name: str, timezone: str | None = None, is_simulated: bool = False) -> Site:
    slug = _check_name(name)
    zone = {"timezone": find_zone(timezone or "UTC"), "timezone_assumed": not timezone}
    values = {"name": name.strip(), "is_simulated": is_simulated, **zone}
    site, created = Site.objects.get_or_create(slug=slug, defaults=values)
    if not created:
        raise Refusal(f"There is already a site called “{site.name}”.")
    return site


def is_in_use(site: Site) -> bool:
    return site.sources.exists() or site.feeds.exists()


@transaction.atomic
def change_site(
    site: Site, user: User | None, name: str | None = None, timezone: str | None = None, confirm: bool = False
) -> Site:
    """Its slug stays, and with it every address, token and watched folder."""
    site = Site.objects.select_for_update(no_key=True).get(pk=site.pk)
    if name is not None and name.strip() != site.name:
        _check_name(name, site)
        site.log_change(user, f"The site “{site.name}” is now called “{name.strip()}”.")
        site.name = name.strip()
    if timezone is not None and (zone := find_zone(timezone)) != site.timezone:
        if is_in_use(site) and not confirm:
            raise Refusal(f"The site is in use, so confirm the change of its time zone. {ZONE_EFFECTS}")
        if site.jobs.filter(lane="files", finished_at=None).exists():
            raise Refusal("Files are being imported. Change the time zone when that has finished.")
        site.log_change(user, f"The time zone changed from {site.timezone} to {zone}.")
        site.timezone, site.timezone_assumed = zone, False
        site.feeds.update(version=F("version") + 1)  # brokers and folders reconnect, and so learn of it
    site.save(update_fields=["name", "timezone", "timezone_assumed"])
    return site


def _check_name(name: str, own: Site | None = None) -> str:
    """Returns its slug."""
    slug = slugify(name, allow_unicode=True)
    if not slug or max(len(name), len(slug)) > 100 or len(name.strip().splitlines()) > 1:
        raise Refusal("A site's name is one line with a letter or digit, and has at most 100 characters.")
    if other := next((site for site in namesakes(name) if site != own), None):
        raise Refusal(f"There is already a site called “{name.strip()}”. Commands know it as {other.slug}.")
    return slug
