"""The mine plan's pages. Its script does the rest through the API."""

from django.http import FileResponse, Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import cache_control

from apps.dashboard import plans
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Site


@site_page()
def first_plan(request: SiteRequest, site: Site) -> HttpResponse:
    if request.method == "POST":
        return redirect(plans.upload(site, request.user, request.FILES.get("drawing"), request.POST.get("name", "")))
    first = site.plans.first()
    return redirect(first) if first else render(request, "dashboard/plan.html", {"suffixes": plans.SUFFIXES})


@site_page()
def plan(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = get_object_or_404(site.plans, pk=pk)
    if request.method != "POST":
        context = {"plan": shown, "plans": site.plans.all(), "suffixes": plans.SUFFIXES}
        sensors = site.sensors.filter(is_retired=False).values_list("tag", "name")
        at = site.parse_time(request.GET["at"]) if request.GET.get("at") else None
        return render(request, "dashboard/plan.html", context | {"sensors": sensors, "at": at})
    if "remove" in request.POST:
        plans.remove(shown)
        return redirect("plans", site.slug)
    return redirect(plans.upload(site, request.user, request.FILES.get("drawing"), plan=shown))


@site_page()
@cache_control(private=True, max_age=86400)  # the page asks for each new drawing under a new address
def picture(request: SiteRequest, site: Site, pk: int) -> HttpResponseBase:
    file = get_object_or_404(site.plans, pk=pk).picture
    if not file or not file.storage.exists(str(file.name)):
        raise Http404
    return FileResponse(file.open(), content_type="image/png")
