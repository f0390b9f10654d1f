from django.conf import settings
from django.db import models
from django.urls import reverse

from apps.jobs.models import Job
from apps.sensors.models import Source
from apps.sites.models import Site


class Dataset(models.Model):
    """A named set of examples that one task trains on, such as labelled curves."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="datasets")
    name = models.CharField(max_length=100)
    task = models.CharField(max_length=30)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="one_dataset_per_name")]

    def __str__(self) -> str:
        return self.name


class Upload(models.Model):
    """Files that arrived together, and are imported together or not at all."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="uploads")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    imported_at = models.DateTimeField(null=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["-id"]

    def get_absolute_url(self) -> str:
        return reverse("upload", args=[self.site.slug, self.pk])

    @property
    def is_busy(self) -> bool:
        return self.job is not None and not self.job.is_finished


class Import(models.Model):
    """One file, kept as it arrived, and the way of reading it that now stands."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="imports")
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="files")
    name = models.TextField()
    size = models.BigIntegerField()
    sha256 = models.CharField(max_length=64, db_index=True)
    original = models.FileField(max_length=200)  # compressed with Zstandard
    same_as = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")  # so it added nothing

    # The corrections made so far, and how the file reads with them. Neither counts until it is confirmed.
    mapping = models.JSONField(default=dict)
    preview = models.JSONField(default=dict)
    # Shared by files from one source, so that its corrections carry over. Blank unless someone saw a preview.
    fingerprint = models.CharField(max_length=64, blank=True)

    standing = models.OneToOneField("Interpretation", models.SET_NULL, null=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # its latest withdrawal, re-read or undo

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.site.slug, self.pk])

    @property
    def state(self) -> str:
        if self.upload.imported_at is None:
            return "waiting"
        return "imported" if self.standing_id else "duplicate" if self.same_as_id else "withdrawn"

    @property
    def latest(self) -> "Interpretation | None":
        """What stands or, once withdrawn, what last stood."""
        if self.standing:
            return self.standing
        change = self.changes.first()
        return change.before if change else None


class Interpretation(models.Model):
    """One way of reading a file, and what came of it."""

    file = models.ForeignKey(Import, models.CASCADE, related_name="interpretations")
    source = models.OneToOneField(Source, models.CASCADE, null=True, related_name="+")  # none for a sensor register
    mapping = models.JSONField()
    report = models.JSONField()

    @property
    def corrections(self) -> str:
        given = {name.replace("_", " "): value for name, value in self.mapping.items() if name != "version"}
        columns, sensors = given.pop("columns", {}), given.pop("sensors", {})
        given |= columns | {f"{key} {name}": value for key in sensors for name, value in sensors[key].items()}
        return ", ".join(f"{name}: {value}" for name, value in given.items() if value)


class UnreadableRows(models.Model):
    interpretation = models.OneToOneField(Interpretation, models.CASCADE, related_name="unreadable")
    csv_gzip = models.BinaryField()


class Change(models.Model):
    """The audit trail: who changed which interpretation stands, when and why."""

    class Action(models.TextChoices):
        IMPORTED = "imported"
        WITHDRAWN = "withdrawn"
        REREAD = "reread", "Read again"
        UNDONE = "undone"

    file = models.ForeignKey(Import, models.CASCADE, related_name="changes")
    action = models.CharField(max_length=10, choices=Action)
    before = models.ForeignKey(Interpretation, models.CASCADE, null=True, related_name="+")
    after = models.ForeignKey(Interpretation, models.CASCADE, null=True, related_name="+")
    reason = models.TextField(blank=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
