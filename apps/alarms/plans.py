"""The site's action plans and its times for escalation and shelving. Each change is logged."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from apps.alarms.answers import plain
from apps.alarms.models import RANKS, ActionPlan, AlertKind, Entry, ResponsePolicy
from apps.alarms.models.plans import LONGEST_PLAN
from apps.sensors.models import Sensor
from apps.sites.models import Site
from minesafety.refusal import Refusal


def attach_plans(site: Site, entries: Iterable[Entry]) -> None:
    """Set each one's `plan`, in one query."""
    plans = list(site.action_plans.all())
    for entry in entries:
        fitting = [
            plan
            for plan in plans
            if plan.subject == entry.subject
            and plan.sensor_id in (None, entry.sensor_id)
            and RANKS.get(plan.level, -1) <= entry.rank
        ]
        # The level counts before the sensor: one sensor's note for a warning must not displace "withdraw".
        best = max(fitting, key=lambda plan: (RANKS.get(plan.level, -1), plan.sensor_id is not None), default=None)
        entry.plan = best.text if best else ""


@transaction.atomic
def set_plan(
    site: Site, user: User | None, subject: str, text: str, level: str = "", sensor: Sensor | None = None
) -> ActionPlan:
    """It replaces any plan for the same subject, level and sensor."""
    if not (text := plain(text, "An action plan", LONGEST_PLAN)):
        raise Refusal("Write what is to be done.")
    if sensor and subject not in (sensor.kind, *AlertKind.values):
        raise Refusal(f"{sensor.tag} measures something else, so this plan would never apply.")
    plan, _ = site.action_plans.update_or_create(subject=subject, level=level, sensor=sensor, defaults={"text": text})
    site.log_change(user, f"Action plan for {plan}: {text}")
    return plan


@transaction.atomic
def remove_plan(plan: ActionPlan, user: User | None) -> None:
    plan.site.log_change(user, f"Removed the action plan for {plan}")
    plan.delete()


@transaction.atomic
def set_policy(site: Site, user: User | None, **minutes: Any) -> ResponsePolicy:
    policy, _ = ResponsePolicy.objects.update_or_create(site=site, defaults=minutes)
    words = f"Escalate after {policy.escalate_minutes} min; shelve for at most {policy.longest_shelf_minutes} min"
    site.log_change(user, words)
    return policy
