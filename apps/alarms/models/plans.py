"""How a site has chosen to answer its alarms."""

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from apps.alarms.models.alerts import AlertKind, AlertLevel
from apps.sensors.kinds import KINDS
from apps.sensors.models import Sensor
from apps.sites.models import Site

LONGEST_PLAN = 4000
SUBJECTS = {name: f"{kind.label} limit" for name, kind in KINDS.items()} | {
    kind.value: kind.label for kind in AlertKind
}
LEVELS = {level.value: level.label for level in AlertLevel} | {"cutoff": "Cut-off"}


class ResponsePolicy(models.Model):
    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="+")
    escalate_minutes = models.PositiveSmallIntegerField(
        "escalate when nobody has answered for (minutes)",
        default=10,
        validators=[MinValueValidator(1), MaxValueValidator(240)],
    )
    longest_shelf_minutes = models.PositiveSmallIntegerField(
        "shelve for at most (minutes)", default=480, validators=[MinValueValidator(1), MaxValueValidator(1440)]
    )

    @classmethod
    def of(cls, site_id: int) -> "ResponsePolicy":
        return cls.objects.filter(site=site_id).first() or cls(site_id=site_id)


class ActionPlan(models.Model):
    """The site's own words on what to do: a line of its trigger action response plan."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="action_plans")
    subject = models.CharField("for", max_length=20, choices=SUBJECTS)  # a kind of sensor or of alert
    level = models.CharField("from the level", max_length=12, choices=LEVELS, blank=True)  # blank: any
    sensor = models.ForeignKey(Sensor, models.CASCADE, null=True, blank=True, related_name="+")  # none: any
    text = models.TextField("what to do")

    class Meta:
        ordering = ["subject", "id"]

    def __str__(self) -> str:
        parts = (self.get_subject_display(), self.get_level_display(), self.sensor.tag if self.sensor else "")
        return ", ".join(filter(None, parts))
