"""`interturn notify`."""

from pathlib import Path
from typing import Annotated

import typer

from interturn.core.errors import InputError, require

app = typer.Typer()


@app.command()
def notify(
    file: Annotated[Path, typer.Argument(metavar="FILE.toml", envvar="INTERTURN_NOTICES", help="The recipients.")],
    to: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this recipient. Repeatable.")] = None,
) -> None:
    """Send a test notice to each recipient, and say what became of it."""
    for module in ("apprise", "prometheus_client", "sqlalchemy"):
        require(module, extra="server")
    from interturn.server.notices.channels import Channel
    from interturn.server.notices.delivery import DeliveryError
    from interturn.server.notices.recipients import load_recipients
    from interturn.server.notices.wording import trial_message

    people = load_recipients(file)
    if unknown := [name for name in to or () if name not in people.recipients]:
        raise InputError(f"{file} has no recipient {unknown[0]}. Use one of {', '.join(people.recipients)}.", "to")
    channels = {name: Channel(name, people.recipients[name].address(name)) for name in to or people.recipients}
    failures = 0
    for name, channel in channels.items():
        try:
            channel.send(trial_message(name, people.dashboard))
        except DeliveryError as error:
            failures += 1
            print(f"{name}: not sent, because {error}.", flush=True)
        else:
            print(f"{name}: sent.", flush=True)
    raise typer.Exit(1 if failures else 0)
