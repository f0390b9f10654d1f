from datetime import datetime
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import models
from django.urls import reverse

from minesafety.refusal import Refusal


class Role(models.IntegerChoices):
    """Each may do all that those before it may."""

    VIEWER = 1
    OPERATOR = 2
    ENGINEER = 3
    ADMINISTRATOR = 4


class Site(models.Model):
    slug = models.SlugField(max_length=100, unique=True, allow_unicode=True)
    name = models.CharField(max_length=100)
    timezone = models.CharField("time zone", max_length=64, default="UTC")
    timezone_assumed = models.BooleanField(default=False)  # nobody named one, so it is UTC
    is_simulated = models.BooleanField(default=False)
    is_replay = models.BooleanField(default=False)  # a copy of another site, which also counts as simulated

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("home", args=[self.slug])

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def file_name(self, ending: str) -> str:
        """For a download. A CSV has nowhere else to say that it is simulated."""
        return f"{self.slug}-{'simulated-' * (self.is_simulated and 'simulated' not in self.slug)}{ending}"

    def parse_time(self, text: str) -> datetime:
        """ISO 8601, in mine time unless it has an offset. A date means its midnight."""
        try:
            moment = datetime.fromisoformat(text.strip())
        except ValueError:
            raise Refusal(f"“{text[:60]}” is not a time. Write it like 2026-03-14 or 2026-03-14T08:00.") from None
        if not 1900 <= moment.year < 2200:
            raise Refusal(f"“{text}” is not between the years 1900 and 2200.")
        return moment if moment.tzinfo else moment.replace(tzinfo=self.zone)

    def iso(self, moment: datetime) -> str:
        return moment.astimezone(self.zone).isoformat(timespec="milliseconds" if moment.microsecond else "seconds")


class Member(models.Model):
    site = models.ForeignKey(Site, models.CASCADE, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        ordering = ["-role", "id"]
        constraints = [models.UniqueConstraint(fields=["site", "user"], name="one_role_per_site")]


class Shift(models.Model):
    """It starts each day at this time by the mine's clock, and lasts until the next one starts."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="shifts")
    name = models.CharField(max_length=40)
    start = models.TimeField()

    class Meta:
        ordering = ["start"]
        constraints = [models.UniqueConstraint(fields=["site", "start"], name="one_shift_per_start")]


class Token(models.Model):
    """A person's token acts as that person. A site's token posts its readings and reads its alarms."""

    site = models.ForeignKey(Site, models.CASCADE, null=True, related_name="tokens")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="tokens")
    name = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
