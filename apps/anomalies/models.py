from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.anomalies.points import Points, unpacked
from apps.datasets.models import Dataset
from apps.sensors.models import Sensor
from apps.sites.models import Site

LONGEST_LABEL = 100


class Origin(models.TextChoices):
    THRESHOLD = "threshold", "Crossed its threshold"
    STUCK = "stuck", "Stayed flat while its neighbours moved"
    DRAWN = "drawn", "Marked by an engineer"
    IMPORTED = "imported", "Imported"


class Episodes(models.QuerySet["Episode"]):
    def current(self) -> "Episodes":
        return self.filter(is_withdrawn=False)

    def waiting(self) -> "Episodes":
        return self.current().filter(label="")

    def labelled(self) -> "Episodes":
        return self.current().exclude(label="")

    def during(self, start: int, end: int) -> "Episodes":
        return self.filter(end_time__gte=start, start_time__lte=end)

    def listed(self) -> "Episodes":
        """With what a row of a list shows, and without the readings."""
        return self.select_related("sensor", "suggestion", "dataset__site").defer("blob", "suggestion__opinion")


class Episode(models.Model):
    """A curve to explain: a stretch of one sensor's readings, or one from a file. Times are in milliseconds."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="episodes")
    sensor = models.ForeignKey(Sensor, models.CASCADE, null=True, related_name="episodes", db_index=False)
    name = models.TextField(blank=True)  # of an imported curve
    origin = models.CharField(max_length=10, choices=Origin)
    start_time = models.BigIntegerField()
    end_time = models.BigIntegerField()
    is_dated = models.BooleanField(default=True)  # if not, its times count from an unknown moment
    peak = models.FloatField(null=True)  # in the sensor's unit; none for over-range readings with no number
    evidence = models.JSONField(default=dict)  # what the neighbours and the air did
    is_withdrawn = models.BooleanField(default=False)  # its readings have gone, but its label is kept

    # The newest of its `labels` that has not been undone.
    label = models.CharField(max_length=LONGEST_LABEL, blank=True)
    labelled_by = models.CharField(max_length=200, blank=True)
    labelled_at = models.DateTimeField(null=True)
    stamp = models.PositiveIntegerField(default=0)  # counts people's changes; a change must name the one that it saw

    format = models.PositiveSmallIntegerField()
    digest = models.CharField(max_length=64)
    sketch = models.TextField()
    blob = models.BinaryField()  # last, because SQLite reads a row's columns in order

    objects = Episodes.as_manager()

    class Meta:
        ordering = ["start_time", "id"]
        indexes = [
            models.Index(fields=["sensor", "end_time"]),
            models.Index(fields=["sensor", "label", "is_withdrawn"]),
            models.Index(fields=["dataset", "label", "is_withdrawn"]),
        ]

    def __str__(self) -> str:
        return self.sensor.tag if self.sensor else self.name

    def get_absolute_url(self) -> str:
        return f"{reverse('labelling', args=[self.dataset.site.slug, self.dataset_id])}?episode={self.pk}"

    @property
    def seconds(self) -> float:
        return (self.end_time - self.start_time) / 1000

    @property
    def all_points(self) -> Points:
        return unpacked(self.blob, self.format)

    @property
    def points(self) -> Points:
        """What models see: a sensor's episode with its margins and in %, or the marked part of an imported curve."""
        times, values = self.all_points
        if self.sensor_id:
            return times, values
        marked = (times * 1000 > self.start_time - 1) & (times * 1000 < self.end_time + 1)
        return times[marked], values[marked]


class Label(models.Model):
    """What a person said of an episode. A later one takes its place, and none is deleted."""

    episode = models.ForeignKey(Episode, models.CASCADE, related_name="labels")
    name = models.CharField(max_length=LONGEST_LABEL)
    by = models.CharField(max_length=200)  # a name, since an imported label's author may have no account
    at = models.DateTimeField(default=timezone.now)
    recorded_at = models.DateTimeField(default=timezone.now)  # later than `at` if it was imported
    undone_by = models.CharField(max_length=200, blank=True)
    undone_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]


class Suggestion(models.Model):
    """What a model thinks of an episode. It is never a label, and can always be worked out again."""

    episode = models.OneToOneField(Episode, models.CASCADE, primary_key=True, related_name="suggestion")
    label = models.CharField(max_length=LONGEST_LABEL, blank=True)
    chance = models.FloatField(default=0)
    chances = models.JSONField(default=dict)
    reason = models.TextField(blank=True)
    source = models.TextField(blank=True)  # which model, in words
    nearest = models.JSONField(default=list)  # labelled episodes
    cluster = models.BigIntegerField(null=True, db_index=True)  # the first episode among its look-alikes
    rank = models.PositiveIntegerField(null=True)  # its place near the head of the queue
    annotation = models.TextField(blank=True)  # what its alarms were last told

    judged = models.TextField()  # the model and the points that `opinion` came from
    opinion = models.BinaryField()  # float32: strangeness, the model's own chances, the embedding


class Cause(models.Model):
    """A class of the user's own."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="causes")
    name = models.CharField(max_length=LONGEST_LABEL)
    line = models.CharField("how to recognise it", max_length=200, blank=True)
    blames_sensor = models.BooleanField("the fault is in the sensor, and there is no real gas", default=False)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_cause_per_name")]


class Threshold(models.Model):
    """Where level one cuts a sensor's episodes, in the sensor's unit."""

    sensor = models.OneToOneField(Sensor, models.CASCADE, related_name="threshold")
    own = models.FloatField(null=True)
    set_by = models.CharField(max_length=200, blank=True)
    normal_maximum = models.FloatField(null=True)
    learnt_until = models.BigIntegerField(null=True)


class Scan(models.Model):
    """How far the search for a site's episodes has got."""

    site = models.OneToOneField(Site, models.CASCADE, related_name="scan")
    settings = models.TextField(blank=True)  # a digest of the limits and thresholds that it searched under
    sources = models.JSONField(default=list)  # that were visible
    revision = models.BigIntegerField(null=True)
    live_chunk = models.BigIntegerField(default=0)  # the newest that it has seen
    merged = models.JSONField(default=dict)  # by sensor: the end and digest of the last long run of fed readings
    likest = models.JSONField(default=dict)  # by sensor: those that move most like it at present
    searched_time = models.BigIntegerField(default=0)  # when fed readings last had their turn
    deferred = models.JSONField(default=list)  # periods of fed readings that wait for the next
    requested = models.JSONField(default=list)  # periods, kept apart so that a search under way cannot tick them off
    periods = models.JSONField(default=list)  # still to search, as [start, end]


class Freshness(models.Model):
    """Whether a data set's suggestions allow for all its changes."""

    dataset = models.OneToOneField(Dataset, models.CASCADE, related_name="freshness")
    changes = models.BigIntegerField(default=1)
    considered = models.BigIntegerField(default=0)
    model = models.TextField(blank=True)
