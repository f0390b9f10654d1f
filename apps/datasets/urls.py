from django.urls import path

from apps.datasets import api as endpoints
from apps.datasets import views
from apps.datasets.amendments import Action
from apps.datasets.downloads import DOWNLOADS

pages = [
    path("imports/", views.imports, name="imports"),
    path("imports/uploads/<int:pk>/", views.upload, name="upload"),
    path("imports/uploads/<int:pk>/discard/", views.discard, name="upload-discard"),
    path("imports/<int:pk>/", views.imported_file, name="import"),
    path("imports/<int:pk>/reread/", views.reread, name="import-reread"),
    path("imports/<int:pk>/chart.json", views.chart, name="import-chart"),
    *(path(f"imports/<int:pk>/{what}", views.download, {"what": what}, name=f"import-{what}") for what in DOWNLOADS),
]
api = [
    path("uploads/", endpoints.Uploads.as_view(), name="api-uploads"),
    path("uploads/<int:pk>/", endpoints.OneUpload.as_view(), name="api-upload"),
    path("uploads/<int:pk>/confirm/", endpoints.Confirm.as_view(), name="api-upload-confirm"),
    path("imports/", endpoints.Imports.as_view(), name="api-imports"),
    path("imports/<int:pk>/", endpoints.OneImport.as_view(), name="api-import"),
    path("imports/<int:pk>/withdraw/", endpoints.Amend.as_view(), name="api-import-withdraw"),
    path("imports/<int:pk>/undo/", endpoints.Amend.as_view(amendment=Action.UNDONE), name="api-import-undo"),
    path("imports/<int:pk>/reread/", endpoints.Reread.as_view(), name="api-import-reread"),
    *(
        path(f"imports/<int:pk>/{what}", endpoints.Download.as_view(), {"what": what}, name=f"api-import-{what}")
        for what in DOWNLOADS
    ),
]
