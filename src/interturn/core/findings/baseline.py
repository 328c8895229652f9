"""What a motor's I2 looks like when it is sound."""

import json
from typing import Literal, Self

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, ValidationError, model_validator

from interturn.core.errors import InputError
from interturn.core.findings.measurement import Instrument
from interturn.core.findings.point import DriveSource, OperatingPoint
from interturn.core.machine.motor import Motor
from interturn.core.support.files import PathLike, check_output, is_baseline, read_small_text, write_text
from interturn.core.types import Frozen, Phasor, describe

VERSION = 2
Range = tuple[PositiveFloat, PositiveFloat]


class Baseline(Frozen):
    """A fit of `I2 = c0·V2/Z + c1·I1 + c2·V1/Z` to sound recordings, where Z is the prior for Z2.

    Without voltages it is `I2 = c1·I1 + c2·scale_current_a`, with angles from I1. On a drive c0 is 1, and there are two
    more terms: see `features.residual.regressors`.
    """

    format: Literal["interturn-baseline"] = "interturn-baseline"
    version: Literal[2] = 2
    recordings: PositiveInt
    motor: Motor | None = None
    reversed_rotation: bool = False
    motoring: bool = True
    """False if any recording had a power factor that no cage motor has."""
    drive: DriveSource | None = None
    scale_current_a: PositiveFloat
    """The rated current, or an estimate of it."""
    impedance_ohm: Phasor | None
    """Z at the top of `frequency_range_hz`. None without voltages."""
    coefficients: tuple[Phasor, ...]
    covariance: tuple[tuple[Phasor, ...], ...]
    scatter_a: NonNegativeFloat
    """RMS of what the fit left unexplained from recording to recording, noise and temperature aside."""
    zero_sequence_ratio: Phasor | None
    """I0/I1, which the clamps' errors set. None with two currents."""
    zero_voltage_ratio: Phasor | None
    """V0/V1, likewise for the probes. None with fewer than three voltages."""
    zero_sequence_scatter: NonNegativeFloat = 0.0
    """RMS of how I0/I1 differed from recording to recording."""
    zero_voltage_scatter: NonNegativeFloat = 0.0
    """Likewise of V0/V1."""
    instrument: Instrument = Instrument()
    """What most of the recordings were made with."""
    current_range_a: Range
    frequency_range_hz: Range
    voltage_range_v: Range | None
    voltage_is_assumed: bool = False
    """True if any recording's voltages lacked their ratio, and were scaled to the rated one."""
    other_rotation: "Baseline | None" = None
    """What a drive showed while it turned the other way."""

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, content: object) -> object:
        # Version 1 knew neither the instrument nor the scatter of I0 and V0, and the defaults say just that.
        return {**content, "version": VERSION} if isinstance(content, dict) and content.get("version") == 1 else content

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.impedance_ohm == 0 or (self.impedance_ohm is None) != (self.voltage_range_v is None):
            raise ValueError("impedance_ohm and voltage_range_v do not agree")
        sizes = {len(self.coefficients), len(self.covariance), *map(len, self.covariance)}
        if sizes != {5 if self.drive else 3} or (self.drive and not self.has_voltages):
            raise ValueError("coefficients and covariance do not have the terms of this kind of baseline")
        return self

    @property
    def has_voltages(self) -> bool:
        return self.impedance_ohm is not None

    def facing(self, point: OperatingPoint) -> "Baseline":
        """Return the part that was learnt in the point's rotation, if any was."""
        return self if point.reversed_rotation == self.reversed_rotation else self.other_rotation or self

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the baseline as JSON. A file that is no baseline is replaced only with `force`."""
        check_output(path, is_baseline, force=force, kind="a baseline")
        write_text(path, self.model_dump_json(indent=1) + "\n")


def load_baseline(path: PathLike) -> Baseline:
    """Read a file written by `interturn baseline`."""
    remedy = "Learn one from recordings of the sound motor."
    try:
        content = json.loads(read_small_text(path, what="a baseline"))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a baseline: it is not JSON, or is cut short. {remedy}") from error
    if not isinstance(content, dict) or content.get("format") != "interturn-baseline":
        raise InputError(f"{path} is not a baseline. {remedy}")
    if content.get("version") not in range(1, VERSION + 1):
        raise InputError(
            f"{path} has baseline format {content.get('version')}, and this release reads up to {VERSION}. "
            "Upgrade interturn."
        )
    try:
        return Baseline.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{path} is a damaged baseline ({describe(error)}). {remedy}") from error
