"""Records and readings from an MQTT broker.

The session is persistent and a message is acknowledged only after its commit, so the broker keeps whatever the
server has not stored.
"""

from urllib.parse import unquote

from paho.mqtt.client import Client, MQTTMessage

from interturn.fleet.store import Store
from interturn.server.feeds.messages import read_message, store_messages
from interturn.server.feeds.refused import Refused
from interturn.server.feeds.session import Session
from interturn.server.feeds.topics import Broker
from interturn.server.intake import BATCH_RECORDS, Intake
from interturn.server.metrics import Metrics
from interturn.server.notices.publishing import Publisher
from interturn.server.settings import Settings

INCOMING = ("records", "readings")
_IDLE_S = 0.2


class Bridge:
    """The server's link to a broker. `take_messages` and `publisher.publish` are each a worker's step."""

    def __init__(self, broker: Broker, settings: Settings, store: Store, intake: Intake, metrics: Metrics) -> None:
        self._prefix, self._settings, self._intake, self._metrics = broker.prefix, settings, intake, metrics
        client_id, topics = settings.mqtt_client_id or broker.prefix, [f"{broker.prefix}/{kind}/#" for kind in INCOMING]
        self._session = Session(broker, settings, client_id, topics, 2 * BATCH_RECORDS, self._on_change)
        self._refused = Refused(broker, settings, client_id, intake)
        self._states = f"{broker.prefix}/state/+"
        self._session.client.message_callback_add(self._states, self._on_state)
        self.publisher = Publisher(self._session.client, broker.prefix, store, metrics)

    def __enter__(self) -> None:
        self._refused.session.open()
        self._session.open()

    def __exit__(self, *_: object) -> None:
        self._session.close()
        self._refused.session.close()

    def take_messages(self) -> bool:
        """Store what has arrived, then acknowledge it. After a failure the same messages are tried again."""
        arrived = self._session.oldest(BATCH_RECORDS, 0 if self._refused.retry() else _IDLE_S)
        messages = [read_message(self._prefix, one.topic, bytes(one.payload), self._settings) for one in arrived]
        self._refused.keep(store_messages(self._intake, messages))
        self._session.acknowledge()
        return True

    def _on_change(self, subscribed: bool) -> None:
        if subscribed or self._session.client.is_connected():
            # The broker sends what it retains at once, and that is all that is wanted of the states.
            self._session.client.subscribe(self._states)
            self._session.client.unsubscribe(self._states)
            self.publisher.states_are_due.set()
        self._metrics.mqtt_connected.set(subscribed)

    def _on_state(self, _client: Client, _data: object, message: MQTTMessage) -> None:
        if message.retain:
            self.publisher.retained.put(unquote(message.topic.rpartition("/")[2]))
