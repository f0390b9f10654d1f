from dataclasses import asdict
from functools import cached_property
from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, parsers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from apps.anomalies import marking, serializers
from apps.anomalies.causes import add_class, classes_of
from apps.anomalies.label_files import DOWNLOADS, download
from apps.anomalies.labels import Conflict, give_label, undo_label
from apps.anomalies.models import Episode
from apps.anomalies.sets import OWN_EPISODES, STATES, chosen_episodes, counted_sets, sets_of
from apps.anomalies.thresholds import set_threshold, watched_sensors
from apps.anomalies.uploads import upload_curves, upload_labels
from apps.datasets.models import Dataset
from apps.sensors.api import AS_CSV
from apps.sensors.models import Sensor
from apps.sensors.selection import chosen_sensors
from apps.sites.rest import SiteAPI
from minesafety.refusal import Refusal


class CurvesAPI(SiteAPI):
    queryset: Any = Episode.objects.none()
    serializer_class: Any = serializers.EpisodeSerializer

    def get_queryset(self) -> Any:
        """Only for the schema: each view narrows its own rows to the site."""
        return self.queryset

    @cached_property
    def dataset(self) -> Dataset:
        return get_object_or_404(sets_of(self.site), pk=self.kwargs["dataset"])

    def initial(self, request: Request, *arguments: Any, **keywords: Any) -> None:
        super().initial(request, *arguments, **keywords)
        if "dataset" in keywords:  # another site's set is not found, whatever the body says
            get_object_or_404(sets_of(self.site), pk=keywords["dataset"])

    def episode(self, pk: int) -> Episode:
        return get_object_or_404(Episode.objects.filter(dataset=self.dataset), pk=pk)

    def handle_exception(self, error: Exception) -> Response:
        return Response({"detail": str(error)}, 409) if isinstance(error, Conflict) else super().handle_exception(error)


class CurveSets(CurvesAPI, generics.ListAPIView):
    """The site's sets of curves. The one called `episodes` is cut from its own readings."""

    queryset = Dataset.objects.none()
    serializer_class = serializers.CurveSetSerializer
    parser_classes = [parsers.MultiPartParser]

    def filter_queryset(self, queryset: Any) -> Any:
        return counted_sets(self.site)

    @extend_schema(request=serializers.CurveFileSerializer, responses=serializers.CurveImportSerializer)
    def post(self, request: Request, site: str) -> Response:
        """Import `curve,time,value,label`. Curves without a label get suggestions."""
        dataset, outcome = upload_curves(self.site, self.user, **self.given(serializers.CurveFileSerializer))
        return Response({"dataset": dataset.pk, **asdict(outcome)}, 201)


class Episodes(CurvesAPI, generics.ListAPIView):
    """Those that are `waiting` come most informative first."""

    def filter_queryset(self, queryset: Any) -> Any:
        return chosen_episodes(self.dataset, self.request.GET.get("state", ""))

    @extend_schema(parameters=[OpenApiParameter("state", str, enum=STATES)])
    def get(self, request: Request, *arguments: Any, **keywords: Any) -> Response:
        return self.list(request)

    @extend_schema(request=serializers.NewEpisodeSerializer)
    def post(self, request: Request, site: str, dataset: int) -> Response:
        """Mark an episode by hand."""
        asked = self.given(serializers.NewEpisodeSerializer)
        if asked["part_of"]:
            episode = marking.add_part(self.episode(asked["part_of"]), asked["start"], asked["end"])
        elif asked["sensor"] and self.dataset.name == OWN_EPISODES:
            episode = marking.add_episode(chosen_sensors(self.site, [asked["sensor"]])[0], asked["start"], asked["end"])
        else:
            raise Refusal(f"Name a sensor in the set “{OWN_EPISODES}”, or the imported curve that it is part of.")
        return Response(self.get_serializer(episode).data, 201)


class OneEpisode(CurvesAPI):
    def get(self, request: Request, site: str, dataset: int, pk: int) -> Response:
        """An episode with its label, its suggestion and what its neighbours saw."""
        return Response(self.get_serializer(self.episode(pk)).data)

    @extend_schema(request=serializers.AdjustmentSerializer)
    def put(self, request: Request, site: str, dataset: int, pk: int) -> Response:
        """Move its start and end."""
        marking.adjust_episode(self.episode(pk), **self.given(serializers.AdjustmentSerializer))
        return self.get(request, site, dataset, pk)

    @extend_schema(parameters=[serializers.StampSerializer])
    def delete(self, request: Request, site: str, dataset: int, pk: int) -> Response:
        """Remove one that was marked by hand or imported, and has no label."""
        marking.remove_episode(self.episode(pk), **self.given(serializers.StampSerializer, in_query=True))
        return Response(status=204)


class Labels(CurvesAPI):
    """Label episodes: all of them or, if someone has changed one since you read it, none (409)."""

    pagination_class = None
    serializer_class = serializers.SeenSerializer
    asks: type[Serializer] = serializers.LabellingSerializer

    @extend_schema(request=asks, responses=serializer_class(many=True))
    def post(self, request: Request, site: str, dataset: int) -> Response:
        asked = self.given(self.asks)
        stamps = {each["id"]: each["stamp"] for each in asked["episodes"]}
        if "label" in asked:
            episodes = give_label(self.dataset, stamps, asked["label"], self.user)
        else:
            episodes = undo_label(self.dataset, stamps, self.user)
        return Response(self.get_serializer(episodes, many=True).data)


@extend_schema(request=serializers.UndoSerializer)
class Undo(Labels):
    """Put episodes back to the labels that they had before."""

    asks = serializers.UndoSerializer


class LabelFile(CurvesAPI):
    """Import labels as `labels.csv` gives them."""

    parser_classes = [parsers.MultiPartParser]

    @extend_schema(request=serializers.LabelFileSerializer, responses=serializers.CurveImportSerializer)
    def post(self, request: Request, site: str, dataset: int) -> Response:
        outcome = upload_labels(self.dataset, self.user, **self.given(serializers.LabelFileSerializer))
        return Response({"dataset": dataset, **asdict(outcome)})


class Download(CurvesAPI):
    """`curves` with their labels, `labels` alone, or `anomalies`: each episode with its label or suggestion."""

    @extend_schema(parameters=[OpenApiParameter("kind", str, "path", enum=list(DOWNLOADS))], responses=AS_CSV)
    def get(self, request: Request, site: str, dataset: int, kind: str) -> HttpResponseBase:
        return download(self.dataset, kind)


class Classes(CurvesAPI):
    pagination_class = None
    serializer_class = serializers.CurveClassSerializer

    @extend_schema(responses=serializer_class(many=True))
    def get(self, request: Request, site: str, dataset: int) -> Response:
        """The built-in classes and the set's own."""
        return Response(self.get_serializer(classes_of(self.dataset), many=True).data)

    def post(self, request: Request, site: str, dataset: int) -> Response:
        """Add a class."""
        return Response(self.get_serializer(add_class(self.dataset, **self.given(self.serializer_class))).data, 201)


class Thresholds(CurvesAPI, generics.ListAPIView):
    """Where each methane sensor's episodes are cut."""

    queryset = Sensor.objects.none()
    serializer_class = serializers.ThresholdSerializer

    def filter_queryset(self, queryset: Any) -> Any:
        return watched_sensors(self.site)

    @extend_schema(request=serializers.NewThresholdSerializer)
    def post(self, request: Request, site: str) -> Response:
        """Set a sensor's own threshold."""
        asked = self.given(serializers.NewThresholdSerializer)
        sensor = get_object_or_404(watched_sensors(self.site), tag=asked["sensor"])
        set_threshold(sensor, asked["own"], self.user)
        return Response(self.get_serializer(sensor).data)
