from functools import cached_property

from django.conf import settings
from django.db import models
from django.urls import reverse

from apps.jobs.models import Job
from apps.sensors.models import Sensor
from apps.sites.models import Site
from minesafety.fusion.rule import DEFAULT, LABELS, LIMITS, PAPER, RISES, VIDEO, Rule, paper_matrices
from minesafety.fusion.scoring import Spell

USER = settings.AUTH_USER_MODEL
CAMERA_SILENT_AFTER = 45_000  # ms


def usual_limits() -> dict[str, float]:
    return dict(LIMITS)


def usual_rises() -> dict[str, float]:
    return dict(RISES)


class Zone(models.Model):
    """Cameras and sensors that watch the same air."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="fire_zones")
    name = models.CharField(max_length=100)
    sensors = models.ManyToManyField(Sensor, blank=True, related_name="fire_zones")
    rule = models.CharField(
        max_length=10,
        choices=[(DEFAULT, "Rise over the zone's own baseline"), (PAPER, "Fixed limits, as in the paper")],
        default=DEFAULT,
    )
    matrices = models.JSONField(default=paper_matrices)
    limits = models.JSONField(default=usual_limits)
    rises = models.JSONField(default=usual_rises)
    changed_time = models.BigIntegerField()
    changed_by = models.ForeignKey(USER, models.SET_NULL, null=True, related_name="+")
    judged_time = models.BigIntegerField(null=True)
    progress = models.JSONField(default=dict)  # see `judging.Progress`; it can always be thrown away
    calm_weeks = models.JSONField(default=dict)  # see `calm.CalmWeeks`; so can this

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="one_fire_zone_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("fire-zone", args=[self.site.slug, self.pk])

    @property
    def fusion_rule(self) -> Rule:
        return Rule(self.rule, self.matrices, self.limits, self.rises)


class Camera(models.Model):
    site = models.ForeignKey(Site, models.CASCADE, related_name="cameras")
    zone = models.ForeignKey(Zone, models.CASCADE, related_name="cameras")
    name = models.CharField(max_length=100)
    threshold = models.FloatField(null=True, blank=True)  # in place of the detector's own
    accepted_time = models.BigIntegerField(null=True)
    accepted_by = models.ForeignKey(USER, models.SET_NULL, null=True, related_name="+")
    heard_time = models.BigIntegerField(null=True)  # from its edge process
    fault = models.CharField(max_length=200, blank=True)
    token_digest = models.CharField(max_length=64, blank=True, db_index=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="one_camera_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_accepted(self) -> bool:
        return self.accepted_time is not None

    @property
    def alert_key(self) -> str:
        return f"fire-camera-{self.pk}"

    def trouble(self, now: int) -> str:
        if self.heard_time is None:
            return "No edge process has connected"
        return "Its edge process is silent" if abs(now - self.heard_time) > CAMERA_SILENT_AFTER else self.fault


class Origin(models.TextChoices):
    LIVE = "live"
    HISTORY = "history", "Stored readings"
    UPLOAD = "upload", "Uploaded file"


class Outcome(models.TextChoices):
    FIRE = "fire", "A real fire, now dealt with"
    PLANNED = "planned", "Real, but planned: a test, hot work or shot-firing"
    FALSE_ALARM = "false_alarm", "False alarm"


class FireEvent(models.Model):
    """It stays open until a person closes it, and is never deleted."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="fire_events")
    zone = models.ForeignKey(Zone, models.SET_NULL, null=True, related_name="events")
    place = models.CharField(max_length=310)
    origin = models.CharField(max_length=10, choices=Origin)
    rule = models.CharField(max_length=10)
    alert_key = models.CharField(max_length=50)

    start_time = models.BigIntegerField()
    last_time = models.BigIntegerField()  # of its signs
    score = models.FloatField()
    strengths = models.JSONField()  # by source
    shares = models.JSONField(default=dict)
    dead = models.JSONField(default=list)  # the names of the inputs that were dead
    needs_verification = models.BooleanField(default=True)
    confirmed_time = models.BigIntegerField(null=True)
    confirmed_by = models.ForeignKey(USER, models.SET_NULL, null=True, related_name="+")

    closed_time = models.BigIntegerField(null=True)
    closed_by = models.ForeignKey(USER, models.SET_NULL, null=True, related_name="+")
    outcome = models.CharField(max_length=12, choices=Outcome, blank=True)
    note = models.TextField(blank=True)

    class Meta:
        ordering = ["-start_time", "-id"]
        indexes = [models.Index(fields=["zone", "last_time"]), models.Index(fields=["site", "closed_time"])]

    def get_absolute_url(self) -> str:
        return reverse("fire-event", args=[self.site.slug, self.pk])

    @property
    def is_open(self) -> bool:
        return self.closed_time is None

    @property
    def spell(self) -> Spell:
        return Spell(self.start_time, self.last_time, self.score, self.strengths)

    @property
    def level(self) -> str:
        return "advisory" if self.origin == Origin.HISTORY else "warning" if self.needs_verification else "alarm"

    @property
    def state(self) -> str:
        if not self.is_open:
            return {"fire": "Closed: real fire", "planned": "Closed: planned"}.get(self.outcome, "False alarm")
        return {"advisory": "To review", "warning": "Verify flame", "alarm": "Fire"}[self.level]

    @property
    def labelled_shares(self) -> list[tuple[str, float]]:
        return [(label, self.shares[source]) for source, label in LABELS.items() if source in self.shares]

    @property
    def seen_by_camera(self) -> bool:
        return VIDEO in self.strengths

    @cached_property
    def stills(self) -> list["Sighting"]:
        """Its first picture and its latest."""
        return list(self.sightings.filter(has_picture=True).defer("picture").select_related("camera"))


class Sighting(models.Model):
    """One report from an edge process or an upload. Its key makes a second delivery do nothing."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="sightings")
    event = models.ForeignKey(FireEvent, models.CASCADE, related_name="sightings")
    key = models.CharField(max_length=64)
    camera = models.ForeignKey(Camera, models.SET_NULL, null=True, related_name="+")
    time = models.BigIntegerField()
    detector = models.BigIntegerField(null=True)  # the model version's number; none for the shipped one
    boxes = models.JSONField(default=list)  # rows of score, x, y, width, height
    has_picture = models.BooleanField(default=False)
    picture = models.BinaryField(default=b"")  # a JPEG, with nothing drawn on it

    class Meta:
        ordering = ["time", "id"]
        constraints = [models.UniqueConstraint(fields=["site", "key"], name="one_sighting_per_key")]


class Clip(models.Model):
    """An uploaded picture or video. The file is kept only until it has been looked through."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="clips")
    name = models.CharField(max_length=200)
    file = models.FileField(upload_to="fire-clips")
    is_video = models.BooleanField()
    camera = models.ForeignKey(Camera, models.SET_NULL, null=True, related_name="+")
    taken_time = models.BigIntegerField(null=True)
    uploaded_time = models.BigIntegerField()
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    frames = models.IntegerField(null=True)  # that were looked at; none until it is done
    stretches = models.JSONField(default=list)  # [first, last] seconds with flames
    event = models.ForeignKey(FireEvent, models.SET_NULL, null=True, related_name="clips")

    class Meta:
        ordering = ["-id"]

    def get_absolute_url(self) -> str:
        return reverse("fire-clip", args=[self.site.slug, self.pk])

    @property
    def start_time(self) -> int:
        """What its frames' times count from."""
        return self.taken_time or self.uploaded_time
