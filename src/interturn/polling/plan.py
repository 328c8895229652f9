"""The file that says which meters to read, for which motors, and where to send the readings."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from interturn.core.support.files import PathLike
from interturn.core.support.settings import load_toml
from interturn.core.types import Frozen
from interturn.polling.registers import RegisterMap, built_in_maps


class Device(Frozen):
    """One meter or relay, on the network (`host`) or on a serial port (`serial`)."""

    map: str
    unit: Annotated[int, Field(ge=0, le=255)] = 1
    host: Annotated[str, Field(pattern=r"^[\w.:%-]+$")] | None = None
    port: Annotated[int, Field(ge=1, le=65535)] = 502
    framing: Literal["tcp", "rtu"] = "tcp"
    """`rtu` is for a converter that passes serial frames over the network unchanged."""
    serial: Annotated[str, Field(min_length=1)] | None = None
    baud: Annotated[int, Field(ge=300, le=1_000_000)] = 9600
    parity: Literal["none", "even", "odd"] = "even"
    stop_bits: Literal[1, 2] = 1
    current_ratio: PositiveFloat = 1.0
    voltage_ratio: PositiveFloat = 1.0

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.host is None) == (self.serial is None):
            raise ValueError("give either host or serial")
        if self.host and self.host.count(":") == 1:
            raise ValueError("give the port under its own key, such as port = 502")
        if (self.serial or self.framing == "rtu") and not 1 <= self.unit <= 247:
            raise ValueError("the unit on a serial line is from 1 to 247")
        return self

    @property
    def line(self) -> str:
        """Names the connection. Devices that share one are asked in turn."""
        return self.serial or f"{self.host}:{self.port}"

    @property
    def line_settings(self) -> tuple[object, ...]:
        return (self.baud, self.parity, self.stop_bits) if self.serial else (self.framing,)


class Sources(Frozen):
    """The devices that measure one motor. The power factor comes with the currents."""

    currents: str
    voltages: str | Literal[False] | None = None
    """Unless given, the device of the currents, if its map has voltages. False leaves them out."""


class Plan(Frozen):
    """A whole file. Its paths are relative to the file's own folder."""

    server: Annotated[str, Field(pattern=r"^https?://[^/@\s?#]+/?$")] = "http://127.0.0.1:8000"
    token_file: Path | None = None
    ca_file: Path | None = None
    interval_s: Annotated[float, Field(ge=0.05, le=86_400)] = 60.0
    timeout_s: Annotated[float, Field(ge=0.05, le=60)] = 2.0
    spool: Path | None = None
    spool_readings: Annotated[int, Field(ge=1)] = 5_000_000
    maps: dict[str, RegisterMap] = {}
    devices: dict[str, Device]
    motors: Annotated[dict[Annotated[str, Field(min_length=1, max_length=200)], Sources], Field(min_length=1)]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self._check_devices()
        for motor, sources in self.motors.items():
            for key, name, needed in (("currents", sources.currents, "ia"), ("voltages", sources.voltages, "vab")):
                if isinstance(name, str) and name not in self.devices:
                    raise ValueError(f"motors.{motor}.{key}: there is no [devices.{name}]")
                if isinstance(name, str) and getattr(self.map_of(name), needed) is None:
                    raise ValueError(f"motors.{motor}.{key}: the map of {name} has no {key}")
        return self

    def _check_devices(self) -> None:
        known = built_in_maps() | self.maps
        first_on_line: dict[str, str] = {}
        for name, device in self.devices.items():
            if device.map not in known:
                raise ValueError(f"devices.{name}.map: use one of {', '.join(known)}, or add [maps.{device.map}]")
            first = first_on_line.setdefault(device.line, name)
            if device.line_settings != self.devices[first].line_settings:
                raise ValueError(
                    f"devices.{name}: it shares {device.line} with {first}, so give both the same settings"
                )

    def map_of(self, device: str) -> RegisterMap:
        name = self.devices[device].map
        return self.maps.get(name) or built_in_maps()[name]

    def voltages_of(self, motor: str) -> str | None:
        """Return the device that gives a motor's voltages, if any does."""
        sources = self.motors[motor]
        if sources.voltages is None:
            return sources.currents if self.map_of(sources.currents).vab else None
        return sources.voltages or None


def load_plan(path: PathLike) -> Plan:
    plan = load_toml(path, Plan, what="a file of meters")
    paths = {"token_file": plan.token_file, "ca_file": plan.ca_file, "spool": plan.spool}
    paths["spool"] = plan.spool or Path(f"{Path(path).stem}.spool")
    return plan.model_copy(update={key: Path(path).parent / given for key, given in paths.items() if given})
