"""What every outgoing connection shares: whom it trusts, and plain words for its failures."""

import errno
import ipaddress
import os
import socket
import ssl
from pathlib import Path

from interturn.core.errors import InputError

_CAUSES: tuple[tuple[type[BaseException], str], ...] = (
    (socket.gaierror, "its name is not known"),
    (ConnectionRefusedError, "it refused the connection"),
    (TimeoutError, "it did not answer in time"),
    (ConnectionError, "it broke off the connection"),
)


def as_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """Return a host as an IP address, or None if it is a name."""
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    """Say whether a host can only be this machine. Names are never looked up: their owner decides where they point."""
    address = as_address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def trusting(ca_file: Path | None = None, *, parameter: str | None = None) -> ssl.SSLContext:
    """Return TLS settings that trust the system's certificates, and beside them `ca_file` and `SSL_CERT_FILE`."""
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # OpenSSL takes SSL_CERT_FILE in place of the system's own file, and Windows and macOS ignore it.
    for known in (ssl.get_default_verify_paths().openssl_cafile, os.environ.get("SSL_CERT_FILE")):
        if known and Path(known).is_file():
            _add_certificates(context, Path(known), None)
    if ca_file:
        _add_certificates(context, ca_file, parameter)
    return context


def _add_certificates(context: ssl.SSLContext, path: Path, parameter: str | None) -> None:
    try:
        context.load_verify_locations(path)
    except OSError as error:
        raise InputError(f"Cannot read certificates from {path}. Give a PEM file.", parameter) from error


def why_unreachable(error: BaseException) -> str:
    """Name the cause of a failed connection. The error's own text is left out, since it may hold a secret URL."""
    chain = [error]
    while len(chain) < 10 and (cause := _cause_of(chain[-1])):
        chain.append(cause)
    for link in chain:
        if isinstance(link, ssl.SSLCertVerificationError):
            return f"its certificate is not trusted: {str(getattr(link, 'verify_message', link)).rstrip('.')}"
    for link in chain:
        if words := next((words for kind, words in _CAUSES if isinstance(link, kind)), None):
            return words
        if isinstance(link, ssl.SSLError) and not isinstance(link, ssl.SSLWantReadError):
            return "TLS could not be agreed; it may not speak TLS on that port"
        if isinstance(link, OSError) and link.errno in (errno.EHOSTUNREACH, errno.ENETUNREACH):
            return "there is no route to it"
    return f"its answer was cut short or made no sense ({type(error).__name__})"


def _cause_of(error: BaseException) -> BaseException | None:
    # A name with several addresses fails with one error for each.
    return error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__
