from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import DatabaseError, models
from django.urls import reverse
from django.utils.timezone import now

from minesafety.refusal import Refusal

USE_NOTED_EVERY = timedelta(minutes=5)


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

    def log_change(self, user: Any, text: str) -> None:
        """In the site's event log, which an app that imports this one keeps."""
        self.alarm_events.create(kind="settings", user=user, text=text)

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


class Credential(models.Model):
    """A secret that is shown once. Only its digest is kept."""

    name = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    created_by = models.CharField(max_length=200)
    created_at = models.DateTimeField(auto_now_add=True)
    used_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True
        ordering = ["id"]

    def note_use(self) -> None:
        """Seldom, as it is asked on every request. A full disk must not stop what only reads."""
        if self.used_at is None or abs(now() - self.used_at) > USE_NOTED_EVERY:
            with suppress(DatabaseError):
                type(self)._default_manager.filter(pk=self.pk).update(used_at=now())


class Token(Credential):
    """A person's token acts as that person, at `site` alone if it has one. A site's token has no `user`."""

    site = models.ForeignKey(Site, models.CASCADE, null=True, related_name="tokens")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="tokens")
    read_only = models.BooleanField(default=False)

    @property
    def rights(self) -> str:
        if self.user_id is None:
            return "Read alarms" if self.read_only else "Post readings and read alarms"
        return f"{'Read' if self.read_only else 'Read and change'}, at {self.site or 'every site'}"


class UsualPlace(models.Model):
    """Where a person has signed in from."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="usual_places")
    place = models.CharField(max_length=64)  # an address, or the digest of a browser's cookie
    latest_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["-latest_at"]
        constraints = [models.UniqueConstraint(fields=["user", "place"], name="one_row_per_usual_place")]


class Guesses(models.Model):
    """Recent wrong passwords. A blank name or place stands for all."""

    name = models.CharField(max_length=64)  # the digest of a username
    place = models.CharField(max_length=64)
    count = models.IntegerField(default=0)
    latest_at = models.DateTimeField(default=now, db_index=True)
    wait_seconds = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "place"], name="one_count_per_name_and_place")]

    @property
    def seconds_left(self) -> float:
        """abs(): a clock that was set back must not lock anyone out."""
        return max(0, self.wait_seconds - abs((now() - self.latest_at).total_seconds()))
