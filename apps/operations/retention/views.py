from django.http import HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRefresh

from apps.alarms.models import Event
from apps.jobs import queue
from apps.operations.retention import pruning
from apps.operations.retention.kinds import KINDS
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Role, Site
from minesafety.refusal import Refusal

MOST_LOGGED = 20


@site_page(read=Role.ADMINISTRATOR)
def retention(request: SiteRequest, site: Site) -> HttpResponse:
    job = pruning.latest_job(site)
    if request.method == "POST":
        if "cancel" not in request.POST:
            _delete(request, site)
        elif job:
            queue.cancel(job)
        return redirect("retention", site.slug)
    if "HX-Request" in request.headers and (job is None or job.is_finished):
        return HttpResponseClientRefresh()
    kind, before = request.GET.get("kind", "forecasts"), request.GET.get("before", "")
    log = site.alarm_events.filter(kind=Event.Kind.PRUNED).order_by("-id")[:MOST_LOGGED]
    context: dict[str, object] = {"kinds": KINDS, "kind": kind, "before": before, "job": job, "log": log}
    try:
        context["preview"] = pruning.preview(site, kind, before) if before else None
    except Refusal as refusal:
        context["problem"] = str(refusal)
    return render(request, "operations/retention.html", context)


def _delete(request: SiteRequest, site: Site) -> None:
    if "sure" not in request.POST:
        raise Refusal("Tick the box to confirm. Nothing has been deleted.")
    kind, before, reason = (request.POST.get(name, "") for name in ("kind", "before", "reason"))
    pruning.ask_for(site, kind, before, request.user, reason)
