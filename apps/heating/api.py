from functools import cached_property
from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, parsers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.heating import samples, serializers, series, status
from apps.heating.export import heating_csv
from apps.heating.models import SENSOR_KINDS, Sample, SamplingPoint
from apps.heating.points import save_point
from apps.heating.uploads import upload_samples
from apps.sensors.api import AS_CSV, SELECTION
from apps.sensors.selection import period
from apps.sites.models import Role
from apps.sites.rest import SiteAPI
from minesafety.tables import csv_download

OUTCOME = {201: serializers.GasSampleOutcomeSerializer}


class HeatingAPI(SiteAPI):
    queryset: Any = SamplingPoint.objects.select_related("site", *SENSOR_KINDS)
    serializer_class: Any = serializers.SamplingPointSerializer

    @cached_property
    def point(self) -> SamplingPoint:
        return get_object_or_404(series.points_of(self.site), pk=self.kwargs["pk"])


class Points(HeatingAPI, generics.ListAPIView):
    def list(self, request: Request, *arguments: Any, **keywords: Any) -> Response:
        """Sampling points, each with the latest analysis from its sensors and from its samples."""
        points = self.paginate_queryset(self.get_queryset()) or []
        context = self.get_serializer_context() | {"latest": status.latest(points)}
        return self.get_paginated_response(self.serializer_class(points, many=True, context=context).data)

    def post(self, request: Request, site: str) -> Response:
        point = save_point(self.site, None, self.user, **self.given(self.serializer_class))
        return Response(self.get_serializer(point).data, 201)


class OnePoint(HeatingAPI, generics.RetrieveAPIView):
    def patch(self, request: Request, site: str, pk: int) -> Response:
        point = save_point(self.site, self.point.pk, self.user, **self.given(self.serializer_class, partial=True))
        return Response(self.get_serializer(point).data)


class Trends(HeatingAPI):
    @extend_schema(parameters=SELECTION[1:], responses=AS_CSV)
    def get(self, request: Request, site: str, pk: int) -> HttpResponseBase:
        """Every analysis with its ratios, makes and explosibility, and why any is not valid."""
        lines = heating_csv([self.point], *period(self.site, request.GET))
        return csv_download(lines, self.site.file_name("heating.csv"))


class Samples(HeatingAPI, generics.ListAPIView):
    """A point's samples, newest first."""

    serializer_class = serializers.GasSampleSerializer
    write_role = Role.OPERATOR

    def get_queryset(self) -> Any:
        return self.point.samples.all() if hasattr(self, "site") else Sample.objects.none()

    @extend_schema(request=serializers.NewGasSampleSerializer, responses=OUTCOME)
    def post(self, request: Request, site: str, pk: int) -> Response:
        point, given = self.point, self.given(serializers.NewGasSampleSerializer)
        return Response(vars(samples.add_sample(point, self.user, given["time"], given, given.get("note", ""))), 201)


class Withdraw(HeatingAPI):
    @extend_schema(request=serializers.GasSampleWithdrawalSerializer, responses={204: None})
    def post(self, request: Request, site: str, pk: int, sample: int) -> Response:
        """It stays on record, and counts no more."""
        found = get_object_or_404(self.point.samples, pk=sample)
        samples.withdraw(found, self.user, **self.given(serializers.GasSampleWithdrawalSerializer))
        return Response(status=204)


class SampleFile(HeatingAPI):
    parser_classes = [parsers.MultiPartParser]

    @extend_schema(request=serializers.GasSampleFileSerializer, responses=OUTCOME)
    def post(self, request: Request, site: str) -> Response:
        """Import bag samples or a tube bundle's log. Sampling points that it names are created."""
        given = self.given(serializers.GasSampleFileSerializer)
        return Response(vars(upload_samples(self.site, self.user, **given)), 201)
