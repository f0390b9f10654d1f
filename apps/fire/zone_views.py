"""Pages for zones and their cameras."""

from django.contrib import messages
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from apps.feeds.delays import feed_delays
from apps.fire.cameras import remove_camera, renew_token, revoke_token, save_camera
from apps.fire.charts import score_figure
from apps.fire.forms import CASE_TITLES, CameraForm, ZoneForm
from apps.fire.judging import queue_history
from apps.fire.models import Camera, Zone
from apps.fire.summary import sensor_trouble, zone_row
from apps.fire.views import curves
from apps.fire.zones import remove_zone, save_zone, weights_of
from apps.sensors.readings import now_ms
from apps.sensors.selection import period
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Site
from minesafety.epoch import HOUR
from minesafety.forms import refusals_on
from minesafety.fusion.rule import SOURCES
from minesafety.refusal import Refusal

SHOWN = 12 * HOUR


@site_page()
def zone(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown, now = get_object_or_404(site.fire_zones.prefetch_related("sensors", "cameras__accepted_by"), pk=pk), now_ms()
    if request.method == "POST":
        return _act(request, shown)
    delays = feed_delays(site)
    context = {
        "zone": shown,
        "row": zone_row(shown, list(shown.events.filter(closed_time=None)), now, delays),
        "sensors": [(sensor, sensor_trouble(sensor, now, delays)) for sensor in shown.sensors.all()],
        "cameras": [(camera, camera.trouble(now)) for camera in shown.cameras.all()],
    }
    if "HX-Request" in request.headers:
        return render(request, "fire/inputs.html", context)
    end = _newest(shown)
    rest = {"events": shown.events.all()[:10]}
    return render(request, "fire/zone.html", context | rest | curves(shown, end - SHOWN, end) | _weights(shown))


@site_page()
def edit_zone(request: SiteRequest, site: Site, pk: int | None = None) -> HttpResponse:
    shown = get_object_or_404(site.fire_zones, pk=pk) if pk else Zone(site=site)
    form = ZoneForm(request.POST or None, shown)
    if "HX-Request" in request.headers:  # the weights, as the judgments are being changed
        shown.matrices = form.matrices() if form.is_bound and _has_judgments(form) else shown.matrices
        return render(request, "fire/weights.html", _weights(shown))
    if form.is_valid():
        with refusals_on(form):
            return redirect(save_zone(shown, request.user, **form.changes()))
    return render(request, "fire/zone_form.html", {"form": form, "pk": pk} | _weights(shown))


@site_page()
def score(request: SiteRequest, site: Site, pk: int) -> JsonResponse:
    shown = get_object_or_404(site.fire_zones, pk=pk)
    end = _newest(shown)
    return JsonResponse(score_figure(shown, *period(site, request.GET, end - SHOWN, end)))


@never_cache
@site_page()
def camera(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = get_object_or_404(site.cameras, pk=pk)
    if "token" in request.POST:
        server = request.build_absolute_uri("/").rstrip("/")
        return render(request, "fire/connect.html", {"camera": shown, "secret": renew_token(shown), "server": server})
    if "remove" in request.POST:
        remove_camera(shown)
    elif "revoke" in request.POST:
        revoke_token(shown)
    elif "accept" in request.POST:
        save_camera(shown, request.user, is_accepted=request.POST["accept"] == "yes")
    elif request.method == "POST":
        if not (form := CameraForm(request.POST)).is_valid():
            raise Refusal("A camera's threshold is a number, or empty for the detector's own.")
        save_camera(shown, request.user, **form.cleaned_data)
        messages.success(request, f"Saved the threshold of {shown}.")
    return redirect(shown.zone)


def _act(request: SiteRequest, shown: Zone) -> HttpResponse:
    if "remove" in request.POST:
        remove_zone(shown)
        messages.success(request, f"Removed the zone {shown}. Its events remain.")
        return redirect("fire", shown.site.slug)
    if "judge" in request.POST:
        return redirect(queue_history(shown, request.user))
    save_camera(Camera(site=shown.site), request.user, name=request.POST.get("camera", ""), zone=shown)
    return redirect(shown)


def _newest(shown: Zone) -> int:
    return min(max((sensor.last_time or 0 for sensor in shown.sensors.all()), default=0) or now_ms(), now_ms()) + 1000


def _has_judgments(form: ZoneForm) -> bool:
    return not any(name.count("-") == 2 for name in form.errors)


def _weights(shown: Zone) -> dict[str, object]:
    cases = [
        {**found, "title": CASE_TITLES[case], "weights": [found["weights"].get(source) for source in SOURCES]}
        for case, found in weights_of(shown).items()
    ]
    return {"cases": cases}
