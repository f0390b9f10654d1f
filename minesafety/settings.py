import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dj_database_url
from django.conf import global_settings

from minesafety.home import MOVED_FILE, data_folder, secret_key
from minesafety.proxy import origin_and_host

PACKAGE_DIR = Path(__file__).resolve().parent
HOME = data_folder()
SECRET_KEY = secret_key(HOME)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *os.environ.get("MINESAFETY_HOSTS", "").replace(",", " ").split()]
# Each site's administrators may watch folders in its own part of this, which lies outside the data folder.
FEED_FOLDERS = Path(os.environ.get("MINESAFETY_FEEDS") or f"{HOME}-feeds").resolve()
REDIS_URL = os.environ.get("REDIS_URL", "")

DATABASES: dict[str, Any] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": HOME / "minesafety.sqlite3",
        "OPTIONS": {
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            # A deferred transaction that goes on to write fails at once, without waiting its turn.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
        },
    }
}
if url := os.environ.get("DATABASE_URL"):
    DATABASES = {"default": dj_database_url.parse(url)}
elif (HOME / MOVED_FILE).exists():
    sys.exit(f"This mine moved to PostgreSQL. Set DATABASE_URL, or delete {HOME / MOVED_FILE} to use SQLite again.")
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "apps.sites",
    "apps.jobs",
    "apps.sensors",
    "apps.alarms",
    "apps.datasets",
    "apps.feeds",
    "apps.training",
    "apps.forecasts",
    "apps.anomalies",
    "apps.pictures",
    "apps.fire",
    "apps.heating",
    "apps.equipment",
    "apps.reports",
    "apps.dashboard",
    "apps.operations",
    "worker",
]

# Functions that a worker calls for all sites, and the seconds between calls.
RECURRING_JOBS: dict[str, int] = {
    "apps.datasets.amendments.refresh_statistics": 30,
    "worker.tasks.forecast_upkeep.refresh_all": 5,
    "apps.forecasts.retraining.retrain_due": 300,
    "apps.forecasts.packs.pack_old": 60,
    "worker.tasks.curves_jobs.find_episodes": 20,
    "worker.tasks.curves_jobs.refresh_suggestions": 10,
    "worker.tasks.faults_upkeep.refresh_all": 10,
    "apps.training.damage.check_files": 60,
    "apps.reports.schedules.keep_up": 60,
    "apps.dashboard.demo.loading.feed": 10,
    "worker.tasks.faults_demo.feed": 30,
}
# They run in the live lane, apart from these, which could keep a forecast waiting.
ANALYSIS_JOBS = [
    "apps.forecasts.packs.pack_old",
    "worker.tasks.curves_jobs.find_episodes",
    "worker.tasks.curves_jobs.refresh_suggestions",
    "worker.tasks.faults_upkeep.refresh_all",
]

# Functions that raise alarms and so must wait for no job. Each has a thread of the watchdog's; seconds between calls.
# Each returns whether all went well.
WATCHDOG_LOOPS = {"apps.fire.judging.judge_zones": 2, "apps.heating.watch.watch_all": 10}

# Functions that the watchdog calls every five seconds. Each must return at once.
WATCHDOG_CHECKS = [
    "apps.alarms.calibration_mode.end_due_calibrations",
    "apps.alarms.upkeep.tick",
    "apps.fire.cameras.watch_cameras",
]

# Functions that name the sensors which a model reads, for tasks whose models do not list them.
TAGS_READ_BY_TASK = {"faults": "apps.equipment.reviews.tags_read_by"}

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "minesafety.middleware.ContentPolicy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "minesafety.middleware.ShowRefusals",
    "minesafety.unavailable.AskToRetry",
]
ROOT_URLCONF = "minesafety.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "apps.sites.access.site_context",
            ],
            "builtins": [
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "apps.sites.templatetags.mine",
            ],
        },
    }
]

PUBLIC_URL = os.environ.get("MINESAFETY_URL", "")  # at which a proxy serves this over TLS
WAITRESS_PROXY: dict[str, Any] = {}
if PUBLIC_URL:
    PUBLIC_URL, public_host = origin_and_host(PUBLIC_URL)
    ALLOWED_HOSTS.append(public_host)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = PUBLIC_URL.removeprefix("https://")
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 86400
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    WAITRESS_PROXY = {
        "trusted_proxy": os.environ.get("MINESAFETY_PROXY") or "127.0.0.1",
        "trusted_proxy_headers": {"x-forwarded-proto", "x-forwarded-for"},
    }

LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "sites"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

TIME_ZONE = "UTC"
USE_I18N = False

STATIC_URL = "static/"
# Plotly's package ships its script, so no page needs the internet. find_spec locates it without importing it.
PLOTLY_DIR = Path(getattr(find_spec("plotly"), "origin", "")).parent
STATICFILES_DIRS = [PACKAGE_DIR / "static", ("plotly", PLOTLY_DIR / "package_data")]
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = HOME / "files"
STORAGES = global_settings.STORAGES | {"default": {"BACKEND": "minesafety.storage.DataFolder"}}
LARGEST_REQUEST_BYTES = 4 * 2**30  # with its files
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 2**20  # without them

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "apps.sites.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": [
        "minesafety.rest.JSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "minesafety.rest.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "minesafety.rest.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "minesafety",
    "DESCRIPTION": "Advisory gas monitoring for coal mines. Send `Authorization: Token <token>`.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": r"/api/v1(/sites/\{site\})?",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"class": "minesafety.logs.WithoutLinks", "format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
