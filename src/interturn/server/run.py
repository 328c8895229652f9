"""Listening on a port until told to stop."""

import gc
import ipaddress
import logging
import os
import signal
import socket
import ssl
import sys
from dataclasses import replace

import uvicorn

from interturn.core.errors import InputError
from interturn.core.support.network import is_loopback
from interturn.fleet.store import Store
from interturn.server.app import create_app
from interturn.server.settings import Settings

log = logging.getLogger(__name__)


def listen(settings: Settings) -> socket.socket:
    """Take the port. This comes first, so that a second server on it stops before it has touched anything."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (")[0]
        raise InputError(
            f"Cannot listen on {settings.host}, port {settings.port}: {reason}. Choose another port or address.", "port"
        ) from error
    # Connections inherit this. Without it, each answer waits some 40 ms for the client's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(store: Store, settings: Settings, listener: socket.socket) -> None:
    """Serve a fleet until interrupted, finishing the requests in hand."""
    _check_certificate(settings)
    settings = replace(settings, port=listener.getsockname()[1])
    config = uvicorn.Config(
        create_app(store, settings),
        http="h11",  # The faster parser sets no limit on the size of headers.
        ws="none",
        log_config=None,
        access_log=False,  # It would record a token that someone put in a URL by mistake.
        server_header=False,
        forwarded_allow_ips=trusted_proxies(settings),
        timeout_keep_alive=75,  # A logger that posts once a minute keeps its connection.
        timeout_graceful_shutdown=10,
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
    )
    print(f"Serving {store.name} at {settings.url(settings.host)} (Ctrl+C stops it)", flush=True)
    if not is_loopback(settings.host) and not settings.tls_cert:
        log.warning(
            "Tokens will cross the network unencrypted. Give the server a certificate, or put a TLS proxy in front."
        )
    # uvicorn raises the signal again once it has stopped. As an exit, that lets the caller clean up.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit(0))
    gc.freeze()  # What is loaded by now stays, so the collector need not walk it in the middle of a request.
    uvicorn.Server(config).run([listener])


def trusted_proxies(settings: Settings) -> list[str]:
    """Return the addresses whose forwarded headers are believed. FORWARDED_ALLOW_IPS is uvicorn's own variable."""
    try:
        given = [str(ipaddress.ip_network(proxy, strict=False)) for proxy in settings.trusted_proxies]
    except ValueError:
        raise InputError("Give a proxy as an IP address, or a network such as 10.0.0.0/24.", "trust_proxy") from None
    return given + os.environ.get("FORWARDED_ALLOW_IPS", "127.0.0.1,::1").replace(" ", "").split(",")


def _check_certificate(settings: Settings) -> None:
    if settings.tls_cert or settings.tls_key:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(settings.tls_cert or "", settings.tls_key)
        except OSError as error:
            raise InputError(
                f"Cannot use the certificate ({error}). Give it and its key as PEM files.", "tls_cert"
            ) from error
