"""What imperfect sensors make of ideal waveforms."""

import math

import numpy as np

from interturn.core.data.recording import CURRENTS, PHASE_VOLTAGES, Recording
from interturn.core.errors import InputError
from interturn.core.machine.motor import Motor
from interturn.core.types import FloatArray
from interturn.simulation.engine import Waveforms
from interturn.simulation.scenario import Scenario, Triple

_TAPS = 6
_HEADROOM = 1.25


def measure(motor: Motor, scenario: Scenario, waveforms: Waveforms) -> Recording:
    """Return the recording that the scenario's sensors would take."""
    sensors, rate_hz = scenario.sensors, scenario.sample_rate_hz
    currents = _probe(waveforms.currents_a, sensors.current_gain, sensors.current_skew_us, rate_hz)
    currents += np.array(sensors.current_offset_a)[:, None]
    voltages = _probe(waveforms.voltages_v, sensors.voltage_gain, sensors.voltage_skew_us, rate_hz)
    random = np.random.default_rng([scenario.seed, 1])
    for signals, noise, peak in (
        (currents, sensors.current_noise_pct / 100 * motor.rated_current_a, sensors.current_range_a),
        (voltages, sensors.voltage_noise_pct / 100 * motor.rated_voltage_v / math.sqrt(3), sensors.voltage_range_v),
    ):
        if noise:
            signals += random.normal(0, noise, signals.shape)
        _convert(signals, peak, sensors.bits)
    signals_by_role = dict(zip(CURRENTS + PHASE_VOLTAGES, [*currents, *voltages], strict=True))
    return Recording.from_arrays(signals_by_role, rate_hz, source=f"simulated {motor.name or 'motor'}")


def _probe(signals: FloatArray, gains: Triple, skews_us: Triple, rate_hz: float) -> FloatArray:
    shifted = [_later(row, skew_us * 1e-6 * rate_hz) for row, skew_us in zip(signals, skews_us, strict=True)]
    return np.asarray(np.array(gains)[:, None] * shifted)


def _later(values: FloatArray, samples: float) -> FloatArray:
    """Return the signal a fraction of a sample, or a few samples, later, by Lagrange interpolation."""
    if not samples:
        return values
    if abs(samples) > len(values) / 10 or len(values) < _TAPS:
        raise InputError("A sensor's skew is over a tenth of the record. Give a smaller skew or a longer duration.")
    # Beyond the ends there is nothing to interpolate: continue for one sample, then hold.
    wanted = np.clip(np.arange(len(values)) + samples, -1, len(values))
    first = np.clip(np.floor(wanted).astype(int) - (_TAPS // 2 - 1), 0, len(values) - _TAPS)
    distances = wanted - first - np.arange(_TAPS)[:, None]
    result = np.zeros_like(values)
    for tap in range(_TAPS):
        others = [other for other in range(_TAPS) if other != tap]
        result += values[first + tap] * distances[others].prod(axis=0) / math.prod(tap - other for other in others)
    return result


def _convert(signals: FloatArray, peak: float | None, bits: int | None) -> None:
    """Quantise and clip, in place."""
    if bits:
        step = (peak or _HEADROOM * float(np.abs(signals).max()) or 1.0) / 2 ** (bits - 1)
        signals[:] = step * np.round(signals / step)
    if peak:
        np.clip(signals, -peak, peak, out=signals)
