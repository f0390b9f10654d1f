"""What a site's administrator does for its members."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from apps.sites import throttle
from apps.sites.locks import lock
from apps.sites.models import Member, Role, Site
from apps.sites.people import password_path
from minesafety.refusal import Refusal


@transaction.atomic
def set_role(site: Site, username: str, role: Role, by: User | None) -> str | None:
    """Give someone a role. Until they have a password, return the path at which they choose one."""
    user = User.objects.filter(username__iexact=username).first() or _new_account(username)
    Member.objects.update_or_create(site=site, user=user, defaults={"role": role})
    site.log_change(by, f"{user} is now {role.label.lower()}.")
    # With a link to any other account, one site's administrator could get into another site.
    if user.has_usable_password() or user.is_superuser or user.memberships.exclude(site=site).exists():
        return None
    return password_path(user)


@transaction.atomic
def remove_member(member: Member, by: User | None) -> None:
    """From the site's replays too, which hold its readings."""
    lock(member.site)  # or a replay could be copying them just now
    Member.objects.filter(user=member.user, site__replay__site=member.site).delete()
    member.delete()
    member.site.log_change(by, f"{member.user} is no longer a member.")


def unlock(member: Member, by: User | None) -> None:
    throttle.unlock(member.user.username)
    member.site.log_change(by, f"Unlocked the account of {member.user}.")


def reset_password(member: Member, by: User) -> str:
    """The path at which they choose another. The old one works until then, so a slip signs out no screen."""
    user = member.user
    if user == by:
        raise Refusal("Change your own password under “Change password”.")
    if not by.is_superuser:
        # The link opens all that the account does.
        theirs = Site.objects.filter(members__user=by, members__role=Role.ADMINISTRATOR)
        if user.is_superuser or user.memberships.exclude(site__in=theirs).exclude(site__replay__site__in=theirs):
            raise Refusal(f"{user} also belongs to another site, so an administrator of the installation must do this.")
    member.site.log_change(by, f"Made a link at which {user} chooses a new password.")
    return password_path(user)


def _new_account(username: str) -> User:
    user = User(username=username)
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError as error:
        raise Refusal(" ".join(error.messages)) from None
    user.save()
    return user
