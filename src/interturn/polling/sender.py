"""Sending the spool to the server. A reading leaves it only once the server has said that it is stored."""

import asyncio
import logging
import math
import os
import time

import httpx
from pydantic import BaseModel, TypeAdapter, ValidationError

import interturn
from interturn.core.errors import InputError, InterturnError
from interturn.core.support.files import read_small_text
from interturn.core.support.network import is_loopback, trusting, why_unreachable
from interturn.polling.plan import Plan
from interturn.polling.spool import Spool, Spooled

BATCH_READINGS = 1000
TIMEOUT_S = 60.0
LONGEST_PAUSE_S = 10.0
HOLD_S = 60.0
"""How long the readings of a motor that the server refuses wait for their next try."""
log = logging.getLogger(__name__)


class _Receipt(BaseModel):
    motor: str
    status: str
    reason: str = ""


class _Refusal(BaseModel):
    detail: str


_RECEIPTS = TypeAdapter(list[_Receipt])


def read_token(plan: Plan) -> str:
    """Return the token from the plan's `token_file`, or else from the environment."""
    if plan.token_file:
        token = read_small_text(plan.token_file, what="a file that holds a token").strip()
    else:
        token = os.environ.get("INTERTURN_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):
        raise InputError("The token has stray characters. Give it alone on one line, and save its file as UTF-8.")
    if not token:
        raise InputError("The server needs an ingest token. Put it in INTERTURN_TOKEN, or name a token_file.")
    return token


class Sender:
    """Sends oldest first. The server stores a reading once however often it comes, so in doubt it is sent again."""

    def __init__(self, plan: Plan, token: str, spool: Spool) -> None:
        self._plan, self._spool = plan, spool
        self._pause_s = min(1.0, plan.interval_s)
        self._refusals: dict[str, str] = {}
        self._held: set[str] = set()
        self._held_since_s = -math.inf
        self._reached = 0
        try:
            url = httpx.URL(plan.server)
        except httpx.InvalidURL:
            raise InputError("The server's address cannot be read. Write it like https://HOST:PORT.") from None
        if url.scheme == "http" and not is_loopback(url.host):
            log.warning("The token will cross the network unencrypted. Use an https:// server.")
        self._client = httpx.AsyncClient(
            base_url=url,
            timeout=None,
            verify=trusting(plan.ca_file),
            trust_env=not is_loopback(url.host),  # The environment's proxy cannot reach this machine.
            headers={"Authorization": f"Bearer {token}", "User-Agent": f"interturn/{interturn.__version__}"},
        )

    async def run(self) -> None:
        """Send whatever the spool holds, until cancelled."""
        trouble, pause_s = None, self._pause_s
        async with self._client:
            while True:
                try:
                    sent = await self._send_batch()
                except InterturnError as error:
                    if error.message != trouble:
                        log.warning("%s Readings are kept in %s meanwhile.", error.message, self._plan.spool)
                    trouble, pause_s, sent = error.message, min(2 * pause_s, LONGEST_PAUSE_S), 0
                else:
                    if trouble and sent:
                        log.info("The server takes readings again.")
                    trouble, pause_s = None, self._pause_s
                await asyncio.sleep(0 if sent == BATCH_READINGS else pause_s)

    async def _send_batch(self) -> int:
        if time.monotonic() - self._held_since_s > min(HOLD_S, 10 * self._plan.interval_s):
            self._held, self._held_since_s, self._reached = set(), time.monotonic(), 0
        batch = self._spool.oldest(BATCH_READINGS, after=self._reached, without=self._held)
        if not batch:
            return 0
        receipts = {receipt.motor: receipt for receipt in await self._post(batch)}
        for motor in {item.motor for item in batch}:
            receipt = receipts.get(motor) or _Receipt(motor=motor, status="", reason="It gave no receipt.")
            if receipt.status == "stored":
                self._refusals.pop(motor, None)
                continue
            if self._refusals.get(motor) != receipt.reason:
                log.warning("The server does not take %r, whose readings are kept: %s", motor, receipt.reason)
            self._refusals[motor] = receipt.reason
            self._held.add(motor)
        self._spool.remove([item.id for item in batch if item.motor not in self._held])
        self._reached = batch[-1].id
        return len(batch)

    async def _post(self, batch: list[Spooled]) -> list[_Receipt]:
        server = f"The server at {self._plan.server}"
        try:
            async with asyncio.timeout(TIMEOUT_S):
                readings = [{"motor": item.motor, **item.reading} for item in batch]
                response = await self._client.post("/api/readings", json=readings)
        except (httpx.HTTPError, OSError) as error:
            raise InterturnError(f"{server} cannot be reached: {why_unreachable(error)}.") from None
        try:
            if response.is_success:
                return _RECEIPTS.validate_json(response.content)
            detail = " ".join(_Refusal.model_validate_json(response.content).detail.split())[:300]
        except ValidationError:
            detail = "That answer is not from interturn. Check the address, and any proxy."
        raise InterturnError(f"{server} answered {response.status_code}. {detail}")
