import socket
from contextlib import contextmanager
from unittest.mock import patch

import pytest
from django.contrib.auth.models import User
from django.core.files.storage import storages
from django.core.management import call_command
from django.db import transaction
from django.test import Client

from apps.alarms.answers import acknowledge
from apps.alarms.moves import move_sensor
from apps.anomalies.causes import add_class
from apps.anomalies.sets import own_set
from apps.dashboard.pins import pin
from apps.jobs import runner
from apps.jobs.models import Lane
from apps.sites.models import Member, Role
from apps.sites.sites import create_site
from tests.history import START, add_sensor, each_minute, upload
from tests.test_access import furnish

# It is a formula, an attribute's end, an element, a link in Plotly and in Markdown, Typst code and a hover template.
NAME = """=2+2"'""><a href=x x-planted>#panic()[a](b)%{y}"""


def work():
    while any(runner.run_next(lane) for lane in Lane):
        pass


def _add_words(site):
    sensor = site.sensors.get(tag=NAME)
    move_sensor(sensor, NAME, place=NAME, airway=NAME, since=START, reason=NAME)
    acknowledge(sensor.alarms.current().first(), site.user, NAME, NAME)
    add_class(own_set(site), NAME, NAME)
    sensor.refresh_from_db()
    pin(site.plans.get(), sensor, 0.5, 0.5, NAME)
    unknown = add_sensor(site, f"+{NAME}", "unknown", name=NAME, unit="<a href=x x-planted>%{y}")
    upload(unknown, each_minute([0.2, 1.5, 0.2]))


@pytest.fixture(scope="package")
def mine(django_db_setup, django_db_blocker):
    """A site with one of everything, all called NAME. Its `client` is signed in as its administrator."""
    with django_db_blocker.unblock():
        site = create_site("Test mine", "Europe/Warsaw")
        site.client, site.user = Client(), User.objects.create_user("chief")
        Member.objects.create(site=site, user=User.objects.create_user("deputy"), role=Role.ADMINISTRATOR)
        Member.objects.create(site=site, user=site.user, role=Role.ADMINISTRATOR)
        site.client.force_login(site.user)
        site.name = NAME
        site.save()
        furnish(site, NAME, work)
        _add_words(site)
    yield site
    with django_db_blocker.unblock():
        call_command("flush", interactive=False, verbosity=0)


@pytest.fixture
def own_addresses(monkeypatch):
    """What fields that name an address or a folder always hold. No worker or feed runs, and nothing may connect."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        port = held.getsockname()[1]
        for owner, name in ((socket.socket, "connect"), (socket.socket, "connect_ex"), (socket, "getaddrinfo")):
            monkeypatch.setattr(owner, name, lambda *where, **how: pytest.fail(f"The server tried to reach {where}"))
        yield {"url": f"json://127.0.0.1:{port}", "host": "127.0.0.1", "port": port, "folder": ""}


@contextmanager
def undone():
    with transaction.atomic(), patch.object(storages["default"], "delete"):  # no rollback brings a file back
        yield
        transaction.set_rollback(True)
