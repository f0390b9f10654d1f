"""Display links, through which a screen on the wall stays signed in without anyone's account."""

import secrets

from django.shortcuts import get_object_or_404
from django.urls import reverse

from apps.alarms.answers import plain
from apps.dashboard.models import Display
from apps.sites.models import Site
from apps.sites.tokens import digest


def create_display(site: Site, name: str, created_by: str) -> tuple[Display, str]:
    """With the link's path, which cannot be shown again."""
    secret = secrets.token_urlsafe(24)
    display = site.displays.create(name=plain(name, "A name", 100), digest=digest(secret), created_by=created_by)
    return display, reverse("display", args=[secret])


def site_shown_by(secret: str) -> Site:
    """Asked on every request, so that a revoked link stops at once."""
    display = get_object_or_404(Display.objects.select_related("site"), digest=digest(secret))
    display.note_use()
    return display.site
