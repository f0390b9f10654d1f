from typing import Any

from django.contrib.auth.models import AnonymousUser
from rest_framework import authentication, exceptions

from apps.sites.models import Token
from apps.sites.tokens import digest


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[Any, Token]:
        token = Token.objects.select_related("site", "user").filter(digest=digest(key)).first()
        if token is None or (token.user and not token.user.is_active):
            raise exceptions.AuthenticationFailed("This token is unknown or has been revoked.")
        return token.user or AnonymousUser(), token
