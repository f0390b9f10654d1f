"""What every endpoint under `api/v1/sites/<site>/` builds on."""

from typing import Any

from django.contrib.auth.models import User
from drf_spectacular.authentication import TokenScheme
from rest_framework import exceptions, generics
from rest_framework.request import Request

from apps.sites.access import READING_METHODS, admit
from apps.sites.models import Role, Site, Token


class TokenDescription(TokenScheme):
    target_class = "apps.sites.authentication.TokenAuthentication"
    priority = 1


class SiteAPI(generics.GenericAPIView):
    """Lets in the site's members by role, and sets `self.site`. Combine it with DRF's generic views."""

    read_role = Role.VIEWER
    write_role = Role.ENGINEER
    site_token_methods: tuple[str, ...] = ()
    site: Site

    @property
    def user(self) -> User | None:
        return self.request.user if isinstance(self.request.user, User) else None

    def given(self, kind: Any, partial: bool = False, in_query: bool = False) -> dict[str, Any]:
        """The request's body, or its query string, as checked by a serializer of this class."""
        data = self.request.query_params if in_query else self.request.data
        serializer = kind(data=data, partial=partial, context=self.get_serializer_context())
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # A client that accepts only CSV or PDF is asking for a download, which needs no renderer.
        return super().perform_content_negotiation(request, force=True)

    def check_permissions(self, request: Request) -> None:
        if getattr(self, "swagger_fake_view", False):
            return
        slug = self.kwargs["site"]
        if self.user:
            needed = self.read_role if request.method in READING_METHODS else max(self.read_role, self.write_role)
            self.site, _ = admit(self.user, slug, needed)
        elif not isinstance(request.auth, Token):
            raise exceptions.NotAuthenticated
        elif request.auth.site is None or request.method not in self.site_token_methods:
            raise exceptions.PermissionDenied("A site's token only posts readings and reads alarms.")
        else:
            self.site = request.auth.site

    def get_queryset(self) -> Any:
        """The view's `queryset`, narrowed to the site."""
        rows = super().get_queryset()
        return rows.filter(site=self.site) if hasattr(self, "site") else rows.none()

    def get_serializer_context(self) -> dict[str, Any]:
        return {**super().get_serializer_context(), "site": getattr(self, "site", None)}
