"""What people would have written down at the demo mine: action plans, hand-held readings and reports."""

from django.db import transaction

from apps.alarms.plans import set_plan
from apps.dashboard.demo.script import BY
from apps.reports import archive, hand_held, schedules
from apps.reports.choosing import chosen_report, report_around
from apps.reports.models import Kind
from apps.sensors import store
from apps.sites.models import Site
from minesafety.epoch import DAY, HOUR

PLANS = [
    ("methane", "warning", "Tell the deputy, and check the ventilation at that place."),
    ("methane", "alarm", "Stop work, withdraw people to fresh air, and call the ventilation officer."),
    ("air_speed", "", "Check the fan and its ducting. Nobody goes inbye until the air is back."),
    ("fire", "", "Stop the belt, and send the deputy to look from the intake side."),
]


@transaction.atomic
def load(site: Site, loaded_at: int) -> None:
    if site.hand_readings.exists():
        return
    for subject, level, text in PLANS:
        set_plan(site, None, subject, f"Simulated plan: {text}", level)
    for hours_ago, sensor in enumerate(site.sensors.filter(tag__in=["LW-T1", "LW-T2", "HD-T2"]), 1):
        time = loaded_at - hours_ago * HOUR
        fixed = float(store.read(sensor, time, time + 1).values[0])
        hand_held.enter(sensor, BY, round(fixed + 0.02, 2), time, note="Simulated")
    schedules.set_schedules(site, [Kind.DAILY])


def draft_reports(site: Site, loaded_at: int) -> None:
    """Once, so that one which is discarded stays so."""
    if site.jobs.filter(function=f"{archive.__name__}.make").exists():
        return
    worst = site.alarms.filter(sensor__tag="LW-T0", level="alarm", is_historical=True).order_by("start_time").last()
    archive.ask_for(report_around(site, Kind.DAILY, loaded_at - DAY), None, BY)
    if worst:
        archive.ask_for(chosen_report(site, {"alarm": worst.pk}), None, BY)
