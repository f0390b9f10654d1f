from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase, JsonResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.datasets import downloads, previews, uploads
from apps.datasets.amendments import Action, request_amendment
from apps.datasets.figure import preview_figure
from apps.datasets.forms import EDITABLE_ROWS, CorrectionForm
from apps.datasets.importing import earlier_copy
from apps.datasets.layouts.mapping import Mapping
from apps.datasets.models import Import, Upload
from apps.datasets.summary import conflict_values, headline
from apps.datasets.tables import limits
from apps.datasets.tables.units import KNOWN
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Role, Site
from apps.sites.sites import zone_names
from minesafety.forms import check_valid

SHOWN_CONFLICTS = 20


@site_page()
def imports(request: SiteRequest, site: Site) -> HttpResponse:
    if request.method == "POST":
        upload = uploads.receive(site, request.user, request.FILES.getlist("files"), Mapping())
        previews.preview_upload(upload)
        return redirect(upload)
    files = site.imports.filter(same_as=None).select_related("upload__user", "upload__job", "standing").order_by("-pk")
    page = Paginator(files.defer("preview"), 25).get_page(request.GET.get("page"))
    return render(
        request,
        "datasets/imports.html",
        {"page": page, "limits": limits, "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES},
    )


@site_page()
def upload(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = get_object_or_404(site.uploads, pk=pk)
    if request.method == "POST" and (unwanted := request.POST.get("leave_out", "")).isdecimal():
        uploads.leave_out(get_object_or_404(shown.files, pk=unwanted))
        return redirect(shown)
    if request.method == "POST":
        _confirm_or_update(request, shown)
        return redirect(shown)
    if shown.imported_at:
        outcomes = [_outcome(file) for file in shown.files.all()]
        return render(request, "datasets/imported.html", {"upload": shown, "outcomes": outcomes})
    files = list(shown.files.all())
    context = {"upload": shown, "job": shown.job, "has_problem": any("problem" in file.preview for file in files)}
    groups = [] if shown.is_busy else previews.by_source(files)
    cards = [_card(first, len(groups)) | {"others": others} for first, *others in groups]
    return render(request, "datasets/upload.html", {**context, **_suggestions(), "files": files, "cards": cards})


@site_page()
@require_POST
def discard(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    uploads.discard(get_object_or_404(site.uploads, pk=pk))
    messages.info(request, "The upload was discarded. Nothing of it was stored.")
    return redirect("imports", site.slug)


@site_page()
def imported_file(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    file = get_object_or_404(site.imports, pk=pk)
    if file.state in ("waiting", "duplicate"):
        return redirect(file.upload)
    if request.method == "POST":
        action = Action.UNDONE if "undo" in request.POST else Action.WITHDRAWN
        request_amendment(file, action, request.user, request.POST.get("reason", "").strip())
        return redirect(file)
    changes = list(file.changes.select_related("user", "after"))
    return render(request, "datasets/import.html", {**_outcome(file), "changes": changes, "job": file.job})


@site_page(read=Role.ENGINEER)
def reread(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    file = get_object_or_404(site.imports.filter(upload__imported_at__isnull=False, same_as=None), pk=pk)
    if request.method == "POST":
        _apply_corrections([file], request.POST)
        if "confirm" not in request.POST or "problem" in file.preview:
            return redirect("import-reread", site.slug, pk)
        request_amendment(file, Action.REREAD, request.user, request.POST.get("reason", "").strip())
        return redirect(file)
    if "columns" not in file.preview:
        previews.correct(file, Mapping())
    return render(request, "datasets/reread.html", {"card": _card(file), "file": file, **_suggestions()})


@site_page()
def chart(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    return JsonResponse(preview_figure(get_object_or_404(site.imports, pk=pk)))


@site_page()
def download(request: SiteRequest, site: Site, pk: int, what: str) -> HttpResponseBase:
    return downloads.respond(get_object_or_404(site.imports, pk=pk), what)


def _confirm_or_update(request: SiteRequest, upload: Upload) -> None:
    uploads.check_waiting(upload)
    files = list(upload.files.all())
    had_problem = any("problem" in file.preview for file in files)
    for group in previews.by_source(files):
        _apply_corrections(group, request.POST)
    # An answer changes how a file reads, so the user sees the result before it is stored.
    if "confirm" in request.POST and not had_problem and not any("problem" in file.preview for file in files):
        uploads.confirm(upload, request.user)


def _apply_corrections(group: list[Import], data: QueryDict) -> None:
    form = CorrectionForm(group[0], data)
    check_valid(form)
    mapping = form.corrected()
    for file in group:
        if mapping.to_json() != file.mapping or "problem" in file.preview or not file.preview:
            previews.correct(file, mapping, afresh=True)


def _card(file: Import, cards_on_page: int = 1) -> dict[str, Any]:
    form, problem = CorrectionForm(file, rows=EDITABLE_ROWS // cards_on_page), file.preview.get("problem", {})
    asked, message = problem.get("field"), problem.get("message", "").removeprefix(f"{file.name}: ")
    copy = None if file.upload.imported_at else earlier_copy(file)
    return {"file": file, "preview": file.preview, "form": form, "asked": asked, "message": message, "copy": copy}


def _suggestions() -> dict[str, Any]:
    return {"zones": zone_names(), "units": sorted(KNOWN)}


def _outcome(file: Import) -> dict[str, Any]:
    report = file.latest.report if file.latest else {}
    tags = {sensor["tag"] for sensor in report.get("sensors", []) + report.get("register", [])}
    conflicts = [each | {"text": conflict_values(each)} for each in report.get("conflicts", [])[:SHOWN_CONFLICTS]]
    needy = [sensor for sensor in file.site.sensors.all() if sensor.tag in tags and sensor.needs]
    return {"file": file, "headline": headline(file), "report": report, "conflicts": conflicts, "needy": needy}
