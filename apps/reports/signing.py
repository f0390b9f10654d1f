"""Signing a report, which freezes it, and revising one that has been signed."""

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction

from apps.alarms.answers import plain
from apps.reports import archive, checks
from apps.reports.models import Kind, StoredReport
from apps.sites.access import admit
from apps.sites.models import Role
from minesafety.refusal import Refusal


def role_to_sign(stored: StoredReport) -> Role:
    return Role.OPERATOR if stored.kind == Kind.SHIFT else Role.ENGINEER


def sign(stored: StoredReport, user: User | None, digest: str, name: str, capacity: str = "") -> None:
    """`digest` is that of the content which the person has read."""
    user = _entitled(stored, user)
    name, capacity = plain(name, "A name", 100), plain(capacity, "A capacity", 100)
    if not name:
        raise Refusal("Type your full name to sign.")
    if stored.made_at is None:
        raise Refusal("This report has not been made yet.")
    if stored.is_premature:
        raise Refusal("This draft was made before its period was over. Make it again afterwards, and sign that.")
    archive.load(stored)
    checks.check(stored)
    with transaction.atomic():
        row = archive.held(stored)
        _refuse_if_stale(row, digest)
        if row.signatures.filter(user=user).exists():
            raise Refusal("You have signed this report already.")
        row.signatures.create(user=user, name=name, capacity=capacity)
        row.signed += 1
        row.save(update_fields=["signed"])
        row.revisions.filter(revision__lt=row.revision).update(is_replaced=True)
        archive.start_job(row, "print_signatures", user)
    stored.refresh_from_db()


@transaction.atomic
def revise(stored: StoredReport, user: User | None, reason: str = "") -> StoredReport:
    """A draft with the next number, from the data as it is now. Asking twice gives the same draft."""
    user, row = _entitled(stored, user), archive.held(stored)
    if not row.signed:
        raise Refusal("Only a signed report is revised. A draft is simply made again.")
    if (newest := row.revisions.reverse()[0]) != row:
        return newest
    found = f"Later data changed: {'; '.join(row.changes)}." if row.changes else ""
    if not (reason := " ".join(filter(None, [plain(reason, "A reason", 500), found]))):
        raise Refusal("No later data is known to affect this report, so give the reason for the revision.")
    same = {name: getattr(row, name) for name in ("key", "kind", "title", "scope")}
    draft = row.site.reports.create(revision=row.revision + 1, reason=reason, asked_by=str(user), **same)
    archive.start_job(draft, "make", user)
    return draft


def _entitled(stored: StoredReport, user: User | None) -> User:
    if user is None:
        raise PermissionDenied("This needs a person's own sign-in.")
    admit(user, stored.site.slug, role_to_sign(stored))
    return user


def _refuse_if_stale(stored: StoredReport, digest: str) -> None:
    if digest != stored.digest:
        raise Refusal("This draft has been made again since you opened it. Read it again before you sign.")
    if stored.is_replaced:
        raise Refusal("A later revision has replaced this report. Sign that one.")
    if stored.changes:
        remedy = "Make a revision" if stored.signed else "Make it again"
        raise Refusal(f"Later data has changed: {'; '.join(stored.changes)}. {remedy}, and sign that.")
