"""A site's choices about alerts and retraining."""

from typing import Any

from django.core.exceptions import ValidationError

from apps.forecasts.models import Policy
from apps.sites.models import Site
from apps.training.runs import Person, name_of
from minesafety.refusal import Refusal

SETTINGS = ["alert_chance", "retrain_days", "retrain_on_drift"]


def policy_of(site: Site) -> Policy:
    return Policy.objects.filter(site=site).first() or Policy(site=site)


def change_policy(site: Site, person: Person, **changes: Any) -> Policy:
    policy = policy_of(site)
    for name, value in changes.items():
        try:
            setattr(policy, name, Policy._meta.get_field(name).clean(value, policy))  # type: ignore[union-attr]
        except ValidationError as error:
            raise Refusal(f"{name.replace('_', ' ').capitalize()}: {error.messages[0]}") from None
    if not 0 < policy.alert_chance < 1:  # NaN passes Django's validators
        raise Refusal("The chance must be a number between 0.01 and 0.99.")
    policy.changed_by = name_of(person)
    policy.save()
    return policy
