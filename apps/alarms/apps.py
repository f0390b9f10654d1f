from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate

from apps.alarms.log_guard import guard_log, release_log


class AlarmsConfig(AppConfig):
    name = "apps.alarms"

    def ready(self) -> None:
        pre_migrate.connect(release_log, sender=self)
        post_migrate.connect(guard_log, sender=self)
