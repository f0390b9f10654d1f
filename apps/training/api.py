from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, parsers, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from apps.datasets.datasets import get_dataset
from apps.jobs.api import JobSerializer
from apps.sites.models import Role
from apps.sites.rest import SiteAPI
from apps.training import catalogue, exchange, files, reviews, runs, versions
from apps.training.archive import strict_json
from apps.training.models import Activation, ModelVersion, Run, Trial
from apps.training.sensitivity import sensitivity
from apps.training.trials import time_left, trials_of


class RunRequestSerializer(serializers.Serializer):
    task = serializers.CharField(help_text="A name from the catalogue, such as forecast or curves.")
    dataset = serializers.CharField(required=False, help_text="Its name, for a task that trains on a data set.")
    model = serializers.CharField(required=False)
    tuner = serializers.CharField(required=False, help_text="With no tuner, budget or limit, the defaults are fitted.")
    until = serializers.CharField(required=False, help_text="ISO 8601, in mine time unless it has an offset.")
    budget_seconds = serializers.FloatField(required=False)
    trial_limit = serializers.IntegerField(required=False)
    seed = serializers.IntegerField(required=False)
    ranges = serializers.DictField(child=serializers.ListField(child=serializers.CharField()), required=False)
    options = serializers.DictField(required=False)
    activate = serializers.BooleanField(required=False)


class RunSerializer(serializers.ModelSerializer):
    dataset: Any = serializers.StringRelatedField()
    job = JobSerializer()
    version = serializers.SerializerMethodField(help_text="Its best model, once it has ended.")

    class Meta:
        model = Run
        exclude = ["site", "created_by"]

    def get_version(self, run: Run) -> int | None:
        return getattr(run.best_version, "pk", None) if run.job.is_finished else None


class RunDetailSerializer(RunSerializer):
    seconds_left = serializers.SerializerMethodField()
    sensitivity = serializers.SerializerMethodField()

    def get_seconds_left(self, run: Run) -> float | None:
        return time_left(run, trials_of(run))

    def get_sensitivity(self, run: Run) -> dict[str, float]:
        return sensitivity(run, trials_of(run))


class TrialSerializer(serializers.ModelSerializer):
    state = serializers.CharField(help_text="running, stopped, done or failed")

    class Meta:
        model = Trial
        exclude = ["id", "run", "claim", "deaths"]


class VersionSerializer(exchange.RecordSerializer):
    dataset: Any = serializers.StringRelatedField()
    is_active = serializers.BooleanField()

    class Meta:
        model = ModelVersion
        exclude = ["site", "file"]


class ModelFileSerializer(serializers.Serializer):
    file = serializers.FileField()
    dataset = serializers.CharField(default="", help_text="Its name, for a model that belongs to a data set.")


class ActivationSerializer(serializers.ModelSerializer):
    dataset: Any = serializers.StringRelatedField()

    class Meta:
        model = Activation
        exclude = ["id", "site"]


class Catalogue(SiteAPI):
    """The tasks, their models with each setting's default and range, and the tuners."""

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, site: str) -> Response:
        return Response({"tasks": [asdict(task) for task in catalogue.tasks().values()], "tuners": catalogue.TUNERS})


class RunAPI(SiteAPI):
    queryset = Run.objects.select_related("job", "dataset")
    serializer_class: type[RunSerializer] = RunDetailSerializer


class Runs(RunAPI, generics.ListAPIView):
    """Training runs, newest first. Posting starts one."""

    serializer_class = RunSerializer

    @extend_schema(request=RunRequestSerializer, responses={201: RunSerializer})
    def post(self, request: Request, site: str) -> Response:
        arguments = strict_json(self.given(RunRequestSerializer))
        task = catalogue.find_task(arguments.pop("task")).name
        if "dataset" in arguments:
            arguments["dataset"] = get_dataset(arguments["dataset"], task, self.site)
        if "until" in arguments:
            arguments["until"] = self.site.parse_time(arguments["until"])
        run = runs.start_run(self.site, task, self.user, **arguments)
        return Response(RunSerializer(run).data, status.HTTP_201_CREATED)


class OneRun(RunAPI, generics.RetrieveAPIView):
    """A run's progress, and how much each setting has mattered."""


class Cancel(RunAPI):
    """Stop the run, keeping its best model so far."""

    @extend_schema(request=None)
    def post(self, request: Request, site: str, pk: int) -> Response:
        runs.cancel_run(self.get_object())
        return Response(self.get_serializer(self.get_object()).data)


class Resume(RunAPI):
    """Carry on with a run that was cancelled or failed."""

    @extend_schema(request=None)
    def post(self, request: Request, site: str, pk: int) -> Response:
        runs.resume_run(self.get_object())
        return Response(self.get_serializer(self.get_object()).data)


class Trials(SiteAPI, generics.ListAPIView):
    """A run's trials in order. Each point of a curve is the share done, the training loss and the validation loss."""

    serializer_class = TrialSerializer

    def get_queryset(self) -> QuerySet[Trial]:
        if not hasattr(self, "site"):
            return Trial.objects.none()
        return get_object_or_404(Run, site=self.site, pk=self.kwargs["pk"]).trials.all()


class VersionAPI(SiteAPI):
    serializer_class = VersionSerializer

    def get_queryset(self) -> QuerySet[ModelVersion]:
        return versions.listed_versions(self.site) if hasattr(self, "site") else ModelVersion.objects.none()


class Versions(VersionAPI, generics.ListAPIView):
    """Model versions, newest first. Posting an exported file imports it, without activating it."""

    parser_classes = [parsers.MultiPartParser]

    @extend_schema(request=ModelFileSerializer, responses={201: VersionSerializer})
    def post(self, request: Request, site: str) -> Response:
        given = self.given(ModelFileSerializer)
        version = exchange.import_version(self.site, given["file"], self.user, given["dataset"])
        return Response(VersionSerializer(version).data, status.HTTP_201_CREATED)


class OneVersion(VersionAPI, generics.RetrieveAPIView):
    """A version's data, settings and scores."""


class VersionFile(VersionAPI):
    """The version as a file that another site can import."""

    read_role = Role.ENGINEER

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, site: str, pk: int) -> FileResponse:
        return files.download(self.get_object())


class VersionActivation(VersionAPI):
    @extend_schema(request=None)
    def post(self, request: Request, site: str, pk: int) -> Response:
        """Make this the active version."""
        versions.activate(self.get_object(), self.user)
        return Response(self.get_serializer(self.get_object()).data)

    def delete(self, request: Request, site: str, pk: int) -> Response:
        """Go back to the version that was active before this one."""
        versions.undo_activation(self.get_object(), self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class ModelReviewSerializer(serializers.Serializer):
    why = serializers.CharField(read_only=True, help_text="What has changed; blank if it is not up for review.")
    note = serializers.CharField(write_only=True, default="", allow_blank=True, help_text="Why it still holds.")


class VersionReview(VersionAPI):
    serializer_class: Any = ModelReviewSerializer

    def get(self, request: Request, site: str, pk: int) -> Response:
        """Whether sensors that it reads were moved, replaced or retired."""
        return Response({"why": reviews.in_words(reviews.changes_to_review(self.get_object()))})

    def post(self, request: Request, site: str, pk: int) -> Response:
        """Keep it all the same."""
        version, given = self.get_object(), self.given(ModelReviewSerializer)
        reviews.keep_after_review(version, self.user, given["note"])
        return self.get(request, site, pk)


class Activations(SiteAPI, generics.ListAPIView):
    """Who activated which version, and who undid it, newest first."""

    queryset = Activation.objects.select_related("dataset")
    serializer_class = ActivationSerializer
