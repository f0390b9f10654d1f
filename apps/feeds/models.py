"""Times are milliseconds since 1970."""

import uuid

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from apps.sites.models import Site


class Feed(models.Model):
    """A source of live readings. One that posts over HTTP gets its row with its first batch."""

    class Kind(models.TextChoices):
        HTTP = "http", "HTTP"
        MQTT = "mqtt", "MQTT"
        FOLDER = "folder", "Watched folder"

    site = models.ForeignKey(Site, models.CASCADE, related_name="feeds")
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=100)
    delay_seconds = models.PositiveIntegerField(
        "seconds that readings may take to arrive",
        default=60,
        validators=[MinValueValidator(5), MaxValueValidator(3600)],
        help_text="A sensor is silent once its next reading is this overdue. Raise it if batches come less often.",
    )
    version = models.PositiveIntegerField(default=0)  # goes up with each change of settings, which reconnects it

    sender = models.BigIntegerField(null=True)  # HTTP: the id of the token, or 0 for people who are signed in

    host = models.CharField("broker", max_length=253, blank=True, help_text="Its host name or address.")
    port = models.PositiveIntegerField(default=1883, validators=[MinValueValidator(1), MaxValueValidator(65535)])
    topic = models.CharField(max_length=500, blank=True, help_text="It may have wildcards, as in mine/gas/#.")
    username = models.CharField(max_length=200, blank=True)
    password = models.TextField(max_length=500, blank=True)  # encrypted, and so longer than that
    use_tls = models.BooleanField("use TLS", default=False)
    authority = models.TextField(
        "certificate authority", max_length=20_000, blank=True, help_text="In PEM form, if the mine has its own."
    )
    client_id = models.UUIDField(default=uuid.uuid4)  # under which the broker keeps messages while we are away

    folder = models.CharField(max_length=1000, blank=True)
    mapping = models.JSONField(default=dict, blank=True)  # how its files are read: an import's `Mapping`

    heard_at = models.BigIntegerField(null=True)
    problem = models.TextField(blank=True)  # why it cannot connect, or list its folder
    problem_since = models.BigIntegerField(null=True)
    refused_count = models.BigIntegerField(default=0)
    refused_at = models.BigIntegerField(null=True)
    refusals = models.JSONField(default=list)  # the latest, newest first: each a time and a text

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["site", "sender"], name="one_feed_per_sender")]

    def get_absolute_url(self) -> str:
        return reverse("feed", args=[self.site.slug, self.pk]) if self.pk else reverse("feeds", args=[self.site.slug])


class WatchedFile(models.Model):
    """How far a file in a watched folder has been read. The file itself is never changed."""

    feed = models.ForeignKey(Feed, models.CASCADE, related_name="files")
    name = models.TextField()
    size = models.BigIntegerField(default=-1)
    modified = models.BigIntegerField(default=0)  # in nanoseconds, by the file system's clock
    is_done = models.BooleanField(default=False)  # until it changes
    header = models.BinaryField(default=b"")  # the lines above its first row of data
    offset = models.BigIntegerField(default=0)  # the bytes stored so far
    digest = models.CharField(max_length=64, blank=True)  # of both ends of those bytes
    problem = models.TextField(blank=True)


class SensorGroup(models.Model):
    """Sensors that failed together, and share one alert while it lasts. One that fails later gets its own."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=12)  # that of the alert
    sensors = models.JSONField()  # ids

    @property
    def key(self) -> str:
        return f"{self.kind}-group:{self.pk}"


class Heartbeat(models.Model):
    """When a part of the server was last known to be running."""

    part = models.CharField(max_length=20, primary_key=True)
    time = models.BigIntegerField()


class Outage(models.Model):
    """A time in which the server was not watching."""

    start_time = models.BigIntegerField()
    end_time = models.BigIntegerField(db_index=True)

    class Meta:
        ordering = ["-end_time"]

    @property
    def seconds(self) -> float:
        return (self.end_time - self.start_time) / 1000


class Replay(models.Model):
    """A period of one site's readings, fed to a copy of that site."""

    class State(models.TextChoices):
        WAITING = "waiting", "Not started"
        PLAYING = "playing"
        FINISHED = "finished"
        STOPPED = "stopped"

    site = models.ForeignKey(Site, models.CASCADE, related_name="replays")
    copy = models.OneToOneField(Site, models.CASCADE, related_name="replay")
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    start_time = models.BigIntegerField()
    end_time = models.BigIntegerField()
    speed = models.FloatField(null=True)  # none: all at once, with the readings' own times
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    began_at = models.BigIntegerField(null=True)
    position = models.BigIntegerField()  # readings before this time have been played
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]

    def get_absolute_url(self) -> str:
        return reverse("replay", args=[self.site.slug, self.pk])

    @property
    def progress(self) -> float:
        return (self.position - self.start_time) / (self.end_time - self.start_time)
