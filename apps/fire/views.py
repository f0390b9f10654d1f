"""The overview, events and uploads."""

from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.fire import clips, events
from apps.fire.charts import LONGEST
from apps.fire.models import Clip, Outcome, Sighting, Zone
from apps.fire.summary import summary
from apps.pictures.detectors import detector_version
from apps.sensors import charts
from apps.sensors.readings import now_ms
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Role, Site
from minesafety.epoch import HOUR, SECOND


@site_page()
def overview(request: SiteRequest, site: Site) -> HttpResponse:
    state = request.GET.get("state", "")
    page = Paginator(events.chosen_events(site, state), 25).get_page(request.GET.get("page"))
    context = {"rows": summary(site), "page": page, "state": state}
    if "HX-Request" in request.headers:
        return render(request, "fire/standing.html", context)
    return render(request, "fire/overview.html", context | {"detector": detector_version(site)})


@site_page(write=Role.OPERATOR)
def event(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = get_object_or_404(site.fire_events, pk=pk)
    if request.method == "POST":
        said = request.POST
        if "confirm" in said:
            events.confirm(shown, request.user)
        else:
            events.close(shown, request.user, said.get("outcome", ""), said.get("note", ""), said.get("level", ""))
            if shown.outcome == Outcome.FALSE_ALARM and shown.seen_by_camera and shown.stills:
                messages.success(request, "Its pictures are now examples of no flame, for the next training.")
        return redirect(shown)
    clip = shown.clips.first()
    context: dict[str, object] = {
        "event": shown,
        "clip": clip,
        "stills": [(still, _outlines(still), _seconds_into(clip, still)) for still in shown.stills],
        "outcomes": Outcome.choices,
    }
    if "HX-Request" in request.headers:
        if request.GET.get("state") != shown.state:  # what can be done with it has changed too
            return HttpResponse(headers={"HX-Refresh": "true"})
        return render(request, "fire/evidence.html", context)
    start = shown.start_time - HOUR
    context |= curves(
        shown.zone, start, min(shown.last_time + HOUR // 2, start + LONGEST, max(now_ms(), shown.last_time))
    )
    alert = site.alerts.filter(key=shown.alert_key).order_by("pk").last()
    return render(request, "fire/event.html", context | {"alert": alert})


@site_page(write=Role.OPERATOR)
def uploads(request: SiteRequest, site: Site) -> HttpResponse:
    if request.method == "POST":
        about = {name: request.POST.get(name, "") for name in ("camera", "taken")}
        taken = clips.receive(site, request.user, request.FILES.getlist("files"), **about)
        return redirect(taken[0]) if len(taken) == 1 else redirect("fire-uploads", site.slug)
    page = Paginator(site.clips.select_related("job", "event", "camera"), 50).get_page(request.GET.get("page"))
    is_busy = any(clip.job and not clip.job.is_finished for clip in page)
    context = {"page": page, "is_busy": is_busy, "most_files": clips.MOST_FILES, "most_bytes": clips.MOST_BYTES}
    return render(request, "fire/uploads.html", context)


@site_page()
def clip(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = get_object_or_404(site.clips, pk=pk)
    return (
        redirect(shown.event) if shown.event else render(request, "fire/clip.html", {"clip": shown, "job": shown.job})
    )


def curves(zone: Zone | None, start: int, end: int) -> dict[str, str]:
    """For `fire/curves.html`."""
    if zone is None or not (tags := [("sensor", sensor.tag) for sensor in zone.sensors.all()]):
        return {}
    period = urlencode(dict(zip(("from", "to"), charts.times([start, end], zone.site.zone), strict=True)))
    return {"sensor_query": urlencode(tags), "period": period}


def _seconds_into(clip: Clip | None, still: Sighting) -> float | None:
    return (still.time - clip.start_time) / SECOND if clip and clip.is_video else None


def _outlines(still: Sighting) -> list[dict[str, str]]:
    """Each box's corner and size as percentages, for SVG."""
    return [
        {"score": f"{score:.2f}", "label_y": f"{min(max(y - height / 2, 0.06), 1):.2%}"}
        | {
            "x": f"{x - width / 2:.2%}",
            "y": f"{y - height / 2:.2%}",
            "width": f"{width:.2%}",
            "height": f"{height:.2%}",
        }
        for score, x, y, width, height in still.boxes[:8]
    ]
