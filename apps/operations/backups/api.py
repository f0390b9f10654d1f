from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.jobs.api import JobSerializer
from apps.operations.access import InstallationAPI
from apps.operations.backups import folder


class BackupSerializer(serializers.Serializer):
    name = serializers.CharField()
    size = serializers.IntegerField(help_text="In bytes.")
    made_at = serializers.DateTimeField()


class BackupsSerializer(serializers.Serializer):
    job = JobSerializer(allow_null=True, help_text="The latest. Once it is done, its result names the backup.")
    results = BackupSerializer(many=True)


class Backups(InstallationAPI):
    @extend_schema(operation_id="backups_list", responses=BackupsSerializer)
    def get(self, request: Request) -> Response:
        """The backups in the data folder, newest first, for the installation's administrators."""
        return Response(BackupsSerializer({"job": folder.latest_job(), "results": folder.listed()}).data)

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Any) -> Response:
        """Have one made."""
        return Response(JobSerializer(folder.ask_for(request.user)).data, 202)


class OneBackup(InstallationAPI):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, name: str) -> HttpResponseBase:
        """The file."""
        if getattr(request.auth, "read_only", False):
            raise exceptions.PermissionDenied("A backup holds the secret key, so a read-only token cannot fetch it.")
        return folder.download(name)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        folder.delete(name)
        return Response(status=204)
