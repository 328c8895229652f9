"""A simulated plant: what loggers would measure on motors with changing loads, on buses that wander.

The sizes of the disturbances are judgements of what a real site has. None is fitted to measurements.
"""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import lfilter

from interturn.core.circuit import estimate_circuit
from interturn.core.findings.point import OperatingPoint
from interturn.core.machine.motor import Motor
from interturn.core.types import BoolArray, ComplexArray, FloatArray, Phase
from interturn.dsp.phasors import TO_SEQUENCES, cycle_phasors
from interturn.simulation import Asymmetry, steady_state

Duty = Literal["constant", "shifts", "cycling", "process", "batches"]
Random = np.random.Generator
CYCLE_POINTS = 20
_DAY_MIN = 1440
_POSITIVE = np.exp(-2j * np.pi / 3 * np.arange(3))
_SHARES = np.arange(CYCLE_POINTS) / CYCLE_POINTS
# On each sample of an averaged cycle. They leave 0.03% of rated current in I2, and 0.005% of the voltage in V2.
_NOISE_A_PU, _NOISE_V_PU = 1.65e-3, 2.75e-4
_SAG_MISMATCH = 0.3


def _lag(values: ArrayLike, minutes: FloatArray, time_constant_min: float, start: float) -> FloatArray:
    keep = math.exp(-(minutes[1] - minutes[0]) / time_constant_min)
    return np.asarray(lfilter([1 - keep], [1, -keep], values, zi=[keep * start])[0])


def _wander(random: Random, minutes: FloatArray, time_constant_min: float) -> FloatArray:
    """Return a random course of unit RMS."""
    keep = math.exp(-(minutes[1] - minutes[0]) / time_constant_min)
    kicks = random.normal(size=minutes.size) * math.sqrt((1 + keep) / (1 - keep))
    return _lag(kicks, minutes, time_constant_min, random.normal())


def _wander_phasor(random: Random, minutes: FloatArray, time_constant_min: float) -> ComplexArray:
    real, imaginary = (_wander(random, minutes, time_constant_min) for _ in range(2))
    return np.asarray(real + 1j * imaginary, dtype=np.complex128) / math.sqrt(2)


def _noise(random: Random, *shape: int) -> ComplexArray:
    return np.asarray(random.normal(size=shape) + 1j * random.normal(size=shape), dtype=np.complex128) / math.sqrt(2)


def _direction(random: Random) -> complex:
    return complex(np.exp(2j * np.pi * random.random()))


@dataclass(frozen=True, eq=False)
class Bus:
    """A supply, and the air around its motors, at evenly spaced minutes."""

    minutes: FloatArray
    frequency_pu: FloatArray
    level_pct: FloatArray
    unbalance: ComplexArray
    ambient_c: FloatArray
    sagging: BoolArray


def simulate_bus(random: Random, minutes: FloatArray, event: BoolArray | None = None, *, sag_share: float = 0.0) -> Bus:
    """Draw a supply. Where `event` is true, 3.5% of unbalance is added.

    `sag_share` of the records catch a sag of one phase, which takes 2 to 25% off its average. They come in storms.
    """
    daily = np.sin(2 * np.pi * (minutes / _DAY_MIN - 0.3))
    unbalance = (
        random.uniform(0.002, 0.009) * _direction(random)
        + 0.002 * _direction(random) * (daily > 0)  # single-phase loads of the day shift
        + 0.002 * _wander_phasor(random, minutes, 120)
        + 0.0004 * _noise(random, minutes.size)
    )
    sag = np.zeros(minutes.size)
    if sag_share:
        stormy = _wander(random, minutes, 60) > 1.645  # a twentieth of the time
        sag = (random.random(minutes.size) < 20 * sag_share * stormy) * random.uniform(0.02, 0.25, minutes.size)
        unbalance -= sag / 3 * random.choice(_POSITIVE, minutes.size, p=[0.7, 0.15, 0.15])
    return Bus(
        minutes,
        frequency_pu=1 + 0.0008 * _wander(random, minutes, 10),
        level_pct=random.uniform(98, 103) - 1.5 * daily + 0.7 * _wander(random, minutes, 60) - 100 * sag / 3,
        unbalance=unbalance + 0.035 * _direction(random) * (0 if event is None else event),
        ambient_c=22 + 6 * daily + 3 * _wander(random, minutes, 2 * _DAY_MIN),
        sagging=sag > 0,
    )


def _load(random: Random, minutes: FloatArray, duty: Duty) -> FloatArray:
    """Return the share of rated torque, which is zero while the motor is stopped."""
    high, low = random.uniform(0.7, 1.0), random.uniform(0.1, 0.45)
    cycle = (minutes / random.uniform(15, 90) + random.random()) % 1
    if duty == "shifts":  # Day and night, and a third load that is first seen at the weekend.
        working = np.where((minutes / 60 - 6) % 24 < 16, high, (high + low) / 2)
        load = np.where(minutes / _DAY_MIN % 7 < 5, working, low)
    elif duty == "cycling":
        load = np.where(cycle < 0.6, high, low)
    elif duty == "process":
        load = 0.65 + 0.2 * _wander(random, minutes, 240)
    else:
        load = np.full(minutes.size, high)
    running = (minutes / 240 + random.random()) % 1 < 0.7 if duty == "batches" else True
    return np.asarray(np.clip(load + 0.015 * random.normal(size=minutes.size), 0.05, 1.1) * running)


@dataclass(frozen=True, eq=False)
class Telemetry:
    """What one logger saw: RMS phasors of lines A, B and C, one row a record, and the noise on its samples."""

    motor: Motor
    frequency_hz: FloatArray
    currents_a: ComplexArray
    voltages_v: ComplexArray
    noise: FloatArray
    """Its axes are the record, the six channels and the sample."""
    running: BoolArray
    ampere_turns_pct: FloatArray
    """The true size of the short."""

    def points(self, *, voltages: bool = True) -> Iterator[OperatingPoint | None]:
        """Yield what ingest would make of each record's cycle, its estimate of the noise included, at far less cost."""
        cycles = _cycles(np.hstack([self.currents_a, self.voltages_v])) + self.noise
        phasors, errors = (each.reshape(-1, 2, 3) for each in cycle_phasors(cycles.reshape(-1, CYCLE_POINTS)))
        (i0, i1, i2), (v0, v1, v2) = (TO_SEQUENCES @ phasors[:, side].T for side in range(2))
        noise_a, noise_v = np.linalg.norm(errors, axis=2).T / 3
        back = np.exp(-1j * np.angle(v1 if voltages else i1))
        columns = {"frequency_hz": self.frequency_hz, "noise_a": noise_a}
        columns |= {"i1_a": i1 * back, "i2_a": i2 * back, "i0_a": i0 * back}
        if voltages:
            columns |= {"v1_v": np.abs(v1), "v2_v": v2 * back, "v0_v": v0 * back, "noise_v": noise_v}
        for running, *values in zip(self.running, *(column.tolist() for column in columns.values()), strict=True):
            yield OperatingPoint.model_validate(dict(zip(columns, values, strict=True))) if running else None

    def cycle_csv(self, index: int) -> bytes:
        return cycle_csv(self.frequency_hz[index], self.currents_a[index], self.voltages_v[index], self.noise[index])


def _cycles(phasors: ComplexArray) -> FloatArray:
    return np.asarray(math.sqrt(2) * (phasors[..., None] * np.exp(2j * np.pi * _SHARES)).real)


def cycle_csv(
    frequency_hz: float, currents_a: ComplexArray, voltages_v: ComplexArray | None = None, noise: ArrayLike = 0.0
) -> bytes:
    """Write RMS phasors as a logger's averaged cycle."""
    phasors = currents_a if voltages_v is None else np.concatenate([currents_a, voltages_v])
    table = np.vstack([_SHARES / frequency_hz, _cycles(phasors) + np.asarray(noise)]).T
    lines = [",".join(["time", "Ia", "Ib", "Ic", "Va", "Vb", "Vc"][: 1 + phasors.size])]
    lines += [",".join(f"{value:.7g}" for value in row) for row in table]
    return "\n".join([*lines, ""]).encode()


def _short(random: Random, motor: Motor, short_pct: ArrayLike) -> tuple[FloatArray, FloatArray]:
    """Return the shorted fraction and resistance that give about this size, from nearly bolted to resistive."""
    stator_ohm = complex(estimate_circuit(motor).stator_ohm(1.0))
    resistance_ohm = abs(stator_ohm) * math.exp(random.uniform(math.log(0.05), math.log(5)))
    per_unit = abs(resistance_ohm + stator_ohm) * motor.winding_current_a / motor.winding_voltage_v
    fraction = np.asarray(short_pct) / 100 * per_unit
    return fraction, fraction * resistance_ohm


def _sense(random: Random, phasors: ComplexArray, warmth_k: FloatArray, gain: float, per_k: float) -> ComplexArray:
    """Apply each channel's error of gain and angle, and its drift with the temperature of the cabinet."""
    errors = gain * math.sqrt(2) * _noise(random, 3) + per_k * np.outer(warmth_k, random.normal(size=3))
    return np.asarray(phasors * (1 + errors))


def simulate_logger(
    random: Random,
    motor: Motor,
    bus: Bus,
    duty: Duty,
    *,
    phase: Phase = "A",
    short_pct: ArrayLike = 0.0,
    joint_pct: ArrayLike = 0.0,
    wild_share: float = 0.001,
    clamp_gains: ArrayLike = 1.0,
    probe_gains: ArrayLike = 1.0,
) -> Telemetry:
    """Run a motor on a bus. `joint_pct` is a resistance in line A, as a share of rated voltage over current.

    The gains, by record and line, come on top of the sensors' usual errors.
    """
    minutes, count, rated_a = bus.minutes, bus.minutes.size, motor.rated_current_a
    load = _load(random, minutes, duty)
    rise_k = (20 + 60 * load**2) * (load > 0)
    fraction, resistance_ohm = _short(random, motor, short_pct)
    phase_v = motor.rated_voltage_v / math.sqrt(3)
    frequency_hz = motor.rated_frequency_hz * bus.frequency_pu
    leakage_pct, turns_pct, leakage_deg, turns_deg = random.uniform(0, [2, 1.5, 360, 360])
    solve = functools.partial(
        steady_state,
        motor,
        load=load,
        temperature_c=bus.ambient_c + _lag(rise_k, minutes, 30, random.uniform(0, rise_k[0])),
        frequency_hz=frequency_hz,
        level_pct=bus.level_pct,
        unbalance=bus.unbalance,
        phase=phase,
        joint_ohm=np.asarray(joint_pct) / 100 * phase_v / rated_a,
        asymmetry=Asymmetry(leakage_pct=leakage_pct, leakage_deg=leakage_deg, turns_pct=turns_pct, turns_deg=turns_deg),
    )
    guess_pct = solve(fraction=fraction, resistance_ohm=resistance_ohm).ampere_turns_pct
    correction = np.asarray(short_pct) / np.where(guess_pct > 0, guess_pct, 1)
    state = solve(fraction=correction * fraction, resistance_ohm=correction * resistance_ohm)
    # What no model explains: a slow wander from day to day, and records spoilt by a change within their average.
    wild = (random.random(count) < wild_share) * 0.06 * _noise(random, count)
    i2_a = state.i2_a + rated_a * (0.0012 * _wander_phasor(random, minutes, _DAY_MIN) + wild)
    # In a sag the rotor's flux takes some cycles to follow, so the motor does not draw what its steady Y2 predicts.
    i2_a += _SAG_MISMATCH * _noise(random, count) * np.abs(state.i2_a) * bus.sagging
    currents_a = (np.outer(state.i1_a, _POSITIVE) + np.outer(i2_a, _POSITIVE.conj())) * (load > 0)[:, None]
    voltages_v = np.outer(state.v1_v, _POSITIVE) + np.outer(state.v2_v, _POSITIVE.conj())
    warmth_k, full_scale = bus.ambient_c - 22, np.repeat([_NOISE_A_PU * rated_a, _NOISE_V_PU * phase_v], 3)
    return Telemetry(
        motor,
        frequency_hz,
        _sense(random, currents_a, warmth_k, 0.005, 1e-4) * np.asarray(clamp_gains),
        _sense(random, voltages_v, warmth_k, 0.002, 2e-5) * np.asarray(probe_gains),
        full_scale[:, None] * random.normal(size=(count, 6, CYCLE_POINTS)),
        load > 0,
        state.ampere_turns_pct * (load > 0),
    )
