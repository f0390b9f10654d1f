"""Where a site's alarms are sent, and the outbox. Times are milliseconds since 1970."""

from django.db import models

from apps.alarms.models.alerts import AlertLevel
from apps.alarms.models.log import Event
from apps.sites.models import Site


class Step(models.IntegerChoices):
    AT_ONCE = 0, "At once"
    FIRST = 1, "At the first escalation"
    SECOND = 2, "At the second escalation"
    THIRD = 3, "At the third escalation"


class Destination(models.Model):
    site = models.ForeignKey(Site, models.CASCADE, related_name="destinations")
    name = models.CharField(max_length=100)
    url = models.TextField()  # apprise's, with its secrets: encrypted, and never shown, logged or exported
    service = models.CharField(max_length=100)
    least_level = models.CharField("from the level", max_length=12, choices=AlertLevel, default=AlertLevel.WARNING)
    step = models.PositiveSmallIntegerField("when", choices=Step, default=Step.AT_ONCE)
    takes_drills = models.BooleanField("send this site's simulated alarms, as a drill", default=False)
    link_base = models.CharField(
        "link to", max_length=200, blank=True, help_text="This server's address, as the recipients reach it."
    )

    sent_time = models.BigIntegerField(null=True)  # of its last delivery
    streak = models.PositiveIntegerField(default=0)  # deliveries since the last calm spell
    failures = models.PositiveIntegerField(default=0)  # in a row
    error = models.TextField(blank=True)
    retry_time = models.BigIntegerField(null=True)
    claimed_time = models.BigIntegerField(null=True)  # when the attempt now under way began

    class Meta:
        ordering = ["step", "id"]
        constraints = [models.UniqueConstraint(fields=["site", "name"], name="one_destination_per_name")]

    def __str__(self) -> str:
        return self.name


class Message(models.Model):
    """An event that a destination is owed. It is marked as sent only after the service has accepted it."""

    destination = models.ForeignKey(Destination, models.CASCADE, related_name="messages")
    event = models.ForeignKey(Event, models.CASCADE, related_name="messages")
    is_urgent = models.BooleanField()
    attempts = models.PositiveIntegerField(default=0)
    sent_time = models.BigIntegerField(null=True)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["destination"], condition=models.Q(sent_time=None), name="unsent_messages")]
