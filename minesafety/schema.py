"""The API's description. It depends on the code alone, so a process writes it once in each format."""

from functools import cache
from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularAPIView
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request


class Schema(SpectacularAPIView):
    @extend_schema(exclude=True)
    def get(self, request: Request, *arguments: Any, **options: Any) -> HttpResponse:
        renderer: Any = type(request.accepted_renderer)
        headers = {"Content-Disposition": f'inline; filename="minesafety.{renderer.format}"'}
        return HttpResponse(_rendered(renderer), content_type=f"{renderer.media_type}; charset=utf-8", headers=headers)


@cache
def _rendered(renderer: type[BaseRenderer]) -> str | bytes:
    return renderer().render(Schema.generator_class().get_schema(public=True), renderer_context={})
