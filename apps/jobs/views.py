from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.jobs import queue
from apps.jobs.models import Job, State
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Site


@site_page()
def jobs(request: SiteRequest, site: Site) -> HttpResponse:
    page = Paginator(site.jobs.select_related("created_by"), 50).get_page(request.GET.get("page"))
    failing = Job.objects.filter(site=None, url="", state=State.FAILED) if request.user.is_superuser else []
    return render(request, "jobs/jobs.html", {"page": page, "failing": failing})


@site_page()
def job(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = get_object_or_404(site.jobs, pk=pk)
    if shown.state == State.DONE and shown.url:
        return redirect(shown.url)
    return render(request, "jobs/job.html", {"job": shown})


@site_page()
def progress(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = get_object_or_404(site.jobs, pk=pk)
    return HttpResponseClientRefresh() if shown.is_finished else render(request, "jobs/progress.html", {"job": shown})


@site_page()
@require_POST
def cancel(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = get_object_or_404(site.jobs, pk=pk)
    queue.cancel(shown)
    return redirect(shown)


@site_page()
@require_POST
def retry(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = get_object_or_404(site.jobs, pk=pk)
    queue.retry(shown)
    return redirect(shown)
