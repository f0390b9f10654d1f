"""Every kind of token and link in one list, for whoever runs the server."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Q

from apps.dashboard.models import Display
from apps.fire.cameras import revoke_token
from apps.fire.models import Camera
from apps.sensors.readings import from_ms
from apps.sites.models import Site, Token
from minesafety.refusal import Refusal


class Listed(NamedTuple):
    id: str
    site: Site | None
    user: User | None
    name: str
    rights: str
    created_by: str
    used_at: datetime | None


def credentials(site: Site | None, user: User | None) -> Iterator[Listed]:
    """All that match what is given."""
    at = Q(site=site) if site else Q()
    for token in Token.objects.filter(at, Q(user=user) if user else Q()).select_related("site", "user"):
        facts = (token.name, token.rights, token.created_by, token.used_at)
        yield Listed(f"token-{token.pk}", token.site, token.user, *facts)
    if user:
        return
    for link in Display.objects.filter(at).select_related("site"):
        yield Listed(f"display-{link.pk}", link.site, None, link.name, "Show the wall", link.created_by, link.used_at)
    for camera in Camera.objects.filter(at).exclude(token_digest="").select_related("site"):
        heard = from_ms(camera.heard_time) if camera.heard_time else None
        yield Listed(f"camera-{camera.pk}", camera.site, None, camera.name, "Report for the camera", "", heard)


def revoke(named: str) -> Listed:
    listed = next((one for one in credentials(None, None) if one.id == named), None)
    if listed is None:
        raise Refusal(f"There is no token “{named}”. The command `list_tokens` prints their ids.")
    kind, pk = named.split("-")
    if kind == "camera":
        revoke_token(Camera.objects.get(pk=pk))
    else:
        (Token if kind == "token" else Display).objects.filter(pk=pk).delete()
    return listed
