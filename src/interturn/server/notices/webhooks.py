"""Alarms posted to the operator's URLs, from the outbox."""

import asyncio
import hashlib
import hmac
import json

import httpx

import interturn
from interturn.core.errors import InputError
from interturn.core.support.network import is_loopback, trusting, why_unreachable
from interturn.fleet.notices.outbox import Notice
from interturn.fleet.store import Store
from interturn.server.metrics import Metrics
from interturn.server.notices.delivery import Courier, DeliveryError

TIMEOUT_S = 10.0
"""For the whole exchange. A limit on each read would let a receiver that trickles hold a notice for ever."""


def parse_webhook(url: str) -> httpx.URL:
    """Check a webhook's URL. The message does not repeat it, since such URLs often hold a secret."""
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host or not 0 < (parsed.port or 1) < 65536:
        raise InputError("A webhook is not a web address. Write it like https://HOST/PATH.", "webhook")
    return parsed


class Webhook:
    """Delivers each alarm notice to one URL."""

    def __init__(self, url: str, secret: str | None, store: Store, metrics: Metrics) -> None:
        self._url, self._secret, self._trust = parse_webhook(url), secret, trusting()
        target = f"webhook-{hashlib.sha256(url.encode()).hexdigest()[:12]}"
        self.name = f"{target} to {self._url.host}"
        self.deliver = Courier(store, metrics, target, self.name, self._send, timeout_s=TIMEOUT_S).deliver

    def _send(self, notice: Notice) -> bool:
        try:
            status = asyncio.run(asyncio.wait_for(self._post(notice), TIMEOUT_S))
        except TimeoutError:
            raise DeliveryError(f"it did not answer within {TIMEOUT_S:g} s") from None
        except (httpx.HTTPError, OSError) as error:
            raise DeliveryError(why_unreachable(error)) from None
        if not httpx.codes.is_success(status):
            redirect = ", a redirect, which is not followed" * httpx.codes.is_redirect(status)
            raise DeliveryError(f"it answered {status}{redirect}")
        return True

    async def _post(self, notice: Notice) -> int:
        body = json.dumps(notice.payload).encode()
        headers = {
            "User-Agent": f"interturn/{interturn.__version__}",
            "Content-Type": "application/json",
            "Idempotency-Key": str(notice.payload["id"]),
        }
        if self._secret:
            headers["X-Interturn-Signature"] = "sha256=" + hmac.new(self._secret.encode(), body, "sha256").hexdigest()
        proxied = not is_loopback(self._url.host)  # The environment's proxy cannot reach this machine.
        async with (
            httpx.AsyncClient(timeout=None, verify=self._trust, trust_env=proxied) as client,
            # Streamed, so that the answer's body is never read, however long it is.
            client.stream("POST", self._url, content=body, headers=headers) as response,
        ):
            return response.status_code
