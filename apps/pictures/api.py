from functools import cached_property
from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.datasets.models import Dataset
from apps.jobs.api import JobSerializer
from apps.pictures import exporting, files, sets, uploads
from apps.pictures.detectors import download_onnx
from apps.pictures.labelling import Conflict, relabel
from apps.pictures.layouts.boxes import MOST_BOXES
from apps.pictures.models import Picture, Split
from apps.sites.models import Role
from apps.sites.rest import SiteAPI
from apps.training.versions import listed_versions


class PictureSetSerializer(serializers.ModelSerializer):
    flame = serializers.IntegerField(help_text="Pictures with flames.")
    clear = serializers.IntegerField(help_text="Pictures labelled as having none.")
    unlabelled = serializers.IntegerField()
    boxes = serializers.IntegerField()

    class Meta:
        model = Dataset
        fields = ["id", "name", "flame", "clear", "unlabelled", "boxes"]


class PictureUploadSerializer(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), help_text="Zips or loose files.")
    dataset = serializers.CharField(max_length=100, help_text="The set's name. A new name makes a new set.")
    flame_classes = serializers.CharField(default="", allow_blank=True, max_length=500)
    split = serializers.ChoiceField(Split.choices, default="", allow_blank=True)
    overwrite = serializers.BooleanField(default=False)


class PictureSerializer(serializers.ModelSerializer):
    boxes = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField(), min_length=4, max_length=4),
        max_length=MOST_BOXES,
        allow_null=True,
        help_text="x, y, width and height (centre and size, 0 to 1). [] means no flame, and null unlabelled.",
    )
    revision = serializers.IntegerField(required=False, help_text="Send the one that you saw: 409 if it is stale.")

    class Meta:
        model = Picture
        read_only_fields = ["id", "name", "sha256", "width", "height", "labelled_by"]
        fields = [*read_only_fields, "boxes", "split", "revision"]


class SetAPI(SiteAPI):
    queryset: Any = Picture.objects.select_related("site", "dataset")
    serializer_class: Any = PictureSerializer

    @cached_property
    def dataset(self) -> Dataset:
        return get_object_or_404(sets.sets_of(self.site), pk=self.kwargs["dataset"])

    def filter_queryset(self, queryset: Any) -> Any:
        return queryset.filter(dataset=self.dataset)


class PictureSets(SiteAPI, generics.ListAPIView):
    """The site's sets of pictures. The one called `false alarms` joins every training at the site."""

    queryset = Dataset.objects.all()
    serializer_class = PictureSetSerializer
    parser_classes = [parsers.MultiPartParser]

    def filter_queryset(self, queryset: Any) -> Any:
        return sets.counted_sets(self.site)

    @extend_schema(request=PictureUploadSerializer, responses={202: JobSerializer})
    def post(self, request: Request, site: str) -> Response:
        """Import pictures with YOLO or Pascal VOC labels. The job's result says what was added."""
        given = self.given(PictureUploadSerializer)
        return Response(JobSerializer(uploads.upload(self.site, self.user, **given)).data, 202)


class OneSet(SetAPI):
    serializer_class = PictureSetSerializer

    def get(self, request: Request, site: str, dataset: int) -> Response:
        return Response(PictureSetSerializer(get_object_or_404(sets.counted_sets(self.site), pk=dataset)).data)

    def delete(self, request: Request, site: str, dataset: int) -> Response:
        """Remove it with its pictures, unless a model was trained on it."""
        sets.remove_set(self.dataset)
        return Response(status=204)


class Export(SetAPI):
    @extend_schema(
        parameters=[OpenApiParameter("as", str, enum=exporting.FORMATS), OpenApiParameter("labels_only", bool)],
        responses={(200, "application/zip"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, site: str, dataset: int) -> HttpResponseBase:
        labels_only = request.GET.get("labels_only") in serializers.BooleanField.TRUE_VALUES
        return exporting.download(self.dataset, request.GET.get("as", "yolo"), not labels_only)


class Pictures(SetAPI, generics.ListAPIView):
    def filter_queryset(self, queryset: Any) -> Any:
        return sets.chosen_pictures(self.dataset, *(self.request.GET.get(name, "") for name in ("state", "split", "q")))

    @extend_schema(
        parameters=[
            OpenApiParameter("state", str, enum=list(sets.STATES)),
            OpenApiParameter("split", str, enum=Split.values),
            OpenApiParameter("q", str, description="Part of the name."),
        ]
    )
    def get(self, request: Request, *arguments: Any, **keywords: Any) -> Response:
        return self.list(request)


class OnePicture(SetAPI, generics.RetrieveAPIView):
    def put(self, request: Request, site: str, dataset: int, pk: int) -> Response:
        """Label it. What it had before stays on record."""
        picture, given = self.get_object(), self.given(PictureSerializer)
        try:
            picture = relabel(picture, person=self.user, **{"split": picture.split, **given})
        except Conflict as conflict:
            return Response({"detail": str(conflict)}, 409)
        return Response(PictureSerializer(picture).data)

    def delete(self, request: Request, site: str, dataset: int, pk: int) -> Response:
        sets.remove_picture(self.get_object())
        return Response(status=204)


class PictureFile(SetAPI):
    @extend_schema(
        parameters=[OpenApiParameter("size", str, enum=list(files.SIZES))],
        responses={(200, "image/jpeg"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, site: str, dataset: int, pk: int) -> HttpResponseBase:
        """Upright, as its boxes are. The export has the original."""
        return files.respond(self.get_object(), request.GET.get("size", "large"))


class Onnx(SiteAPI):
    read_role = Role.ENGINEER

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, site: str, pk: int) -> HttpResponseBase:
        """A flame detector as INT8 ONNX."""
        return download_onnx(get_object_or_404(listed_versions(self.site), pk=pk))
