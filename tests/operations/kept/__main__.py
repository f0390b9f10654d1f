"""`python -m tests.operations.kept` makes this release's. Run it once, when the release is made."""

import gzip
import json
import os
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.in_process import scratch_django
from benchmarks.servers import ROOT
from tests.operations.kept import FOLDER, USER

folder = FOLDER / tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
folder.mkdir(exist_ok=True)
os.environ["LOGNAME"] = USER  # under which commands are logged

with scratch_django(), TemporaryDirectory() as scratch:
    from django.conf import settings

    from apps.operations.backups.making import back_up
    from tests.operations.kept import filling, observing

    settings.SECRET_KEY = "public-since-it-is-in-a-test-and-never-for-a-real-mine"
    token = filling.fill(Path(scratch), folder)
    back_up(folder / "backup.zip")
    seen = {"tables": observing.tables(), "predictions": observing.predictions(folder), "facts": observing.facts(token)}
    (folder / "expected.json.gz").write_bytes(gzip.compress(json.dumps(seen | {"token": token}).encode(), mtime=0))
    print(*(f"{path.name}: {path.stat().st_size:,} bytes" for path in sorted(folder.iterdir())), sep="\n")
