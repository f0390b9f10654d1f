import io

import pytest
from django.core.management import CommandError, call_command

from apps.alarms.models import Alarm, Destination, Message
from apps.feeds.playing import Players
from apps.feeds.watchdog import check_site
from apps.sensors import store
from apps.sensors.register import change_sensor
from apps.sites.models import Role, Site
from tests.feeds.conftest import API
from tests.history import MINUTE, START, add_sensor, each_minute, upload

VALUES = [0.1, 0.6, 0.1, 0.1, 0.1, 1.4, 1.2, 0.1, 0.1, 0.1]


@pytest.fixture
def sensor(site):
    upload(sensor := add_sensor(site), each_minute(VALUES))
    return sensor


def run(*arguments):
    call_command("replay", "--site", "test-mine", *arguments, stdout=(printed := io.StringIO()), stderr=io.StringIO())
    return printed.getvalue().splitlines()


def test_new_limits_are_tried_on_a_copy_and_the_mine_is_untouched(site, sensor):
    before = list(site.alarms.values())
    run("--wait")
    replay = site.replays.get()
    change_sensor(replay.copy.sensors.get(), None, warning=0.4, alarm=0.5)
    assert {"sensor,level,original,replayed", "T1,alarm,1,2"} <= set(run("--start", replay.pk))
    assert store.read(replay.copy.sensors.get()).times.tolist() == store.read(sensor).times.tolist()
    run("--remove", replay.pk)
    assert (list(site.alarms.values()), list(Site.objects.all())) == (before, [site])
    with pytest.raises(CommandError, match="no readings in that period"):
        run("--from", "2026-04-01")


def test_a_drill_is_live_at_speed_and_pages_nobody(site, sensor, member, clock):
    clock.now = began = START + 1000 * MINUTE
    administrator, players = member(Role.ADMINISTRATOR), Players()
    request = {"from": "2026-03-14", "to": "2026-03-15", "speed": 60}
    url = f"{API}/replays/{administrator.post(f'{API}/replays/', request, 'application/json').json()['id']}/"
    copy = site.replays.get().copy
    for at in (site, copy):
        Destination.objects.create(site=at, name="Pager", url="json://127.0.0.1:1", takes_drills=True)
    clock.now += 5500
    players.advance()
    alarm = Alarm.objects.current().get(site=copy, level="alarm")
    assert (alarm.start_time, alarm.needs_answer, alarm.is_open) == (began + 5000, True, True)
    clock.now += 5000
    Players().advance()  # as after a restart
    assert (administrator.get(url).json()["state"], store.read(copy.sensors.get()).values.tolist()) == (
        "finished",
        VALUES,
    )
    check_site(copy, 0, clock.now + 60 * MINUTE)
    assert (copy.alerts.count(), Message.objects.count(), copy.members.get().role) == (0, 0, Role.ENGINEER)
    assert "nothing here pages anybody" in administrator.get(copy.get_absolute_url()).text
    administrator.delete(f"{API}/members/{administrator.user.username}/")
    assert administrator.get(copy.get_absolute_url()).status_code == 404
