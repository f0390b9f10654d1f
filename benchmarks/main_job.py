"""From upload to forecast on the longwall file, and then the server time of every page.

python -m benchmarks.main_job DATA [--model M]
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import django

from benchmarks.client import Api
from benchmarks.servers import Installation, wait_for

REPEATS = 5


def upload_to_forecast(installation: Installation, folder: Path, model: str) -> Iterator[tuple[str, float]]:
    """Through the API of a real server. Yields each step and the seconds from the start to its end."""
    with installation.serve() as server:
        api = Api(installation, server)
        api.json("sites/", {"name": "Longwall"})
        api.root += "sites/longwall/"
        start = time.perf_counter()
        upload = api.upload([folder / "sensors.csv", folder / "readings-2017.csv"])
        yield "Uploaded and previewed", time.perf_counter() - start
        api.json(f"uploads/{upload['id']}/confirm/", {})
        api.finish(api.json(f"uploads/{upload['id']}/")["job"])
        yield "Imported, with its alarms", time.perf_counter() - start
        api.finish(api.json("training/runs/", {"task": "forecast", "model": model})["job"])
        yield f"Trained `{model}`", time.perf_counter() - start
        wait_for(lambda: any(sensor["leads"] for sensor in api.json("forecasts/")["sensors"]))
        yield "Forecast ready", time.perf_counter() - start
        # So that the remaining pages have something to show.
        api.finish(api.json("forecasts/backtests/", {})["job"])
        wait_for(lambda: any(chore["label"] == "Label" for chore in api.json("status/")["chores"]))


def page_times() -> Iterator[tuple[str, float]]:
    """The median seconds of each page, chart and download of the site, with the server stopped."""
    from django.contrib.auth.models import User
    from django.test import Client

    from apps.sites.models import Site
    from benchmarks.routes import routes

    site, client = Site.objects.get(slug="longwall"), Client(headers={"Host": "localhost"})
    client.force_login(User.objects.get())
    for route in (route for route in routes() if route.is_within_site and not route.is_api):
        url, seconds = route.url(site, route.ids(site)), []
        for _ in range(REPEATS):
            start = time.perf_counter()
            response = client.get(url)
            response.getvalue()
            seconds.append(time.perf_counter() - start)
        if response.status_code == 200:
            is_download = "Content-Disposition" in response.headers
            yield route.name + " (download)" * is_download, statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds longwall/")
    parser.add_argument("--model", default="auto")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ.pop("DATABASE_URL", None)
        os.environ.pop("REDIS_URL", None)
        os.environ.update(MINESAFETY_HOME=home, DJANGO_SETTINGS_MODULE="minesafety.settings")
        django.setup()
        print("| Step | Seconds from the start |\n|---|---|")
        for step, seconds in upload_to_forecast(Installation(Path(home)), arguments.data / "longwall", arguments.model):
            print(f"| {step} | {seconds:.1f} |", flush=True)
        print("\n| Page | Server time (ms) |\n|---|---|")
        for name, seconds in sorted(page_times(), key=lambda row: -row[1]):
            print(f"| {name} | {1000 * seconds:.0f} |")


if __name__ == "__main__":
    main()
