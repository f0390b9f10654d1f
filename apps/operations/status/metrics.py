"""Prometheus metrics. Each is read from the database when asked for, so one address speaks for every process."""

import shutil
from collections.abc import Iterable, Iterator, Sequence

from django.conf import settings
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from apps.feeds.heartbeats import parts
from apps.operations.status.checks import lane_loads, real_feeds, run_checks

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class Installation(Collector):
    def collect(self) -> Iterator[Metric]:
        checks = [([check.name], check.is_ok) for check in run_checks()]
        yield _family("check_ok", "1 if the check passes, 0 if it fails or cannot be made.", ["check"], checks)
        seen = [([part.name], part.seen_at / 1000) for part in parts() if part.seen_at]
        yield _family("part_seen_timestamp_seconds", "When the part last said that it runs.", ["part"], seen)
        yield from _jobs()
        yield from _feeds()
        usage = shutil.disk_usage(settings.HOME)
        yield _family("disk_free_bytes", "Free space for the data folder.", [], [([], usage.free)])
        yield _family("disk_size_bytes", "The size of the data folder's disk.", [], [([], usage.total)])


def exposition() -> bytes:
    return generate_latest(Installation())


def _jobs() -> Iterator[Metric]:
    loads = lane_loads()
    for name, meaning, values in (
        ("jobs_waiting", "Jobs in the queue.", [load.waiting for load in loads]),
        ("jobs_running", "Jobs that a worker has.", [load.running for load in loads]),
        ("jobs_longest_wait_seconds", "How long the oldest has waited.", [load.longest_wait for load in loads]),
    ):
        yield _family(name, meaning, ["lane"], zip(([load.lane] for load in loads), values, strict=True))


def _feeds() -> Iterator[Metric]:
    labels = ["site", "feed", "id"]  # two feeds may share a name
    feeds = [([one.feed.site.slug, one.name, str(one.feed.pk)], one) for one in real_feeds()]
    well = [(named, one.is_well) for named, one in feeds]
    yield _family("feed_ok", "0 if it is lost, connecting or refusing.", labels, well)
    newest = [(named, one.newest / 1000) for named, one in feeds if one.newest]
    yield _family("feed_newest_timestamp_seconds", "The time of its newest reading.", labels, newest)
    sensors = [(named, one.sensors) for named, one in feeds]
    yield _family("feed_sensors", "Sensors that depend on it.", labels, sensors)
    silent = [(named, one.silent) for named, one in feeds]
    yield _family("feed_silent_sensors", "Those of them with no current reading.", labels, silent)
    refused = [(named, one.feed.refused_count) for named, one in feeds]
    yield _family("feed_refused_total", "Rows and files that were not stored.", labels, refused)


def _family(name: str, meaning: str, labels: list[str], samples: Iterable[tuple[Sequence[str], float]]) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"minesafety_{name}", meaning, labels=labels)
    for values, sample in samples:
        family.add_metric(values, sample)
    return family
