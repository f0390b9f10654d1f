"""From a key press to the next curve on the screen, in Chromium, against a real installation.

    python -m benchmarks.curves_page DATA

The longwall readings are cut at 0.6%, which gives a long queue with five panels an episode.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.servers import Installation

PRESSES, LOOK_MS = 30, 1000
PREPARE = """
from django.contrib.auth.models import User
from django.test import Client
from apps.anomalies.thresholds import set_threshold
from apps.sensors.models import Sensor
for sensor in Sensor.objects.filter(kind="methane", alarm=1):
    set_threshold(sensor, 0.6, None)
client = Client()
client.force_login(User.objects.create_superuser("benchmark"))
print(client.session.session_key)
"""
# The page names the episode once its chart is drawn. A task after the next frame runs when that has been painted.
PRESS = """() => new Promise((done) => {
  const started = performance.now();
  const watcher = new MutationObserver(() => {
    watcher.disconnect();
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - started)));
  });
  watcher.observe(document.getElementById("bench"), { attributeFilter: ["data-episode"] });
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "1", bubbles: true }));
})"""


def press_times(url: str, session: str) -> list[float]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": url}])
        page.goto(f"{url}/sites/longwall/labelling/")
        page.wait_for_selector("#chart .main-svg")
        page.wait_for_timeout(8000)  # the workers are still starting
        times = []
        for _ in range(PRESSES):
            times.append(page.evaluate(PRESS))
            page.wait_for_timeout(LOOK_MS)
        return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    longwall = parser.parse_args().data / "longwall"
    with tempfile.TemporaryDirectory() as folder:
        mine = Installation(Path(folder))
        mine.run("migrate")
        mine.run("import_sensors", longwall / "sensors.csv", "--site", "longwall")
        mine.run("import_readings", longwall / "readings-2017.csv", "--site", "longwall")
        session = mine.run("shell", "--verbosity", 0, "--command", PREPARE).stdout.strip()
        episodes = mine.run("export_anomalies", "--site", "longwall").stdout.count("\n") - 1
        with mine.serve() as server:
            times = press_times(server.url, session)
    print("episodes,presses,median_ms,slowest_ms")
    print(f"{episodes},{len(times)},{np.median(times):.0f},{max(times):.0f}")


if __name__ == "__main__":
    main()
