"""A panel meter's log of a motor at work: RMS readings of the steady-state model, over hours or years."""

import math
from datetime import UTC, datetime
from typing import Annotated, Literal

import numpy as np
from pydantic import AwareDatetime, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from interturn.core.circuit import estimate_circuit
from interturn.core.data.readings import Readings
from interturn.core.machine.fault import ANY_CASE
from interturn.core.machine.motor import Motor
from interturn.core.types import BoolArray, FloatArray, Frozen, Phase
from interturn.dsp.magnitudes import line_voltages_of_sequence, sizes_of_sequence
from interturn.simulation.circuit.steady import steady_state
from interturn.simulation.scenario import Asymmetry
from interturn.simulation.short import loop_share, winding_index

_HOUR_S = 3600.0
_STARTING_CURRENT = 6.0
_STARTING_S = 5.0
_MIRRORED: dict[Phase, Phase] = {"A": "A", "B": "C", "C": "B", "AB": "CA", "BC": "BC", "CA": "AB"}


class Meter(Frozen):
    """How the meter reads. The defaults are those of an ordinary class 0.5 panel meter."""

    digits: Annotated[int, Field(ge=2, le=7)] = 4
    """Significant digits of each current and voltage. The power factor has two decimals."""
    current_step_a: PositiveFloat | None = None
    """Round the currents to this step, not to `digits`: 1 gives whole amperes."""
    interval_s: PositiveFloat = 60.0
    averaging: PositiveInt = 1
    """How many values, spread over the interval, each reading is the RMS of. 1 is a snapshot."""
    gain_error_pct: NonNegativeFloat = 0.25
    """Standard deviation of each channel's fixed error, transformer included."""
    noise_pct: NonNegativeFloat = 0.01
    skew: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The share of an interval by which the first column is older than the last, as when each is polled in turn."""
    voltages: bool = True
    power_factor: bool = True


class Duty(Frozen):
    """How the load and the supply move. Each swing is a standard deviation."""

    load: PositiveFloat = 0.7
    load_swing: NonNegativeFloat = 0.1
    """Over hours."""
    load_jitter: NonNegativeFloat = 0.01
    """From one value to the next."""
    stops_per_day: NonNegativeFloat = 0.0
    """A stop lasts an hour on average, and the motor cools."""
    level_swing_pct: NonNegativeFloat = 1.0
    unbalance_pct: NonNegativeFloat = 0.5
    """The lasting part of V2 over V1."""
    unbalance_swing_pct: NonNegativeFloat = 0.25
    rotation: Annotated[Literal["ABC", "ACB"], ANY_CASE] = "ABC"
    start: AwareDatetime = datetime(2026, 1, 5, tzinfo=UTC)


class GrowingShort(Frozen):
    """A short in a log. Times count from the first reading."""

    phase: Annotated[Phase, ANY_CASE] = "A"
    ampere_turns_pct: PositiveFloat
    start_s: NonNegativeFloat = 0.0
    end_s: PositiveFloat | None = None
    growth_pct_per_day: NonNegativeFloat = 0.0
    turns_over_bolted: Annotated[float, Field(ge=1)] = 2.0
    """Its turns, over those of a bolted short of the same size. The more there are, the more resistive it is."""


def simulate_log(
    motor: Motor,
    count: int,
    *,
    meter: Meter | None = None,
    duty: Duty | None = None,
    short: GrowingShort | None = None,
    asymmetry: Asymmetry | None = None,
    seed: int = 0,
) -> Readings:
    """Return `count` readings of a motor on the mains."""
    meter, duty, random = meter or Meter(), duty or Duty(), np.random.default_rng(seed)
    step_s = meter.interval_s / meter.averaging
    time_s = (np.arange(count * meter.averaging, dtype=np.float64) - (meter.averaging - 1)) * step_s
    columns, power_factor = _true_values(motor, time_s, step_s, duty, short, asymmetry, random)

    earlier = np.vstack([columns[:1], columns[:-1]])
    columns += (earlier - columns) * np.minimum(1, np.linspace(meter.skew, 0, 6) * meter.averaging)
    columns = np.sqrt((columns**2).reshape(count, meter.averaging, 6).mean(axis=1))
    columns *= 1 + random.normal(0, meter.gain_error_pct / 100, 6)
    columns *= 1 + random.normal(0, meter.noise_pct / 100, columns.shape)
    currents_a, step_a = columns[:, :3], meter.current_step_a
    return Readings.from_arrays(
        duty.start.timestamp() + np.arange(count) * meter.interval_s,
        np.round(currents_a / step_a) * step_a if step_a else to_digits(currents_a, meter.digits),
        to_digits(columns[:, 3:], meter.digits) if meter.voltages else None,
        power_factor.reshape(count, -1).mean(axis=1).round(2) if meter.power_factor else None,
    )


def to_digits(values: FloatArray, digits: int) -> FloatArray:
    """Round to significant digits, as a display does."""
    per_unit = 10.0 ** (digits - 1 - np.floor(np.log10(np.where(values > 0, values, 1))))
    rounded: FloatArray = (np.round(values * per_unit) / per_unit).round(12)
    return rounded


def _true_values(
    motor: Motor,
    time_s: FloatArray,
    step_s: float,
    duty: Duty,
    short: GrowingShort | None,
    asymmetry: Asymmetry | None,
    random: np.random.Generator,
) -> tuple[FloatArray, FloatArray]:
    """Return the three currents and the three line voltages in columns, and the power factor."""

    def wander(slow_s: float, quick_share: float = 0.0) -> FloatArray:
        slow = _lagging(random.normal(size=time_s.size), step_s / slow_s) / math.sqrt(math.tanh(step_s / slow_s / 2))
        return math.sqrt(1 - quick_share**2) * slow + quick_share * random.normal(size=time_s.size)

    running = _running(time_s, duty.stops_per_day, random)
    load = duty.load + duty.load_swing * wander(4 * _HOUR_S) + duty.load_jitter * random.normal(size=time_s.size)
    load = np.clip(load, 0.05, 1.15)
    heating = running * (0.25 + 0.75 * load**2)
    temperature_c = 25 + 5 * wander(12 * _HOUR_S) + 75 * _lagging(heating, step_s / (0.5 * _HOUR_S), heating[0])
    swing = (wander(3 * _HOUR_S, 0.2) + 1j * wander(3 * _HOUR_S, 0.2)) / math.sqrt(2)
    lasting = duty.unbalance_pct * np.exp(2j * np.pi * random.random())
    fraction, resistance_ohm = _contact(motor, short, time_s) if short else (np.zeros(1), np.zeros(1))
    # The model turns A-B-C. The other rotation is the same motor with the names B and C exchanged.
    reverse, winding = duty.rotation == "ACB", motor.windings[winding_index(motor, short.phase) if short else 0]
    state = steady_state(
        motor,
        load=load,
        temperature_c=temperature_c,
        level_pct=100 + duty.level_swing_pct * wander(2 * _HOUR_S, 0.1),
        unbalance=(lasting + duty.unbalance_swing_pct * swing) / 100,
        phase=_MIRRORED[winding] if reverse else winding,
        fraction=fraction,
        resistance_ohm=resistance_ohm,
        asymmetry=asymmetry,
    )
    currents_a = sizes_of_sequence(state.i1_a, state.i2_a) * running[:, None]
    starts = np.flatnonzero(running[1:] & ~running[:-1]) + 1
    caught = starts[random.random(starts.size) < _STARTING_S / step_s]
    currents_a[caught] *= _STARTING_CURRENT * motor.rated_current_a / np.abs(state.i1_a[caught, None])
    voltages_v = line_voltages_of_sequence(state.v1_v, state.v2_v)
    if reverse:
        currents_a, voltages_v = currents_a[:, [0, 2, 1]], voltages_v[:, ::-1]
    power = state.v1_v * state.i1_a.conj() + state.v2_v * state.i2_a.conj()
    return np.hstack([currents_a, voltages_v]), running * power.real / np.abs(power)


def _lagging(values: FloatArray, step: float, start: float = 0.0) -> FloatArray:
    """Pass values through a first-order lag. `step` is in time constants."""
    from scipy.signal import lfilter

    kept = math.exp(-step)
    return np.asarray(lfilter([1 - kept], [1, -kept], values, zi=[kept * start])[0])


def _running(time_s: FloatArray, stops_per_day: float, random: np.random.Generator) -> BoolArray:
    running = np.ones(time_s.size, dtype=bool)
    for start_s in random.uniform(0, time_s[-1], random.poisson(stops_per_day * time_s[-1] / (24 * _HOUR_S))):
        first, last = np.searchsorted(time_s, [start_s, start_s + random.exponential(_HOUR_S)])
        running[first:last] = False
    return running


def _contact(motor: Motor, short: GrowingShort, time_s: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the shorted share of the winding, and the resistance that gives the short its size."""
    size_pct = short.ampere_turns_pct + short.growth_pct_per_day * np.maximum(0, time_s - short.start_s) / 86_400
    ampere_turns_a = size_pct / 100 * motor.winding_current_a
    stator_ohm = estimate_circuit(motor).stator_ohm()
    fraction = np.minimum(0.5, short.turns_over_bolted * ampere_turns_a * abs(stator_ohm) / motor.winding_voltage_v)
    own_ohm = loop_share(fraction, motor.assumed_connection) * stator_ohm
    loop_ohm = fraction**2 * motor.winding_voltage_v / ampere_turns_a
    resistance_ohm = np.sqrt(np.maximum(0, loop_ohm**2 - own_ohm.imag**2)) - own_ohm.real
    present = (time_s >= short.start_s) & (time_s < (short.end_s or math.inf))
    return fraction * present, np.maximum(0, resistance_ohm)
