"""What every check is given, and what it must offer."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from interturn.core.data.recording import Recording
from interturn.core.findings.checks import Check, Status
from interturn.core.findings.method import Observation
from interturn.core.findings.point import OperatingPoint
from interturn.core.machine.motor import Motor
from interturn.dsp.clipping import clipped_share, fundamental_loss
from interturn.dsp.phasors import TURN, cycle_phasors
from interturn.features.prior import idle_current_a, rated_lag_rad
from interturn.methods.checks.swing import Swing, measure_swing

Figures = Mapping[str, float | None]
GIVE_NAMEPLATE = "Give the motor's nameplate."
RECORD_VOLTAGES = "Record the voltages along with the currents."
# Mains this far from the rated frequency are outside zone B of IEC 60034-1, so a drive is the likelier source.
_MAINS_TOLERANCE = 0.05
# Beyond this share of its samples, a clipped current no longer tells how large it was.
_MOST_CLIPPED = 0.75


@dataclass(frozen=True, eq=False)
class Running:
    """A motor in steady running. Currents and voltages are the RMS of the fundamental."""

    frequency_hz: float
    currents_a: tuple[float, ...]
    """Of lines A, B and C, or of the one that was recorded."""
    voltages_v: tuple[float, ...] = ()
    """AB, BC and CA."""
    power_va: complex | None = None
    """Active plus j times reactive, into the machine."""
    point: OperatingPoint | None = None
    motor: Motor | None = None
    recording: Recording | None = None

    @classmethod
    def from_observation(cls, observation: Observation) -> Self:
        recording, point, motor = observation.recording, observation.point, observation.motor
        frequency_hz = observation.frequency_hz
        if recording.kind == "cycle" and not recording.has_time_base and motor:
            frequency_hz = motor.rated_frequency_hz  # Its own was only assumed.
        if point:
            return cls(frequency_hz, *_lines(point), point, motor, recording)
        return cls(frequency_hz, (_one_current_a(observation),), motor=motor, recording=recording)

    @classmethod
    def from_point(cls, point: OperatingPoint, motor: Motor | None, *, angle_known: bool) -> Self:
        currents_a, voltages_v, power_va = _lines(point)
        return cls(point.frequency_hz, currents_a, voltages_v, power_va if angle_known else None, point, motor)

    @property
    def current_a(self) -> float:
        """The one current that would heat the winding as much as the three do."""
        return math.hypot(*self.currents_a) / math.sqrt(len(self.currents_a))

    @property
    def speed_share(self) -> float:
        """The supply's frequency over the rated one."""
        return self.frequency_hz / self.motor.rated_frequency_hz if self.motor else 1.0

    @property
    def frequency_measured(self) -> bool:
        """False for a cycle with no time base, and for a meter's readings that just carry the rated one."""
        if self.recording:
            return self.recording.kind != "cycle" or self.recording.has_time_base
        assumed_hz = (self.motor.rated_frequency_hz,) if self.motor else (50, 60)
        return not (self.point and self.point.from_magnitudes and round(self.frequency_hz, 6) in assumed_hz)

    @property
    def on_drive(self) -> bool:
        """As the nameplate states, or else as the frequency suggests."""
        if self.current_controlled:
            return True
        if self.motor and self.motor.supply:
            return self.motor.supply != "mains"
        if self.motor:
            return abs(self.speed_share - 1) > _MAINS_TOLERANCE
        return all(abs(self.frequency_hz / mains_hz - 1) > _MAINS_TOLERANCE for mains_hz in (50, 60))

    @property
    def current_controlled(self) -> bool:
        """As the nameplate states, or else as a drive's own trace or a permanent-magnet machine shows."""
        if self.motor and self.motor.supply:
            return self.motor.supply == "vector"
        return bool(
            (self.recording and self.recording.commanded_voltages) or (self.motor and self.motor.machine == "pm")
        )

    def load_share(self, idle_error: float = 0.0) -> float:
        """Estimate a cage motor's output over its rating. From the current alone, that rests on a guess at the idle
        current, which `idle_error` moves by that share."""
        assert self.motor is not None
        rated_a = self.motor.rated_current_a
        if self.power_va is not None:
            rated_w = self.motor.rated_apparent_power_va * math.cos(rated_lag_rad(self.motor))
            # Of the rated losses, about a third stay at no load and the rest follow the square of the current.
            losses_w = max(0.0, rated_w - 1000 * self.motor.rated_power_kw)
            losses_w *= (self.speed_share + 2 * (self.current_a / rated_a) ** 2) / 3
            return max(0.0, abs(self.power_va.real) - losses_w) / (1000 * self.motor.rated_power_kw)
        idle_a = min(0.9 * rated_a, (1 + idle_error) * idle_current_a(self.motor))
        return self.speed_share * math.sqrt(max(0.0, self.current_a**2 - idle_a**2) / (rated_a**2 - idle_a**2))

    @cached_property
    def swing(self) -> Swing:
        assert self.recording is not None
        return measure_swing(self.recording, self.frequency_hz)


class CheckMethod(NamedTuple):
    """One check, and what a table or a trend needs to show it."""

    title: str
    assess: Callable[[Running], Check]
    main_figure: str
    """The figure to trend."""
    labels: Mapping[str, tuple[str, str]]
    """The words and the unit of every figure."""
    of_supply: bool = False
    """Whether its trouble lies in the supply, and so is shared by every motor on the bus."""


def graded(status: Status, summary: str, figures: Figures, next_step: str = "", limits: str = "") -> Check:
    """Return a check. A next step is dropped if it is `ok`, and the limits if nothing was held against them."""
    return Check(
        status=status,
        summary=summary,
        next_step="" if status == "ok" else next_step,
        limits="" if status == "not_assessed" else limits,
        **figures,
    )


def grade(value: float, watch_above: float, act_above: float) -> Status:
    return "act" if value > act_above else "watch" if value > watch_above else "ok"


def _lines(point: OperatingPoint) -> tuple[tuple[float, ...], tuple[float, ...], complex | None]:
    """Return the line currents, the line-to-line voltages and the power, under the user's own labels."""
    turns = (1, TURN, TURN**2) if point.reversed_rotation else (1, TURN**2, TURN)
    currents_a = tuple(abs((point.i0_a or 0) + point.i1_a * turn + point.i2_a / turn) for turn in turns)
    if point.v1_v is None:
        return currents_a, (), None
    v2_v = point.v2_v or 0j
    va, vb, vc = (point.v1_v * turn + v2_v / turn for turn in turns)
    power_va = 3 * (point.v1_v * point.i1_a.conjugate() + v2_v * point.i2_a.conjugate())
    return currents_a, (abs(va - vb), abs(vb - vc), abs(vc - va)), power_va


def _one_current_a(observation: Observation) -> float:
    recording = observation.recording
    values = next(iter(recording.signals.values()))
    if recording.kind == "cycle":
        return float(abs(cycle_phasors(values[None])[0][0]))
    clipped = clipped_share(values, recording.sample_rate_hz / observation.frequency_hz, noisy=False)
    return float(np.std(values)) / (1 - fundamental_loss(min(clipped, _MOST_CLIPPED)))
