"""The fleet's own settings. They are in its database, so that every process agrees on them."""

import secrets
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field
from sqlalchemy import Connection, select

from interturn.core.support.settings import validated
from interturn.core.types import Frozen
from interturn.fleet.database.schema import settings
from interturn.fleet.store import Store, upsert

STALE_MINUTES = 15.0
_IDENTITY = "identity"
_ALL = select(settings.c.name, settings.c.value).where(settings.c.name != _IDENTITY)


def _known_zone(name: str) -> str:
    try:
        return ZoneInfo(name.strip()).key
    except (KeyError, ValueError, OSError):
        raise ValueError("must be the name of a time zone, such as Europe/Berlin") from None


class Settings(Frozen):
    """What can be set, with its default."""

    waveform_hours: Annotated[float, Field(ge=2, le=100_000)] = 24.0
    stale_minutes: Annotated[float, Field(gt=0, le=1_000_000)] = STALE_MINUTES
    label: str = ""
    time_zone: Annotated[str, AfterValidator(_known_zone)] = "UTC"
    """The plant's, in which pages and exports show times."""


def load_settings(connection: Connection) -> Settings:
    return Settings.model_validate({row.name: row.value for row in connection.execute(_ALL)})


def load_identity(connection: Connection) -> int | None:
    """Return the number that tells this fleet's backups from another's. A restored or moved fleet keeps it."""
    value = connection.scalar(select(settings.c.value).where(settings.c.name == _IDENTITY))
    return int(value) if value else None


def draw_identity(store: Store) -> None:
    """Give the fleet that number, of 31 bits, unless it has one."""
    with store.write() as connection:
        statement = upsert(connection, settings).values(name=_IDENTITY, value=str(1 + secrets.randbelow(2**31 - 1)))
        connection.execute(statement.on_conflict_do_nothing())


def change_settings(store: Store, **changes: float | str | None) -> Settings:
    """Store each value that is not None, and return all the settings."""
    given = {name: str(value) for name, value in changes.items() if value is not None}
    validated(Settings, given)
    with store.write() as connection:
        for name, value in given.items():
            statement = upsert(connection, settings).values(name=name, value=value)
            connection.execute(statement.on_conflict_do_update(index_elements=["name"], set_={"value": value}))
        return load_settings(connection)
