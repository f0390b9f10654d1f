from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.datasets.models import Dataset
from apps.sensors.models import Sensor
from apps.sites.models import Site

TASK = "faults"


class Machine(models.Model):
    class Kind(models.TextChoices):
        FAN = "fan"
        PUMP = "pump"
        CONVEYOR = "conveyor"
        SHEARER = "shearer"
        ROBOT = "robot"

    site = models.ForeignKey(Site, models.CASCADE, related_name="machines")
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind)
    place = models.CharField(max_length=200, blank=True)
    must_run = models.BooleanField(null=True, blank=True)  # null: only if it is a fan
    drive = models.CharField(max_length=100, blank=True)  # the role that shows whether it runs; blank: the likeliest
    stopped_below = models.FloatField(null=True, blank=True)  # in the drive's unit; null: learnt from its history
    # Whose active model scores it. Null: the one trained on the log of its kind.
    dataset = models.ForeignKey(Dataset, models.SET_NULL, null=True, blank=True, related_name="+")
    cycle_minutes = models.PositiveIntegerField(default=60)  # of running, for a model trained on uploaded cycles
    is_retired = models.BooleanField(default=False)

    # From its log, so that listing machines reads no entries.
    repaired_time = models.BigIntegerField(null=True)
    failed_time = models.BigIntegerField(null=True)  # unless it has been repaired since
    changes = models.PositiveIntegerField(default=0)  # counts whatever outdates its scores, other than readings

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="one_machine_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("machine", args=[self.site.slug, self.pk])

    @property
    def stop_matters(self) -> bool:
        return self.kind == self.Kind.FAN if self.must_run is None else self.must_run


class Channel(models.Model):
    """A sensor on a machine. Models know it by its role, which machines of one kind share."""

    machine = models.ForeignKey(Machine, models.CASCADE, related_name="channels")
    sensor = models.ForeignKey(Sensor, models.CASCADE, related_name="machine_channels")
    role = models.CharField(max_length=100)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["machine", "role"], name="one_sensor_per_role")]


class Entry(models.Model):
    """A line of a machine's log. A mistaken one is withdrawn, and stays on record."""

    class Event(models.TextChoices):
        FAILURE = "failure"
        REPAIR = "repair"
        INSPECTION = "inspection"
        NEW_NORMAL = "new_normal"  # an engineer accepts a change, such as a fan's new duty
        KEPT = "kept", "Normal kept"  # an engineer finds that it still holds after a sensor was moved or replaced

    machine = models.ForeignKey(Machine, models.CASCADE, related_name="entries")
    time = models.BigIntegerField()
    event = models.CharField(max_length=10, choices=Event)
    fault = models.CharField(max_length=60, blank=True)
    note = models.TextField(blank=True)
    by = models.CharField(max_length=200)
    recorded_at = models.DateTimeField(default=timezone.now)
    withdrawn_by = models.CharField(max_length=200, blank=True)
    withdrawn_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-time", "-id"]


class Attachment(models.Model):
    class Kind(models.TextChoices):
        SOUND = "sound", "Recording"
        PICTURE = "picture", "Photo"

    machine = models.ForeignKey(Machine, models.CASCADE, related_name="attachments")
    kind = models.CharField(max_length=10, choices=Kind)
    time = models.BigIntegerField()  # when it was taken
    name = models.CharField(max_length=200)
    note = models.TextField(blank=True)
    by = models.CharField(max_length=200)
    recorded_at = models.DateTimeField(default=timezone.now)
    original = models.FileField(upload_to="equipment/attachments")
    encoding = models.PositiveSmallIntegerField(null=True)  # the version of `encoded`
    encoded = models.BinaryField(default=b"")  # as the models read it; made again from the original when outdated

    class Meta:
        ordering = ["-time", "-id"]
        indexes = [models.Index(fields=["machine", "kind", "time"], name="attachments_by_time")]


class Score(models.Model):
    """A machine's newest scores. What is not known is null, never zero."""

    machine = models.OneToOneField(Machine, models.CASCADE, primary_key=True, related_name="score")
    basis = models.TextField()  # what it was worked out from, besides live readings
    read_until = models.BigIntegerField(null=True)
    step = models.BigIntegerField(null=True)  # ms over which readings are averaged
    seen_time = models.BigIntegerField(null=True)  # of the newest data that it covers
    stale_time = models.BigIntegerField(null=True)  # from when it no longer speaks of the present
    findings = models.TextField()  # JSON: the fields of `apps.equipment.findings.Findings`
    recent = models.BinaryField(default=b"")  # a `Recent`, so that a refresh reads only the newest readings


class Memory(models.Model):
    """A machine's `Past`: its present life as a model reads it, and its trend. It can always be made again."""

    machine = models.OneToOneField(Machine, models.CASCADE, primary_key=True, related_name="memory")
    archive = models.BinaryField()


class RunFile(models.Model):
    """One import into a data set for fault models."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="run_files")
    name = models.CharField(max_length=200)
    layout = models.CharField(max_length=20)
    signals = models.JSONField()
    digests = models.JSONField()  # of each unit, so that none is imported twice
    rows = models.PositiveIntegerField()
    failures = models.PositiveIntegerField()
    labels = models.JSONField()  # label: rows
    notes = models.JSONField()
    by = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)
    file = models.FileField(upload_to="equipment/runs")

    class Meta:
        ordering = ["id"]

    @property
    def units(self) -> int:
        return len(self.digests)
