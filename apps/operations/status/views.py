from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from apps.feeds import health
from apps.operations.access import installation_page
from apps.operations.status import checks
from apps.sensors.readings import now_ms
from minesafety.epoch import DAY

MONTH = 30 * DAY
MOST_OUTAGES = 20


@never_cache
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    """For anyone, so it holds states alone. Restarting the web server mends no dead feed, so that answers 200."""
    found = checks.run_checks()
    status = checks.overall(found)
    is_ready = status == checks.OK if "strict" in request.GET else status != "down"
    return JsonResponse({"status": status} | {one.name: one.state for one in found}, status=200 if is_ready else 503)


@installation_page
@require_safe
def status(request: HttpRequest) -> HttpResponse:
    found, now = checks.run_checks(), now_ms()
    context = {
        "checks": found,
        "faults": [check for check in found if not check.is_ok],
        "lanes": checks.lane_loads(),
        "feeds": checks.real_feeds(),
        "outages": health.outages(now - MONTH, now + 1)[:MOST_OUTAGES],
    }
    return render(request, "operations/status.html", context)
