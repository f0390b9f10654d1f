from django.core.checks import Tags
from django.core.management.commands import migrate


class Command(migrate.Command):
    requires_system_checks = [Tags.database, Tags.models]  # the others import every view, which takes a second
