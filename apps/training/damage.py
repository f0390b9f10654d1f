"""Telling people that the file of a model in use is damaged, even while a worker still has the model in memory."""

from apps.alarms.alerts import clear_alert, raise_alert
from apps.alarms.models import Alert
from apps.jobs.models import Job
from apps.sensors.readings import now_ms
from apps.sites.models import Site
from apps.training.files import read_archive
from apps.training.versions import active_versions
from minesafety.refusal import Refusal

KEY = "model-file"


def check_files(job: Job | None = None) -> None:
    """A recurring job. An alert ends when the file is restored, or another version takes over."""
    now, damaged = now_ms(), set()
    for version in active_versions().select_related("site"):
        try:
            read_archive(version)
        except Refusal as refusal:
            key, title = f"{KEY}:{version.task}:{version.pk}", f"{version.task_entry.title}: the model cannot be used"
            detail, url = f"{refusal} Measured alarms do not depend on it.", version.get_absolute_url()
            raise_alert(version.site, key, title, kind="system", level="warning", time=now, url=url, detail=detail)
            damaged.add(key)
    for alert in Alert.objects.filter(key__startswith=f"{KEY}:", cleared_time=None).select_related("site"):
        if alert.key not in damaged:
            clear_alert(alert.site, alert.key, now)


def damage_alerts(site: Site, task: str) -> list[Alert]:
    return list(site.alerts.filter(key__startswith=f"{KEY}:{task}:", cleared_time=None))
