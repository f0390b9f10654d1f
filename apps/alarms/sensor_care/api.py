from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response

from apps.alarms import calibration_mode, moves
from apps.alarms.limits import edit_sensor
from apps.alarms.sensor_care import serializers as care
from apps.sensors.api import SELECTION, SensorSerializer
from apps.sensors.calibrations import chosen_calibrations, due_dates
from apps.sensors.history import history_of
from apps.sensors.models import Calibration, Sensor
from apps.sensors.presets import PRESETS
from apps.sensors.selection import named_sensors
from apps.sites.models import Role
from apps.sites.rest import SiteAPI


class CareAPI(SiteAPI):
    queryset: Any = Sensor.objects.all()
    serializer_class: Any = SensorSerializer

    def answer(self, shown: Any, many: bool = False, status: int = 200) -> Response:
        return Response(self.get_serializer(shown, many=many).data, status=status)


class OneSensor(CareAPI, generics.RetrieveUpdateAPIView):
    """A sensor. Giving a limit or a preset confirms its limits, and a job re-evaluates what that touches."""

    http_method_names = ["get", "patch", "head", "options"]
    serializer_class = care.SensorEditSerializer

    def perform_update(self, serializer: Any) -> None:
        edit_sensor(serializer.instance, self.user, **serializer.validated_data)


class History(CareAPI):
    """A sensor's limits, places and neighbours through time, and who changed them."""

    serializer_class = care.HistorySerializer

    def get(self, request: Request, site: str, pk: int) -> Response:
        return self.answer(history_of(self.get_object()))


class Presets(CareAPI):
    """The legal presets. Check each against the law in force."""

    serializer_class = care.PresetSerializer
    pagination_class = None

    @extend_schema(responses=care.PresetSerializer(many=True))
    def get(self, request: Request, site: str) -> Response:
        return self.answer(PRESETS.values(), many=True)


class Move(CareAPI):
    """Place or move a sensor. What is left out stays as it is."""

    @extend_schema(request=care.MoveSerializer)
    def post(self, request: Request, site: str, pk: int) -> Response:
        sensor = self.get_object()
        moves.move_sensor(sensor, self.user, **self.given(care.MoveSerializer))
        return self.answer(sensor)


class Replace(CareAPI):
    """Put another instrument in a sensor's place. The answer is the sensor that now reports from there."""

    @extend_schema(request=care.ReplaceSerializer)
    def post(self, request: Request, site: str, pk: int) -> Response:
        return self.answer(moves.replace_sensor(self.get_object(), self.user, **self.given(care.ReplaceSerializer))[0])


class Retire(CareAPI):
    """Take a sensor out of service. Its history stays."""

    @extend_schema(request=care.WhenAndWhy)
    def post(self, request: Request, site: str, pk: int) -> Response:
        sensor = self.get_object()
        moves.retire_sensor(sensor, self.user, **self.given(care.WhenAndWhy))
        return self.answer(sensor)


class CalibrationAPI(CareAPI):
    write_role = Role.OPERATOR
    serializer_class = care.CalibrationSerializer

    def get_queryset(self) -> Any:
        return chosen_calibrations(self.site, self.request.GET) if hasattr(self, "site") else Calibration.objects.none()

    def create(self, act: Any, serializer: Any) -> Response:
        given = self.given(serializer)
        made = act(named_sensors(self.site, given.pop("sensors")), self.user, **given)
        return self.answer(made, many=True, status=201)


class Calibrations(CalibrationAPI, generics.ListAPIView):
    @extend_schema(parameters=SELECTION)
    def get(self, request: Request, *arguments: Any, **named: Any) -> Response:
        """The calibration log, newest first."""
        return self.list(request)

    @extend_schema(request=care.StartSerializer, responses={201: care.CalibrationSerializer(many=True)})
    def post(self, request: Request, site: str) -> Response:
        """Put the named sensors in calibration mode, from now."""
        return self.create(calibration_mode.start_calibration, care.StartSerializer)


class CalibrationsDone(CalibrationAPI):
    """Log calibrations that were done without calibration mode."""

    pagination_class = None

    @extend_schema(request=care.DoneSerializer, responses={201: care.CalibrationSerializer(many=True)})
    def post(self, request: Request, site: str) -> Response:
        return self.create(calibration_mode.log_calibration, care.DoneSerializer)


class EndCalibration(CalibrationAPI):
    """End calibration mode, or add the result afterwards."""

    @extend_schema(request=care.ResultSerializer)
    def post(self, request: Request, site: str, pk: int) -> Response:
        calibration = get_object_or_404(Calibration, sensor__site=self.site, pk=pk)
        calibration_mode.end_calibration(calibration, self.user, **self.given(care.ResultSerializer))
        return self.answer(calibration)


class CalibrationsDue(CareAPI):
    """When each sensor's next calibration is due, the soonest first."""

    serializer_class = care.DueSerializer
    pagination_class = None

    @extend_schema(responses=care.DueSerializer(many=True))
    def get(self, request: Request, site: str) -> Response:
        return self.answer(due_dates(self.site), many=True)
