"""Accounts, members and the one-time links through which people choose their passwords."""

from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_encode

from apps.sites.models import Member, Role, Site
from minesafety.refusal import Refusal


def setup_path() -> str | None:
    """Where the first administrator signs up. It derives from the installation's secret, and ends once used."""
    if User.objects.filter(is_superuser=True).exists():
        return None
    return reverse("setup", args=[salted_hmac("first administrator", "", algorithm="sha256").hexdigest()[:32]])


@transaction.atomic
def set_role(site: Site, username: str, role: Role) -> str | None:
    """Give someone a role. For a new account, return the path at which its owner chooses a password.

    An account that exists gets no such link, or one site's administrator could take over another site's member.
    """
    user = User.objects.filter(username__iexact=username).first()
    invitation = None
    if user is None:
        user = User(username=username)
        user.set_unusable_password()
        try:
            user.full_clean()
        except ValidationError as error:
            raise Refusal(" ".join(error.messages)) from None
        user.save()
        key = urlsafe_base64_encode(str(user.pk).encode())
        invitation = reverse("invitation", args=[key, default_token_generator.make_token(user)])
    Member.objects.update_or_create(site=site, user=user, defaults={"role": role})
    return invitation
