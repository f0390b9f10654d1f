"""API tokens. Only a digest is stored, so a token is shown once."""

import hashlib
import secrets

from django.contrib.auth.models import User
from django.db.models import QuerySet

from apps.sites.models import Site, Token
from apps.sites.people import Person, name_of


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def new_secret() -> str:
    return secrets.token_hex(24)


def create_token(
    name: str = "", site: Site | None = None, user: User | None = None, read_only: bool = False, by: Person = None
) -> str:
    """With both a site and a user, it acts as that person at that site alone."""
    secret = new_secret()
    Token.objects.create(
        site=site, user=user, name=name[:100], read_only=read_only, created_by=name_of(by), digest=digest(secret)
    )
    return secret


def tokens_of(site: Site | None = None, user: User | None = None) -> QuerySet[Token]:
    """A person's own, or else the site's own."""
    tokens = Token.objects.filter(user=user).select_related("site")
    return tokens if user else tokens.filter(site=site)
