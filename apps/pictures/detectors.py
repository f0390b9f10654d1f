"""Which detector a site's cameras use."""

from datetime import datetime

from apps.pictures.sets import TASK
from apps.sites.models import Site
from apps.training.models import Activation, ModelVersion


def detector_version(site: Site, as_of: datetime | None = None) -> ModelVersion | None:
    """Of the versions that are active on the site's sets, the last to be activated. None means the shipped one.

    One that lost to its baseline may raise no alerts, so it is passed over: the cameras must not go blind.
    """
    every = Activation.objects.filter(site=site, task=TASK)
    standing = every.filter(at__lte=as_of).exclude(undone_at__lte=as_of) if as_of else every.filter(undone_at=None)
    seen = set()
    for dataset, version, is_good in standing.values_list("dataset", "version", "version__beats_baseline"):
        if is_good and dataset not in seen:
            return ModelVersion.objects.get(pk=version)
        seen.add(dataset)
    return None
