"""Work that is waiting for a person, or that the server is doing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.urls import reverse
from django.utils import timezone

from apps.anomalies.sets import waiting_count
from apps.datasets.summary import counted
from apps.forecasts.current import SiteForecasts
from apps.forecasts.drift import record_of_version
from apps.jobs.models import UNFINISHED, Job, State
from apps.reports import archive, schedules
from apps.sensors.calibrations import overdue_count
from apps.sensors.models import Sensor
from apps.sites.models import Site
from apps.training import reviews

MOST_JOBS = 3
FAILURES_SHOWN_FOR = timedelta(days=3)


@dataclass(frozen=True)
class Chore:
    label: str
    text: str
    url: str
    is_fault: bool = False


def chores(site: Site, sensors: Sequence[Sensor], forecasts: SiteForecasts) -> list[Chore]:
    unsettled = sum(bool(sensor.needs) for sensor in sensors)
    uploads = site.uploads.filter(imported_at=None).exclude(job__state__in=UNFINISHED).count()
    overdue = overdue_count(site)
    affected = site.reports.filter(archive.STATES["affected"]).count()
    drafts = site.reports.filter(archive.STATES["draft"], asked_by=schedules.NAME).count()
    waiting = [
        ("Settle", unsettled, "sensor", "with a kind or limits to confirm", "sensors"),
        ("Confirm", uploads, "upload", "not yet imported", "imports"),
        ("Calibrate", overdue, "sensor", "overdue for calibration", "calibrations"),
        ("Revise", affected, "signed report", "that later data affects", "stored-reports"),
        ("Sign", drafts, "scheduled report", "waiting for a signature", "stored-reports"),
        ("Label", waiting_count(site), "episode", "waiting for a label", "anomalies"),
    ]
    return [
        *_failures(site),
        *(
            Chore(label, f"{counted(count, noun)} {what}", reverse(page, args=[site.slug]))
            for label, count, noun, what, page in waiting
            if count
        ),
        *(
            Chore("Review", f"{model.task_entry.title}: {reviews.in_words(why)}", model.get_absolute_url())
            for model, why in reviews.under_review(site)
        ),
        *_about_forecasts(site, sensors, forecasts),
        *(_under_way(job) for job in site.jobs.filter(state__in=UNFINISHED)[:MOST_JOBS]),
    ]


def _failures(site: Site) -> list[Chore]:
    redone = site.jobs.filter(title=OuterRef("title"), pk__gt=OuterRef("pk"), state=State.DONE)
    recent = site.jobs.filter(~Exists(redone), state=State.FAILED, finished_at__gt=timezone.now() - FAILURES_SHOWN_FOR)
    failures = [
        Chore("Failed", f"{job.title}: {job.error}", job.get_absolute_url(), True) for job in recent[:MOST_JOBS]
    ]
    # Its error may name another site, so only the installation's administrators read it, on the page of jobs.
    if Job.objects.filter(site=None, url="", state=State.FAILED).exists():  # one with a page says so there
        text = "A routine job on the server. Forecasts and episodes may be behind."
        failures.append(Chore("Failed", text, reverse("jobs", args=[site.slug]), True))
    return failures


def _about_forecasts(site: Site, sensors: Sequence[Sensor], forecasts: SiteForecasts) -> list[Chore]:
    url = reverse("forecasts", args=[site.slug])
    if forecasts.version is None:
        has_methane = any(sensor.kind == "methane" and sensor.last_time for sensor in sensors)
        is_due = has_methane and not site.runs.filter(task="forecast", job__state__in=UNFINISHED).exists()
        return [Chore("Train", "No methane forecast yet", url)] if is_due else []
    if not forecasts.version.beats_baseline:
        return [Chore("Retrain", "The forecast did no better than assuming no change, so it raises no alerts", url)]
    record = record_of_version(forecasts.version)  # since `forecasts` may hold only some sensors
    return [Chore("Retrain", record.drift, url, True)] if record and record.drift else []


def _under_way(job: Job) -> Chore:
    return Chore("Queued" if job.state == State.QUEUED else f"{job.progress:.0%}", job.title, job.get_absolute_url())
