"""The lock on a site's row. Taking it before any of the site's other rows rules out a deadlock with its feeds."""

from typing import Any

from django.db import connection
from django.db.models import QuerySet

from apps.sites.models import Site
from minesafety.statements import Statement


def lock(site: Site) -> None:
    """Within a transaction: wait for others who are changing the site. SQLite has done so already."""
    if connection.features.has_select_for_update:
        _locking.rows(site.pk)


@Statement
def _locking(site_id: int) -> QuerySet[Site, Any]:
    return Site.objects.select_for_update(no_key=True).filter(pk=site_id).order_by().values_list("pk")
