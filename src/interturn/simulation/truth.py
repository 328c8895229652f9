"""What really went on in a simulated record."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from interturn.core.circuit import estimate_turns
from interturn.core.data.recording import Recording
from interturn.core.machine.fault import severity_index
from interturn.core.machine.motor import Motor
from interturn.core.types import FloatArray, Frozen, Phase
from interturn.simulation.engine import Waveforms
from interturn.simulation.scenario import Scenario
from interturn.simulation.short import Short

_CYCLES = 2
_GLANCE_S = 0.001


class Truth(Frozen):
    """Ground truth, free of sensor errors. Values are those of the last cycles of the short, or of the record."""

    motor: str
    engine: str
    current_a: float
    """The mean of the three RMS line currents."""
    torque_nm: float | None = None
    """In the air gap."""
    speed_rpm: float | None = None
    faulty: bool = False
    phase: Phase | None = None
    turns: float = 0
    shorted_pct: float = 0.0
    fault_resistance_ohm: float | None = None
    loop_current_a: float = 0.0
    """RMS of the fundamental through the fault resistance."""
    loop_power_w: float = 0.0
    """Heat in the contact and in the shorted turns, from the loop current alone."""
    ampere_turns_pct: float = 0.0
    residual_a: float = 0.0
    """The change of I2 (RMS) that those ampere-turns stand for."""
    severity_index: float = 0.0
    """The Cubist paper's."""
    start_s: float | None = None
    end_s: float | None = None
    """None if the short lasts to the end of the record."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Simulation:
    """What the sensors recorded, what was true, and the waveforms before the sensors, loop current included."""

    recording: Recording
    truth: Truth
    waveforms: Waveforms
    trace: Recording | None = None
    """What a vector drive logged of the same run."""


class Running(NamedTuple):
    """What the truth needs to know of a run, besides its waveforms."""

    angle_rad: Callable[[FloatArray], FloatArray]
    """The electrical angle at given times."""
    stator_ohm: float
    """The resistance of one winding."""
    sized_at_s: float | None = None
    """When to measure the short, if not at its end."""


def assemble_truth(
    motor: Motor, scenario: Scenario, short: Short | None, running: Running, waveforms: Waveforms, engine: str
) -> Truth:
    """Measure the truth on an engine's ideal waveforms."""
    window, weights = _last_cycles(scenario, running, 0, scenario.duration_s)

    def mean(values: FloatArray | None) -> float | None:
        return None if values is None else float(values[window] @ weights)

    truth = Truth(
        motor=motor.name,
        engine=engine,
        current_a=float(np.sqrt(waveforms.currents_a[:, window] ** 2 @ weights).mean()),
        torque_nm=mean(waveforms.torque_nm),
        speed_rpm=mean(waveforms.speed_rpm),
        notes=waveforms.notes,
    )
    return _with_short(truth, motor, scenario, short, running, waveforms.loop_current_a) if short else truth


def _with_short(
    truth: Truth, motor: Motor, scenario: Scenario, short: Short, running: Running, loop_a: FloatArray
) -> Truth:
    at_s = short.end_s if running.sized_at_s is None else running.sized_at_s
    fraction, resistance_ohm = float(short.fraction(at_s)), float(short.resistance_ohm(at_s))
    until_s = min(max(at_s, short.start_s + _cycles_s(scenario, running, at_s)), short.end_s)
    window, weights = _last_cycles(scenario, running, short.start_s, until_s)
    angle = running.angle_rad(np.arange(window.start, window.stop) / scenario.sample_rate_hz)
    basis = np.sqrt(weights) * [np.cos(angle), np.sin(angle)]
    current_a = math.hypot(*np.linalg.lstsq(basis.T, np.sqrt(weights) * loop_a[window])[0]) / math.sqrt(2)
    ampere_turns_pct = 100 * fraction * current_a / motor.winding_current_a
    turns = estimate_turns(motor)
    guess = () if motor.turns_per_phase else (f"The motor has no turns_per_phase; {turns} were assumed.",)
    loop_ohm = resistance_ohm + fraction * running.stator_ohm
    return truth.model_copy(
        update={
            "faulty": True,
            "phase": motor.windings[short.winding],
            "turns": round(fraction * turns, 6),
            "shorted_pct": 100 * fraction,
            "fault_resistance_ohm": resistance_ohm,
            "loop_current_a": current_a,
            "loop_power_w": float(loop_a[window] ** 2 @ weights) * loop_ohm,
            "ampere_turns_pct": ampere_turns_pct,
            "residual_a": ampere_turns_pct * motor.rated_current_a / 300,
            "severity_index": severity_index(fraction, current_a, motor.rated_current_a),
            "start_s": short.start_s,
            "end_s": short.end_s if short.end_s < scenario.duration_s else None,
            "notes": truth.notes + guess,
        }
    )


def _cycles_s(scenario: Scenario, running: Running, at_s: float) -> float:
    """Return how long the cycles that the truth is measured over take. At a standstill it is the whole record."""
    turned_rad = abs(np.diff(running.angle_rad(np.array([at_s - _GLANCE_S, at_s]))).item())
    return float(min(_CYCLES * math.tau * _GLANCE_S / max(turned_rad, 1e-12), scenario.duration_s))


def _last_cycles(scenario: Scenario, running: Running, start_s: float, end_s: float) -> tuple[slice, FloatArray]:
    """Return the last samples of a stretch, and Hann weights that sum to 1."""
    rate_hz = scenario.sample_rate_hz
    last = min(max(math.ceil(end_s * rate_hz - 1e-6), 1), scenario.samples)
    wanted = max(round(rate_hz * _cycles_s(scenario, running, end_s)), 8)
    first = max(last - wanted, min(math.ceil(start_s * rate_hz), last - 1))
    weights = np.sin(np.pi * (np.arange(last - first) + 0.5) / (last - first)) ** 2
    return slice(first, last), weights / weights.sum()
