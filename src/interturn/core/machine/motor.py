"""A motor's nameplate, and what else is known of it."""

import math
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from interturn.core.circuit import Circuit
from interturn.core.errors import InputError
from interturn.core.machine.geometry import Geometry
from interturn.core.machine.nameplate import AsWritten
from interturn.core.support.files import PathLike
from interturn.core.support.settings import load_toml
from interturn.core.types import WINDINGS, Connection, Phase

BUILT_IN = {path.stem: path for path in sorted((Path(__file__).parent / "motors").glob("*.toml"))}
Machine = Literal["cage", "pm", "synchronous"]
Supply = Literal["mains", "vf", "vector"]


class Motor(AsWritten):
    """A three-phase machine. Voltage is RMS line to line, current is RMS line, and power is at the shaft."""

    name: str = ""
    rated_power_kw: PositiveFloat
    rated_voltage_v: PositiveFloat
    rated_current_a: PositiveFloat
    rated_frequency_hz: PositiveFloat
    rated_speed_rpm: PositiveFloat
    connection: Connection | None = None
    machine: Machine | None = None
    supply: Supply | None = None
    service_factor: Annotated[float, Field(ge=1, le=2)] | None = None
    """The multiple of its rating that it may carry for good."""
    ld_mh: PositiveFloat | None = None
    """Of a PM machine, per phase of the equivalent star. One of `ld_mh` and `lq_mh` alone stands for both."""
    lq_mh: PositiveFloat | None = None
    back_emf_v: PositiveFloat | None = None
    """Of a PM machine: RMS, line to line, at rated speed."""
    turns_per_phase: PositiveInt | None = None
    circuit: Circuit | None = None
    geometry: Geometry | None = None
    guessed: tuple[str, ...] = ()
    """Keys whose values are guesses, not published."""

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if 1000 * self.rated_power_kw > self.rated_apparent_power_va:
            raise ValueError(
                f"rated_power_kw: {self.rated_power_kw:g} kW is more than {self.rated_voltage_v:g} V and "
                f"{self.rated_current_a:g} A can deliver (the voltage is line to line)"
            )
        if self.pole_pairs < 1:
            raise ValueError(f"rated_speed_rpm: {self.rated_speed_rpm:g} is above the synchronous speed of two poles")
        if self.machine != "pm" and (self.ld_mh or self.lq_mh or self.back_emf_v):
            raise ValueError('machine: ld_mh, lq_mh and back_emf_v describe magnets, so state machine = "pm"')
        if self.back_emf_v and not 0.2 < self.back_emf_v / self.rated_voltage_v < 2:
            raise ValueError("back_emf_v: this is far from the rated voltage (give RMS, line to line, at rated speed)")
        base_mh = 1000 * self.base_impedance_ohm / (math.tau * self.rated_frequency_hz)
        for name, value in (("ld_mh", self.ld_mh), ("lq_mh", self.lq_mh)):
            if value and not 0.01 < value / base_mh < 5:
                raise ValueError(f"{name}: a motor of this rating has about {0.4 * base_mh:.2g} mH, not {value:g}")
        return self

    @property
    def base_impedance_ohm(self) -> float:
        """Rated voltage to neutral over rated line current."""
        return self.rated_voltage_v / (math.sqrt(3) * self.rated_current_a)

    @property
    def assumed_connection(self) -> Connection:
        """The stated connection, or star."""
        return self.connection or "star"

    @property
    def rated_apparent_power_va(self) -> float:
        return math.sqrt(3) * self.rated_voltage_v * self.rated_current_a

    @property
    def pole_pairs(self) -> int:
        return math.floor(60 * self.rated_frequency_hz / self.rated_speed_rpm + 0.01)

    @property
    def rated_slip(self) -> float:
        return 1 - self.rated_speed_rpm * self.pole_pairs / (60 * self.rated_frequency_hz)

    @property
    def rated_torque_nm(self) -> float:
        return 1000 * self.rated_power_kw / (self.rated_speed_rpm * math.pi / 30)

    @property
    def winding_voltage_v(self) -> float:
        """Rated RMS voltage across one winding."""
        return self.rated_voltage_v / (math.sqrt(3) if self.assumed_connection == "star" else 1)

    @property
    def winding_current_a(self) -> float:
        """Rated RMS current in one winding."""
        return self.rated_current_a / (1 if self.assumed_connection == "star" else math.sqrt(3))

    @property
    def windings(self) -> tuple[Phase, Phase, Phase]:
        return WINDINGS[self.assumed_connection]


def load_motor(name_or_path: PathLike) -> Motor:
    """Load a motor from a TOML file, or by a built-in name."""
    path = BUILT_IN.get(str(name_or_path).lower(), Path(name_or_path))
    if not path.exists():
        raise InputError(f"There is no motor '{name_or_path}'. Give a TOML file, or one of {', '.join(BUILT_IN)}.")
    motor = load_toml(path, Motor, what="a motor file")
    return motor if motor.name else motor.model_copy(update={"name": path.stem})
