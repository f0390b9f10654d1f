"""The demo mine's drawing, and where its sensors are on it."""

from django.core.files.base import ContentFile
from django.db import transaction

from apps.dashboard import pins, plans
from apps.dashboard.demo.script import BY, HISTORY
from apps.sites.models import Site

WIDTH, HEIGHT = 200, 115
ROADS = "M14 4V111M30 4V111M14 86H160V50H30M14 20H180M14 104H120"
LABELS = [
    (17, 9, "Intake"),
    (150, 112, "Simulated: not a real mine"),
    (33, 9, "Return"),
    (92, 16, "Heading"),
    (84, 70, "Longwall panel"),
    (180, 70, "Goaf"),
    (70, 100, "Belt road"),
]
PINS = {
    **{"LW-IN": (150, 86), "SHEARER": (160, 74), "LW-T0": (160, 50), "LW-T1": (160, 62), "LW-T2": (108, 50)},
    **{"LW-CO": (82, 50), "LW-AIR": (56, 50), "HD-T1": (174, 20), "HD-T2": (84, 20), "HD-AIR": (56, 20)},
    **{"MAIN": (30, 32), "BELT-T": (44, 104), "BELT-SMOKE": (79, 104), "BELT-CO": (114, 104)},
}


@transaction.atomic
def load(site: Site, loaded_at: int) -> None:
    if site.plans.exists():
        return
    plan = plans.upload(site, None, ContentFile(_drawing().encode(), "Simulated seam.svg"))
    for sensor in site.sensors.filter(tag__in=PINS):
        x, y = PINS[sensor.tag]
        before = x - 12 * (sensor.tag == "HD-T1")  # the heading has since advanced
        pins.pin(plan, sensor, before / WIDTH, y / HEIGHT, BY, loaded_at - HISTORY)
        if before != x:
            pins.pin(plan, sensor, x / WIDTH, y / HEIGHT, BY)


def _drawing() -> str:
    labels = "".join(f'<text x="{x}" y="{y}">{words}</text>' for x, y, words in LABELS)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" font-size="3" fill="#5a6572">'
        '<path d="M30 50H160V86H30z" fill="#eceef0"/><path d="M162 48H194V88H162z" fill="#d8dce1"/>'
        f'<g fill="none"><path d="{ROADS}" stroke="#5a6572" stroke-width="3.6"/>'
        f'<path d="{ROADS}" stroke="#fff" stroke-width="3"/></g>{labels}</svg>'
    )
