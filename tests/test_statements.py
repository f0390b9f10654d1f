from apps.sensors.models import Sensor
from minesafety.statements import Statement


def test_a_query_that_is_built_once_still_follows_its_arguments_and_the_data(site):
    builds = []

    @Statement
    def later(site_id, after):
        builds.append(site_id)
        return Sensor.objects.filter(site=site_id, last_time__gt=after)

    Sensor.objects.create(site=site, tag="early", last_time=1)
    assert [sensor.tag for sensor in later.instances(site.pk, after=0)] == ["early"]
    Sensor.objects.create(site=site, tag="late", last_time=2**50, retirements=[5])
    assert [(one.tag, one.retirements) for one in later.instances(site.pk, after=1)] == [("late", [5])]
    assert later.instances(site.pk + 1, after=0) == []
    assert builds == [site.pk, site.pk + 1]
