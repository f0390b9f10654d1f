from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.alarms.models import Destination, Message, ResponsePolicy
from apps.alarms.notifications import destinations
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Role, Site
from minesafety.forms import refusals_on

MESSAGES_SHOWN = 8


class DestinationForm(forms.ModelForm):
    # As a password, so that the page never holds it, even after a mistake.
    url = forms.CharField(label="Address", required=False, widget=forms.PasswordInput({"autocomplete": "new-password"}))

    class Meta:
        model = Destination
        fields = destinations.EDITABLE

    def __init__(self, site: Site, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        kept = " Leave it blank to keep the present one." if self.instance.pk else ""
        self.fields["url"].help_text = f"It may hold a password, so it is never shown again.{kept}"
        if not site.is_simulated:
            del self.fields["takes_drills"]


@site_page(read=Role.ADMINISTRATOR)
def notifications(request: SiteRequest, site: Site) -> HttpResponse:
    form = DestinationForm(site, request.POST or None, initial={"link_base": request.build_absolute_uri("/")})
    if _is_saved(request, site, form):
        return redirect("notifications", site.slug)
    recent = Message.objects.filter(destination__site=site).order_by("-pk")
    context = {
        "form": form,
        "destinations": destinations.destinations_of(site),
        "outbox": recent.prefetch_related("destination", "event__alarm__sensor", "event__alert")[:MESSAGES_SHOWN],
        "policy": ResponsePolicy.of(site.pk),
    }
    is_poll = "HX-Request" in request.headers
    return render(request, f"alarms/{'destinations' if is_poll else 'notifications'}.html", context)


@site_page(read=Role.ADMINISTRATOR)
def destination(request: SiteRequest, site: Site, pk: int) -> HttpResponse:
    shown = get_object_or_404(site.destinations, pk=pk)
    if "test" in request.POST:
        destinations.queue_test(shown, request.user)
        messages.info(request, f"A test message for “{shown}” is in the outbox. It leaves within seconds.")
    elif "remove" in request.POST:
        destinations.remove_destination(shown, request.user)
    elif not _is_saved(request, site, form := DestinationForm(site, request.POST or None, instance=shown)):
        return render(request, "alarms/destination.html", {"form": form})
    return redirect("notifications", site.slug)


def _is_saved(request: SiteRequest, site: Site, form: DestinationForm) -> bool:
    with refusals_on(form):
        if form.is_valid():
            old = form.instance if form.instance.pk else None
            saved = destinations.save_destination(site, request.user, old, **form.cleaned_data)
            messages.success(request, f"Saved “{saved}”. Send a test to be sure of it.")
    return form.is_valid()
