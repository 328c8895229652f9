"""Sampled channels on one uniform time base."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self, cast, get_args

import numpy as np
from numpy.typing import ArrayLike

from interturn.core.display import as_figure, as_html
from interturn.core.errors import InputError
from interturn.core.types import FloatArray

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from interturn.core.data.readings import MeterLog

Role = Literal["ia", "ib", "ic", "va", "vb", "vc", "vab", "vbc", "vca", "id", "iq", "vd", "vq", "theta"]
Kind = Literal["waveform", "cycle"]
ROLES: tuple[Role, ...] = get_args(Role)
CURRENTS = ROLES[:3]
PHASE_VOLTAGES = ROLES[3:6]
LINE_VOLTAGES = ROLES[6:9]
PHASE_ROLES = ROLES[:9]
TRACE_ROLES = ROLES[9:]
"""A drive's trace: peak values in its rotating frame, and that frame's electrical angle from phase A."""


def commands_voltages(roles: Iterable[Role]) -> bool:
    """Say whether the only voltages among these roles are those of a drive's trace."""
    return {role for role in roles if role.startswith("v")} == {"vd", "vq"}


def _finite_or_missing(values: ArrayLike) -> FloatArray:
    samples = np.asarray(values, dtype=np.float64)
    infinite = np.isinf(samples)
    return np.where(infinite, np.nan, samples) if infinite.any() else samples


def unit_of(role: Role) -> str:
    """Return the unit in which a recording holds a role."""
    return "rad" if role == "theta" else "A" if role.startswith("i") else "V"


@dataclass(frozen=True, eq=False)
class Channel:
    """One signal. NaN marks a missing sample. `unit` is empty when the file states none."""

    name: str
    values: FloatArray
    unit: str = ""
    role: Role | None = None

    def __post_init__(self) -> None:
        values = np.asarray(self.values, dtype=np.float64).view()
        values.setflags(write=False)
        object.__setattr__(self, "values", values)
        if values.ndim != 1:
            raise InputError(f"Channel {self.name} has shape {values.shape}. Give one value per sample.")
        if self.role is not None and self.role not in ROLES:
            raise InputError(f"{self.role!r} is not a role. Use one of {', '.join(ROLES)}.")


@dataclass(frozen=True, eq=False)
class Recording:
    """Channels of equal length. With `kind="cycle"` the rows are exactly one period."""

    channels: tuple[Channel, ...]
    sample_rate_hz: float
    source: str = ""
    start_time: datetime | None = None
    kind: Kind = "waveform"
    has_time_base: bool = True
    """False when the rate was given by the user, or assumed for a cycle, and so may be wrong."""
    notes: tuple[str, ...] = ()
    """What the reader assumed."""
    commanded_voltages: bool = False
    """The voltages are those that a drive's controller asked for, before its dead time and delay, and not measured."""
    log: "MeterLog | None" = None
    """Set for a meter's log. The channels then hold RMS values at the log's own times, which may be uneven."""

    def __post_init__(self) -> None:
        if not self.channels:
            raise InputError(f"{self.source or 'The recording'} has no channels. Record at least one current.")
        if not (math.isfinite(self.sample_rate_hz) and self.sample_rate_hz > 0):
            raise InputError(f"A sample rate of {self.sample_rate_hz} Hz is impossible. Give a positive one.")
        if len({channel.values.size for channel in self.channels}) > 1:
            raise InputError("The channels differ in length. Put them on one time base.")
        roles = [channel.role for channel in self.channels if channel.role]
        if len(set(roles)) < len(roles):
            raise InputError("Two channels have the same role. Give each role to one channel.")

    @classmethod
    def from_arrays(
        cls,
        signals: Mapping[Role, ArrayLike] | Mapping[str, ArrayLike],
        sample_rate_hz: float,
        *,
        source: str = "",
        kind: Kind = "waveform",
    ) -> Self:
        """Build a recording from amperes, volts and radians, keyed by role in any letter case: `ia`, `Ia` or `I_A`."""
        roles = [cast(Role, str(name).strip().lower().replace("_", "")) for name in signals]
        channels = tuple(
            Channel(role.capitalize(), _finite_or_missing(values), unit_of(role), role)
            for role, (_, values) in zip(roles, signals.items(), strict=True)
        )
        return cls(channels, sample_rate_hz, source=source, kind=kind, commanded_voltages=commands_voltages(roles))

    @property
    def samples(self) -> int:
        return self.channels[0].values.size

    @property
    def duration_s(self) -> float:
        return self.samples / self.sample_rate_hz

    @cached_property
    def roles(self) -> tuple[Role, ...]:
        """The keys of `signals`, in the order of the channels."""
        own = [channel.role for channel in self.channels if channel.role in PHASE_ROLES]
        return (*own, *(role for role in self.signals if role not in own))

    @cached_property
    def signals(self) -> dict[Role, FloatArray]:
        """The phases' currents and voltages, in the order of `ROLES`. Those not recorded come from a drive's trace."""
        found = {channel.role: channel.values for channel in self.channels if channel.role}
        if "theta" in found and found.keys().isdisjoint(CURRENTS):
            found |= self._from_trace("id", "iq", CURRENTS)
        if "theta" in found and found.keys().isdisjoint(PHASE_VOLTAGES + LINE_VOLTAGES):
            found |= self._from_trace("vd", "vq", PHASE_VOLTAGES)
        return {role: found[role] for role in PHASE_ROLES if role in found}

    @cached_property
    def trace(self) -> dict[Role, FloatArray]:
        """The channels of a drive's trace, as recorded. Empty for any other recording."""
        return {channel.role: channel.values for channel in self.channels if channel.role in TRACE_ROLES}

    def _from_trace(self, direct: Role, quadrature: Role, phases: tuple[Role, ...]) -> dict[Role, FloatArray]:
        """The inverse Park transform, in the form that keeps amplitudes."""
        if not self.trace.keys() >= {direct, quadrature}:
            return {}
        vector = (self.trace[direct] + 1j * self.trace[quadrature]) * np.exp(1j * self.trace["theta"])
        return {role: (vector * np.exp(-2j * np.pi * index / 3)).real.copy() for index, role in enumerate(phases)}

    def rows_between(self, start_s: float | None = None, end_s: float | None = None) -> slice:
        """Return the rows between two times, counted from the first sample."""
        if self.log:
            since_s = self.log.readings.time_s - self.log.readings.time_s[0]
            return slice(*np.searchsorted(since_s, [start_s or 0, math.inf if end_s is None else end_s]).tolist())
        first = max(0, round((start_s or 0) * self.sample_rate_hz))
        return slice(first, None if end_s is None else max(0, round(end_s * self.sample_rate_hz)))

    def between(self, start_s: float | None = None, end_s: float | None = None) -> Self:
        """Return the part between two times, counted from the first sample. `start_time` is dropped."""
        rows = self.rows_between(start_s, end_s)
        log = self.log and replace(self.log, readings=self.log.readings[rows])
        channels = tuple(Channel(old.name, old.values[rows], old.unit, old.role) for old in self.channels)
        return replace(self, channels=channels, start_time=None if rows.start else self.start_time, log=log)

    def plot(self) -> "Figure":
        """Return a matplotlib figure of the channels against time."""
        return as_figure("recording", self)

    def _repr_html_(self) -> str:
        return as_html("recording", self)
