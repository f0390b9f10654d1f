from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme

from minesafety.refusal import Refusal
from minesafety.screening import screen

PAGE_POLICY = "; ".join(
    [
        "default-src 'self'",
        "script-src 'self'",
        "style-src 'self' 'unsafe-inline'",  # Plotly and the API page write their own
        "img-src 'self' data: blob:",  # icons in stylesheets, and a chart saved as a picture
        "object-src 'none'",
        "base-uri 'none'",
        "form-action 'self'",
        "frame-ancestors 'none'",
    ]
)
FILE_POLICY = "script-src 'none'; form-action 'none'; frame-ancestors 'none'"
# No browser runs these as a page or a script.
INERT_TYPES = {
    *("image/jpeg", "image/png", "audio/wav", "text/csv", "text/plain", "application/json", "application/pdf"),
    *("application/zip", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
}


class ContentPolicy(MiddlewareMixin):
    """Pages run the product's own scripts alone. A file runs nothing, whatever its name suggests."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        is_file = response.streaming
        if is_file and response.get("Content-Type", "").partition(";")[0] not in INERT_TYPES:
            response["Content-Type"] = "application/octet-stream"
        response["Content-Security-Policy"] = FILE_POLICY if is_file else PAGE_POLICY
        response["Cross-Origin-Resource-Policy"] = "same-origin"
        response.setdefault("Cache-Control", "private, no-cache")  # or a proxy might hand it to someone else
        return response


class ShowRefusals(MiddlewareMixin):
    """Show a refusal to a script as JSON, and to a person on the page that they came from."""

    def process_view(self, request: HttpRequest, view: Any, _: Any, arguments: dict[str, Any]) -> HttpResponse | None:
        try:
            screen(request, view, arguments)
        except Refusal as refusal:
            return self.process_exception(request, refusal)
        return None

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, Refusal):
            return None
        if "HX-Request" in request.headers or not request.accepts("text/html"):
            return JsonResponse({"detail": str(exception)}, status=400)
        came_from = request.headers.get("Referer", "")
        if request.method == "POST" and url_has_allowed_host_and_scheme(came_from, request.get_host()):
            messages.error(request, str(exception))
            return redirect(came_from)
        return render(request, "400.html", {"reason": exception}, status=400)
