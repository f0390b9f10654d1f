"""The labelling page. Its script fetches episodes from here ahead of time, and saves through the API."""

from typing import Any

from django.db.models import Count, Window
from django.db.models.functions import RowNumber
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string

from apps.anomalies import charts
from apps.anomalies.causes import KEYS, classes_of
from apps.anomalies.forms import ClassForm
from apps.anomalies.models import Episode
from apps.anomalies.searches import is_searching
from apps.anomalies.sets import OWN_EPISODES, chosen_episodes, counted_sets, is_fresh, sets_of
from apps.anomalies.thresholds import watched_sensors
from apps.datasets.models import Dataset
from apps.sensors.readings import to_ms
from apps.sites.access import SiteRequest, site_page
from apps.sites.models import Site
from minesafety.epoch import HOUR

QUEUE_SHOWN, ALIKE_SHOWN, GROUPS_SHOWN = 40, 60, 30
ZOOMS = {str(zoom): zoom for zoom in range(-3, 5)}


def set_context(site: Site, pk: int) -> dict[str, Any]:
    sets = list(counted_sets(site))
    dataset = next((each for each in sets if each.pk == pk), None)
    if dataset is None:
        raise Http404
    return {"dataset": dataset, "sets": sets, "is_own": dataset.name == OWN_EPISODES}


@site_page()
def page(request: SiteRequest, site: Site, dataset: int) -> HttpResponse:
    context = set_context(site, dataset)
    classes = classes_of(context["dataset"])
    keyed = [(KEYS[place : place + 1], each) for place, each in enumerate(classes)]
    extra = {"classes": keyed, "class_form": ClassForm(), "sensors": watched_sensors(site) if context["is_own"] else []}
    return render(request, "anomalies/labelling.html", context | extra)


@site_page()
def queue(request: SiteRequest, site: Site, dataset: int) -> HttpResponse:
    found = set_context(site, dataset)["dataset"]
    waiting = chosen_episodes(found, "waiting")[:QUEUE_SHOWN]
    html = render_to_string("anomalies/queue.html", {"episodes": waiting})
    busy = not is_fresh(found) or (found.name == OWN_EPISODES and is_searching(site))
    return JsonResponse({"html": html, "waiting": found.waiting, "labelled": found.labelled, "busy": busy})


@site_page()
def card(request: SiteRequest, site: Site, dataset: int, pk: int) -> HttpResponse:
    """All that the page shows of one episode."""
    found = get_object_or_404(sets_of(site), pk=dataset)
    episode = get_object_or_404(
        Episode.objects.filter(dataset=found).select_related("sensor__site", "suggestion"), pk=pk
    )
    suggestion, sensors = getattr(episode, "suggestion", None), []
    if episode.sensor and not episode.is_withdrawn:
        sensors = charts.panels(episode.sensor, episode.evidence)
        period = charts.period_around(episode, ZOOMS.get(request.GET.get("zoom", ""), 0))
        figure = charts.sensors_figure(sensors, *period, episode)
    else:
        figure = charts.curve_figure(episode)
    context = {"site": site, "episode": episode, "suggestion": suggestion, "history": episode.labels.all()[:10]}
    context |= _look_alikes(found, episode, suggestion)
    return JsonResponse(
        {
            "id": episode.pk,
            "stamp": episode.stamp,
            "label": episode.label,
            "suggested": suggestion.label if suggestion else "",
            "chances": suggestion.chances if suggestion else {},
            "sensors": [sensor.tag for sensor in sensors],
            "figure": figure,
            "head": render_to_string("anomalies/card_head.html", context),
            "foot": render_to_string("anomalies/card_foot.html", context),
        }
    )


def _look_alikes(dataset: Dataset, episode: Episode, suggestion: Any) -> dict[str, Any]:
    if suggestion is None:
        return {}
    episodes = Episode.objects.filter(dataset=dataset).exclude(pk=episode.pk).listed()
    nearest = episodes.labelled().in_bulk(suggestion.nearest)
    alike = (
        episodes.waiting().filter(suggestion__cluster=suggestion.cluster)[:ALIKE_SHOWN] if suggestion.cluster else []
    )
    return {"nearest": [nearest[pk] for pk in suggestion.nearest if pk in nearest], "alike": alike}


@site_page()
def browse(request: SiteRequest, site: Site, dataset: int) -> HttpResponse:
    """A sensor's readings around any time, on which to mark an episode that was not found."""
    get_object_or_404(sets_of(site), pk=dataset)
    sensor = get_object_or_404(watched_sensors(site), tag=request.GET.get("sensor", ""))
    half = int(2 * HOUR * 3.0 ** ZOOMS.get(request.GET.get("zoom", ""), 0))
    middle = to_ms(site.parse_time(request.GET["at"])) if request.GET.get("at") else (sensor.last_time or 0) - half
    sensors = charts.panels(sensor, {})
    figure = charts.sensors_figure(sensors, middle - half, middle + half)
    head = render_to_string("anomalies/card_head.html", {"sensor": sensor})
    return JsonResponse(
        {"sensors": [each.tag for each in sensors], "figure": figure, "head": head, "foot": "", "chances": {}}
    )


@site_page()
def groups(request: SiteRequest, site: Site, dataset: int) -> HttpResponse:
    context = set_context(site, dataset)
    waiting = Episode.objects.filter(dataset=dataset).waiting().exclude(suggestion__cluster=None)
    sizes = waiting.values_list("suggestion__cluster").annotate(size=Count("pk")).filter(size__gt=1).order_by("-size")
    largest = dict(sizes[:GROUPS_SHOWN])
    place = Window(RowNumber(), partition_by="suggestion__cluster", order_by=["start_time", "id"])
    firsts = waiting.filter(suggestion__cluster__in=largest).annotate(place=place).filter(place__lte=9)
    shown = list(Episode.objects.filter(pk__in=list(firsts.values_list("pk", flat=True))).listed())
    found = [(size, [one for one in shown if one.suggestion.cluster == leader]) for leader, size in largest.items()]
    return render(request, "anomalies/groups.html", context | {"groups": found})
