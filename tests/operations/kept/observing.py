"""What a user can get out of the installation that a kept backup holds, as plain data."""

import hashlib
import io

from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from apps.alarms.models import Destination
from apps.dashboard.models import Plan
from apps.datasets import originals
from apps.datasets.models import Import
from apps.equipment.models import Attachment
from apps.fire.models import Sighting
from apps.pictures.models import Picture
from apps.reports import archive, checks
from apps.reports.models import StoredReport
from minesafety.encryption import decrypt
from tests.operations.kept import PASSWORD, SITE, USER


def printed(*arguments):
    call_command(*map(str, arguments), stdout=(out := io.StringIO()), stderr=io.StringIO())
    return out.getvalue()


def tables():
    """CSV that must stay the same in every column that it had."""
    names = ("readings", "sensors", "alarms", "alerts", "alarm_log", "calibrations", "fire_events", "heating")
    found = {name: printed(f"export_{name}", "--site", SITE) for name in names}
    found["own labels"] = printed("export_labels", "--site", SITE)
    return found | {
        name: printed(f"export_{name}", "--site", SITE, "--dataset", "curves") for name in ("labels", "curves")
    }


def predictions(folder):
    """CSV that may differ in the last digits, as processors do. `folder` has the files to predict from."""
    return {
        "forecast": printed("backtest", "--site", SITE, "--from", "2026-03-15T12:00", "--to", "2026-03-15T12:20"),
        "curves": printed("classify_curves", folder / "curves.csv", "--site", SITE, "--dataset", "curves"),
        "faults": printed("predict_faults", folder / "runs.csv", "--site", SITE, "--dataset", "runs"),
    }


def facts(token):
    report = StoredReport.objects.get(signed=1)
    checks.check(report)
    report.refresh_from_db()
    files = [report.pdf, report.xlsx, Plan.objects.get().picture, Picture.objects.get().file]
    contents = [file.storage.open(file.name).read() for file in (*files, Attachment.objects.get().original)]
    contents += [b"".join(originals.blocks(file)) for file in Import.objects.all()] + [Sighting.objects.get().picture]
    client = Client(headers={"Authorization": f"Token {token}", "Host": "localhost"})
    client_of_user = Client(headers={"Host": "localhost"})
    client_of_user.force_login(User.objects.get(username=USER))
    forecasts = client_of_user.get(f"/api/v1/sites/{SITE}/forecasts/history/").json()
    return {
        "report": [report.state, report.digest, archive.load(report)["facts"], report.signatures.get().name],
        "files": [hashlib.sha256(content).hexdigest() for content in contents],
        "password works": User.objects.get(username=USER).check_password(PASSWORD),
        "alarms by token": client.get(f"/api/v1/sites/{SITE}/alarms/").json()["count"],
        "forecasts": [[row["sensor"], row["origin"], row["forecast"], row["actual"]] for row in forecasts["results"]],
        "destination": decrypt(Destination.objects.get().url, "Its address"),
    }
