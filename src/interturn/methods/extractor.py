"""How a trained method turns an observation into rows of named features."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from interturn.core.data.recording import CURRENTS, Kind
from interturn.core.findings.method import History, Observation
from interturn.core.machine.motor import Motor
from interturn.core.types import FloatArray, Frozen


@dataclass(frozen=True, eq=False)
class Rows:
    """The features of one observation."""

    names: tuple[str, ...]
    values: FloatArray
    """`(parts, windows, features)`. Each part is scored alone, as the mean of its windows' predictions."""
    parts: tuple[str, ...] = ("",)
    notes: tuple[str, ...] = ()
    """What was done to the signal, such as resampling."""

    @classmethod
    def single(cls, features: Mapping[str, float]) -> Self:
        """Return the one row of a method that judges an observation as a whole."""
        return cls(tuple(features), np.array([[list(features.values())]], dtype=np.float64))

    def mean(self) -> dict[str, float]:
        """Return each feature's mean, which is what later records get as their history."""
        return dict(zip(self.names, self.values.mean(axis=(0, 1)).tolist(), strict=True))


@dataclass(frozen=True)
class Conditions:
    """What an observation is like, without its samples."""

    sample_rate_hz: float
    duration_s: float
    kind: Kind
    frequency_hz: float
    current_a: float
    """RMS over the lines, without any offset."""
    voltage_v: float | None
    """Positive sequence, line to line."""
    currents: int
    motor: Motor | None
    has_baseline: bool
    rotation: str | None = None
    """A-B-C or A-C-B. None with one current."""
    line_currents_a: tuple[float, ...] = ()
    i1_a: complex | None = None
    """None with one current."""
    i2_a: float = 0.0

    @classmethod
    def of(cls, observation: Observation) -> Self:
        recording, point = observation.recording, observation.point
        variances = [values.var() for role, values in recording.signals.items() if role in CURRENTS]
        return cls(
            sample_rate_hz=recording.sample_rate_hz,
            duration_s=recording.duration_s,
            kind=recording.kind,
            frequency_hz=observation.frequency_hz,
            current_a=math.sqrt(np.mean(variances)),
            voltage_v=math.sqrt(3) * point.v1_v if point and point.v1_v else None,
            currents=len(variances),
            motor=observation.motor,
            has_baseline=observation.baseline is not None,
            rotation=("A-C-B" if point.reversed_rotation else "A-B-C") if point else None,
            line_currents_a=tuple(map(math.sqrt, variances)),
            i1_a=point.i1_a if point else None,
            i2_a=abs(point.i2_a) if point else 0.0,
        )


class Extractor(Frozen):
    """A method's features. Its fields are the settings that a model file keeps."""

    HISTORY: ClassVar[int] = 0
    """How many earlier records `with_history` looks at."""

    @abstractmethod
    def extract(self, observation: Observation) -> Rows:
        """Return the features that the channels allow, without history. Raise `InputError` if there are none."""

    def with_history(self, own: Mapping[str, float], history: History) -> Mapping[str, float]:
        """Return one row's features with those that need earlier records. The names must not depend on `history`."""
        return own

    def adapted(self, conditions: Sequence[Conditions]) -> Self:
        """Return the settings that suit a training set, such as a rate that none of its recordings is below."""
        return self
