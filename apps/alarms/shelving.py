"""Quieting a nuisance for a stated time. It stays listed, and calls again when the time is up."""

from django.contrib.auth.models import User
from django.db import transaction

from apps.alarms.answers import held, plain, wait_for_feeds
from apps.alarms.lifecycle import TABLES, Kind, call_again, mine_time
from apps.alarms.models import Entry, Event, ResponsePolicy
from apps.sensors.readings import LATEST, now_ms
from apps.sites.access import admit
from apps.sites.models import Role, Site
from minesafety.epoch import MINUTE
from minesafety.refusal import Refusal


@transaction.atomic
def shelve(entry: Entry, user: User | None, minutes: int, reason: str) -> None:
    """Its repeats are shelved with it. A higher level is not."""
    row, reason = held(entry), plain(reason, "A reason")
    longest = ResponsePolicy.of(row.site_id).longest_shelf_minutes
    if row.is_statutory_methane:
        raise Refusal("A methane alarm is statutory, and cannot be shelved.")
    if row.is_historical:
        raise Refusal("This exceedance was found in an upload. It calls for nobody, so there is nothing to shelve.")
    if not 1 <= minutes <= longest:
        raise Refusal(f"Shelve for 1 to {longest:,} minutes.")
    if not reason:
        raise Refusal("Say why it is being shelved.")
    _quieten(row, until := now_ms() + minutes * MINUTE)
    Event.about(row, Kind.SHELVED, f"Until {mine_time(row, until)}: {reason}", user).save()
    entry.refresh_from_db()


@transaction.atomic
def take_out_of_service(entry: Entry, user: User, reason: str) -> None:
    """A shelf with no end, for the time of a repair. It takes an engineer, and `unshelve` undoes it."""
    admit(user, entry.site.slug, Role.ENGINEER)
    row, reason = held(entry), plain(reason, "A reason")
    if not row.may_leave_service:
        raise Refusal("Only the alert of one silent or faulty sensor, or of a machine, can be taken out of service.")
    if not reason:
        raise Refusal("Say why it is being taken out of service.")
    _quieten(row, LATEST)
    Event.about(row, Kind.DISABLED, reason, user).save()
    entry.refresh_from_db()


@transaction.atomic
def unshelve(entry: Entry, user: User | None) -> None:
    if not TABLES[entry.noun].objects.filter(**held(entry).point, shelved_until__isnull=False).exists():
        raise Refusal("It is not shelved.")
    _bring_back(entry, user)
    entry.refresh_from_db()


def shelves(site: Site) -> list[Entry]:
    """The newest occurrence of all that is shelved, the soonest to return first."""
    found = _newest_of_each(site=site, shelved_until__gt=now_ms())
    return sorted((entry for entry in found if entry.is_shelved), key=lambda entry: entry.shelved_until or 0)


def end_expired_shelves() -> None:
    for entry in _newest_of_each(shelved_until__lte=now_ms()):
        with transaction.atomic():
            wait_for_feeds(entry)
            _bring_back(entry, None, due_by=now_ms())


def _quieten(entry: Entry, until: int) -> None:
    repeats = TABLES[entry.noun].objects.filter(**entry.point)
    standing = repeats.filter(cleared_time=None) | repeats.filter(waiting_since__isnull=False)
    covered = standing | repeats.filter(shelved_until__isnull=False) | repeats.filter(pk=entry.pk)
    covered.update(shelved_until=until, waiting_since=None)


def _newest_of_each(**tests: object) -> list[Entry]:
    rows = (table.objects.filter(**tests).select_related("site", "sensor").order_by() for table in TABLES.values())
    oldest_first = sorted((entry for some in rows for entry in some), key=lambda entry: entry.pk)
    return list({(entry.noun, *entry.point.values()): entry for entry in oldest_first}.values())


def _bring_back(entry: Entry, user: User | None, due_by: int = 2**62) -> None:
    shelved = TABLES[entry.noun].objects.filter(**entry.point, shelved_until__lte=due_by)
    if not (rows := list(shelved.select_for_update(no_key=True))):
        return
    shelved.update(shelved_until=None)
    still_on = TABLES[entry.noun].objects.filter(pk__in=[row.pk for row in rows if row.is_open])
    if going_on := (still_on.current() if entry.is_exceedance else still_on).first():
        call_again(going_on, Kind.UNSHELVED, user)
    else:
        Event.about(entry, Kind.UNSHELVED, user=user).save()
