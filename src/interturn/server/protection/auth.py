"""Who may do what. A route needs an admin token unless a rule here says less."""

import asyncio
import re
from typing import Literal

from starlette.exceptions import HTTPException
from starlette.requests import Request

from interturn.fleet import tokens
from interturn.fleet.store import Store
from interturn.fleet.tokens import Scope, Token
from interturn.fleet.types import StorageError
from interturn.server.batcher import Batcher
from interturn.server.health import SILENT_S, Probe, database_away
from interturn.server.pages import access
from interturn.server.protection.guards import SAFE_METHODS, is_local
from interturn.server.protection.limits import RateLimit
from interturn.server.settings import Settings

COOKIE = "interturn_session"
CHALLENGE = {"WWW-Authenticate": "Bearer"}
SENDS_DATA = re.compile(r"/api/readings|/api/motors/.+/(records|readings)")
_WORKS_ALARMS = re.compile(r"/api/alarms/[^/]+/[a-z]+")
_VERBS: dict[Scope, str] = {
    "admin": "change the fleet",
    "operator": "read the fleet and work its alarms",
    "ingest": "send records and readings",
    "read": "read the fleet",
}


def needed_scope(method: str, path: str) -> Scope | Literal["public"]:
    """Return the least that a request must be allowed."""
    if path == "/health":
        return "public"
    if not path.startswith("/api/"):
        return access.needed_scope(method, path)
    if method in SAFE_METHODS:
        return "read"
    if method == "POST" and SENDS_DATA.fullmatch(path):
        return "ingest"
    return "operator" if method == "POST" and _WORKS_ALARMS.fullmatch(path) else "admin"


def allows(token: Token | None, scope: Scope) -> bool:
    return token is not None and token.allows(scope)


def why_not_covered(request: Request, motor: str) -> str:
    """Return why the caller may not send this motor's data, or nothing if it may."""
    token: Token = request.state.token
    return "" if token.covers(motor) else f"This token is limited to other motors than {motor[:200]!r}. Use its own."


def may_set_up(request: Request) -> bool:
    """Say whether the caller may make the first token: it is on this machine, and the fleet is new."""
    shared = request.app.state.services
    return is_local(request, shared.settings) and tokens.is_unclaimed(shared.store)


class Gate:
    """Checks tokens, and counts each client's requests."""

    def __init__(self, store: Store, settings: Settings, probe: Probe) -> None:
        self._store, self._settings, self._probe = store, settings, probe
        self._requests = RateLimit("requests", settings.requests_per_s, burst=10 * settings.requests_per_s)
        self._guesses = RateLimit("wrong tokens", per_s=1, burst=100)
        # Nothing is remembered between queries, so a token stops the moment it is revoked.
        self._look_ups = Batcher(self._check_together, size=500, at_once=8)

    async def admit(self, request: Request) -> Token | None:
        """Return the caller's token, or None if it has none and needs none. Refuse anyone else."""
        scope = needed_scope(request.method, request.scope["path"])
        token = None if scope == "public" else await self._identify(request)
        self._requests.spend(client_key(request, token))
        if scope == "public":
            return None
        if scope == "read" and is_local(request, self._settings):
            # With a token, its look-up has just shown that the database answers. /metrics reports when it does not.
            unknown = token is None and not self._store.is_sqlite and request.scope["path"] != "/metrics"
            if unknown and not await self._probe.answers():
                raise database_away()
            return token
        if token is None:
            remedy = "Ask the administrator for one, and send it as Authorization: Bearer TOKEN."
            raise HTTPException(401, f"A token is needed to {_VERBS[scope]}. {remedy}", CHALLENGE)
        if not token.allows(scope):
            remedy = f"This needs a token with the scope {scope}."
            raise HTTPException(403, f"This token can only {_VERBS[token.scope]}. {remedy}")
        return token

    async def verify(self, request: Request, secret: str) -> Token:
        """Return the token with this secret. A right one is never held up by a neighbour's wrong ones."""
        token = await self._look_up(secret.strip())
        if token is None:
            self._guesses.spend(client_key(request, None))
            raise HTTPException(
                401, "This token is unknown or revoked. Ask the administrator for a new one.", CHALLENGE
            )
        return token

    async def _identify(self, request: Request) -> Token | None:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return await self.verify(request, secret)
        if secret := request.cookies.get(COOKIE, ""):
            # A browser whose session has ended is simply signed out.
            return await self._look_up(secret)
        return None

    async def _look_up(self, secret: str) -> Token | None:
        try:
            if self._store.is_sqlite:  # A reader never waits there, and the query is cheaper than a change of thread.
                return tokens.check_token(self._store, secret)
            async with asyncio.timeout(2 * SILENT_S):
                return await self._look_ups.submit(None, secret)
        except (StorageError, TimeoutError) as error:
            self._probe.report(str(error) or f"{self._store.name} has not answered for {2 * SILENT_S:g} s.")
            raise database_away() from error

    async def _check_together(self, secrets: list[str]) -> list[Token | None]:
        return await asyncio.to_thread(tokens.check_tokens, self._store, secrets)


def client_key(request: Request, token: Token | None) -> str:
    """Name whoever a rate limit counts against."""
    return f"token {token.id}" if token else request.client.host if request.client else ""


def signature(request: Request) -> str:
    """Return the name under which the caller's actions are logged."""
    token: Token = request.state.token
    return token.name or f"token {token.id}"
