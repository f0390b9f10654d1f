"""Machines, readings and files for tests."""

import io
import zipfile

import numpy as np
from django.core.files.base import ContentFile

from apps.alarms.ingest import ingest
from apps.equipment.attachments import attach
from apps.equipment.layouts.runs import Runs, Unit
from apps.equipment.log import log_event
from apps.equipment.register import save_machine
from apps.equipment.sets import import_runs
from apps.equipment.uploads import PREDICT_JOB
from apps.sensors.readings import Readings
from apps.sensors.register import add_sensors, new_sensor
from minesafety.images import to_jpeg
from tests.history import MINUTE, START

USUAL = {"current": (100, 1.0), "vibration": (2, 0.1)}  # mean and spread


class Plant:
    """One machine, fed a step at a time. The clock follows its readings."""

    def __init__(self, site, clock, name="Pump 1", kind="pump", step=MINUTE, **fields):
        self.site, self.clock, self.step, self.time = site, clock, step, START
        self.rng = np.random.default_rng(list(name.encode()))
        self.tags = {role: f"{name} {role}" for role in USUAL}
        add_sensors(site, [new_sensor(site, tag, kind=role) for role, tag in self.tags.items()])
        links = [(tag, "") for tag in self.tags.values()]
        self.machine = save_machine(site, None, links, name=name, kind=kind, **fields)

    def run(self, steps, vibration=0.0, stopped=False, silent=()):
        times = self.time + self.step * np.arange(steps)
        values = {role: self.rng.normal(*usual, steps) * (not stopped) for role, usual in USUAL.items()}
        values["vibration"] += vibration
        self.time += self.step * steps
        self.clock(int(times[-1]) + 1000)
        ingest(self.site, {self.tags[r]: Readings.of(times, values[r]) for r in USUAL if r not in silent})


def jpeg(shade=128, seed=0):
    return to_jpeg(np.random.default_rng(seed).normal(shade, 8, (32, 32, 3)).clip(0, 255).astype(np.uint8))


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def runs_csv(units=12, seed=0, cut=0):
    """Vibration climbs over each unit's last 30 cycles. `cut` leaves out that many at the end."""
    rng, lines = np.random.default_rng(seed), ["unit,cycle,current,vibration"]
    for unit in range(1, units + 1):
        life = int(rng.integers(60, 100))
        for cycle in range(1, life + 1 - cut):
            wear = max(1 - (life - cycle) / 30, 0)
            lines.append(f"{unit},{cycle},{rng.normal(100, 1):.2f},{rng.normal(2 + 2 * wear, 0.1):.4f}")
    return "\n".join(lines) + "\n"


def furnish_equipment(site, tag):
    machine = save_machine(site, None, [(tag, "")], name=tag, kind="fan")
    log_event(machine, None, "inspection", note=tag)
    attach(machine, None, ContentFile(jpeg(), f"{tag}.jpg"))
    import_runs(site, f"{tag} runs", Runs("runs", [tag], [Unit(tag, np.ones((3, 1), "f4"), life_left=0)]), tag, None)
    site.jobs.create(function=PREDICT_JOB, title=tag, state="cancelled")
