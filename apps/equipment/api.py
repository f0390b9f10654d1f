from functools import cached_property
from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, parsers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.equipment import attachments, log, serializers, sets, uploads
from apps.equipment.fleet import horizon_from, standings
from apps.equipment.memory import LIFE_COLUMNS
from apps.equipment.models import Attachment, Entry, Machine
from apps.equipment.register import save_machine
from apps.equipment.register_files import upload_table
from apps.equipment.trend import trend_of
from apps.jobs.api import JobSerializer
from apps.sensors.charts import numbers
from apps.sites.models import Role
from apps.sites.rest import SiteAPI

WITHIN = OpenApiParameter("within", float, description="The risk is that of failing within so many running hours.")


class EquipmentAPI(SiteAPI):
    queryset: Any = Machine.objects.prefetch_related("channels__sensor")
    serializer_class: Any = serializers.MachineSerializer

    @cached_property
    def machine(self) -> Machine:
        return get_object_or_404(self.site.machines, pk=self.kwargs["pk"])

    def answer(self, shown: Any, status: int = 200) -> Response:
        return Response(self.get_serializer(shown).data, status)

    def save(self, machine: Machine | None) -> Machine:
        given = self.given(serializers.MachineSerializer, partial=machine is not None)
        links = given.pop("channels", None)
        sensors = (
            None if links is None else [(one.get("sensor", {}).get("tag", ""), one.get("role", "")) for one in links]
        )
        return save_machine(self.site, machine, sensors, **given)


class RowsAPI(EquipmentAPI, generics.ListAPIView):
    def get_queryset(self) -> Any:
        """Only for the schema: each view finds its own rows."""
        return self.queryset


@extend_schema(parameters=[WITHIN])
class Fleet(RowsAPI):
    """Every machine's scores, the most pressing first. What is not known is null."""

    serializer_class = serializers.MachineStandingSerializer

    def filter_queryset(self, queryset: Any) -> Any:
        return standings(self.site, horizon_from(self.request.GET.get("within")))


class Machines(EquipmentAPI, generics.ListAPIView):
    """The register."""

    def post(self, request: Request, site: str) -> Response:
        """Add a machine. It is scored as soon as it has readings, with no training."""
        return self.answer(self.save(None), 201)


class OneMachine(EquipmentAPI, generics.RetrieveAPIView):
    def patch(self, request: Request, site: str, pk: int) -> Response:
        """`sensors` replaces those that it has."""
        return self.answer(self.save(self.machine))


class RegisterTable(EquipmentAPI):
    """Import `machine,kind,place,sensor,role`, or `machine,time,event,fault,note`."""

    parser_classes = [parsers.MultiPartParser]

    @extend_schema(request=serializers.RegisterTableSerializer, responses=serializers.TableOutcomeSerializer)
    def post(self, request: Request, site: str) -> Response:
        return Response(
            {"detail": upload_table(self.site, self.user, **self.given(serializers.RegisterTableSerializer))}
        )


class Scores(EquipmentAPI):
    """One machine's scores."""

    serializer_class = serializers.MachineStandingSerializer

    @extend_schema(parameters=[WITHIN])
    def get(self, request: Request, site: str, pk: int) -> Response:
        return self.answer(standings(self.site, horizon_from(request.GET.get("within")), only=self.machine.pk)[0])


class MachineTrend(EquipmentAPI):
    """Its scores over the last 90 days of its readings."""

    serializer_class = serializers.MachineTrendSerializer

    def get(self, request: Request, site: str, pk: int) -> Response:
        trend = trend_of(self.machine)
        healths = zip(trend.health_times.tolist(), trend.healths.tolist(), strict=True)
        lives = zip(trend.life_times.tolist(), numbers(trend.lives), strict=True)
        life = [{"time": time, **dict(zip(LIFE_COLUMNS, row, strict=True))} for time, row in lives]  # type: ignore[call-overload]
        return self.answer({"health": [{"time": time, "health": health} for time, health in healths], "life": life})


class Log(RowsAPI):
    """Its failures, repairs and inspections, newest first."""

    queryset = Entry.objects.none()
    serializer_class = serializers.MaintenanceSerializer

    def filter_queryset(self, queryset: Any) -> Any:
        return self.machine.entries.all()

    @extend_schema(request=serializers.NewMaintenanceSerializer)
    def post(self, request: Request, site: str, pk: int) -> Response:
        """A repair resets its scores and ends its alerts."""
        entry, is_new = log.log_event(self.machine, self.user, **self.given(serializers.NewMaintenanceSerializer))
        return self.answer(entry, 201 if is_new else 200)


class OneEntry(EquipmentAPI):
    serializer_class = serializers.MaintenanceSerializer

    def delete(self, request: Request, site: str, pk: int, entry: int) -> Response:
        """Withdraw a mistaken entry. It stays in the log, marked."""
        log.withdraw(get_object_or_404(self.machine.entries, pk=entry), self.user)
        return Response(status=204)


class Attachments(RowsAPI):
    """Its recordings and photos, newest first."""

    queryset = Attachment.objects.none()
    serializer_class = serializers.AttachmentSerializer
    parser_classes = [parsers.MultiPartParser]
    write_role = Role.OPERATOR

    def filter_queryset(self, queryset: Any) -> Any:
        return self.machine.attachments.defer("encoded")

    @extend_schema(request=serializers.NewAttachmentSerializer)
    def post(self, request: Request, site: str, pk: int) -> Response:
        added = attachments.attach(self.machine, self.user, **self.given(serializers.NewAttachmentSerializer))
        return self.answer(added, 201)


class OneAttachment(EquipmentAPI):
    @extend_schema(operation_id="machines_attachment_download", responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, site: str, pk: int, attachment: int) -> HttpResponseBase:
        """The file as it came."""
        return attachments.download(get_object_or_404(self.machine.attachments, pk=attachment))

    def delete(self, request: Request, site: str, pk: int, attachment: int) -> Response:
        attachments.remove(get_object_or_404(self.machine.attachments, pk=attachment))
        return Response(status=204)


class FaultSets(RowsAPI):
    """The data sets that fault models learn from. Train on one by starting a run of the task `faults`."""

    serializer_class = serializers.FaultSetSerializer
    parser_classes = [parsers.MultiPartParser]

    def filter_queryset(self, queryset: Any) -> Any:
        return sets.overviews(self.site)

    @extend_schema(request=serializers.RunsUploadSerializer, responses={202: JobSerializer})
    def post(self, request: Request, site: str) -> Response:
        """Import files in any layout that `import_runs` reads."""
        job = uploads.start_import(self.site, self.user, **self.given(serializers.RunsUploadSerializer))
        return Response(JobSerializer(job).data, 202)


class OneRunFile(EquipmentAPI):
    def delete(self, request: Request, site: str, pk: int, file: int) -> Response:
        """Take an import out of its data set. Models that were trained on it stay."""
        sets.remove_file(get_object_or_404(get_object_or_404(sets.sets_of(self.site), pk=pk).run_files, pk=file))
        return Response(status=204)


class Predictions(EquipmentAPI):
    """Score each unit in a file with the set's active model. The job's result has `columns`, `rows` and `notes`."""

    parser_classes = [parsers.MultiPartParser]

    @extend_schema(request=serializers.PredictionUploadSerializer, responses={202: JobSerializer})
    def post(self, request: Request, site: str, pk: int) -> Response:
        dataset = get_object_or_404(sets.sets_of(self.site), pk=pk)
        given = self.given(serializers.PredictionUploadSerializer)
        job = uploads.start_prediction(dataset, self.user, within=horizon_from(given.pop("within")), **given)
        return Response(JobSerializer(job).data, 202)
