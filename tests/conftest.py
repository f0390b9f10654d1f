import gc
import os
import shutil
import subprocess

import pytest
from django.db import connection
from django.test import Client
from filelock import FileLock
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from apps.jobs import runner
from apps.jobs.models import Lane
from apps.sites.models import Member, Role
from apps.sites.sites import create_site
from benchmarks import servers
from minesafety.cli import collect_garbage_rarely

PATIENCE_MS = 60_000  # other tests share the cores
LONGEST = ("tests/test_", "tests/survival/", "tests/operations/", "tests/jobs/", "tests/training/", "tests/worker/")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=35, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Hypothesis also draws from the literals of whichever of our modules are loaded, and has no setting against it.
# The examples would then depend on what the worker ran before, and a failure could not be repeated.
providers.is_local_module_file = lambda path: False


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since tests often wait for a server."""
    return (os.cpu_count() or 1) + 1


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Files are handed out in this order. Were a long one last, the other workers would sit idle."""
    items.sort(key=lambda item: not item.nodeid.startswith(LONGEST))


def pytest_collection_finish():
    """As in the product's own processes, the collector is spared the libraries' objects."""
    gc.freeze()
    collect_garbage_rarely()


def require(found, what):
    """Skip the test when something is absent. CI must run everything, so there it fails."""
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")
    return found


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and sample exports beside the checkout."""
    folder = servers.ROOT.parent / "shared"
    require((folder / "data").is_dir(), "the public data in ../shared")
    return folder


@pytest.fixture
def site(db):
    return create_site("Test mine")


@pytest.fixture
def member(site, django_user_model):
    """Makes a client that is signed in with a role at `site`. Its `user` is the account."""

    def signed_in(role=Role.ENGINEER, at=site):
        client = Client()
        client.user = django_user_model.objects.create_user(f"user{django_user_model.objects.count() + 1}")
        Member.objects.create(site=at, user=client.user, role=role)
        client.force_login(client.user)
        return client

    return signed_in


@pytest.fixture
def engineer(member):
    return member()


@pytest.fixture
def run_jobs(db):
    """Runs every waiting job in this process, as the workers would."""

    def run():
        while any(runner.run_next(lane) for lane in Lane):
            pass

    return run


@pytest.fixture(scope="session")
def made_once(tmp_path_factory, worker_id):
    """Gives a path that all of the run's processes share. The first to ask makes it, as migrating takes seconds."""
    folder = tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent

    def path_of(name, make):
        with FileLock(folder / f"{name}.lock"):
            if not (folder / name).exists():
                make(folder / name)
        return folder / name

    return path_of


@pytest.fixture(scope="session")
def migrated_home(made_once):
    return made_once("migrated", lambda home: servers.Installation(home).run("migrate"))


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_modify_db_settings, migrated_home):
    """The tests' own database starts as a copy, too."""
    if connection.vendor == "sqlite":
        shutil.copy(migrated_home / "minesafety.sqlite3", connection.settings_dict["TEST"]["NAME"])
    return True


@pytest.fixture
def installation(migrated_home, tmp_path):
    """For real processes, on SQLite."""
    return servers.Installation(shutil.copytree(migrated_home, tmp_path / "home"))


@pytest.fixture
def scaled_installation(tmp_path, made_once):
    """For real processes, on PostgreSQL, Redis and Celery."""
    require(servers.postgres_folder(), "PostgreSQL")
    require(shutil.which("redis-server"), "Redis")
    with servers.postgres() as database, servers.redis() as broker:
        installation = servers.Installation(tmp_path / "home", {"DATABASE_URL": database, "REDIS_URL": broker})

        def run(program, *arguments):
            subprocess.run([servers.postgres_folder() / program, f"--dbname={database}", *arguments], check=True)

        def dump(path):
            installation.run("migrate")
            run("pg_dump", "--format=custom", f"--file={path}")

        run("pg_restore", "--clean", "--if-exists", made_once("migrated.dump", dump))
        yield installation


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    program = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a breach of the content security policy, or a request that would leave."""
    faults = []

    def note_if_outside(request):
        if not request.url.startswith(("http://127.0.0.1:", "http://localhost:", "data:", "blob:")):
            faults.append(request.url)

    with browser.new_context(viewport={"width": 1360, "height": 900}) as context:
        context.add_init_script(
            "addEventListener('securitypolicyviolation', (breach) => reportError(new Error("
            "`The content security policy's ${breach.violatedDirective} blocked ${breach.blockedURI}`)))"
        )
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", note_if_outside)
        yield page
    assert not faults


@pytest.fixture
def engineer_page(page, live_server, engineer, site):
    """The browser, signed in as `engineer` to a server in this process. Call `run_jobs` for background work."""
    page.context.add_cookies([{"name": "sessionid", "value": engineer.session.session_key, "url": live_server.url}])
    return page
