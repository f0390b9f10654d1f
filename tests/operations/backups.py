"""What the tests of backups share."""

import json
import zipfile

import pyarrow as pa

from tests.operations.kept import FOLDER

KEPT = sorted(path.parent for path in FOLDER.glob("*/backup.zip"))


def manifest_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("backup.json"))


def rows_of(path, table):
    with zipfile.ZipFile(path) as archive:
        return pa.ipc.open_stream(archive.read(f"tables/{table}.arrows")).read_all().to_pylist()


def rewritten(path, changes):
    """A copy whose manifest has been changed in place by this function."""
    manifest, copy = manifest_of(path), path.with_name("rewritten.zip")
    changes(manifest)
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            target.writestr(name, json.dumps(manifest) if name == "backup.json" else source.read(name))
    return copy
