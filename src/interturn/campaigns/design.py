"""A campaign: which motors, which combinations of settings, and what varies by chance."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from interturn.campaigns.draws import is_draw
from interturn.core.data.recording import Kind
from interturn.core.errors import InputError
from interturn.core.machine.motor import BUILT_IN as BUILT_IN_MOTORS
from interturn.core.machine.motor import Motor, load_motor
from interturn.core.support.files import PathLike
from interturn.core.support.settings import load_toml
from interturn.core.types import Frozen, describe
from interturn.simulation.settings import Settings, flatten, nest, override

BUILT_IN = {path.stem: path for path in sorted((Path(__file__).parent / "designs").glob("*.toml"))}
MOST_RECORDS = 200_000


def _dotted(table: Mapping[str, Any]) -> dict[str, Any]:
    return flatten(table, whole=is_draw)


def _as_lists(table: dict[str, Any]) -> dict[str, list[Any]]:
    return {key: value if isinstance(value, list) else [value] for key, value in _dotted(table).items()}


Sweep = Annotated[dict[str, Any], AfterValidator(_as_lists)]


class Campaign(Frozen):
    """Every combination of each sweep's values is a run on every motor. docs/guides/campaigns.md explains the keys."""

    motors: tuple[Motor, ...] = ()
    random_motors: Annotated[int, Field(ge=0, le=10_000)] = 0
    random_power_kw: tuple[PositiveFloat, PositiveFloat] = (0.37, 2000.0)
    random_machine: Literal["cage", "pm"] = "cage"
    scenario: Annotated[dict[str, Any], AfterValidator(_dotted)] = {}
    """The settings, fixed or drawn, of every record."""
    sweeps: Annotated[tuple[Sweep, ...], Field(min_length=1)]
    """Settings with lists of values; and `repeats`, how many runs each combination gets."""
    records_per_run: PositiveInt = 1
    runs_per_session: PositiveInt = 1
    interval_s: Annotated[float, Field(ge=0.001, le=1e6)] | None = None
    """With it the manifest gets `motor_id` and `time`, and so a history."""
    kind: Kind = "waveform"
    file_type: Literal["csv", "parquet"] = "csv"
    seed: NonNegativeInt = 0

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if not self.motors and not self.random_motors:
            raise ValueError('motors: name at least one, for example motors = ["celma-3kw"]')
        if not 0.05 <= self.random_power_kw[0] <= self.random_power_kw[1] <= 50_000:
            raise ValueError("random_power_kw: give the lower end first, and both between 0.05 and 50,000")
        if any("seed" in settings for settings in (self.scenario, *self.sweeps)):
            raise ValueError("seed: each record gets its own, so set the campaign's at the top of the file")
        for sweep in self.sweeps:
            match sweep.get("repeats", [1]):
                case [int(repeats)] if repeats > 0 and all(sweep.values()):
                    continue
            raise ValueError("sweeps: each list needs a value, and repeats must be one positive whole number")
        if self.records > MOST_RECORDS:
            raise ValueError(f"sweeps: they make {self.records:,} recordings, and the most is {MOST_RECORDS:,}")
        return self

    @property
    def records(self) -> int:
        runs: int = sum(math.prod(map(len, sweep.values())) * sweep.get("repeats", [1])[0] for sweep in self.sweeps)
        return runs * self.records_per_run * (len(self.motors) + self.random_motors)


def load_campaign(name_or_path: PathLike, changes: Mapping[str, Any] | None = None) -> Campaign:
    """Load a campaign from a TOML file, or by a built-in name, with `changes` to its dotted keys."""
    path = BUILT_IN.get(str(name_or_path).lower(), Path(name_or_path))
    if not path.exists():
        raise InputError(f"There is no campaign '{name_or_path}'. Give a TOML file, or one of {', '.join(BUILT_IN)}.")
    stored = _dotted(load_toml(path, Settings, what="a campaign").root)
    table = nest(override(stored, _dotted(changes or {})))
    motors = table.get("motors", [])
    table["motors"] = [_motor(motor, path.parent) for motor in (motors if isinstance(motors, list) else [motors])]
    try:
        return Campaign.model_validate(table)
    except ValidationError as error:
        raise InputError(f"{name_or_path} is not usable as a campaign. Correct {describe(error)}.") from error


def _motor(entry: object, folder: Path) -> object:
    if not isinstance(entry, str):
        return entry
    return load_motor(entry if entry.lower() in BUILT_IN_MOTORS else folder / entry)
