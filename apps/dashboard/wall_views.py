"""The wall display, for members and through a display link, and the page and endpoints that manage those links."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.dashboard import wall
from apps.dashboard.displays import create_display, site_shown_by
from apps.dashboard.models import Display
from apps.sites.access import SiteRequest, site_page
from apps.sites.forms import RemovalForm
from apps.sites.models import Role, Site
from apps.sites.rest import SiteAPI


@never_cache
@site_page()
def members_wall(request: SiteRequest, site: Site, is_frame: bool = False) -> HttpResponse:
    return _wall(request, site, is_frame)


@never_cache
@require_safe
def linked_wall(request: HttpRequest, secret: str, is_frame: bool = False) -> HttpResponse:
    response = _wall(request, site_shown_by(secret), is_frame)
    response["Referrer-Policy"] = "no-referrer"  # the address is the secret
    return response


def _wall(request: HttpRequest, site: Site, is_frame: bool) -> HttpResponse:
    if not is_frame:
        return render(request, "dashboard/wall.html", {"site": site})
    body = wall.frame(site)
    return HttpResponse(body or b"{}", "application/json", status=200 if body else 503)


@never_cache
@site_page(read=Role.ADMINISTRATOR)
def displays(request: SiteRequest, site: Site) -> HttpResponse:
    removal, link = RemovalForm(request.POST), None
    if removal.is_valid():
        site.displays.filter(pk=removal.cleaned_data["remove"]).delete()
    elif request.method == "POST":
        link = request.build_absolute_uri(create_display(site, request.POST.get("name", ""), str(request.user))[1])
    return render(request, "dashboard/displays.html", {"displays": site.displays.all(), "link": link})


class DisplaySerializer(serializers.ModelSerializer):
    link = serializers.URLField(read_only=True, help_text="Given once, when it is created.")

    class Meta:
        model = Display
        fields = ["id", "name", "created_by", "created_at", "used_at", "link"]
        read_only_fields = ["created_by", "used_at"]


class DisplayAPI(SiteAPI):
    read_role = Role.ADMINISTRATOR
    queryset = Display.objects.all()
    serializer_class = DisplaySerializer


class Displays(DisplayAPI, generics.ListAPIView):
    """Links that show the wall display, read-only, with no sign-in."""

    @extend_schema(responses={201: DisplaySerializer})
    def post(self, request: Request, site: str) -> Response:
        display, path = create_display(self.site, self.given(DisplaySerializer).get("name", ""), str(self.user))
        return Response({**self.get_serializer(display).data, "link": request.build_absolute_uri(path)}, status=201)


class Revoke(DisplayAPI, generics.DestroyAPIView):
    """Revoke a display link. Its screen says so within a second."""
