"""Records and readings from an MQTT broker.

The session is persistent and a message is acknowledged only after its commit, so the broker keeps whatever the
server has not stored.
"""

import logging
import queue
import socket
import sys
import threading
from contextlib import suppress
from urllib.parse import unquote

from paho.mqtt.client import Client, ConnectFlags, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from interturn.core.support.network import trusting, why_unreachable
from interturn.fleet.store import Store
from interturn.server.feeds.messages import Message, read_message, store_messages
from interturn.server.feeds.topics import Broker
from interturn.server.intake import BATCH_RECORDS, Intake
from interturn.server.metrics import Metrics
from interturn.server.notices.publishing import Publisher, send
from interturn.server.settings import Settings

INCOMING = ("records", "readings")
log = logging.getLogger(__name__)


class Bridge:
    """One connection to a broker. `take_messages` and `publisher.publish` are each a worker's step."""

    def __init__(self, broker: Broker, settings: Settings, store: Store, intake: Intake, metrics: Metrics) -> None:
        self._broker, self._settings, self._intake, self._metrics = broker, settings, intake, metrics
        self._inbox: queue.Queue[tuple[int, MQTTMessage]] = queue.Queue(maxsize=2 * BATCH_RECORDS)
        self._batch: list[tuple[int, MQTTMessage]] = []
        # A message's id means nothing on a later connection, where acknowledging it could drop another message.
        self._connection = 0
        self._connection_lock = threading.Lock()
        self._closing = threading.Event()
        self._news = ""
        self._handed_back = False
        self._subscription: int | None = None
        self._client = self._make_client()
        self.publisher = Publisher(self._client, broker.prefix, store, metrics)

    def __enter__(self) -> None:
        self._client.connect_async(self._broker.host, self._broker.port, keepalive=30)
        self._client.loop_start()

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._client.disconnect()
        self._client.loop_stop()

    def take_messages(self) -> bool:
        """Store what has arrived, then acknowledge it. After a failure the same batch is tried again."""
        with suppress(queue.Empty):
            while len(self._batch) < BATCH_RECORDS:
                self._batch.append(self._inbox.get(block=not self._batch, timeout=0.2))
        prefix = self._broker.prefix
        messages = [read_message(prefix, one.topic, bytes(one.payload), self._settings) for _, one in self._batch]
        self._hand_back(store_messages(self._intake, messages))
        with self._connection_lock:
            for connection, message in self._batch:
                if connection == self._connection:
                    self._client.ack(message.mid, message.qos)
        self._batch.clear()
        return True

    def _hand_back(self, messages: list[Message]) -> None:
        """Return what the quarantine has no room for. Left unacknowledged, it would stop every other motor's data."""
        prefix = self._broker.prefix
        returned = [
            (f"{prefix}/refused{one.topic.removeprefix(prefix)}", one.submission.data, False) for one in messages
        ]
        if returned and not self._handed_back:
            log.error("The quarantine has no room. Messages that cannot be used go back to %s/refused/#.", prefix)
        self._handed_back |= bool(returned)
        send(self._client, returned)

    def _make_client(self) -> Client:
        client_id = self._settings.mqtt_client_id or self._broker.prefix
        client = Client(CallbackAPIVersion.VERSION2, client_id, clean_session=False, manual_ack=True)
        if self._broker.username:
            client.username_pw_set(self._broker.username, self._broker.password)
        if self._broker.tls:
            client.tls_set_context(trusting(self._settings.mqtt_ca, parameter="mqtt_ca"))
        client.reconnect_delay_set(1, 8)
        client.on_socket_open = _send_at_once
        client.on_connect = self._on_connect
        client.on_connect_fail = self._on_connect_fail
        client.on_disconnect = self._on_disconnect
        client.on_subscribe = self._on_subscribe
        client.on_message = self._on_message
        return client

    def _on_connect(
        self, client: Client, _data: object, _flags: ConnectFlags, reason: ReasonCode, _more: object
    ) -> None:
        if reason.is_failure:
            self._report(f"refused the connection ({reason}). Check the user and the password")
            return
        prefix = self._broker.prefix
        _, self._subscription = client.subscribe([(f"{prefix}/{kind}/#", 1) for kind in INCOMING])
        # The broker sends what it retains at once, and that is all that is wanted of the states.
        client.subscribe(f"{prefix}/state/+")
        client.unsubscribe(f"{prefix}/state/+")
        self.publisher.states_are_due.set()

    def _on_connect_fail(self, *_: object) -> None:
        error = sys.exception()  # paho calls this while it handles the error, and does not pass it.
        self._report(f"cannot be reached{f': {why_unreachable(error)}' if error else ''}. The server keeps trying")

    def _on_subscribe(self, _client: Client, _data: object, mid: int, granted: list[ReasonCode], _more: object) -> None:
        if mid != self._subscription:
            return
        topics = {f"{self._broker.prefix}/{kind}/#": code.value for kind, code in zip(INCOMING, granted, strict=False)}
        if denied := [topic for topic, qos in topics.items() if qos != 1]:
            self._report(f"did not grant QoS 1 on {' and '.join(denied)}. Check its access rules")
        if taken := [topic for topic in topics if topic not in denied]:
            self._metrics.mqtt_connected.set(1)
            self._report(f"is connected. Data is taken from {' and '.join(taken)}")

    def _on_disconnect(self, *_: object) -> None:
        with self._connection_lock:
            self._connection += 1
        self._metrics.mqtt_connected.set(0)
        if self._news.startswith("is connected") and not self._closing.is_set():
            self._report("hung up. If that repeats, give each server its own client id")

    def _on_message(self, _client: Client, _data: object, message: MQTTMessage) -> None:
        kind, _, name = message.topic.removeprefix(f"{self._broker.prefix}/").partition("/")
        if kind == "state":
            if message.retain:
                self.publisher.retained.put(unquote(name))
            return
        # Waiting here stops reading from the socket, which leaves the backlog with the broker.
        while not self._closing.is_set():
            with suppress(queue.Full):
                self._inbox.put((self._connection, message), timeout=0.2)
                return

    def _report(self, news: str) -> None:
        if news != self._news:
            log.info("The broker at %s:%d %s.", self._broker.host, self._broker.port, news)
        self._news = news


def _send_at_once(_client: Client, _data: object, connection: object) -> None:
    """Keep small packets from waiting for each other: the broker sends no more until it has the acknowledgements."""
    if isinstance(connection, socket.socket):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
