"""A persistent session with an MQTT broker, which keeps each message until it has been acknowledged."""

import logging
import queue
import socket
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from paho.mqtt.client import Client, ConnectFlags, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from interturn.core.support.network import trusting, why_unreachable
from interturn.server.feeds.topics import Broker
from interturn.server.settings import Settings

log = logging.getLogger(__name__)


class Session:
    """Subscribes to `topics` at each connection, and tells `on_change` whether that stands.

    Reading pauses while `most_waiting` messages wait, unless that is 0.
    """

    def __init__(
        self,
        broker: Broker,
        settings: Settings,
        client_id: str,
        topics: Sequence[str],
        most_waiting: int = 0,
        on_change: Callable[[bool], None] = lambda _: None,
    ) -> None:
        self._broker, self._topics, self._on_change = broker, topics, on_change
        self._inbox: queue.Queue[tuple[int, MQTTMessage]] = queue.Queue(most_waiting)
        self._taken: list[tuple[int, MQTTMessage]] = []
        # A message's id means nothing on a later connection, where acknowledging it could drop another message.
        self._connection = 0
        self._connection_lock = threading.Lock()
        self._closing = threading.Event()
        self._news = ""
        self._subscription: int | None = None
        self.subscribed = threading.Event()
        self.client = client = Client(CallbackAPIVersion.VERSION2, client_id, clean_session=False, manual_ack=True)
        if broker.username:
            client.username_pw_set(broker.username, broker.password)
        if broker.tls:
            client.tls_set_context(trusting(settings.mqtt_ca, parameter="mqtt_ca"))
        client.reconnect_delay_set(1, 8)
        client.on_socket_open = _send_at_once
        client.on_connect = self._on_connect
        client.on_connect_fail = self._on_connect_fail
        client.on_disconnect = self._on_disconnect
        client.on_subscribe = self._on_subscribe
        client.on_message = self._on_message

    def open(self) -> None:
        self.client.connect_async(self._broker.host, self._broker.port, keepalive=30)
        self.client.loop_start()

    def close(self) -> None:
        self._closing.set()
        self.client.disconnect()
        self.client.loop_stop()

    def oldest(self, most: int, wait_s: float = 0.0) -> list[MQTTMessage]:
        """Return the oldest messages that have not been acknowledged."""
        with suppress(queue.Empty):
            while len(self._taken) < most:
                self._taken.append(self._inbox.get(block=not self._taken, timeout=wait_s))
        return [message for _, message in self._taken]

    def acknowledge(self) -> None:
        """Let the broker forget what `oldest` last returned. MQTT wants that done in the order of arrival."""
        with self._connection_lock:
            for connection, message in self._taken:
                if connection == self._connection:
                    self.client.ack(message.mid, message.qos)
        self._taken.clear()

    def _on_connect(
        self, client: Client, _data: object, _flags: ConnectFlags, reason: ReasonCode, _more: object
    ) -> None:
        if reason.is_failure:
            self._report(f"refused the connection ({reason}). Check the user and the password")
        else:
            _, self._subscription = client.subscribe([(topic, 1) for topic in self._topics])

    def _on_connect_fail(self, *_: object) -> None:
        error = sys.exception()  # paho calls this while it handles the error, and does not pass it.
        self._report(f"cannot be reached{f': {why_unreachable(error)}' if error else ''}. The server keeps trying")

    def _on_subscribe(self, _client: Client, _data: object, mid: int, granted: list[ReasonCode], _more: object) -> None:
        if mid != self._subscription:
            return
        topics = {topic: code.value for topic, code in zip(self._topics, granted, strict=False)}
        if denied := [topic for topic, qos in topics.items() if qos != 1]:
            self._report(f"did not grant QoS 1 on {' and '.join(denied)}. Check its access rules")
        taken = [topic for topic in topics if topic not in denied]
        self._on_change(bool(taken))
        if taken:
            self.subscribed.set()
            self._report(f"is connected. Data is taken from {' and '.join(taken)}")

    def _on_disconnect(self, *_: object) -> None:
        with self._connection_lock:
            self._connection += 1
        self.subscribed.clear()
        self._on_change(False)
        if self._news.startswith("is connected") and not self._closing.is_set():
            self._report("hung up. If that repeats, give each server its own client id")

    def _on_message(self, _client: Client, _data: object, message: MQTTMessage) -> None:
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
