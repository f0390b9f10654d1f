from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.dashboard import trends
from apps.dashboard.demo.loading import start_demo
from apps.dashboard.status import Status
from apps.sensors import charts
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Site
from minesafety.epoch import HOUR

TILES_PER_PAGE = 30


@never_cache
@site_page()
def home(request: SiteRequest, site: Site) -> HttpResponse:
    number = request.GET.get("page", "1")
    status = Status(
        site, most_forecasts=TILES_PER_PAGE * int(number) if number.isdecimal() and len(number) < 6 else None
    )
    page = Paginator(status.conditions, TILES_PER_PAGE).get_page(number)
    end = status.now if status.is_live else status.data_ends or status.now
    tiles = list(zip(page, trends.trends([one.sensor.pk for one in page], end + 1), strict=True))
    trend_start = (end // HOUR - trends.HOURS) * HOUR  # on the hour, so that a tile's link outlives a refresh
    context = {"status": status, "page": page, "tiles": tiles, "trend_hours": trends.HOURS, "trend_start": trend_start}
    context["trend_from"] = charts.times([trend_start], site.zone)[0]
    return render(
        request, "dashboard/status.html" if "HX-Request" in request.headers else "dashboard/home.html", context
    )


@login_required
@require_POST
def load_demo(request: SiteRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied("Only an administrator of the installation loads the demo mine.")
    return redirect(start_demo(request.user))
