"""Loading the demo mine, and keeping it fed while the server runs."""

import io
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import Max

from apps.alarms.ingest import ingest
from apps.anomalies.sets import SCAN_JOB, wake
from apps.dashboard.demo import fire, heating, paperwork, places, plan
from apps.dashboard.demo.script import HISTORY, REGISTER, REGISTER_COLUMNS, STEP
from apps.datasets import uploads
from apps.datasets.importing import import_upload
from apps.datasets.layouts.mapping import Mapping
from apps.forecasts.studies import start_backtest, start_comparison
from apps.jobs import queue
from apps.jobs.models import UNFINISHED, Job, State
from apps.sensors.readings import Quality, Readings, now_ms, to_ms
from apps.sites.models import Site
from apps.sites.sites import create_site, find_site
from apps.training.runs import start_run
from apps.training.versions import active_version
from minesafety.epoch import HOUR
from minesafety.refusal import Refusal
from minesafety.tables import csv_text

NAME = "Demo mine"
LOAD_JOB = "apps.dashboard.demo.loading.load"
MACHINES_JOB = "worker.tasks.faults_demo.load"
MODEL = "scba"
FED_FOR = 12 * HOUR  # the latest readings come as from a feed, and the rest as a file


@transaction.atomic
def start_demo(user: User | None, in_foreground: bool = False) -> Job:
    """The job that loads it. Asking twice loads it once."""
    site = find_site(NAME) or create_site(NAME, is_simulated=True)
    if not site.is_simulated:
        raise Refusal(f"A real site is called “{site.name}”, and simulated readings must never enter one.")
    earlier = site.jobs.filter(function=LOAD_JOB).exclude(state__in=[State.FAILED, State.CANCELLED]).first()
    url = site.get_absolute_url()
    return earlier or queue.enqueue(
        site, LOAD_JOB, "Load the demo mine", user=user, url=url, in_foreground=in_foreground
    )


def load(job: Job) -> dict[str, Any]:
    from apps.dashboard.demo.simulator import simulate  # SciPy is slow to import

    site = Site.objects.get(jobs=job)
    job.report(0, "Simulating two weeks")
    # The site's first attempt sets the script's clock, so that another attempt writes the same readings.
    loaded_at = to_ms(site.jobs.filter(function=LOAD_JOB).earliest("created_at").created_at) // STEP * STEP
    if not site.imports.exclude(upload__imported_at=None).exists():
        for unfinished in site.uploads.filter(job=None):
            uploads.discard(unfinished)
        register = ContentFile(csv_text([REGISTER_COLUMNS, *REGISTER]).encode(), "simulated-sensors.csv")
        history = _as_file(simulate(loaded_at - HISTORY, loaded_at - FED_FOR, loaded_at))
        import_upload(uploads.receive(site, job.created_by, [register, history], Mapping()), job.created_by, job.report)
    places.load(site, loaded_at)
    plan.load(site, loaded_at)
    _catch_up(site, loaded_at)
    heating.load(site, loaded_at)
    fire.load(site, loaded_at)
    paperwork.load(site, loaded_at)
    if not site.runs.exists():
        start_run(site, "forecast", job.created_by, model=MODEL)
    if not site.jobs.filter(function=MACHINES_JOB).exists():
        queue.enqueue(site, MACHINES_JOB, "Simulate the demo mine's machines", user=job.created_by)
    wake(SCAN_JOB)
    return {"site": site.slug, "loaded_at": loaded_at}


def feed(job: Job) -> None:
    """A recurring job, which stands in for the mine's monitoring system."""
    loaded = Job.objects.filter(function=LOAD_JOB, state=State.DONE, site__is_simulated=True).select_related("site")
    for done in loaded:
        if done.site and done.result:
            _catch_up(done.site, done.result["loaded_at"])
            fire.feed(done.site)
            _study(done.site)
            # The machines' history comes later, and would put an earlier draft out of date.
            if not done.site.jobs.filter(function=MACHINES_JOB, state__in=UNFINISHED).exists():
                paperwork.draft_reports(done.site, done.result["loaded_at"])


def _study(site: Site) -> None:
    """Once there is a model, fill the pages that try it on the history."""
    if not site.studies.exists() and active_version(site, "forecast"):
        start_backtest(site, None, {})
        start_comparison(site, None, ["linear", "mlp"])


def _catch_up(site: Site, loaded_at: int) -> None:
    from apps.dashboard.demo.simulator import simulate

    newest = site.sensors.filter(tag=REGISTER[0][0]).aggregate(time=Max("last_time"))["time"] or 0
    now = now_ms()
    if now >= newest + STEP:  # after a long stop, what lies further back stays a gap
        readings = simulate(max(newest + 1, now - FED_FOR - 2 * STEP), now + 1, loaded_at)
        ingest(site, {tag: some for tag, some in readings.items() if len(some)})


def _as_file(by_tag: dict[str, Readings]) -> ContentFile:
    import pandas as pd

    readings = Readings.join(list(by_tag.values()))
    columns = {
        "time": pd.to_datetime(readings.times, unit="ms", utc=True),
        "sensor": pd.Categorical.from_codes(np.repeat(range(len(by_tag)), [*map(len, by_tag.values())]), list(by_tag)),
        "value": readings.values,
        "quality": pd.Categorical.from_codes(readings.qualities, [quality.word for quality in Quality]),
    }
    file = io.BytesIO()
    pd.DataFrame(columns).to_parquet(file, index=False)
    return ContentFile(file.getvalue(), "simulated-readings.parquet")
