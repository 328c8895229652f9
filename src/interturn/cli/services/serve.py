"""`interturn serve`."""

import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from interturn.cli.console import complain, progress
from interturn.cli.fleet.options import DEFAULT_DATABASE, Database
from interturn.core.errors import require
from interturn.server.settings import Settings

app = typer.Typer()
NEEDS = (
    *("alembic", "fastapi", "httpx", "paho.mqtt", "prometheus_client"),
    *("python_multipart", "sqlalchemy", "truststore", "uvicorn"),
)


@app.command()
def serve(
    context: typer.Context,
    database: Database = DEFAULT_DATABASE,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = Settings.port,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. Off loopback, reading needs a token too.")
    ] = Settings.host,
    demo: Annotated[bool, typer.Option("--demo", help="Serve a simulated plant from a scratch database.")] = False,
    watch: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Take in the files that appear in FOLDER/MOTOR/.")
    ] = None,
    mqtt: Annotated[
        str | None,
        typer.Option(metavar="URL", envvar="INTERTURN_MQTT", help="Take data from this broker, and publish states."),
    ] = None,
    mqtt_client_id: Annotated[
        str | None, typer.Option(metavar="ID", help="The broker's session. Each server needs its own.")
    ] = None,
    mqtt_ca: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The certificate of the broker's own authority.")
    ] = None,
    notices: Annotated[
        Path | None,
        typer.Option(metavar="FILE.toml", envvar="INTERTURN_NOTICES", help="Who gets mail, chat or text messages."),
    ] = None,
    webhook: Annotated[
        list[str] | None, typer.Option(metavar="URL", envvar="INTERTURN_WEBHOOKS", help="Post alarms here. Repeatable.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A host name that clients use for the server. Repeatable.")
    ] = None,
    trust_proxy: Annotated[
        list[str] | None, typer.Option(metavar="ADDRESS", help="Believe this proxy's forwarded addresses. Repeatable.")
    ] = None,
    tls_cert: Annotated[Path | None, typer.Option(metavar="FILE", help="Serve HTTPS with this certificate.")] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE", help="The certificate's private key.")] = None,
    max_upload: Annotated[
        float, typer.Option(min=0.001, max=1000, metavar="MB", help="The largest file taken.")
    ] = Settings.max_upload_mb,
    rate_limit: Annotated[
        float, typer.Option(min=0.1, metavar="N", help="Requests a second for each token or address.")
    ] = Settings.requests_per_s,
) -> None:
    """Watch a fleet: the dashboard, the HTTP API and live ingest."""
    for module in NEEDS:
        require(module, extra="server")
    if notices:
        require("apprise", extra="server")
    from interturn.cli.services.log import log_to_stderr
    from interturn.fleet import tokens
    from interturn.fleet.store import Store
    from interturn.server import run

    settings = Settings(
        host=host,
        port=port,
        allowed_hosts=tuple(allow_host or ()),
        trusted_proxies=tuple(trust_proxy or ()),
        tls_cert=tls_cert,
        tls_key=tls_key,
        max_upload_mb=max_upload,
        requests_per_s=rate_limit,
        watch=watch,
        mqtt_url=mqtt,
        mqtt_client_id=mqtt_client_id,
        mqtt_ca=mqtt_ca,
        notices=notices,
        webhooks=tuple(webhook or ()),
        webhook_secret=os.environ.get("INTERTURN_WEBHOOK_SECRET"),
    )
    with ExitStack() as stack:
        listener = stack.enter_context(run.listen(settings))
        if demo:
            # The environment describes the real plant, whose database, broker and people a demo must not touch.
            if not _typed(context, "database"):
                database = str(Path(stack.enter_context(TemporaryDirectory(prefix="interturn-"))) / "demo.db")
            settings = replace(
                settings,
                mqtt_url=mqtt if _typed(context, "mqtt") else None,
                notices=notices if _typed(context, "notices") else None,
                webhooks=settings.webhooks if _typed(context, "webhook") else (),
            )
        store = stack.enter_context(Store(database))
        if demo:
            from interturn.fleet.plant.demo import fill_demo

            with progress("Simulating a plant") as advance:
                fill_demo(store, progress=advance)
            settings = replace(settings, demo_token=tokens.create_token(store, name="demo"))
        if not tokens.list_tokens(store) and (settings.exposed or not tokens.is_unclaimed(store)):
            complain("This fleet has no token yet. To sign in or send data, make one with interturn fleet token.")
        log_to_stderr()
        run.serve(store, settings, listener)


def _typed(context: typer.Context, option: str) -> bool:
    source = context.get_parameter_source(option)
    return source is not None and source.name == "COMMANDLINE"
