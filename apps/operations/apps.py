from django.apps import AppConfig, apps
from django.db.models.signals import pre_migrate


class OperationsConfig(AppConfig):
    name = "apps.operations"

    def ready(self) -> None:
        # The signal is sent only for apps that have models.
        pre_migrate.connect(_refuse_later_database, sender=apps.get_app_config("sites"))


def _refuse_later_database(using: str, **details: object) -> None:
    from apps.operations.backups.schema import refuse_later_database  # which other commands need not load

    refuse_later_database(using)
