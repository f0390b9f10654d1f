"""What concerns the whole installation is for its administrators alone."""

from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from rest_framework import generics, permissions
from rest_framework.request import Request

from apps.sites.access import View

REFUSAL = "This is for the installation's administrators."


def installation_page(view: View) -> View:
    @login_required
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not request.user.is_superuser:
            raise PermissionDenied(REFUSAL)
        return view(request, **arguments)

    return guarded


class AdministersInstallation(permissions.BasePermission):
    message = REFUSAL

    def has_permission(self, request: Request, view: Any) -> bool:
        return request.user.is_superuser


class InstallationAPI(generics.GenericAPIView):
    permission_classes = [AdministersInstallation]

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # A client that accepts only text or a zip is asking for a download, which needs no renderer.
        return super().perform_content_negotiation(request, force=True)
