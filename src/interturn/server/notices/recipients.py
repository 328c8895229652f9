"""The file that says who hears of which alarms."""

import os
from collections.abc import Mapping, Sequence
from typing import Annotated, Self, get_args

from pydantic import BeforeValidator, Field, SecretStr, model_validator

from interturn.core.errors import InputError
from interturn.core.support.files import PathLike
from interturn.core.support.settings import load_toml
from interturn.core.types import Frozen
from interturn.fleet.types import Alarm, AlarmKind, Level, Name


def _texts(given: object) -> object:
    """Take one value for a list of one, and a number as it would stand in an asset list."""
    return [str(item) if isinstance(item, int) else item for item in (given if isinstance(given, list) else [given])]


def _folded(text: str) -> str:
    return " ".join(text.casefold().replace("_", " ").split())


class Recipient(Frozen):
    """A person or a group, at one Apprise URL."""

    url: SecretStr | None = None
    url_env: str | None = None
    """The environment variable that holds the URL, which keeps its password out of the file."""
    level: Level = "warning"
    """The least that is sent."""
    kinds: Annotated[list[AlarmKind], BeforeValidator(_texts), Field(min_length=1)] = list(get_args(AlarmKind))
    where: dict[str, Annotated[list[str], BeforeValidator(_texts), Field(min_length=1)]] = {}
    """Columns of the asset list. In each, a motor must have one of the values."""
    remind_minutes: Annotated[float, Field(ge=0, le=10_080)] = 60
    follow_ups: bool = True
    """Whether to say when an alarm is no longer seen, closed or withdrawn."""
    short: bool = False
    """One line and the link, for a text message."""

    @model_validator(mode="after")
    def _one_address(self) -> Self:
        if (self.url is None) == (self.url_env is None):
            raise ValueError("give either url or url_env")
        return self

    def address(self, name: str) -> str:
        url = self.url.get_secret_value() if self.url else os.environ.get(self.url_env or "", "")
        if not url.strip():
            raise InputError(f"The recipient {name} has no URL. Fill in url, or set the variable that url_env names.")
        return url.strip()

    def covers(self, columns: Mapping[str, str]) -> bool:
        """Say whether a motor with these columns is among its motors. Letter case does not count."""
        own = {_folded(column): _folded(value) for column, value in columns.items()}
        return all(own.get(_folded(column), "") in map(_folded, values) for column, values in self.where.items())

    def wants(self, alarm: Alarm, motors: Sequence[Mapping[str, str]]) -> bool:
        """Say whether it hears of an alarm on motors with these columns."""
        urgent_enough = self.level == "warning" or alarm.level == "critical"
        return urgent_enough and alarm.kind in self.kinds and (not self.where or any(map(self.covers, motors)))


class Recipients(Frozen):
    """A whole file."""

    dashboard: Annotated[str, Field(pattern=r"^https?://[^/@\s?#]+/?$")] | None = None
    """The server's address as recipients reach it, for the link in each notice."""
    recipients: Annotated[dict[Name, Recipient], Field(min_length=1)]


def load_recipients(path: PathLike) -> Recipients:
    return load_toml(path, Recipients, what="a file of recipients")
