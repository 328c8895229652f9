"""Keep other web sites from using a visitor's browser against the server."""

import socket
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request

from interturn.core.support.network import as_address, is_loopback
from interturn.server.settings import Settings

SAFE_METHODS = ("GET", "HEAD")
PAGE_POLICY = (
    "default-src 'none'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'; "
    "script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'"
)
RESPONSE_HEADERS = {
    "content-security-policy": PAGE_POLICY,
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def check_host(request: Request, settings: Settings) -> None:
    """Refuse a name that the operator never gave the server: any site can point its own name at this address."""
    try:
        host = (urlsplit("//" + request.headers.get("host", "")).hostname or "").removesuffix(".")
    except ValueError:
        host = ""
    if is_loopback(host) or host in (name.lower() for name in (settings.host, *settings.allowed_hosts)):
        return
    if settings.exposed and (as_address(host) or host == socket.gethostname().lower()):
        return
    raise HTTPException(
        400, "This server does not answer to that host name. Its administrator can add the name to its allowed hosts."
    )


def check_site(request: Request) -> None:
    """Refuse what a page of another site asks for, except following a link."""
    headers = request.headers
    if request.method in SAFE_METHODS and headers.get("sec-fetch-mode") == "navigate":
        return
    if "sec-fetch-site" in headers:
        own = headers["sec-fetch-site"] in ("same-origin", "none")
    else:
        own = "origin" not in headers or headers["origin"].partition("://")[2].lower() == headers["host"].lower()
    if not own:
        raise HTTPException(403, "A page of another site made this request. Use the dashboard's own pages.")


def is_local(request: Request, settings: Settings) -> bool:
    """Say whether a request can only have come from this machine. A proxy makes strangers look local."""
    return not settings.exposed and not any(name in request.headers for name in _PROXY_HEADERS)
