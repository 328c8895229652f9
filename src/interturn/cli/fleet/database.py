"""Commands for the database as a whole."""

from pathlib import Path
from typing import Annotated

import typer

from interturn.cli.console import progress
from interturn.cli.fleet.options import DEFAULT_DATABASE, Database, open_store
from interturn.cli.options import ForceOption
from interturn.core.errors import require

app = typer.Typer()


@app.command()
def settings(
    waveform_hours: Annotated[
        float | None, typer.Option(metavar="N", help="How long waveforms are kept, away from alarms.")
    ] = None,
    stale_minutes: Annotated[
        float | None, typer.Option(metavar="N", help="How long a logger may be silent before its motor is stale.")
    ] = None,
    time_zone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="The plant's, for pages and exports, such as Europe/Berlin.")
    ] = None,
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Show the fleet's settings, after changing any that are given."""
    with open_store(database, create=(waveform_hours, stale_minutes, time_zone) != (None, None, None)) as store:
        from interturn.fleet.database.settings import change_settings

        now = change_settings(store, waveform_hours=waveform_hours, stale_minutes=stale_minutes, time_zone=time_zone)
    print(
        f"--waveform-hours {now.waveform_hours:g}\n--stale-minutes {now.stale_minutes:g}\n--time-zone {now.time_zone}"
    )


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A new file, or an earlier backup of this fleet.")],
    force: ForceOption = False,
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Save the whole fleet to one file. The server can keep running."""
    with open_store(database) as store, progress("Backing up") as advance:
        from interturn.fleet import transfer

        transfer.backup(store, file, force=force, progress=advance)
    print(f"Saved the fleet to {file}.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file from interturn fleet backup.")],
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Fill an empty database from a backup."""
    require("sqlalchemy", extra="server")
    from interturn.fleet import transfer

    with progress("Restoring") as advance:
        transfer.restore(file, database, progress=advance)
    print(f"Restored the fleet from {file}.")


@app.command()
def move(
    target: Annotated[str, typer.Argument(metavar="URL", help="An empty database, such as postgresql://host/fleet.")],
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Copy the whole fleet into another database. Stop the server first."""
    with open_store(database) as store, progress("Moving") as advance:
        from interturn.fleet import transfer

        transfer.move(store, target, progress=advance)
    print(f"Copied the fleet. Give the new database with --database from now on; {store.name} is unchanged.")
