"""The tests' settings, on a PostgreSQL server of their own: `pytest --ds=tests.inputs.on_postgres`."""

import atexit
from contextlib import ExitStack

import dj_database_url

from benchmarks.servers import postgres
from tests.settings import *  # noqa: F403

_server = ExitStack()
DATABASES = {"default": dj_database_url.parse(_server.enter_context(postgres())) | {"CONN_MAX_AGE": None}}
atexit.register(_server.close)  # last, so that it runs before the server's temporary folder is removed
