"""Accounts, and the one-time links through which people choose their passwords."""

import getpass

from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_encode

from minesafety.refusal import Refusal

# An account, the name that a command or schedule acts under, or None for whoever runs this process.
Person = User | str | None


def name_of(person: Person) -> str:
    return str(person or f"{getpass.getuser()} (on the server)")[:200]


def setup_path() -> str | None:
    """Where the first administrator signs up. It derives from the installation's secret, and ends once used."""
    if User.objects.filter(is_superuser=True).exists():
        return None
    return reverse("setup", args=[salted_hmac("first administrator", "", algorithm="sha256").hexdigest()[:32]])


def get_user(username: str) -> User:
    if user := User.objects.filter(username__iexact=username).first():
        return user
    raise Refusal(f"There is no user “{username}”.")


def password_path(user: User) -> str:
    """It works for three days, or until the account's password changes or it signs in."""
    key = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("invitation", args=[key, default_token_generator.make_token(user)])
