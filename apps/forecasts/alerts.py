"""Raising and ending predicted alerts. Nothing here touches a measured alarm."""

from collections.abc import Sequence

from django.db import transaction

from apps.alarms.models import Alarm
from apps.forecasts.models import HORIZON, Outlook, PredictedAlert
from apps.forecasts.policy import policy_of
from apps.sensors.readings import now_ms
from apps.sites.locks import lock
from apps.training.models import ModelVersion

Outcome = PredictedAlert.Outcome


@transaction.atomic
def update_alerts(version: ModelVersion, outlooks: Sequence[Outlook]) -> None:
    """An alert stands until the limit is reached or a horizon passes without renewal. Silence does not end it."""
    site = version.site
    lock(site)
    standing = {(each.sensor_id, each.level): each for each in site.predicted_alerts.filter(outcome=Outcome.OPEN)}
    threshold, now = policy_of(site).alert_chance, now_ms()
    for outlook in outlooks:
        may_alert = version.beats_baseline and abs(now - outlook.origin) < HORIZON
        for level in ("warning", "alarm"):
            likely = may_alert and outlook.chances.get(level, 0) >= threshold and _is_below(outlook, level)
            alert = standing.get((outlook.sensor_id, level))
            if alert and not _end(alert, outlook):
                if likely:
                    alert.renewed_time, alert.chance = outlook.origin, max(alert.chance, outlook.chances[level])
                    alert.save()
            elif likely:
                _raise(version, outlook, level)


def _is_below(outlook: Outlook, level: str) -> bool:
    """At or above the limit it is a measured alarm, and no prediction."""
    return outlook.chances[level] < 1 and (outlook.sensor.last_value or 0) < outlook.limits[level]


def _end(alert: PredictedAlert, outlook: Outlook) -> bool:
    expiry = alert.renewed_time + HORIZON
    measured = Alarm.objects.current().filter(
        sensor=alert.sensor_id, level=alert.level, start_time__gt=alert.raised_time, start_time__lte=expiry
    )
    if first := measured.order_by("start_time").first():
        alert.outcome, alert.ended_time = Outcome.REACHED, first.start_time
    elif outlook.start is not None and outlook.origin > expiry:
        alert.outcome, alert.ended_time = Outcome.LAPSED, expiry
    else:
        return False
    alert.save()
    return True


def _raise(version: ModelVersion, outlook: Outlook, level: str) -> None:
    PredictedAlert.objects.create(
        site=version.site,
        sensor=outlook.sensor,
        version=version,
        level=level,
        limit=outlook.limits[level],
        unit=outlook.sensor.unit,
        chance=outlook.chances[level],
        raised_time=outlook.origin,
        renewed_time=outlook.origin,
    )
