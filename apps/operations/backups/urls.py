from django.urls import path

from apps.operations.backups import api, views

outside_sites = [
    path("backups/", views.backups, name="backups"),
    path("backups/<str:name>", views.download, name="backup-file"),
    path("api/v1/backups/", api.Backups.as_view(), name="api-backups"),
    path("api/v1/backups/<str:name>", api.OneBackup.as_view(), name="api-backup"),
]
