import errno
import json
import os
import shutil
import sqlite3
import stat
import sys
import uuid
from collections import namedtuple
from contextlib import closing
from datetime import UTC, datetime

import numpy as np
import psycopg
import pytest
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.test import Client
from filelock import FileLock
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.alarms.ingest import ingest
from apps.jobs.models import Job
from apps.operations.backups import container, folder, making, restoring, tables
from apps.operations.backups.making import back_up
from apps.operations.backups.restoring import check, restore
from apps.operations.retention import pruning
from apps.sensors import store
from apps.sensors.models import Sensor
from apps.sites.models import Role, Site
from apps.sites.tokens import create_token
from apps.training.models import ModelVersion
from benchmarks import servers
from minesafety.refusal import Refusal
from tests.conftest import require
from tests.history import add_sensor, each_minute
from tests.operations.backups import manifest_of, rewritten, rows_of

pytestmark = pytest.mark.usefixtures("home")
DJANGOS_OWN = ("auth_permission", "django_content_type")
LATER_MIGRATIONS = {
    "9001_rename.py": "[migrations.RenameField('Sensor', 'name', 'title'), "
    "migrations.RunSQL(\"UPDATE sensors_chunk SET unit = 'later'\")]",
    "9002_add.py": "[migrations.AddField('Chunk', 'depth', models.IntegerField(default=7))]",
}


@pytest.fixture
def made(site, tmp_path):
    """A backup of one sensor and one file."""
    ingest(site, {add_sensor(site, name="Face").tag: each_minute([0.3, 1.2, np.nan])})
    default_storage.save("models/kept", ContentFile(b"weights"))
    back_up(tmp_path / "mine.zip")
    return tmp_path / "mine.zip"


def empty(home):
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA foreign_keys = OFF")
        for table in sorted(set(connection.introspection.table_names()) - {"django_migrations"}, reverse=True):
            cursor.execute(f"DELETE FROM {table}")
        cursor.execute("PRAGMA foreign_keys = ON")
    shutil.rmtree(home / "files")


def contents(path):
    """Whatever the order of its rows, or of the keys in their JSON."""

    def plain(value):
        is_json = isinstance(value, str) and value[:1] in ("{", "[")
        return json.dumps(json.loads(value), sort_keys=True) if is_json else repr(value)

    manifest = manifest_of(path)
    # Permissions and content types are Django's own, and it adds those that are missing.
    stored = {name: table for name, table in manifest["tables"].items() if name not in DJANGOS_OWN}
    return {
        **{name: sorted([*map(plain, row.values())] for row in rows_of(path, name)) for name in stored},
        "ids": {name: table["last_id"] or 0 for name, table in stored.items()},
        "files": {name: file["sha256"] for name, file in manifest["files"].items()},
        "secret": manifest["secret_key"],
    }


def with_later_migrations(tmp_path, monkeypatch):
    """The option that makes a command that of a later release."""
    later = shutil.copytree(servers.ROOT / "apps/sensors/migrations", tmp_path / "later/later_migrations")
    previous = max(path.stem for path in later.glob("0*.py"))
    for name, operations in LATER_MIGRATIONS.items():
        lines = ["from django.db import migrations, models", "class Migration(migrations.Migration):"]
        lines += [f"    dependencies = [('sensors', '{previous}')]", f"    operations = {operations}"]
        (later / name).write_text("\n".join(lines))
        previous = name.removesuffix(".py")
    module = "from minesafety.settings import *\nMIGRATION_MODULES = {'sensors': 'later_migrations'}"
    (later.parent / "later_settings.py").write_text(module)
    monkeypatch.setenv("PYTHONPATH", str(later.parent))
    return "--settings=later_settings"


def test_all_goes_bit_for_bit_to_postgresql_and_on_to_sqlite_in_a_later_release(site, made, tmp_path, monkeypatch):
    require(servers.postgres_folder(), "PostgreSQL")
    awkward = {"warning": 0.1 + 0.2, "ambient": 5e-324, "last_value": float("inf"), "unit": "longer than allowed" * 3}
    Sensor.objects.update(**awkward)
    moment = datetime(1999, 12, 31, 23, 59, 59, 999_999, UTC)
    Job.objects.create(state="running", claim=uuid.uuid4(), created_at=moment, result={"é": [1e-7, None, 2**62]})
    site.shifts.create(name="Day", start=moment.time())
    site.destinations.create(name="Control room")
    ingest(site, {f"X{number}": each_minute([np.nan]) for number in range(21)})  # which stays in the tail
    Site.objects.create(slug="deleted").delete()
    back_up(made)

    with servers.postgres() as url:
        scaled = servers.Installation(tmp_path / "scaled", {"DATABASE_URL": url})
        scaled.home.mkdir(exist_ok=True)
        (scaled.home / "minesafety.sqlite3").touch()
        scaled.run("restore", made)
        assert "Set DATABASE_URL" in servers.Installation(scaled.home).run("migrate", status=1).stderr
        scaled.run("backup", second := tmp_path / "second.zip")
        with psycopg.connect(url, autocommit=True) as database, pytest.raises(psycopg.Error, match="append-only"):
            database.execute("UPDATE alarms_event SET text = ''")
    assert contents(second) == contents(made)

    later, release = servers.Installation(tmp_path / "later-home"), with_later_migrations(tmp_path, monkeypatch)
    later.run("restore", second, "--rehearsal", release)
    later.run("backup", third := tmp_path / "third.zip", release)
    then, now = contents(made), contents(third)
    changed = {name for name in then if then[name] != now[name]}
    assert changed == {"sensors_chunk", "sensors_sensor", "alarms_destination"}
    assert [(row["unit"], row["depth"]) for row in rows_of(third, "sensors_chunk")] == [("later", 7)]
    face, renamed = (rows_of(path, "sensors_sensor")[0] for path in (made, third))
    assert (face.pop("name"), face) == (renamed.pop("title"), renamed)
    assert not rows_of(third, "alarms_destination")
    database = sqlite3.connect(later.home / "minesafety.sqlite3")
    with closing(database), pytest.raises(sqlite3.Error, match="append-only"):
        database.execute("UPDATE alarms_event SET text = ''")


def test_readings_and_files_may_come_and_go_while_it_is_made(site, tmp_path, monkeypatch):
    sensor, version = add_sensor(site), ModelVersion(site=site, beats_baseline=True)
    sent, snapshots = [], []

    def replace_the_file():
        old = version.file.name
        version.file.save("weights", ContentFile(b"%d" % len(snapshots)))
        if old:
            default_storage.delete(old)

    def meanwhile(fraction, message):
        if "database" in message and len(sent) < 3:  # on another connection, which must not have to wait
            ingest(site, {"T1": each_minute([1.5], first=len(sent))})
            sent.append(fraction)

    def replace_within_first_snapshot(database):
        snapshots.append(found := applied(database))
        if len(snapshots) == 1:
            replace_the_file()
        return found

    applied, copy_new = making.applied_migrations, making.StoredFiles.copy_new
    monkeypatch.setattr(making, "applied_migrations", replace_within_first_snapshot)
    monkeypatch.setattr(making.StoredFiles, "copy_new", lambda *a: (copy_new(*a), version.pk or replace_the_file()))
    manifest = back_up(path := tmp_path / "mine.zip", meanwhile)

    assert len(store.read(sensor)) == 3
    assert [manifest.tables[name]["rows"] for name in ("alarms_alarm", "sensors_chunk")] == [0, 0]
    assert rows_of(path, "training_modelversion")[0]["file"] in manifest.files
    assert (len(snapshots), manifest.missing_files) == (2, [])

    default_storage.delete(version.file.name)
    assert back_up(path).missing_files == [version.file.name]


def test_a_full_disk_leaves_the_last_backup_as_it_was(made, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = made.read_bytes()
    assert sys.platform == "win32" or stat.S_IMODE(made.stat().st_mode) == 0o600
    with monkeypatch.context() as patch:
        patch.setattr(container.Sink, "write", full)
        with pytest.raises(Refusal, match="No space left"):
            back_up(made)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: namedtuple("Usage", "free")(2**20))
    with pytest.raises(Refusal, match="for new readings"):
        back_up(made)
    assert (made.read_bytes(), list(made.parent.glob("*.partial"))) == (before, [])


def test_a_backup_replaces_only_a_backup(made, home, tmp_path):
    (tmp_path / "readings.csv").write_text("time,T1")
    exports = shutil.make_archive(tmp_path / "exports", "zip", home / "files")
    ours = (home / "secret-key", home / "files/mine.zip", home, home / "nowhere/mine.zip")
    for path in (*ours, tmp_path / "readings.csv", exports):
        with pytest.raises(CommandError, match=r"own files|is a folder|no folder|is not a backup"):
            call_command("backup", path)


def test_an_empty_installation_does_not_replace_the_backup_of_a_mine(made, home):
    empty(home)
    with pytest.raises(Refusal, match="has no site"):
        back_up(made)
    assert check(made).sites == 1


def test_a_restore_refuses_what_it_cannot_do_whole(made, home):
    with pytest.raises(CommandError, match="sites or accounts already"):
        call_command("restore", made)
    empty(home)
    changes = {
        "later release.*format 2": lambda manifest: manifest.update(format=2),
        "later release.*sensors.9000": lambda manifest: manifest["migrations"].append(["sensors", "9000"]),
        "models/kept does not match": lambda manifest: manifest["files"]["models/kept"].update(sha256=""),
        "outside the data folder": lambda manifest: manifest["files"].update(
            {"../x": manifest["files"]["models/kept"]}
        ),
    }
    for message, change in changes.items():
        with pytest.raises(Refusal, match=message):
            restore(rewritten(made, change))
    with FileLock(home / "locks/watchdog.lock"), pytest.raises(Refusal, match="Stop it first"):
        restore(made)
    assert {path.name for path in home.iterdir()} == {"locks", "secret-key"}


def test_damage_anywhere_is_refused_or_harmless(made):
    whole, damaged, manifest = made.read_bytes(), made.with_name("damaged.zip"), check(made)

    @settings(max_examples=30)
    @given(st.integers(0, len(whole) - 1), st.integers(1, 255))
    def attempt(place, bits):
        damaged.write_bytes(whole[:place])
        with pytest.raises(Refusal, match="cut short"):
            check(damaged)
        damaged.write_bytes(whole[:place] + bytes([whole[place] ^ bits]) + whole[place + 1 :])
        try:
            assert check(damaged) == manifest
        except Refusal as refusal:
            assert "damaged" in str(refusal)

    attempt()


def test_a_failed_restore_leaves_nothing(made, home, monkeypatch):
    def of_accounts_alone(manifest):  # whose few migrations take no time
        manifest["migrations"] = [one for one in manifest["migrations"] if one[0] in ("auth", "contenttypes")]
        manifest.update(secret_key="theirs", tables={"auth_user": manifest["tables"]["auth_user"]})

    def load_then_fail(*arguments):
        load(*arguments)
        assert User.objects.exists()
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    User.objects.create_user("li")
    back_up(made)
    empty(home)
    load, secret = tables.load, (home / "secret-key").read_text()
    monkeypatch.setattr(tables, "load", load_then_fail)
    with pytest.raises(Refusal, match="Nothing was restored"):
        restore(rewritten(made, of_accounts_alone))
    assert {path.name for path in home.iterdir()} == {"locks", "secret-key"}
    assert ((home / "secret-key").read_text(), User.objects.count(), Sensor.objects.count()) == (secret, 0, 0)


def test_a_deletion_that_was_running_is_not_taken_up_again():
    for function in (pruning.JOB, "an.import"):
        Job.objects.create(function=function, state="running")
    restoring.settle(rehearsal=False)
    assert list(Job.objects.values_list("state", flat=True)) == ["running", "cancelled"]


def test_a_database_of_a_later_release_is_not_migrated_or_served(request):
    MigrationRecorder(connection).record_applied("sensors", "9000_later")
    request.addfinalizer(lambda: MigrationRecorder(connection).record_unapplied("sensors", "9000_later"))
    with pytest.raises(CommandError, match="The database comes from a later release"):
        call_command("migrate", verbosity=0)


def test_the_installations_administrators_back_up_in_the_browser_and_the_api(member, run_jobs):
    owner, api = User.objects.create_superuser("owner"), "/api/v1/backups/"
    browser, reader = Client(), Client(headers={"Authorization": f"Token {create_token(user=owner, read_only=True)}"})
    browser.force_login(owner)
    assert browser.post(api).json()["id"] == browser.post(api).json()["id"]
    assert "Waiting its turn" in browser.get("/backups/").text
    run_jobs()

    listed = reader.get(api).json()
    name = listed["job"]["result"]["name"]
    assert [backup["name"] for backup in listed["results"]] == [name]
    assert browser.get(f"/backups/{name}").getvalue() == (folder.place() / name).read_bytes()
    assert "django_session" not in check(folder.place() / name).tables
    assert reader.get(api + name).status_code == 403
    administrator = member(Role.ADMINISTRATOR)
    assert {administrator.get(url + end).status_code for url in (api, "/backups/") for end in ("", name)} == {403}

    assert browser.post("/backups/", {"remove": "../secret-key"}).status_code == 404
    assert browser.delete(api + name).status_code == 204
    assert folder.listed() == []
