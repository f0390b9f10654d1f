"""Subscribing to a broker. It publishes nothing, and acknowledges a message only once that is stored."""

import ssl
import time
from threading import Event
from typing import Any

from django.db import close_old_connections
from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from apps.feeds.batches import note_problem, note_refusals, receive
from apps.feeds.models import Feed
from apps.feeds.rows import check_size, load
from minesafety.encryption import decrypt
from minesafety.refusal import Refusal

KEEPALIVE_SECONDS = 15
# Version 5 lets a broker send many messages before the first is acknowledged. Under 3.1.1 most send about twenty.
PROTOCOLS = (paho.MQTTv5, paho.MQTTv311)
MOST_UNACKNOWLEDGED = 10_000
SESSION_SECONDS = 7 * 86_400
# Messages share a commit. Once there are a few, a lull ends the wait, as the broker may be waiting for us.
GATHER_SECONDS, GATHER_BYTES, A_FEW, LULL_SECONDS = 0.2, 2**20, 10, 0.01


def listen(feed: Feed, stop: Event) -> None:
    """Until it is stopped, or the connection fails."""
    for protocol in PROTOCOLS:
        subscription = Subscription(feed, protocol)
        try:
            subscription.connect()
            while not stop.is_set():
                subscription.store(subscription.gather())
            return
        except (OSError, UnicodeError) as error:
            raise Refusal(f"Cannot reach the broker: {getattr(error, 'strerror', None) or error}.") from None
        except Refusal:
            if subscription.was_accepted or protocol == PROTOCOLS[-1]:
                raise
        finally:
            if subscription.client.socket():
                subscription.client.disconnect()


def tls_context(authority: str) -> ssl.SSLContext:
    return ssl.create_default_context(cadata=authority or None)


class Subscription:
    """One connection. It has no thread of its own, so an acknowledgement can never go out on a later one."""

    def __init__(self, feed: Feed, protocol: MQTTProtocolVersion) -> None:
        self.was_accepted, clean = False, None if protocol == paho.MQTTv5 else False
        self.feed, self._messages, self._size, self._fault = feed, list[paho.MQTTMessage](), 0, ""
        # Brokers need accept only 23 letters and digits.
        name = f"minesafety{feed.client_id.hex}"[:23]
        self.client = paho.Client(CallbackAPIVersion.VERSION2, name, clean, protocol=protocol, manual_ack=True)
        self.client.on_connect, self.client.on_subscribe = self._connected, self._subscribed
        self.client.on_message = self._arrived
        if feed.username:
            password = decrypt(feed.password, "The broker's password") if feed.password else None
            self.client.username_pw_set(feed.username, password)
        if feed.use_tls:
            self.client.tls_set_context(tls_context(feed.authority))

    def connect(self) -> None:
        options: dict[str, Any] = {}
        if self.client.protocol == paho.MQTTv5:
            wishes = Properties(PacketTypes.CONNECT)
            wishes.SessionExpiryInterval, wishes.ReceiveMaximum = SESSION_SECONDS, MOST_UNACKNOWLEDGED
            options = {"clean_start": False, "properties": wishes}
        self.client.connect(self.feed.host, self.feed.port, KEEPALIVE_SECONDS, **options)

    def gather(self) -> list[paho.MQTTMessage]:
        self._messages, self._size = [], 0
        self._step(0.5)
        deadline = time.monotonic() + GATHER_SECONDS
        while (count := len(self._messages)) and self._size < GATHER_BYTES and time.monotonic() < deadline:
            started = time.monotonic()
            self._step(LULL_SECONDS)
            if count >= A_FEW and time.monotonic() - started >= LULL_SECONDS:
                break
        return self._messages

    def store(self, messages: list[paho.MQTTMessage]) -> None:
        rows, refusals = [], []
        for message in messages:
            try:
                rows += _rows(message)
            except Refusal as refusal:
                refusals.append(f"{message.topic}: {refusal}")
        if rows:
            close_old_connections()  # the database may have restarted in a lull, and QoS 0 gets no second try
            receive(self.feed, rows)
        note_refusals(self.feed, refusals)
        for message in messages:
            self.client.ack(message.mid, message.qos)

    def _step(self, seconds: float) -> None:
        status = self.client.loop(seconds)
        if self._fault or status != paho.MQTT_ERR_SUCCESS:
            self.store(self._messages)  # those of QoS 0 will not come again
            raise Refusal(self._fault or f"The connection to the broker ended. {paho.error_string(status)}")

    def _connected(self, client: paho.Client, _: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            self._fault = f"The broker refused the connection: {reason}."
        else:
            self.was_accepted = True
            client.subscribe(self.feed.topic, qos=1)

    def _subscribed(self, client: paho.Client, _: Any, number: int, reasons: Any, properties: Any) -> None:
        if reasons[0].is_failure:
            self._fault = f"The broker refused the topic {self.feed.topic}."
        else:
            note_problem(self.feed, "")

    def _arrived(self, client: paho.Client, _: Any, message: paho.MQTTMessage) -> None:
        self._messages.append(message)
        self._size += len(message.payload)


def _rows(message: paho.MQTTMessage) -> list[Any]:
    """A reading that names no sensor is of the one that ends the topic. An empty message clears a retained one."""
    given = load(message.payload) if message.payload else []
    rows, named = given if isinstance(given, list) else [given], {"sensor": message.topic.rpartition("/")[2]}
    check_size(rows)
    return [named | row if isinstance(row, dict) else row for row in rows]
