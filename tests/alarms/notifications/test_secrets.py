import pytest
from django.core.management import CommandError, call_command

from apps.alarms.notifications.destinations import save_destination
from apps.feeds.connections import add_feed
from apps.feeds.mqtt import listen
from benchmarks.servers import free_port
from minesafety.refusal import Refusal


def test_stored_secrets_need_the_data_folders_key(site, webhook, settings):
    save_destination(site, None, name="Pager", url=webhook.url)
    broker = {"host": "127.0.0.1", "port": free_port(), "topic": "#", "username": "mine"}
    feed = add_feed(site, "mqtt", None, **broker, password="s3cr3t" * 83)
    assert "s3cr3t" not in str([*site.destinations.values(), *site.feeds.values(), *site.alarm_events.values()])
    call_command("send_test_message", "Pager", site=site.slug)
    assert len(webhook.received) == 1

    settings.SECRET_KEY = "another installation's"
    with pytest.raises(CommandError, match="Enter it again"):
        call_command("send_test_message", "Pager", site=site.slug)
    with pytest.raises(Refusal, match="Enter it again"):
        listen(feed, None)
