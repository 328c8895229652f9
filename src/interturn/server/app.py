"""The server, assembled: routes, the checkpoint in front of them, and the work in the background."""

import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager, closing
from functools import partial
from typing import Any

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

import interturn
from interturn.core.support.network import as_address
from interturn.fleet.store import Store
from interturn.fleet.upkeep import upkeep
from interturn.server import errors
from interturn.server.api import alarms, description, motors, quarantine, readings, records, status
from interturn.server.feeds.folder import WatchedFolder
from interturn.server.feeds.mqtt import Bridge
from interturn.server.feeds.topics import parse_broker
from interturn.server.notices.recipients import load_recipients
from interturn.server.notices.webhooks import Webhook
from interturn.server.pages import routes as pages
from interturn.server.protection.middleware import Checkpoint
from interturn.server.services import Services
from interturn.server.settings import Settings
from interturn.server.workers import Worker


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        return self.openapi_schema or description.complete(super().openapi())


def create_app(store: Store, settings: Settings) -> FastAPI:
    """Return the ASGI application. Its background work runs for as long as it is served."""
    shared = Services(store, settings)
    background = list(_background(shared))  # Built now, so that a wrong option is refused before the server starts.

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with ExitStack() as running:
            for part in background:
                running.enter_context(part)
            yield

    # FastAPI's own documentation pages load scripts from the internet, so /docs is one of ours.
    app = _App(title="interturn", version=interturn.__version__, docs_url=None, redoc_url=None, lifespan=lifespan)
    app.state.services = shared
    for routes in (records, readings, motors, alarms, quarantine, status):
        app.include_router(routes.router)
    app.include_router(pages.router)
    app.mount("/static", StaticFiles(directory=pages.STATIC))
    for kind in errors.HANDLED:
        app.add_exception_handler(kind, errors.error_response)
    app.add_middleware(Checkpoint, gate=shared.gate, settings=settings)
    return app


def _background(shared: Services) -> Iterator[AbstractContextManager[object]]:
    store, settings = shared.store, shared.settings
    yield closing(shared.measurer)
    yield Worker("Upkeep", partial(upkeep, store), pause_s=5)
    if settings.watch:
        yield Worker("The watched folder", WatchedFolder(settings.watch, settings, store, shared.intake).scan, 1)
    if settings.mqtt_url:
        yield (bridge := Bridge(parse_broker(settings.mqtt_url), settings, store, shared.intake, shared.metrics))
        yield Worker("MQTT ingest", bridge.take_messages, 0)
        yield Worker("MQTT publishing", bridge.publisher.publish, 0.5)
    for url in dict.fromkeys(settings.webhooks):
        webhook = Webhook(url, settings.webhook_secret, store, shared.metrics)
        yield Worker(webhook.name, webhook.deliver, pause_s=0.5)
    if settings.notices:
        from interturn.server.notices.people import Messenger, warn_of_gaps  # Apprise is slow to load.

        people = load_recipients(settings.notices)
        for name, recipient in people.recipients.items():
            messenger = Messenger(name, recipient, people.dashboard or _own_url(settings), store, shared.metrics)
            yield Worker(messenger.name, messenger.deliver, pause_s=0.5)
        warn_of_gaps(store, people)


def _own_url(settings: Settings) -> str:
    """Return the likeliest address at which a browser reaches this server."""
    address = as_address(settings.host)
    own = socket.gethostname() if address and address.is_unspecified else settings.host
    return settings.url(next(iter(settings.allowed_hosts), own))
