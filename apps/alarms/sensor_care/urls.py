from django.urls import path

from apps.alarms.sensor_care import api as endpoints
from apps.alarms.sensor_care import views

pages = [
    path("sensors/<int:pk>/limits/", views.limits, name="limits"),
    path("sensors/<int:pk>/place/", views.place, name="sensor-place"),
    path("presets/", views.presets, name="presets"),
    path("presets/apply/", views.apply_preset, name="apply-preset"),
    path("calibrations/", views.calibrations, name="calibrations"),
    path("calibrations/<int:pk>/", views.calibration, name="calibration"),
    path("calibrations.csv", views.calibrations_file, name="calibrations-csv"),
]
api = [
    path("sensors/<int:pk>/", endpoints.OneSensor.as_view(), name="api-sensor"),
    path("sensors/<int:pk>/history/", endpoints.History.as_view(), name="api-sensor-history"),
    path("sensors/<int:pk>/move/", endpoints.Move.as_view(), name="api-sensor-move"),
    path("sensors/<int:pk>/replace/", endpoints.Replace.as_view(), name="api-sensor-replace"),
    path("sensors/<int:pk>/retire/", endpoints.Retire.as_view(), name="api-sensor-retire"),
    path("presets/", endpoints.Presets.as_view(), name="api-presets"),
    path("calibrations/", endpoints.Calibrations.as_view(), name="api-calibrations"),
    path("calibrations/done/", endpoints.CalibrationsDone.as_view(), name="api-calibrations-done"),
    path("calibrations/due/", endpoints.CalibrationsDue.as_view(), name="api-calibrations-due"),
    path("calibrations/<int:pk>/end/", endpoints.EndCalibration.as_view(), name="api-calibration-end"),
]
