"""API tokens. Only a digest is stored, so a token is shown once."""

import hashlib
import secrets

from django.contrib.auth.models import User

from apps.sites.models import Site, Token


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def new_secret() -> str:
    return secrets.token_hex(24)


def create_token(name: str = "", site: Site | None = None, user: User | None = None) -> str:
    secret = new_secret()
    Token.objects.create(site=site, user=user, name=name[:100], digest=digest(secret))
    return secret
