from collections.abc import Callable

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.jobs import queue
from apps.jobs.models import Job
from apps.sites.rest import SiteAPI


class JobSerializer(serializers.ModelSerializer):
    state = serializers.CharField(help_text="queued, running, done, failed or cancelled")
    seconds_left = serializers.FloatField(read_only=True, allow_null=True)

    class Meta:
        model = Job
        fields = ["id", "title", "state", "progress", "message", "seconds_left", "error", "result", "created_at"]


class JobAPI(SiteAPI):
    queryset = Job.objects.all()
    serializer_class = JobSerializer

    def act(self, action: Callable[[Job], None]) -> Response:
        action(self.get_object())
        return Response(self.get_serializer(self.get_object()).data)


class Jobs(JobAPI, generics.ListAPIView):
    """The site's background work, newest first."""


class OneJob(JobAPI, generics.RetrieveAPIView):
    """A job's progress, and then its result or why it failed."""


class Cancel(JobAPI):
    @extend_schema(request=None)
    def post(self, request: Request, site: str, pk: int) -> Response:
        return self.act(queue.cancel)


class Retry(JobAPI):
    @extend_schema(request=None)
    def post(self, request: Request, site: str, pk: int) -> Response:
        return self.act(queue.retry)
