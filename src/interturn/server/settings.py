"""What the operator chooses when starting a server."""

from dataclasses import dataclass, field
from pathlib import Path

from interturn.core.support.network import is_loopback


@dataclass(frozen=True)
class Settings:
    """The options of `interturn serve`. URLs may hold passwords, so they stay out of `repr`."""

    host: str = "127.0.0.1"
    port: int = 8000
    allowed_hosts: tuple[str, ...] = ()
    trusted_proxies: tuple[str, ...] = ()
    """Addresses or networks, beside loopback, whose X-Forwarded-For and X-Forwarded-Proto are believed."""
    tls_cert: Path | None = None
    tls_key: Path | None = None
    max_upload_mb: float = 64
    requests_per_s: float = 1000
    watch: Path | None = None
    mqtt_url: str | None = field(default=None, repr=False)
    mqtt_client_id: str | None = None
    mqtt_ca: Path | None = None
    notices: Path | None = None
    """The file of recipients."""
    webhooks: tuple[str, ...] = field(default=(), repr=False)
    webhook_secret: str | None = field(default=None, repr=False)
    demo_token: str | None = field(default=None, repr=False)
    """Filled into the sign-in page for this machine's own browser, so that a demo's alarms can be tried."""

    @property
    def exposed(self) -> bool:
        """Whether other machines can reach the server, directly or through a proxy that gives it a name."""
        return not all(map(is_loopback, (self.host, *self.allowed_hosts))) or bool(self.trusted_proxies)

    def url(self, host: str) -> str:
        return f"{'https' if self.tls_cert else 'http'}://{f'[{host}]' if ':' in host else host}:{self.port}"

    @property
    def max_upload_bytes(self) -> int:
        return round(self.max_upload_mb * 1e6)

    @property
    def too_large(self) -> str:
        """The refusal of an upload over the limit."""
        return f"The file is over {self.max_upload_mb:g} MB. Send a shorter one, or have the server's limit raised."
