"""Every URL of the product, found from the resolver, with real objects behind its ids."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.urls import URLResolver, get_resolver, reverse

from apps.anomalies.sets import episodes_of, sets_of
from apps.heating.models import Sample
from apps.pictures import sets as picture_sets
from apps.pictures.models import Picture
from apps.sensors.calibrations import chosen_calibrations
from apps.sites.models import Site
from apps.training.models import ModelVersion

# A site's objects, by the word that comes before their id in a path.
OBJECTS: dict[str, Callable[[Site], Any]] = {
    "sensors": lambda site: site.sensors.filter(kind="methane"),
    "alarms": lambda site: site.alarms.all(),
    "calibrations": lambda site: chosen_calibrations(site, {}),
    "alerts": lambda site: site.alerts.all(),
    "action-plans": lambda site: site.action_plans.all(),
    "notifications": lambda site: site.destinations.all(),
    "destinations": lambda site: site.destinations.all(),
    "stored": lambda site: site.reports.all(),
    "reports": lambda site: site.reports.all(),
    "hand-held": lambda site: site.hand_readings.all(),
    "displays": lambda site: site.displays.all(),
    "tokens": lambda site: site.tokens.filter(user=None),
    "plans": lambda site: site.plans.all(),
    "feeds": lambda site: site.feeds.all(),
    "replays": lambda site: site.replays.all(),
    "jobs": lambda site: site.jobs.all(),
    "uploads": lambda site: site.uploads.all(),
    "imports": lambda site: site.imports.order_by("-size"),
    "runs": lambda site: site.runs.all(),
    "models": lambda site: ModelVersion.objects.filter(site=site),
    "backtest": lambda site: site.studies.filter(kind="backtest"),
    "studies": lambda site: site.studies.all(),
    "labelling": sets_of,
    "curve-sets": sets_of,
    "cards": episodes_of,
    "episodes": episodes_of,
    "pictures": picture_sets.sets_of,
    "picture-sets": picture_sets.sets_of,
    "picture": lambda site: Picture.objects.filter(dataset=picture_sets.sets_of(site).first()),
    "zones": lambda site: site.fire_zones.all(),
    "cameras": lambda site: site.cameras.all(),
    "events": lambda site: site.fire_events.all(),
    "stills": lambda site: site.sightings.all(),
    "clips": lambda site: site.clips.all(),
    "points": lambda site: site.sampling_points.exclude(samples=None),
    "samples": lambda site: Sample.objects.filter(point=OBJECTS["points"](site).first()),
    "machines": lambda site: site.machines.all(),
    "maintenance": lambda site: site.machines.all()[0].entries.all(),
    "attachments": lambda site: site.machines.all()[0].attachments.all(),
    "fault-sets": lambda site: site.datasets.exclude(run_files=None),
    "run-files": lambda site: site.datasets.exclude(run_files=None)[0].run_files.all(),
    "predictions": lambda site: site.jobs.filter(function__endswith="faults_predictions.predict_job"),
}
NEED_A_SENSOR = {"labelling-browse"}


@dataclass(frozen=True)
class Route:
    name: str
    pattern: str

    @property
    def is_api(self) -> bool:
        return self.pattern.startswith("api/v1/")

    @property
    def is_within_site(self) -> bool:
        return "<str:site>" in self.pattern

    def ids(self, site: Site) -> dict[str, Any]:
        """What names one of the site's objects. A KeyError means that a new kind needs its line in OBJECTS."""
        pairs = re.findall(r"([\w-]+)/<int:(\w+)>", self.pattern)
        found = {name: OBJECTS[word](site)[:1].get().pk for word, name in pairs}
        return found | ({"username": site.members.all()[0].user.username} if ":username>" in self.pattern else {})

    def url(self, site: Site, ids: dict[str, Any]) -> str:
        kind = {"kind": "labels"} if ":kind>" in self.pattern else {}
        query = {"sensor": OBJECTS["sensors"](site)[0].tag} if self.name in NEED_A_SENSOR else None
        return reverse(self.name, kwargs={"site": site.slug, **ids, **kind}, query=query)


def routes(patterns: Iterable[Any] | None = None, prefix: str = "") -> Iterator[Route]:
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, prefix + str(entry.pattern))
        else:
            yield Route(entry.name or "", prefix + str(entry.pattern))
