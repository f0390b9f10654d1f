"""Where the sensors are on a mine plan, and where they were."""

from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Max

from apps.dashboard import airways, survey
from apps.dashboard.conditions import State
from apps.dashboard.models import Pin, Plan
from apps.feeds import health
from apps.forecasts.models import PredictedAlert
from apps.sensors.models import Placement, Sensor
from apps.sensors.placements import Whereabouts
from apps.sensors.readings import LATEST, now_ms, to_ms
from apps.sites.people import Person, name_of
from apps.sites.templatetags.mine import age, amount
from minesafety.refusal import Refusal

SETTLES_IN = 600_000  # ms within which a person's next change corrects their last, and is no move of its own


@dataclass(frozen=True)
class Marker:
    """A sensor as the plan shows it. With no pin it is not on the drawing."""

    sensor: Sensor
    pin: Pin | None
    name: str
    state: str = State.PAST.word
    reading: str = ""
    age: str = ""
    reasons: list[str] = field(default_factory=list)
    has_moved: bool = False


@transaction.atomic
def pin(plan: Plan, sensor: Sensor, x: float | None, y: float | None, person: Person, since: int | None = None) -> None:
    """With no position, it is taken off the drawing."""
    if (x, y) != (None, None) and not all(share is not None and 0 <= share <= 1 for share in (x, y)):
        raise Refusal("A pin's x and y run from 0 to 1, across and down the drawing.")
    since, by = now_ms() if since is None else since, name_of(person)
    if last := plan.pins.filter(sensor=sensor).last():
        since = max(since, last.since)  # the clock may have been put back
        if last.by == by and since - last.since < SETTLES_IN:
            last.delete()
    plan.pins.create(sensor=sensor, x=x, y=y, since=since, by=by)


def markers_now(plan: Plan) -> list[Marker]:
    """With the unpinned sensors that are at a limit, or a calm drawing could hide them."""
    site, pins = plan.site, _pins_at(plan, LATEST)
    moves = Placement.objects.filter(sensor__site=site, action=Placement.Action.MOVED).order_by().values_list("sensor")
    moved = dict(moves.exclude(reason__startswith=airways.REASON).annotate(Max("made_at")))
    found = survey.conditions(site, survey.open_alerts(site), now_ms(), health.is_live(site))
    predicted = site.predicted_alerts.filter(outcome=PredictedAlert.Outcome.OPEN).values_list("sensor", flat=True)
    for pk in found.keys() & set(predicted):
        found[pk].add_predicted_alert()
    return [
        Marker(
            *(one.sensor, pins.get(pk), one.sensor.name, one.state.word),
            *(amount(one.sensor.last_value, one.sensor.unit), age(one.sensor.last_time), one.reasons),
            has_moved=pk in pins and pk in moved and to_ms(moved[pk]) > pins[pk].since,
        )
        for pk, one in found.items()
        if pk in pins or one.state <= State.WARNING
    ]


def markers_at(plan: Plan, time: int) -> list[Marker]:
    """Places alone: today's readings would mislead on an earlier layout."""
    pins, places = _pins_at(plan, time), Whereabouts(plan.site).all_at(time)
    return [
        Marker(sensor, pins[pk], places[pk].place if pk in places else sensor.name)
        for pk, sensor in plan.site.sensors.in_bulk(pins).items()
        if pk not in places or places[pk].action != Placement.Action.RETIRED
    ]


def _pins_at(plan: Plan, time: int) -> dict[int, Pin]:
    newest = {each.sensor_id: each for each in plan.pins.filter(since__lte=time)}
    return {pk: each for pk, each in newest.items() if each.x is not None}
