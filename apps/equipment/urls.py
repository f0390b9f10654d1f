from django.urls import path

from apps.equipment import api as endpoints
from apps.equipment import data_views, views

MACHINE, API_MACHINE = "equipment/machines/<int:pk>/", "machines/<int:pk>/"
SET, API_SET = "equipment/fault-sets/<int:pk>/", "fault-sets/<int:pk>/"

pages = [
    path("equipment/", views.fleet, name="fleet"),
    path("equipment/fleet.csv", views.fleet_download, name="fleet-csv"),
    path("equipment/machines/new/", views.edit, name="machine-new"),
    path(MACHINE, views.machine, name="machine"),
    path(MACHINE + "edit/", views.edit, name="machine-edit"),
    path(MACHINE + "trend.json", views.trend, name="machine-trend"),
    path(MACHINE + "maintenance/", views.add_entry, name="machine-log"),
    path(MACHINE + "maintenance/<int:entry>/withdraw/", views.withdraw_entry, name="machine-withdraw"),
    path(MACHINE + "attachments/", views.attach, name="machine-attach"),
    path(MACHINE + "attachments/<int:attachment>/", views.attachment, name="machine-attachment"),
    path("equipment/fault-sets/", data_views.data, name="fault-data"),
    path(SET + "train/", data_views.train, name="fault-train"),
    path(SET + "run-files/<int:file>/remove/", data_views.remove_file, name="fault-file-remove"),
    path(SET + "predict/", data_views.predict, name="fault-predict"),
    path("equipment/predictions/<int:pk>/", data_views.prediction, name="fault-prediction"),
]
api = [
    path("fleet/", endpoints.Fleet.as_view(), name="api-fleet"),
    path("machines/", endpoints.Machines.as_view(), name="api-machines"),
    path("machines/import/", endpoints.RegisterTable.as_view(), name="api-machines-import"),
    path(API_MACHINE, endpoints.OneMachine.as_view(), name="api-machine"),
    path(API_MACHINE + "scores/", endpoints.Scores.as_view(), name="api-machine-scores"),
    path(API_MACHINE + "trend/", endpoints.MachineTrend.as_view(), name="api-machine-trend"),
    path(API_MACHINE + "maintenance/", endpoints.Log.as_view(), name="api-machine-log"),
    path(API_MACHINE + "maintenance/<int:entry>/", endpoints.OneEntry.as_view(), name="api-machine-entry"),
    path(API_MACHINE + "attachments/", endpoints.Attachments.as_view(), name="api-machine-attachments"),
    path(
        API_MACHINE + "attachments/<int:attachment>/", endpoints.OneAttachment.as_view(), name="api-machine-attachment"
    ),
    path("fault-sets/", endpoints.FaultSets.as_view(), name="api-fault-sets"),
    path(API_SET + "run-files/<int:file>/", endpoints.OneRunFile.as_view(), name="api-fault-file"),
    path(API_SET + "predictions/", endpoints.Predictions.as_view(), name="api-fault-predictions"),
]
