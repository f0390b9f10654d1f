"""Times are milliseconds since 1970. Methane is stored in % by volume, whatever the sensor's unit."""

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from apps.alarms.models import Level
from apps.jobs.models import Job
from apps.sensors.models import Sensor
from apps.sites.models import Site
from apps.training.models import ModelVersion, Run
from minesafety.epoch import MINUTE

TASK = "forecast"
HORIZON = 20 * MINUTE
DECIMALS = 5  # of % CH4, to which forecasts are stored


class Forecast(models.Model):
    """The record of one 20-minute forecast, and later of what happened. After some days it joins a `Pack`."""

    sensor = models.ForeignKey(Sensor, models.CASCADE, related_name="forecasts", db_index=False)
    version = models.ForeignKey(ModelVersion, models.RESTRICT, related_name="+", db_index=False)
    origin = models.BigIntegerField()
    start = models.FloatField()  # the value at the origin, which is also the forecast of no change
    forecast = models.FloatField()
    low = models.FloatField()
    high = models.FloatField()
    peak = models.FloatField()
    actual = models.FloatField(null=True)  # none until scored, or if there was no good reading then
    is_scored = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sensor", "origin"], name="one_forecast_per_origin")]
        indexes = [models.Index(fields=["sensor"], condition=models.Q(is_scored=False), name="unscored_forecasts")]


class Pack(models.Model):
    """Scored forecasts of one sensor, day and model. `apps.forecasts.packs` gives the format."""

    sensor = models.ForeignKey(Sensor, models.CASCADE, related_name="+", db_index=False)
    version = models.ForeignKey(ModelVersion, models.RESTRICT, related_name="+", db_index=False)
    first_origin = models.BigIntegerField()
    last_origin = models.BigIntegerField()
    count = models.IntegerField()
    format = models.PositiveSmallIntegerField()
    blob = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["sensor", "last_origin", "first_origin", "count"])]


class Outlook(models.Model):
    """A sensor's newest forecast in full, and how the active model has been doing there."""

    sensor = models.OneToOneField(Sensor, models.CASCADE, primary_key=True, related_name="outlook")
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)
    origin = models.BigIntegerField()
    start = models.FloatField(null=True)  # none if there was no good reading to forecast from
    fault = models.TextField(blank=True)  # why the model could not be loaded
    leads = models.JSONField(default=list)  # {minutes, forecast, low, high}
    peak = models.FloatField(null=True)
    limits = models.JSONField(default=dict)  # level: the limit, in the sensor's unit, that its chance is for
    chances = models.JSONField(default=dict)  # level: chance
    drivers = models.JSONField(default=list)  # [input, what it adds to the forecast], the largest first
    missing = models.JSONField(default=list)  # the tags of neighbours that were dead

    widening = models.FloatField(default=1)
    # Sums over scored forecasts, each weighted by the minutes it stands for and fading over about a day.
    scored_minutes = models.FloatField(default=0)
    squared_error = models.FloatField(default=0)
    squared_change = models.FloatField(default=0)
    missed_minutes = models.FloatField(default=0)


class PredictedAlert(models.Model):
    """A forecast that a limit will be reached. It is never a measured alarm, and is kept apart from them."""

    class Outcome(models.TextChoices):
        OPEN = "open", "Still standing"
        REACHED = "reached", "The limit was reached"
        LAPSED = "lapsed", "No exceedance was measured"

    site = models.ForeignKey(Site, models.CASCADE, related_name="predicted_alerts", db_index=False)
    sensor = models.ForeignKey(Sensor, models.CASCADE, related_name="predicted_alerts")
    version = models.ForeignKey(ModelVersion, models.RESTRICT, related_name="+")
    level = models.CharField(max_length=12, choices=Level)
    limit = models.FloatField()  # in `unit`
    unit = models.CharField(max_length=30, blank=True)
    chance = models.FloatField()  # the highest so far
    raised_time = models.BigIntegerField()
    renewed_time = models.BigIntegerField()
    ended_time = models.BigIntegerField(null=True)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.OPEN)

    class Meta:
        ordering = ["-raised_time", "-id"]
        indexes = [models.Index(fields=["site", "outcome"])]

    @property
    def minutes_of_warning(self) -> float | None:
        reached = self.outcome == self.Outcome.REACHED and self.ended_time is not None
        return ((self.ended_time or 0) - self.raised_time) / MINUTE if reached else None


class Policy(models.Model):
    """What a site's engineers have chosen."""

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="+")
    alert_chance = models.FloatField(
        "raise a predicted alert from a chance of",
        default=0.5,
        validators=[MinValueValidator(0.01), MaxValueValidator(0.99)],
    )
    retrain_days = models.PositiveSmallIntegerField(
        "retrain every (days)", null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(365)]
    )
    retrain_on_drift = models.BooleanField("also retrain when the model drifts", default=False)
    changed_by = models.CharField(max_length=200, blank=True)
    retraining = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")  # one not yet acted on


class Study(models.Model):
    """A backtest or a comparison of models. Its job holds its options and state."""

    class Kind(models.TextChoices):
        BACKTEST = "backtest"
        COMPARISON = "comparison"

    site = models.ForeignKey(Site, models.CASCADE, related_name="studies")
    kind = models.CharField(max_length=12, choices=Kind)
    job = models.OneToOneField(Job, models.CASCADE, related_name="study")
    result = models.JSONField(default=dict)  # a comparison's grows as each model finishes

    class Meta:
        ordering = ["-id"]
