"""Stored reports: listing, reading, signing and revising them."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.reports import archive, checks, signing
from apps.reports.choosing import chosen_report
from apps.reports.models import Kind, StoredReport
from apps.reports.report import Report
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Role, Site


@site_page(write=Role.OPERATOR)
def stored_reports(request: SiteRequest, site: Site) -> HttpResponse:
    if request.method == "POST":
        return redirect(archive.ask_for(chosen_report(site, request.GET, request.GET.getlist("sensor")), request.user))
    page = Paginator(archive.listed(site, request.GET), 50).get_page(request.GET.get("page"))
    return render(
        request, "reports/stored_list.html", {"page": page, "kinds": Kind.choices, "states": [*archive.STATES][1:]}
    )


@site_page()
def stored_report(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    stored = _stored(site, pk)
    checks.check_soon(stored)
    return render(request, "reports/stored.html", _standing(request, stored))


@site_page()
def verdict(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    return render(request, "reports/verdict.html", _standing(request, _stored(site, pk)))


@site_page()
def stored_file(request: SiteRequest, site: Site, pk: int, ending: str) -> HttpResponseBase:
    return archive.download(_stored(site, pk), ending, as_attachment=ending != "pdf")


@site_page(write=Role.OPERATOR)
@require_POST
def sign(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    stored = _stored(site, pk)
    signing.sign(stored, request.user, *(request.POST.get(name, "") for name in ("digest", "name", "capacity")))
    messages.success(request, "Signed. This report can no longer change.")
    return redirect(stored)


@site_page(write=Role.OPERATOR)
@require_POST
def revise(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    return redirect(signing.revise(_stored(site, pk), request.user, request.POST.get("reason", "")))


@site_page(write=Role.OPERATOR)
@require_POST
def make_again(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    return redirect(archive.ask_for(Report(site, **_stored(site, pk).scope), request.user))


@site_page()
@require_POST
def discard(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    archive.discard(_stored(site, pk))
    return redirect("stored-reports", site.slug)


def _stored(site: Site, pk: int) -> StoredReport:
    return get_object_or_404(site.reports.select_related("job").defer("evidence"), pk=pk)


def _standing(request: SiteRequest, stored: StoredReport) -> dict[str, object]:
    signatures = list(stored.signatures.select_related("user"))
    is_entitled = request.role >= signing.role_to_sign(stored)
    is_signable = stored.made_at and not (stored.is_premature or stored.is_replaced or stored.changes)
    revisions = list(stored.revisions)
    return {
        "stored": stored,
        "document": stored.preview,
        "signatures": signatures,
        "revisions": revisions,
        "newer": revisions[-1] if revisions[-1] != stored else None,
        "is_checking": checks.is_being_checked(stored),
        "is_entitled": is_entitled,
        "may_sign": is_entitled and is_signable and all(one.user != request.user for one in signatures),
    }
