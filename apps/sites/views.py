from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from apps.sites import throttle
from apps.sites.access import SiteRequest, site_page, sites_of
from apps.sites.forms import MemberForm, SiteForm, SiteInUseForm
from apps.sites.members import remove_member, reset_password, set_role, unlock
from apps.sites.models import Role, Site
from apps.sites.sites import change_site, create_site, is_in_use
from minesafety.forms import refusals_on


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
def site_settings(request: SiteRequest, site: Site) -> HttpResponse:
    kind = SiteInUseForm if is_in_use(site) else SiteForm
    form = kind(request.POST or None, initial={"name": site.name, "timezone": site.timezone})
    with refusals_on(form):
        if form.is_valid():
            change_site(site, request.user, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect("site-settings", site.slug)
    return render(request, "sites/settings.html", {"form": form})


@site_page(read=Role.ADMINISTRATOR)
def members(request: SiteRequest, site: Site) -> HttpResponse:
    form = MemberForm(request.POST or None)
    if not form.is_valid():
        return _members_page(request, site, form)
    username, role = form.cleaned_data["username"], form.cleaned_data["role"]
    is_newcomer = not site.members.filter(user__username__iexact=username).exists()
    path = set_role(site, username, role, request.user)
    messages.success(request, f"{username} is now {role.label.lower()}.")
    if is_newcomer and not path:  # all sites share the names, so it may be a namesake's
        messages.warning(request, f"{username} had an account already. If you meant somebody else, remove them now.")
    return _members_page(request, site, MemberForm(), username, path)


@site_page(read=Role.ADMINISTRATOR)
def member(request: SiteRequest, site: Site, username: str) -> HttpResponse:
    chosen = get_object_or_404(site.members, user__username=username)
    if "reset" in request.POST:
        return _members_page(request, site, MemberForm(), username, reset_password(chosen, request.user))
    if "unlock" in request.POST:
        unlock(chosen, request.user)
        messages.success(request, f"{username} may sign in at once.")
    elif "remove" in request.POST:
        remove_member(chosen, request.user)
        messages.success(request, f"{username} is no longer a member.")
        if chosen.user == request.user:
            return redirect("sites")
    return redirect("members", site.slug)


@never_cache
def _members_page(
    request: SiteRequest, site: Site, form: MemberForm, invited: str = "", path: str | None = None
) -> HttpResponse:
    everyone = site.members.select_related("user")
    context = {
        "members": everyone,
        "locked": throttle.locked([one.user.username for one in everyone]),
        "form": form,
        "invited": invited,
        "invitation": path and request.build_absolute_uri(path),
    }
    return render(request, "sites/members.html", context)
