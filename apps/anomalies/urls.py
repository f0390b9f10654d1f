from django.urls import path

from apps.anomalies import api as endpoints
from apps.anomalies import labelling, views

SET = "labelling/<int:dataset>/"
API_SET = "curve-sets/<int:dataset>/"

pages = [
    path("labelling/", views.start, name="anomalies"),
    path("labelling/alarm/", views.label_alarm, name="label-alarm"),
    path(SET, labelling.page, name="labelling"),
    path(SET + "queue/", labelling.queue, name="labelling-queue"),
    path(SET + "cards/<int:pk>/", labelling.card, name="labelling-card"),
    path(SET + "browse/", labelling.browse, name="labelling-browse"),
    path(SET + "groups/", labelling.groups, name="groups"),
    path(SET + "episodes/", views.episodes, name="episodes"),
    path(SET + "results/", views.results, name="curve-results"),
    path(SET + "thresholds/", views.thresholds, name="thresholds"),
    path(SET + "files/", views.files, name="curve-files"),
    path(SET + "classes/", views.new_class, name="curve-class"),
    path(SET + "<slug:kind>.csv", views.download, name="curve-download"),
]
api = [
    path("thresholds/", endpoints.Thresholds.as_view(), name="api-thresholds"),
    path("curve-sets/", endpoints.CurveSets.as_view(), name="api-curve-sets"),
    path(API_SET + "episodes/", endpoints.Episodes.as_view(), name="api-episodes"),
    path(API_SET + "episodes/<int:pk>/", endpoints.OneEpisode.as_view(), name="api-episode"),
    path(API_SET + "labels/", endpoints.Labels.as_view(), name="api-labels"),
    path(API_SET + "labels/undo/", endpoints.Undo.as_view(), name="api-labels-undo"),
    path(API_SET + "labels/import/", endpoints.LabelFile.as_view(), name="api-labels-import"),
    path(API_SET + "classes/", endpoints.Classes.as_view(), name="api-curve-classes"),
    path(API_SET + "<slug:kind>.csv", endpoints.Download.as_view(), name="api-curve-download"),
]
