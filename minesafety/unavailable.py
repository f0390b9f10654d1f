"""Failures that pass: a database that is away, or a full disk. What met one can be tried again as it is."""

import errno
import logging
import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.views import defaults

logger = logging.getLogger(__name__)
DISK_FULL, NO_DATABASE = "The server's disk is full.", "The database is not available."
# At a process's first temporary file, Python writes to each candidate folder, and drops the errors that it meets.
NO_TEMPORARY_FOLDER = "No usable temporary directory"
RETRY_SOON = {"Retry-After": "1"}


def why_unavailable(error: BaseException) -> str:
    """Blank for any other failure."""
    if isinstance(error, OSError):
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        return DISK_FULL if is_full or str(error.strerror).startswith(NO_TEMPORARY_FOLDER) else ""
    if not isinstance(error, OperationalError | InterfaceError):
        return why_unavailable(error.__context__) if error.__context__ else ""  # libraries wrap them in their own
    code = getattr(error.__cause__, "sqlite_errorname", None) or getattr(error.__cause__, "sqlstate", None)
    if code == "SQLITE_ERROR":  # a wrong statement
        return ""
    return DISK_FULL if code in ("SQLITE_FULL", "53100") else NO_DATABASE


class AskToRetry(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return _ask_to_retry(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    """For what fails before the view, as spooling a form's files does, and so reaches no `process_exception`."""
    error = sys.exception()
    return (error and _ask_to_retry(request, error)) or defaults.server_error(request)


def _ask_to_retry(request: HttpRequest, error: BaseException) -> HttpResponse | None:
    if not (reason := why_unavailable(error)):
        return None
    logger.warning("A request failed: %s", error)
    if request.path.startswith("/api/") or not request.accepts("text/html"):
        return JsonResponse({"detail": f"{reason} Try again.", "retry": True}, status=503, headers=RETRY_SOON)
    # Without the request, from which the page would ask the database who is signed in.
    return HttpResponse(render_to_string("503.html", {"reason": reason}), status=503, headers=RETRY_SOON)
