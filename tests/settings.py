"""The product's settings, on a throwaway data folder whatever the environment names."""

import atexit
import os
import shutil
import tempfile

os.environ["MINESAFETY_HOME"] = tempfile.mkdtemp(prefix="minesafety-tests-")
atexit.register(shutil.rmtree, os.environ["MINESAFETY_HOME"], ignore_errors=True)
os.environ.pop("DATABASE_URL", None)
os.environ.pop("REDIS_URL", None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of the many processes that tests start would compile afresh
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright keeps an event loop running
os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests may import torch before `worker.ml` has set this

from minesafety.settings import *  # noqa: E402, F403
from minesafety.settings import DATABASES, HOME  # noqa: E402

DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}  # a file, so that threads share it
DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # spares each test client a scan of the static files
