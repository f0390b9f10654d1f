"""Running the product in this process, on a throwaway data folder."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import django
from django.core.management import call_command
from django.test import Client

from benchmarks.servers import postgres


@contextmanager
def scratch_django(on_postgres: bool = False) -> Iterator[None]:
    with ExitStack() as stack:
        os.environ["DATABASE_URL"] = stack.enter_context(postgres()) if on_postgres else ""
        os.environ["MINESAFETY_HOME"] = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        os.environ["DJANGO_SETTINGS_MODULE"] = "minesafety.settings"
        django.setup()
        call_command("migrate", verbosity=0)
        yield


def administrator() -> Client:
    from django.contrib.auth.models import User

    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.create_superuser("benchmark"))
    return client


@contextmanager
def timed(name: str) -> Iterator[None]:
    """Prints a row of name, milliseconds and CPU milliseconds."""
    began, worked = time.perf_counter(), time.process_time()
    yield
    print(f"{name},{1000 * (time.perf_counter() - began):.0f},{1000 * (time.process_time() - worked):.0f}")


def time_pages(client: Client, urls: dict[str, str]) -> None:
    """The second request for each, as the first also loads its code and templates."""
    for name, url in urls.items():
        if (status := client.get(url).status_code) != 200:
            raise RuntimeError(f"{url} answered {status}")
        with timed(name):
            client.get(url).getvalue()
