from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.datasets.models import Dataset
from apps.sites.models import Site

LONGEST_NAME = 200


class Split(models.TextChoices):
    TRAIN = "train", "Training"
    VAL = "val", "Validation"
    TEST = "test", "Test"


class Picture(models.Model):
    """One picture of a set, kept as it arrived, and the flames in it."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="pictures")
    name = models.CharField(max_length=LONGEST_NAME)
    file = models.FileField(max_length=200)  # named by its hash, so a site's sets share it
    sha256 = models.CharField(max_length=64, db_index=True)
    look = models.BigIntegerField()  # see `minesafety.images.Header`
    width = models.PositiveIntegerField()  # as it is seen, after any turn that its EXIF asks for
    height = models.PositiveIntegerField()
    split = models.CharField(max_length=5, choices=Split, blank=True)  # blank: each training run chooses

    # Rows of centre and size, 0 to 1, on the upright picture. Empty means "no flame", and null that nobody has said.
    boxes = models.JSONField(null=True)
    flames = models.PositiveIntegerField(null=True)  # how many boxes, for counting and filtering
    revision = models.PositiveIntegerField(default=0)
    labelled_by = models.CharField(max_length=200, blank=True)
    added_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["dataset", "sha256"], name="one_copy_per_set")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("picture", args=[self.site.slug, self.dataset_id, self.pk])

    @property
    def file_url(self) -> str:
        return reverse("picture-file", args=[self.site.slug, self.dataset_id, self.pk])


class Correction(models.Model):
    """What a picture's label and split were before someone changed them."""

    picture = models.ForeignKey(Picture, models.CASCADE, related_name="corrections")
    boxes = models.JSONField(null=True)
    split = models.CharField(max_length=5, blank=True)
    by = models.CharField(max_length=200)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
