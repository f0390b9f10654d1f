from collections import defaultdict

from apps.sites.models import Site

USUAL_DELAY = 60_000
Delays = dict[int | None, int]


def feed_delays(site: Site) -> Delays:
    """The milliseconds that a reading may spend on its way here, by its sensor's `fed_by`."""
    stated: Delays = {pk: 1000 * seconds for pk, seconds in site.feeds.values_list("pk", "delay_seconds")}
    return defaultdict(lambda: USUAL_DELAY, stated)
