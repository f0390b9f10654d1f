from django.db import models
from django.urls import reverse

from apps.jobs.models import Job
from apps.sensors.models import Sensor
from apps.sites.models import Credential, Site


class Display(Credential):
    """A link that shows one site's wall display, and nothing else, until it is revoked."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="displays")


class Plan(models.Model):
    """A drawing of the mine, or of one seam or district."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="plans")
    name = models.CharField(max_length=100)
    original = models.FileField(upload_to="plans", max_length=200)
    picture = models.FileField(upload_to="plans", max_length=200)  # PNG; none until the job has drawn it
    width = models.PositiveIntegerField(default=0)  # pixels
    height = models.PositiveIntegerField(default=0)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["name", "id"]

    def get_absolute_url(self) -> str:
        return reverse("plan", args=[self.site.slug, self.pk])


class Pin(models.Model):
    """Where a sensor is on a drawing, from 0 to 1 across and down, from one time until its next pin."""

    plan = models.ForeignKey(Plan, models.CASCADE, related_name="pins")
    sensor = models.ForeignKey(Sensor, models.CASCADE, related_name="+")
    x = models.FloatField(null=True)  # none: it was taken off
    y = models.FloatField(null=True)
    since = models.BigIntegerField()
    by = models.CharField(max_length=200)

    class Meta:
        ordering = ["since", "id"]
