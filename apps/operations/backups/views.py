from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRefresh

from apps.jobs import queue
from apps.operations.access import installation_page
from apps.operations.backups import folder
from apps.sites.access import SiteRequest


@installation_page
def backups(request: SiteRequest) -> HttpResponse:
    job = folder.latest_job()
    if request.method == "POST":
        if "remove" in request.POST:
            folder.delete(request.POST["remove"])
        elif "cancel" not in request.POST:
            folder.ask_for(request.user)
        elif job:
            queue.cancel(job)
        return redirect("backups")
    if "HX-Request" in request.headers and (job is None or job.is_finished):
        return HttpResponseClientRefresh()
    return render(request, "operations/backups.html", {"backups": folder.listed(), "job": job})


@installation_page
def download(request: SiteRequest, name: str) -> HttpResponseBase:
    return folder.download(name)
