from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import FileResponse, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.datasets.models import Dataset
from apps.jobs.models import State
from apps.pictures import exporting, files, results, sets, uploads
from apps.pictures.detectors import detector_version, download_onnx
from apps.pictures.forms import UploadForm
from apps.pictures.models import Picture, Split
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Role, Site
from apps.training.versions import listed_versions
from minesafety.forms import check_valid

PER_PAGE = 40
STATE_WORDS = {"flame": "With flames", "clear": "No flame", "unlabelled": "Unlabelled"}


@site_page()
def start(request: SiteRequest, site: Site) -> HttpResponse:
    if request.method == "POST":
        return _upload(request, site)
    context = {"sets": sets.counted_sets(site), "detector": detector_version(site), **_upload_context("pictures")}
    return render(request, "pictures/start.html", context)


@site_page()
def picture_set(request: SiteRequest, site: Site, dataset: int) -> HttpResponse:
    shown = get_object_or_404(sets.counted_sets(site), pk=dataset)
    if request.method == "POST":
        return _upload(request, site)
    imports = sets.imports_into(shown)
    context = {
        "dataset": shown,
        "page": Paginator(_chosen(request, shown), PER_PAGE).get_page(request.GET.get("page")),
        "imports": imports.exclude(state=State.DONE)[:5],
        "last_import": imports.filter(state=State.DONE).first(),
        "states": STATE_WORDS.items(),
        "splits": Split.choices,
    }
    return render(request, "pictures/set.html", context | _upload_context(shown.name))


@site_page()
def picture(request: SiteRequest, site: Site, dataset: int, pk: int) -> HttpResponse:
    shown = _picture(site, dataset, pk)
    others = _chosen(request, shown.dataset)
    context = {
        "picture": shown,
        "previous": others.filter(pk__lt=pk).last(),
        "next": others.filter(pk__gt=pk).first(),
        "left": others.filter(pk__gt=pk).count(),
        "corrections": shown.corrections.all()[:10],
        "splits": Split.choices,
        "label": {"boxes": shown.boxes, "split": shown.split, "revision": shown.revision},
    }
    return render(request, "pictures/editor.html", context)


@site_page()
def picture_file(request: SiteRequest, site: Site, dataset: int, pk: int) -> HttpResponse:
    return files.respond(_picture(site, dataset, pk), request.GET.get("size", "large"))


@site_page()
def export(request: SiteRequest, site: Site, dataset: int) -> FileResponse:
    return exporting.download(_set(site, dataset), request.GET.get("as", "yolo"), not request.GET.get("labels_only"))


@site_page()
@require_POST
def remove_picture(request: SiteRequest, site: Site, dataset: int, pk: int) -> HttpResponse:
    sets.remove_picture(shown := _picture(site, dataset, pk))
    messages.success(request, f"Removed {shown}.")
    following = _chosen(request, shown.dataset).filter(pk__gt=pk).first()
    url = following.get_absolute_url() if following else reverse("picture-set", args=[site.slug, dataset])
    return redirect(f"{url}?{request.GET.urlencode()}")


@site_page()
@require_POST
def remove_set(request: SiteRequest, site: Site, dataset: int) -> HttpResponse:
    sets.remove_set(shown := _set(site, dataset))
    messages.success(request, f"Removed the set “{shown}”.")
    return redirect("pictures", site.slug)


@site_page()
@require_POST
def settle_import(request: SiteRequest, site: Site, dataset: int, pk: int) -> HttpResponse:
    job = get_object_or_404(sets.imports_into(_set(site, dataset)), pk=pk)
    if "discard" in request.POST:
        uploads.discard(job)
    else:
        uploads.try_again(job, request.POST.get("flame_classes", "")[:500])
    return redirect("picture-set", site.slug, dataset)


@site_page()
def curves(request: SiteRequest, site: Site, pk: int) -> JsonResponse:
    return JsonResponse(results.figure(get_object_or_404(listed_versions(site), pk=pk), request.GET.get("of", "")))


@site_page(read=Role.ENGINEER)
def onnx(request: SiteRequest, site: Site, pk: int) -> FileResponse:
    return download_onnx(get_object_or_404(listed_versions(site), pk=pk))


def _set(site: Site, pk: int) -> Dataset:
    return get_object_or_404(sets.sets_of(site), pk=pk)


def _picture(site: Site, dataset: int, pk: int) -> Picture:
    return get_object_or_404(Picture.objects.select_related("site", "dataset"), site=site, dataset=dataset, pk=pk)


def _chosen(request: SiteRequest, dataset: Dataset) -> QuerySet[Picture]:
    return sets.chosen_pictures(dataset, *(request.GET.get(name, "") for name in ("state", "split", "q")))


def _upload(request: SiteRequest, site: Site) -> HttpResponse:
    form = UploadForm(request.POST)
    check_valid(form)
    return redirect(uploads.upload(site, request.user, request.FILES.getlist("files"), **form.cleaned_data).url)


def _upload_context(dataset: str) -> dict[str, Any]:
    limits = {"most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES, "most_bytes": settings.LARGEST_REQUEST_BYTES}
    return {"form": UploadForm(initial={"dataset": dataset}, label_suffix=""), **limits}
