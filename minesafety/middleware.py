from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme

from minesafety.refusal import Refusal


class ShowRefusals(MiddlewareMixin):
    """Show a refusal to a script as JSON, and to a person on the page that they came from."""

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
