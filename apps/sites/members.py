"""What a site's administrator does for its members, besides giving them roles."""

from django.contrib.auth.models import User
from django.db import transaction

from apps.sites import throttle
from apps.sites.models import Member, Role, Site
from apps.sites.people import password_path
from minesafety.refusal import Refusal


@transaction.atomic
def remove_member(member: Member, by: User | None) -> None:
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
