from typing import Any

from django.contrib.auth.models import AnonymousUser
from rest_framework import authentication, exceptions
from rest_framework.request import Request

from apps.sites.access import READING_METHODS
from apps.sites.models import Token
from apps.sites.tokens import digest


class TokenAuthentication(authentication.TokenAuthentication):
    """A token's scope is held here, so that no endpoint can forget it."""

    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        found = super().authenticate(request)
        if found and isinstance(token := found[1], Token):
            _check_scope(token, request)
            token.note_use()
        return found

    def authenticate_credentials(self, key: str) -> tuple[Any, Token]:
        token = Token.objects.select_related("site", "user").filter(digest=digest(key)).first()
        if token is None or (token.user and not token.user.is_active):
            raise exceptions.AuthenticationFailed("This token is unknown or has been revoked.")
        return token.user or AnonymousUser(), token


def _check_scope(token: Token, request: Request) -> None:
    slug = request.resolver_match.kwargs.get("site") if request.resolver_match else None
    if token.site and token.site.slug != slug:
        raise exceptions.NotFound if slug else exceptions.PermissionDenied("This token is for one site alone.")
    if token.read_only and request.method not in READING_METHODS:
        raise exceptions.PermissionDenied("This token only reads.")
