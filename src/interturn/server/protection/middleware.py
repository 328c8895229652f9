"""Everything that a request passes before a route sees it or its body is read."""

from urllib.parse import quote, unquote_to_bytes

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from interturn.fleet.intake import json_readings
from interturn.server.errors import error_response
from interturn.server.pages import access
from interturn.server.protection import guards
from interturn.server.protection.auth import Gate
from interturn.server.protection.limits import bounded
from interturn.server.settings import Settings

SMALL_BODY_BYTES = 100_000


class Checkpoint:
    """Guards, tokens and limits on the way in, and protective headers on the way out."""

    def __init__(self, app: ASGIApp, gate: Gate, settings: Settings) -> None:
        self._app, self._gate, self._settings = app, gate, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in guards.RESPONSE_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        # Routes match the escaped path, in which a slash inside a motor's name is not a separator.
        scope["path"] = "/".join(quote(unquote_to_bytes(part), safe="") for part in scope["raw_path"].split(b"/"))
        request = Request(scope, receive)
        request.state.token = None
        try:
            guards.check_host(request, self._settings)
            guards.check_site(request)
            request.state.token = await self._gate.admit(request)
            receive = self._body(request)
        except HTTPException as error:
            await error_response(request, error)(scope, receive, send_protected)
        else:
            await self._app(scope, receive, send_protected)

    def _body(self, request: Request) -> Receive:
        path = request.scope["path"]
        if access.takes_files(path) or path == "/api/assets" or path.endswith("/records"):
            return bounded(request, self._settings.max_upload_bytes, self._settings.too_large)
        if path.endswith("/readings"):
            return bounded(request, json_readings.MOST_BYTES, json_readings.TOO_LARGE)
        return bounded(request, SMALL_BODY_BYTES, f"The request is over {SMALL_BODY_BYTES:,} bytes. Shorten it.")
