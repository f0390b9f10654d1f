"""Raising, confirming and closing fire events."""

from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from apps.alarms.alerts import clear_alert, raise_alert
from apps.alarms.answers import acknowledge, plain
from apps.fire.models import Camera, FireEvent, Origin, Outcome, Sighting, Zone
from apps.pictures.negatives import add_hard_negative
from apps.sensors.readings import now_ms
from apps.sites.locks import lock
from apps.sites.models import Site
from minesafety.fusion.rule import VIDEO, Rule
from minesafety.fusion.scoring import SAME_EVENT, Spell
from minesafety.refusal import Refusal

STATES = ("open", "closed")


@dataclass(frozen=True)
class Seen:
    """What comes with a spell from an edge process or an upload."""

    key: str
    camera: Camera | None
    time: int
    detector: int | None = None
    picture: bytes = b""
    boxes: list[list[float]] = field(default_factory=list)

    @property
    def is_trusted(self) -> bool:
        return self.detector is not None or bool(self.camera and self.camera.is_accepted)


@transaction.atomic
def record(
    site: Site,
    zone: Zone | None,
    spell: Spell,
    origin: str,
    dead: list[str],
    seen: Seen | None = None,
    place: str = "",
) -> FireEvent:
    """Add the spell to the event that it belongs to, or raise one. Recording it again changes nothing."""
    lock(site)
    if seen and (repeat := site.sightings.filter(key=seen.key).defer("picture").first()):
        return repeat.event
    near = list(_near(zone, spell)) if zone and origin != Origin.UPLOAD else []
    event = _answer_to(spell, seen, near)
    if event is None:
        # An open event from history pages nobody, so it must not take in live signs.
        event = next((one for one in near if one.is_open and one.origin in (origin, Origin.LIVE)), None)
        rule = zone.fusion_rule if zone else Rule()
        if event is None:
            closings = [one.closed_time for one in near if one.closed_time and one.closed_time < spell.last]
            spell = Spell(max([spell.start, *closings]), spell.last, spell.score, spell.strengths)
            event = _new_event(site, zone, spell, origin, place or str(zone), rule)
        _add(event, spell, dead, rule, is_trusted=bool(seen and seen.is_trusted))
    if seen:
        _keep(event, seen)
    return event


@transaction.atomic
def confirm(event: FireEvent, user: User | None) -> None:
    """A person has looked, and there is a fire."""
    _hold_open(event)
    if event.needs_verification:
        event.needs_verification, event.confirmed_time, event.confirmed_by = False, now_ms(), user
        event.save()
        _alert(event)


@transaction.atomic
def close(event: FireEvent, user: User | None, outcome: str, note: str = "", level: str = "") -> None:
    """`level` is the one that the person was looking at. A false alarm's pictures become hard negatives."""
    if outcome not in Outcome.values:
        raise Refusal(f"Say what it was: one of {', '.join(Outcome.values)}.")
    _hold_open(event)
    if level == "warning" and event.level == "alarm":
        raise Refusal("This event has become a fire alarm since you looked. Read it again before you close it.")
    event.closed_time, event.closed_by, event.outcome, event.note = now_ms(), user, outcome, plain(note, "A note")
    event.save()
    site = event.site
    if not site.fire_events.filter(alert_key=event.alert_key, closed_time=None).exists():
        if alert := site.alerts.filter(key=event.alert_key, cleared_time=None).first():
            acknowledge(alert, user, cause=str(Outcome(outcome).label), action=event.note)
        clear_alert(site, event.alert_key, event.closed_time)
    if outcome == Outcome.FALSE_ALARM and event.seen_by_camera:
        for still in event.sightings.filter(has_picture=True):
            add_hard_negative(site, bytes(still.picture), f"false-alarm-{event.pk}-{still.pk}.jpg", user)


def chosen_events(site: Site, state: str = "") -> QuerySet[FireEvent]:
    if state and state not in STATES:
        raise Refusal("The state is open or closed.")
    events = site.fire_events.select_related("confirmed_by", "closed_by")
    return events.filter(closed_time__isnull=state == "open") if state else events


def _hold_open(event: FireEvent) -> None:
    lock(event.site)
    event.refresh_from_db()
    if not event.is_open:
        raise Refusal("This event has already been closed.")


def _near(zone: Zone, spell: Spell) -> QuerySet[FireEvent]:
    within = zone.events.filter(last_time__gte=spell.start - SAME_EVENT, start_time__lte=spell.last + SAME_EVENT)
    return within.exclude(origin=Origin.UPLOAD)


def _answer_to(spell: Spell, seen: Seen | None, near: list[FireEvent]) -> FireEvent | None:
    """Closing answers the signs that were there, and for a few minutes only: a fire cannot be dismissed for good."""
    closed = {event: event.closed_time for event in near if event.closed_time and spell.start <= event.closed_time}
    if not spell.strengths.keys() <= {source for event in closed for source in event.strengths}:
        return None
    if seen and VIDEO in spell.strengths and not Sighting.objects.filter(event__in=closed, camera=seen.camera).exists():
        return None
    return next((event for event, time in closed.items() if spell.last <= time + SAME_EVENT), None)


def _new_event(site: Site, zone: Zone | None, spell: Spell, origin: str, place: str, rule: Rule) -> FireEvent:
    signs = {"start_time": spell.start, "last_time": spell.last, "score": spell.score, "strengths": spell.strengths}
    event = site.fire_events.create(zone=zone, place=place, origin=origin, rule=rule.name, **signs)
    # Years of readings may hold many past events. One advisory stands for all of a zone's.
    event.alert_key = f"fire-history-{event.zone_id}" if origin == Origin.HISTORY else f"fire-event-{event.pk}"
    return event


def _add(event: FireEvent, spell: Spell, dead: list[str], rule: Rule, is_trusted: bool) -> None:
    joined = event.spell.joined(spell)
    event.last_time, event.score, event.strengths = joined.last, joined.score, joined.strengths
    event.shares, event.dead = rule.shares(joined.strengths), sorted({*event.dead, *dead})
    if is_trusted or joined.strengths.keys() != {VIDEO}:
        event.needs_verification = False
    event.save()
    _alert(event)


def _alert(event: FireEvent) -> None:
    title = f"{'Possible flame, to be verified' if event.needs_verification else 'Fire'}: {event.place}"
    detail = f"Signs: {', '.join(label for label, _ in event.labelled_shares)}."
    url, time = event.get_absolute_url(), event.start_time
    if event.origin == Origin.HISTORY:
        title, detail = f"Signs of fire in stored readings: {event.place}", "Review and close each event."
        url = reverse("fire", args=[event.site.slug])
    words = {"level": event.level, "url": url, "detail": detail, "notify": event.origin == Origin.LIVE}
    raise_alert(event.site, event.alert_key, title, kind="fire", time=time, **words)  # type: ignore[arg-type]


def _keep(event: FireEvent, seen: Seen) -> None:
    """Of an open event's pictures the first stays, and the latest, so that nobody dismisses what has since changed."""
    picture = seen.picture if event.is_open else b""
    event.sightings.create(
        site=event.site,
        key=seen.key,
        camera=seen.camera,
        time=seen.time,
        detector=seen.detector,
        boxes=seen.boxes,
        has_picture=bool(picture),
        picture=picture,
    )
    stills = list(event.sightings.filter(has_picture=True, camera=seen.camera).values_list("pk", flat=True))
    Sighting.objects.filter(pk__in=stills[1:-1]).update(has_picture=False, picture=b"")
