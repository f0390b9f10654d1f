"""Setting where alarms are sent. Only administrators reach these functions."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from apps.alarms.alerts import clear_alert
from apps.alarms.models import Destination, Event, Message
from apps.alarms.notifications.delivery import alert_key
from apps.alarms.notifications.services import service_name
from apps.sensors.readings import now_ms
from apps.sites.models import Site
from minesafety.encryption import encrypt
from minesafety.refusal import Refusal

EDITABLE = ["name", "url", "least_level", "step", "takes_drills", "link_base"]
MOST_DESTINATIONS = 30


def destinations_of(site: Site) -> QuerySet[Any]:
    """Each with `waiting`, the number of messages that it is owed."""
    unsent = Message.objects.filter(destination=OuterRef("pk"), sent_time=None).order_by().values("destination")
    return site.destinations.annotate(waiting=Coalesce(Subquery(unsent.annotate(n=Count("pk")).values("n")), 0))


def save_destination(site: Site, user: User | None, old: Destination | None = None, **fields: Any) -> Destination:
    """Add one, or change `old`. A blank `url` keeps the address, and what it is owed is tried again at once."""
    if url := fields.pop("url", "").strip():
        fields |= {"url": encrypt(url), "service": service_name(url)}
    elif old is None:
        raise Refusal("A destination needs an address.")
    with transaction.atomic():
        others = site.destinations.exclude(pk=old.pk) if old else site.destinations.all()
        if others.filter(name=fields.get("name")).exists():
            raise Refusal(f"There is already a destination called “{fields['name']}”.")
        if others.count() >= MOST_DESTINATIONS:
            raise Refusal(f"A site has at most {MOST_DESTINATIONS} destinations. One address can name many people.")
        if old:
            site.destinations.filter(pk=old.pk).update(**fields, retry_time=None, streak=0)
        saved = destinations_of(site).get(pk=(old or site.destinations.create(**fields)).pk)
        rule = f"{saved.least_level} and above, {saved.get_step_display().lower()}"
        site.log_change(user, f"Destination “{saved}” ({saved.service}{', new address' * bool(url)}): {rule}")
    return saved


@transaction.atomic
def remove_destination(destination: Destination, user: User | None) -> None:
    unsent = destination.messages.filter(sent_time=None).count()
    words = f"Removed the destination “{destination}”" + f", with {unsent:,} unsent" * bool(unsent)
    destination.site.log_change(user, words)
    clear_alert(destination.site, alert_key(destination), now_ms())
    destination.delete()


@transaction.atomic
def queue_test(destination: Destination, user: User | None) -> None:
    """It goes the way that an alarm would, so it tests the watchdog too."""
    event = Event.objects.create(site=destination.site, kind=Event.Kind.TEST, user=user, text=destination.name)
    destination.messages.create(event=event, is_urgent=True)
    Destination.objects.filter(pk=destination.pk).update(retry_time=None, streak=0)
    destination.refresh_from_db()
