"""Messages for which the quarantine has no room wait at the broker, in a session of their own.

They cannot wait where they came in. A broker sends only so many messages that are not yet acknowledged, 20 by
Mosquitto's default, so a few bad ones would stop every motor's data.
"""

import logging
import time
from collections.abc import Sequence

from interturn.server.feeds.messages import Message, read_message, store_messages
from interturn.server.feeds.session import Session
from interturn.server.feeds.topics import Broker
from interturn.server.intake import Intake
from interturn.server.notices.publishing import TIMEOUT_S, send
from interturn.server.settings import Settings

RETRY_S = 10.0
_LONGEST_TOPIC_BYTES = 65_535
log = logging.getLogger(__name__)


class Refused:
    """The queue under `PREFIX/refused/`. Its oldest message is tried again until it is stored or in quarantine."""

    def __init__(self, broker: Broker, settings: Settings, client_id: str, intake: Intake) -> None:
        self._prefix, self._settings, self._intake = broker.prefix, settings, intake
        self._root = f"{broker.prefix}/refused"
        self._due = 0.0
        self._logged = False
        # It never pauses its reading, since the confirmations of what it publishes come the same way.
        self.session = Session(broker, settings, f"{client_id}-refused", [f"{self._root}/#"])

    def keep(self, messages: Sequence[Message]) -> None:
        """Hand messages to the broker. Raises ConnectionError unless it has surely queued them."""
        if not messages:
            return
        if not self._logged:
            log.error("The quarantine has no room. Messages that cannot be used wait in %s/# until it has.", self._root)
        self._logged = True
        handed = [(self._topic(message), message.submission.data, False) for message in messages]
        # What is published before the subscription stands is confirmed, and then dropped.
        if not (self.session.subscribed.wait(TIMEOUT_S) and all(send(self.session.client, handed))):
            raise ConnectionError(
                f"The quarantine has no room, and the broker does not take {self._root}/#. "
                "Make room, or check the broker's access rules."
            )

    def retry(self) -> bool:
        """Try the oldest again if that is due, and say whether it has found a place."""
        if time.monotonic() < self._due:
            return False
        for held in self.session.oldest(1):
            self._due = time.monotonic() + RETRY_S
            topic = self._prefix + held.topic.removeprefix(self._root)
            if not store_messages(
                self._intake, [read_message(self._prefix, topic, bytes(held.payload), self._settings)]
            ):
                self.session.acknowledge()
                self._due = 0.0
                return True
        return False

    def _topic(self, message: Message) -> str:
        topic = self._root + message.topic.removeprefix(self._prefix)
        return topic.encode()[:_LONGEST_TOPIC_BYTES].decode(errors="ignore")
