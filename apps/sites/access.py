"""Who may see and change a site."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils import timezone

from apps.sites.models import Member, Role, Site

View = Callable[..., HttpResponseBase]
READING_METHODS = ("GET", "HEAD", "OPTIONS")


class SiteRequest(HttpRequest):
    """A request that `site_page` has let in."""

    user: User
    role: Role


def sites_of(user: User | AnonymousUser) -> QuerySet[Site]:
    if user.is_superuser:
        return Site.objects.all()
    return Site.objects.filter(members__user=user.pk) if user.is_authenticated else Site.objects.none()


def admit(user: User, slug: str, needed: Role) -> tuple[Site, Role]:
    """The site and the user's role there. Those who are not members are not told that it exists."""
    if "\0" in slug:
        raise Http404
    site = get_object_or_404(sites_of(user), slug=slug)
    role = Role.ADMINISTRATOR if user.is_superuser else Role(Member.objects.get(site=site, user=user).role)
    if role < needed:
        raise PermissionDenied(f"This needs the role of {needed.label.lower()}, and yours is {role.label.lower()}.")
    return site, role


def site_page(read: Role = Role.VIEWER, write: Role = Role.ENGINEER) -> Callable[[View], View]:
    """Guard a page under `sites/<site>/`. The view gets the site itself, and renders in mine time."""

    def guard(view: View) -> View:
        @login_required
        @wraps(view)
        def guarded(request: Any, site: str, **arguments: Any) -> HttpResponseBase:
            needed = read if request.method in READING_METHODS else max(read, write)
            request.site, request.role = admit(request.user, site, needed)
            with timezone.override(request.site.zone):
                return view(request, request.site, **arguments)

        return guarded

    return guard


def site_context(request: HttpRequest) -> dict[str, Any]:
    role = getattr(request, "role", 0)
    return {
        "site": getattr(request, "site", None),
        "is_operator": role >= Role.OPERATOR,
        "is_engineer": role >= Role.ENGINEER,
        "is_administrator": role >= Role.ADMINISTRATOR,
    }
