"""Against a real Mosquitto."""

import json
import select
import socket
from contextlib import contextmanager
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Event, Thread

import pytest
from django.db import OperationalError
from paho.mqtt import publish

from apps.alarms.models import Alarm
from apps.feeds import mqtt, running
from apps.feeds.connections import add_feed, change_feed
from apps.sensors import store
from apps.sites.models import Role
from apps.sites.sites import create_site
from benchmarks.servers import free_port, mosquitto, mosquitto_program, wait_for
from minesafety.encryption import decrypt
from minesafety.refusal import Refusal
from tests.conftest import require
from tests.feeds.conftest import API
from tests.history import START, add_sensor


@pytest.fixture
def feed(site):
    require(mosquitto_program(), "Mosquitto")
    return add_feed(site, "mqtt", None, host="127.0.0.1", port=free_port(), topic="mine/#")


@contextmanager
def reading(monkeypatch):
    monkeypatch.setattr(running, "RETRY_SECONDS", 0.1)
    readers = running.Readers()
    readers.follow_settings()
    try:
        yield
    finally:
        readers.stop()


def send(feed, *payloads):
    texts = [payload if isinstance(payload, str) else json.dumps(payload) for payload in payloads]
    publish.multiple([("mine/gas/T1", text, 1, False) for text in texts], feed.host, feed.port)


def at(second, value):
    return {"time": START + 1000 * second, "value": value}


@pytest.mark.parametrize("protocol", mqtt.PROTOCOLS)
def test_nothing_is_lost_while_the_broker_the_database_or_the_feed_is_away(
    transactional_db, site, feed, tmp_path, monkeypatch, protocol
):
    sensor, failures, append = add_sensor(site), [OperationalError("locked")], store.append

    def fail_once(*arguments):
        if failures:
            raise failures.pop()
        append(*arguments)

    def problem():
        return site.feeds.get().problem

    monkeypatch.setattr(store, "append", fail_once)
    monkeypatch.setattr(mqtt, "PROTOCOLS", [protocol])
    with reading(monkeypatch):
        wait_for(lambda: "Cannot reach" in problem())
        with mosquitto(tmp_path, feed.port):
            wait_for(lambda: not problem())
            send(feed, at(0, 0.1), "not JSON", [at(1, 1.4) | {"sensor": "T1"}, {"value": 3}])
            wait_for(lambda: site.feeds.get().refused_count >= 2 and len(store.read(sensor)) == 2)
        wait_for(problem)
    with mosquitto(tmp_path, feed.port):
        send(feed, *(at(second, 0.2) for second in range(2, 100)))
        with reading(monkeypatch):
            wait_for(lambda: len(store.read(sensor)) == 100)
    assert (failures, Alarm.objects.current().get(level="alarm").peak) == ([], 1.4)


@contextmanager
def older_broker(port, answer):
    """Stands before a broker, and meets version 5 with this answer and a closed connection. Yields its own port."""

    class Relay(BaseRequestHandler):
        def handle(self):
            if b"MQTT\x05" in (hello := self.request.recv(4096)):
                return self.request.sendall(answer)
            with socket.create_connection(("127.0.0.1", port)) as broker:
                broker.sendall(hello)
                others = {broker: self.request, self.request: broker}
                while data := (side := select.select(others, [], [])[0][0]).recv(65536):
                    others[side].sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        Thread(target=relay.serve_forever, args=[0.05], daemon=True).start()
        yield relay.server_address[1]
        relay.shutdown()


@pytest.mark.parametrize("answer", [b"\x20\x02\x00\x01", b""], ids=["unacceptable version", "none"])
def test_a_broker_that_lacks_version_5_is_read_with_3_1_1(transactional_db, site, feed, tmp_path, monkeypatch, answer):
    sensor, port = add_sensor(site), feed.port
    with mosquitto(tmp_path, port), older_broker(port, answer) as relay:
        change_feed(feed, None, port=relay)
        with reading(monkeypatch):
            wait_for(lambda: not site.feeds.get().problem)
            send(feed, at(0, 1.4))
            wait_for(lambda: len(store.read(sensor)))
    assert Alarm.objects.current().get(level="alarm").peak == 1.4


def test_a_broker_that_refuses_says_why(feed, tmp_path):
    with mosquitto(tmp_path, feed.port, anonymous=False), pytest.raises(Refusal, match="Not authorized"):
        mqtt.listen(feed, Event())


def test_a_password_is_never_shown_nor_sent_to_another_broker(site, feed, member):
    change_feed(feed, None, username="mine", password="hush-hush")
    administrator, url = member(Role.ADMINISTRATOR), f"{API}/feeds/{feed.pk}/"
    for address in (url, f"{API}/feeds/", f"/sites/test-mine/feeds/{feed.pk}/settings/"):
        assert "hush-hush" not in administrator.get(address).text
    administrator.patch(url, {"topic": "pit/#"}, "application/json")
    assert decrypt(site.feeds.get().password, "It") == "hush-hush"
    administrator.patch(url, {"host": "localhost"}, "application/json")
    assert (site.feeds.get().host, site.feeds.get().password) == ("localhost", "")


@pytest.mark.parametrize("fault", [{"host": "mqtt://localhost"}, {"topic": "a/#/b"}, {"port": 0}, {"authority": "x"}])
def test_wrong_settings_are_refused(feed, fault):
    with pytest.raises(Refusal):
        change_feed(feed, None, **fault)


def test_a_sites_administrator_cannot_name_another_sites_broker(feed, member):
    other = create_site("Other")
    with pytest.raises(Refusal, match="Another site"):
        add_feed(other, "mqtt", member(Role.ADMINISTRATOR, other).user, host=feed.host, port=feed.port, topic="#")
