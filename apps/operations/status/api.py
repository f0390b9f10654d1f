from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.operations.access import InstallationAPI
from apps.operations.status import checks


class CheckSerializer(serializers.Serializer):
    name = serializers.CharField()
    state = serializers.CharField(help_text="`ok` or `failed`.")
    detail = serializers.CharField()


class InstallationStatusSerializer(serializers.Serializer):
    status = serializers.CharField(help_text="`ok` or `degraded`.")
    checks = CheckSerializer(many=True)


class Status(InstallationAPI):
    """The database, each part of the server, the feeds, the queue and the disk."""

    serializer_class = InstallationStatusSerializer

    @extend_schema(operation_id="installation_status")
    def get(self, request: Request) -> Response:
        found = checks.run_checks()
        return Response(self.get_serializer({"status": checks.overall(found), "checks": found}).data)


class Metrics(InstallationAPI):
    @extend_schema(exclude=True)
    def get(self, request: Request) -> HttpResponse:
        from apps.operations.status import metrics  # most installations never ask

        return HttpResponse(metrics.exposition(), content_type=metrics.CONTENT_TYPE)
