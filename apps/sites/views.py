from typing import Any

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import UserCreationForm
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare

from apps.sites.access import SiteRequest, site_page, sites_of
from apps.sites.forms import MemberForm, RemovalForm, SiteForm
from apps.sites.models import Role, Site, Token
from apps.sites.people import set_role, setup_path
from apps.sites.sites import create_site
from apps.sites.tokens import create_token


def setup(request: HttpRequest, key: str) -> HttpResponse:
    def check_link() -> None:
        if not constant_time_compare(request.path, setup_path() or ""):
            raise Http404

    check_link()
    form: UserCreationForm = UserCreationForm(request.POST or None)
    if not form.is_valid():
        return render(request, "sites/setup.html", {"form": form})
    user = form.save(commit=False)
    user.is_superuser = True
    with transaction.atomic():
        check_link()  # hashing the password took long enough for someone else to use it
        user.save()
    login(request, user)
    return redirect("sites")


@login_required
def sites(request: SiteRequest) -> HttpResponse:
    form = SiteForm(request.POST or None)
    if request.method == "POST" and not request.user.is_superuser:
        raise PermissionDenied("Only an administrator of the installation creates sites.")
    if form.is_valid():
        return redirect(create_site(**form.cleaned_data))
    mine = list(sites_of(request.user))
    if len(mine) == 1 and request.method == "GET" and "all" not in request.GET:
        return redirect(mine[0])
    return render(request, "sites/sites.html", {"sites": mine, "form": form})


@site_page(read=Role.ADMINISTRATOR)
def members(request: SiteRequest, site: Site) -> HttpResponse:
    removal, form = RemovalForm(request.POST), MemberForm(request.POST or None)
    invitation = None
    if removal.is_valid():
        site.members.filter(pk=removal.cleaned_data["remove"]).delete()
        return redirect("members", site.slug)
    if form.is_valid():
        path = set_role(site, **form.cleaned_data)
        invitation = path and request.build_absolute_uri(path)
        messages.success(request, f"{form.cleaned_data['username']} is now {form.cleaned_data['role'].label.lower()}.")
        form = MemberForm()
    context = {"members": site.members.select_related("user"), "form": form, "invitation": invitation}
    return render(request, "sites/members.html", context)


def _tokens(request: HttpRequest, **owner: Any) -> HttpResponse:
    tokens, removal, secret = Token.objects.filter(**owner), RemovalForm(request.POST), None
    if removal.is_valid():
        tokens.filter(pk=removal.cleaned_data["remove"]).delete()
    elif request.method == "POST":
        secret = create_token(request.POST.get("name", ""), **owner)
    return render(request, "sites/tokens.html", {"tokens": tokens, "secret": secret})


@site_page(read=Role.ADMINISTRATOR)
def site_tokens(request: SiteRequest, site: Site) -> HttpResponse:
    return _tokens(request, site=site)


@login_required
def own_tokens(request: SiteRequest) -> HttpResponse:
    return _tokens(request, user=request.user)
