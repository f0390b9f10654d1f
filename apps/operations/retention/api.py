from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.jobs import queue
from apps.jobs.api import JobSerializer
from apps.jobs.models import Job
from apps.operations.retention import pruning
from apps.operations.retention.kinds import KINDS
from apps.sites.models import Role
from apps.sites.rest import SiteAPI


class OldDataSerializer(serializers.Serializer):
    kind = serializers.CharField(help_text=", ".join(KINDS))
    before = serializers.CharField(help_text="A date or time. All that is older goes.")


class PruningSerializer(OldDataSerializer):
    reason = serializers.CharField(default="", allow_blank=True)


class PruningPreviewSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    is_estimated = serializers.BooleanField(source="kind.is_estimated")
    size = serializers.IntegerField(allow_null=True, help_text="In bytes, where it is known.")
    spared = serializers.DictField(child=serializers.CharField(), help_text="By tag, why a sensor loses nothing.")


class Retention(SiteAPI):
    read_role = Role.ADMINISTRATOR

    @extend_schema(parameters=[OldDataSerializer], responses=PruningPreviewSerializer)
    def get(self, request: Request, site: str) -> Response:
        """What a deletion would take. It deletes nothing."""
        given = self.given(OldDataSerializer, in_query=True)
        return Response(PruningPreviewSerializer(pruning.preview(self.site, **given)).data)

    @extend_schema(request=PruningSerializer, responses={202: JobSerializer})
    def post(self, request: Request, site: str) -> Response:
        """Delete old data for good, under your name."""
        job = pruning.ask_for(self.site, person=self.user, **self.given(PruningSerializer))
        return Response(JobSerializer(job).data, 202)


class RetentionJob(SiteAPI):
    read_role = Role.ADMINISTRATOR
    serializer_class = JobSerializer

    def get(self, request: Request, site: str) -> Response:
        """The progress or outcome of the site's latest deletion."""
        return Response(JobSerializer(self._job()).data)

    def delete(self, request: Request, site: str) -> Response:
        """Stop it. What has been deleted stays so."""
        queue.cancel(self._job())
        return Response(status=204)

    def _job(self) -> Job:
        if job := pruning.latest_job(self.site):
            return job
        raise Http404
