"""API tokens. Only a digest is stored, so a token is shown once."""

import hashlib
import secrets

from django.contrib.auth.models import User

from apps.sites.models import Site, Token


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def create_token(name: str = "", site: Site | None = None, user: User | None = None) -> str:
    secret = secrets.token_hex(24)
    Token.objects.create(site=site, user=user, name=name[:100], digest=digest(secret))
    return secret
