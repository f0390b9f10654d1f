"""The pages for fault models' data: importing it, and scoring a file."""

from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.equipment import forms, sets, uploads
from apps.equipment.fleet import horizon_from
from apps.equipment.models import TASK
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Site
from apps.training.runs import start_run
from minesafety.tables import csv_download, csv_lines


@site_page()
def data(request: SiteRequest, site: Site) -> HttpResponse:
    if request.method == "POST":
        given = forms.cleaned(forms.RunsForm(request.POST))
        uploads.start_import(site, request.user, request.FILES.getlist("files"), **given)
        return redirect("fault-data", site.slug)
    job = site.jobs.filter(function=uploads.IMPORT_JOB).first()
    return render(request, "equipment/data.html", {"sets": sets.overviews(site), "form": forms.RunsForm(), "job": job})


@site_page()
@require_POST
def train(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    return redirect(start_run(site, TASK, request.user, dataset=get_object_or_404(sets.sets_of(site), pk=pk)))


@site_page()
@require_POST
def remove_file(request: SiteRequest, site: Site, pk: int, file: int) -> HttpResponse:
    sets.remove_file(get_object_or_404(get_object_or_404(sets.sets_of(site), pk=pk).run_files, pk=file))
    return redirect("fault-data", site.slug)


@site_page()
@require_POST
def predict(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    dataset = get_object_or_404(sets.sets_of(site), pk=pk)
    given, within = forms.cleaned(forms.DatedForm(request.POST)), horizon_from(request.POST.get("within"))
    return redirect(
        uploads.start_prediction(dataset, request.user, request.FILES.getlist("files"), within, **given).url
    )


@site_page()
def prediction(request: SiteRequest, site: Site, pk: int) -> HttpResponseBase:
    job = get_object_or_404(site.jobs, pk=pk, function=uploads.PREDICT_JOB)
    result = job.result or {"columns": [], "rows": []}
    if "csv" in request.GET:
        return csv_download(csv_lines(result["columns"], result["rows"]), site.file_name("predictions.csv"))
    riskiest_first = sorted(result["rows"], key=lambda row: (-(1 if row[4] is None else row[4]), row[1] or 0))
    page = Paginator(riskiest_first, 100).get_page(request.GET.get("page"))
    return render(request, "equipment/prediction.html", {"job": job, "result": result, "page": page})
