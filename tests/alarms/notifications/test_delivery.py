import pytest
from django.db import transaction

from apps.alarms.answers import acknowledge
from apps.alarms.models import Message, Step
from apps.alarms.notifications import delivery
from apps.alarms.notifications.destinations import save_destination
from apps.alarms.plans import set_plan
from apps.alarms.shelving import shelve
from apps.alarms.upkeep import tick
from apps.sensors.readings import Quality
from tests.alarms.live import alert, feed, skip
from tests.history import add_sensor, each_minute, upload


@pytest.fixture
def send(db, monkeypatch):
    """What the watchdog does, with each delivery on this thread, which holds the test's transaction."""

    class Here:
        def __init__(self, args, **options):
            self.start = lambda: delivery.deliver(*args)

    monkeypatch.setattr(delivery, "Thread", Here)
    return tick


def add(site, server, name="Control room", **fields):
    return save_destination(site, None, name=name, url=server.url, **fields)


def titles(webhook):
    return [message["title"] for message in webhook.received]


def test_an_alarm_reaches_mail_and_a_webhook_once_with_its_plan(site, mail, webhook, send):
    add(site, mail, "Deputy", link_base="http://gas.mine.example/")
    add(site, webhook)
    set_plan(site, None, "methane", "Withdraw the crew")
    sensor = add_sensor(site, name="<b>回风巷</b>\nBcc: x")
    for minute in range(2):
        feed(sensor, [1.2], first=minute)
        send()
    [letter], [posted], alarm = mail.received, webhook.received, sensor.alarms.get()
    assert letter["Subject"] == posted["title"] and "ALARM: T1 <b>回风巷</b> Bcc: x" in posted["title"]
    assert (letter["To"], letter["Bcc"]) == ("deputy@mine.example", None)
    assert letter.get_content_type() == "text/plain"
    assert f"http://gas.mine.example{alarm.get_absolute_url()}" in letter.get_content()
    assert "Action plan: Withdraw the crew" in posted["message"]
    assert {event.text for event in alarm.events.filter(kind="notified")} == {"Deputy", "Control room"}


@pytest.mark.parametrize(
    ("address", "path"), [("mmost://{}/s3cr3t", "/hooks/s3cr3t"), ("rocket://abc/s3cr3t@{}", "/hooks/abc/s3cr3t")]
)
def test_an_alarm_reaches_a_chat_service(site, chat, send, address, path):
    add(site, room := chat(address))
    feed(add_sensor(site, name="回风巷"), [1.2])
    send()
    [posted] = room.received
    assert posted["path"] == path and "ALARM: T1 回风巷" in posted["text"] and "Still going on" in posted["text"]


def test_a_message_that_is_too_long_for_its_service_goes_in_parts(site, chat, send):
    add(site, room := chat("mmost://{}/s3cr3t"))
    set_plan(site, None, "methane", "Withdraw the crew. " * 210)
    for tag in ("T1", "T2"):
        feed(add_sensor(site, tag), [1.2])
    send()
    text = " ".join(posted["text"] for posted in room.received)
    assert "ALARM: T1" in text and "ALARM: T2" in text and text.count("Withdraw") == 210
    assert not Message.objects.filter(sent_time=None).exists()


def test_the_outbox_is_written_with_the_alarm_or_not_at_all(site, webhook):
    add(site, webhook)
    sensor = add_sensor(site)
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        feed(sensor, [1.2])
        assert Message.objects.count() == 1
        raise ZeroDivisionError
    assert not Message.objects.exists() and not webhook.received


def test_a_backfilled_exceedance_notifies_once_however_it_arrives(site, webhook):
    add(site, webhook)
    sensor = add_sensor(site)
    feed(sensor, [0.1] * 60, first=20)
    for first, value in ((10, 1.2), (10, 1.2), (9, 1.4), (11, 1.1)):
        feed(sensor, [value], first=first)
    upload(sensor, each_minute([1.3], first=8))
    assert (Message.objects.count(), sensor.alarms.current().get().needs_answer) == (1, True)


def test_history_calibration_shelves_and_quiet_alerts_page_nobody(site, webhook):
    shelve(alert(site), None, 10, "Repair")
    add(site, webhook)
    upload(add_sensor(site), each_minute([1.2]))
    feed(add_sensor(site, "T2"), [2.0], qualities=Quality.CALIBRATION)
    delivery.clear_alert(site, "fan", 0)
    alert(site)
    alert(site, "hint", "advisory")
    alert(site, "quiet", "alarm", notify=False)
    assert not Message.objects.exists()


def test_a_simulated_site_pages_only_those_who_asked_for_drills_and_a_replay_nobody(site, webhooks, send):
    site.is_simulated = True
    site.save()
    usual, drilled = webhooks(), webhooks()
    add(site, usual)
    add(site, drilled, "Trainees", takes_drills=True)
    alert(site)
    site.is_replay = True
    site.save()
    alert(site, "pump")
    send()
    assert (titles(usual), titles(drilled)) == ([], ["[SIMULATED: Test mine] WARNING: Main fan vibrates"])


def test_the_manager_hears_only_of_what_nobody_answers(site, webhooks, send, monkeypatch, engineer):
    room, manager = webhooks(), webhooks()
    add(site, room)
    add(site, manager, "Manager", step=Step.FIRST, least_level="alarm")
    acknowledge(alert(site, "pump", "alarm", "Pump"), engineer.user)
    alert(site)
    alert(site, "flame", "alarm", "Flame", "fire")
    send()
    assert (len(room.received), titles(manager)) == (1, [])
    skip(monkeypatch, minutes=10)
    send()
    assert (len(room.received), titles(manager)) == (2, ["[Test mine] UNANSWERED ALARM: Flame"])


def test_a_failure_is_retried_and_shown_until_the_message_gets_through(site, webhook, send, monkeypatch):
    destination, webhook.status = add(site, webhook), 500
    alert(site, level="alarm")
    for seconds in (0, 1, 10, 20):
        skip(monkeypatch, seconds=seconds)
        send()
    destination.refresh_from_db()
    assert destination.failures == 3 and "500" in destination.error
    assert site.alerts.get(kind="system").is_open

    webhook.status = 200
    skip(monkeypatch, seconds=40)
    send()
    assert titles(webhook) == ["[Test mine] ALARM: Main fan vibrates (and 1 more)"]
    assert not site.alerts.get(kind="system").is_open and not Message.objects.filter(sent_time=None).exists()


def test_what_a_dead_sender_had_claimed_is_sent_by_the_next(site, webhook, send, monkeypatch):
    destination = add(site, webhook)
    alert(site)
    assert delivery.claim(destination) and not delivery.claim(destination)
    send()
    assert not webhook.received
    skip(monkeypatch, seconds=90)
    send()
    assert len(webhook.received) == 1


def test_a_flood_comes_as_digests_and_gas_is_not_buried_in_it(site, webhook, send, monkeypatch):
    add(site, webhook)
    for number in range(40):
        alert(site, f"silent:{number}", title=f"T{number} is silent", kind="silent")
        send()
        skip(monkeypatch, seconds=5)
    assert len(webhook.received) == 3
    feed(add_sensor(site, "GAS"), [0.9])
    send()
    digest = webhook.received[3]
    assert "WARNING: GAS" in digest["title"] and "(and 37 more)" in digest["title"]
    assert len(digest["message"].splitlines()) < 20 and not Message.objects.filter(sent_time=None).exists()


def test_a_slow_destination_holds_up_neither_the_others_nor_new_alarms(transactional_db, site, webhooks):
    slow, quick = webhooks(), webhooks()
    slow.ready.clear()
    add(site, slow, "Slow")
    add(site, quick, "Quick")
    alert(site)
    hanging, other = delivery.dispatch()
    other.join()
    feed(add_sensor(site), [1.2])
    [other] = delivery.dispatch()
    other.join()
    assert (len(quick.received), hanging.is_alive()) == (2, True)
    slow.ready.set()
    hanging.join()
    delivery.dispatch()[0].join()
    assert titles(slow) == titles(quick)
