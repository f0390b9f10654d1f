import pytest

from apps.anomalies.sets import own_set
from tests.anomalies.mine import BLOCK, ROOF_FALL, background, load
from worker.tasks.curves_jobs import catch_up


@pytest.fixture
def episodes(site):
    """The site's own set: three calibrations of T1, then a roof fall that T2 confirms."""
    first, second = background(), background(seed=1)
    for minute in (200, 400, 600):
        first[minute : minute + len(BLOCK)] += BLOCK
    first[800 : 800 + len(ROOF_FALL)] += ROOF_FALL
    second[805 : 805 + len(ROOF_FALL)] += 0.25 * ROOF_FALL
    load(site, T1=first, T2=second)
    catch_up(site)
    return own_set(site)


@pytest.fixture
def api(episodes):
    return f"/api/v1/sites/{episodes.site.slug}/curve-sets/{episodes.pk}/"
