from django.urls import path

from apps.training import api as endpoints
from apps.training import views

pages = [
    path("training/", views.studio, name="studio"),
    path("training/runs/<int:pk>/", views.run, name="run"),
    path("training/runs/<int:pk>/chart/", views.run_chart, name="run-chart"),
    path("training/runs/<int:pk>/cancel/", views.cancel, name="run-cancel"),
    path("training/runs/<int:pk>/resume/", views.resume, name="run-resume"),
    path("training/models/compare/", views.compare, name="version-compare"),
    path("training/models/import/", views.import_, name="version-import"),
    path("training/models/<int:pk>/", views.version, name="version"),
    path("training/models/<int:pk>/activate/", views.activate, name="version-activate"),
    path("training/models/<int:pk>/undo/", views.undo, name="version-undo"),
    path("training/models/<int:pk>/review/", views.review, name="version-review"),
    path("training/models/<int:pk>/export/", views.export, name="version-export"),
]
api = [
    path("training/catalogue/", endpoints.Catalogue.as_view(), name="api-catalogue"),
    path("training/runs/", endpoints.Runs.as_view(), name="api-runs"),
    path("training/runs/<int:pk>/", endpoints.OneRun.as_view(), name="api-run"),
    path("training/runs/<int:pk>/trials/", endpoints.Trials.as_view(), name="api-trials"),
    path("training/runs/<int:pk>/cancel/", endpoints.Cancel.as_view(), name="api-run-cancel"),
    path("training/runs/<int:pk>/resume/", endpoints.Resume.as_view(), name="api-run-resume"),
    path("training/models/", endpoints.Versions.as_view(), name="api-versions"),
    path("training/models/<int:pk>/", endpoints.OneVersion.as_view(), name="api-version"),
    path("training/models/<int:pk>/file/", endpoints.VersionFile.as_view(), name="api-version-file"),
    path("training/models/<int:pk>/activation/", endpoints.VersionActivation.as_view(), name="api-version-activation"),
    path("training/models/<int:pk>/review/", endpoints.VersionReview.as_view(), name="api-version-review"),
    path("training/activations/", endpoints.Activations.as_view(), name="api-activations"),
]
