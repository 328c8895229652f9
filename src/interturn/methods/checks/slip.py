"""A cage motor's slip: roughly from its load, and finely from the lines that its shaft puts in the current."""

import math
from typing import NamedTuple

import numpy as np

from interturn.core.data.recording import Recording
from interturn.core.types import ComplexArray
from interturn.dsp.phasors import TURN
from interturn.methods.checks.running import Running
from interturn.methods.checks.swing import is_peak

# IEC 60034-1 lets the true slip be 20% off the nameplate's, or 30% below 1 kW, and a cold rotor slips less.
_SLIP_RANGE = (0.6, 1.45)
# How far a motor's idle current may lie from what its nameplate suggests.
IDLE_ERROR = 0.25
_SAMPLES_PER_CYCLE = 16
_LONGEST_SEARCH_S = 20.0
# Noise alone reaches this many times its median in about one bin of ten million.
_PROMINENCE = 5.0
# Weaker than this, a line is more likely a trace of the recorder than of the shaft.
_FAINTEST_LINE = 10 ** (-85 / 20)
_NEIGHBOURHOOD_BINS = 25
# The window's side lobes are under 3% of their line.
_SIDE_LOBE = 0.05
# With two poles, a line within the window's main lobe of the offset or the second harmonic seems further than it is.
_UNRESOLVED_BINS = 2.0


class Slip(NamedTuple):
    """The frequency of the rotor's currents, s·f."""

    likeliest_hz: float
    lowest_hz: float
    highest_hz: float


def rated_slip_hz(running: Running) -> float:
    assert running.motor is not None
    return running.motor.rated_slip * running.motor.rated_frequency_hz


def slip_from_load(running: Running) -> Slip:
    """Slip grows with torque, and falls with the square of the flux."""
    assert running.motor is not None
    flux = min(1.0, 1 / running.speed_share)
    if running.voltages_v:
        flux = sum(running.voltages_v) / 3 / running.motor.rated_voltage_v / running.speed_share
    # The current alone gives the torque at rated flux, so one power of the flux cancels.
    full_hz = rated_slip_hz(running) / running.speed_share / (flux if running.power_va is None else flux**2)
    likeliest, lowest, highest = (running.load_share(error) for error in (0.0, IDLE_ERROR, -IDLE_ERROR))
    return Slip(full_hz * likeliest, full_hz * lowest * _SLIP_RANGE[0], full_hz * highest * _SLIP_RANGE[1])


def slip_from_shaft(running: Running, rough: Slip) -> Slip | None:
    """Find the lines at the supply's frequency plus and minus the shaft's, which any slight eccentricity makes."""
    assert running.motor is not None and running.recording is not None
    supply_hz, pole_pairs = running.frequency_hz, running.motor.pole_pairs
    signal, rate_hz = _slow_current(
        running.recording, supply_hz, bool(running.point and running.point.reversed_rotation)
    )
    length = 1 << (4 * signal.size - 1).bit_length()
    window = np.hanning(signal.size)
    spectrum = np.abs(np.fft.fft((signal - signal @ window / window.sum()) * window, length))
    step_hz, bin_hz = rate_hz / length, rate_hz / signal.size

    reach_hz = _NEIGHBOURHOOD_BINS * bin_hz * pole_pairs
    slips_hz = np.arange(-reach_hz, 1.2 * rough.highest_hz + reach_hz, step_hz * pole_pairs / 2)
    shaft_hz = (supply_hz - slips_hz) / pole_pairs
    frequencies_hz = np.arange(-length // 2, length // 2) * step_hz
    centred = np.fft.fftshift(spectrum)
    faintest = _FAINTEST_LINE * spectrum.max()
    prominences = []
    for side in (-1, 1):
        line = np.interp(supply_hz + side * shaft_hz, frequencies_hz, centred)
        floor = np.full(line.size, max(float(np.median(line)), faintest / _PROMINENCE))
        if pole_pairs == 1:
            # With two poles the lines lie beside the offset and the second harmonic, on the skirts of the window.
            bins = np.maximum(np.abs(slips_hz) / bin_hz, 1.01)
            floor += line[np.abs(slips_hz).argmin()] / (np.pi * bins * (bins**2 - 1))
        prominences.append(line / floor)
    prominence = np.hypot(*prominences)
    # Without the power, a motor may be nearly idle whatever its current.
    lowest_hz = 0.04 * rough.highest_hz if running.power_va is None else 0.6 * rough.lowest_hz
    inside = (slips_hz > lowest_hz) & (slips_hz < 1.2 * rough.highest_hz)
    peaks = is_peak(prominence) & inside & (prominence > math.hypot(_PROMINENCE, 1))
    if not peaks.any():
        return None
    best = int(np.argmax(prominence * peaks))
    strongest = int(np.argmax(prominence * (np.abs(slips_hz - slips_hz[best]) < reach_hz)))
    if prominence[best] < _SIDE_LOBE * prominence[strongest]:
        # It belongs to a line outside the range. Only an idle motor's is to be believed.
        if running.power_va is not None or abs(slips_hz[strongest]) > lowest_hz:
            return None
        best = strongest
    # The middle of the line's upper half is finer than the grid, and steadier than its tip.
    near = (np.abs(slips_hz - slips_hz[best]) < bin_hz * pole_pairs) * np.maximum(prominence - prominence[best] / 2, 0)
    slip_hz = max(0.0, float(slips_hz @ near / near.sum()))
    error_hz = 0.25 * bin_hz * pole_pairs + 0.02 * slip_hz
    if running.power_va is None and pole_pairs == 1 and slip_hz < _UNRESOLVED_BINS * bin_hz:
        return Slip(slip_hz, 0.0, slip_hz + error_hz)
    return Slip(slip_hz, slip_hz - error_hz, slip_hz + error_hz)


def _slow_current(recording: Recording, supply_hz: float, reversed_rotation: bool) -> tuple[ComplexArray, float]:
    """Return the current, or the three as one turning vector, at a rate just fast enough for the shaft's lines."""
    stride = max(1, int(recording.sample_rate_hz / supply_hz / _SAMPLES_PER_CYCLE))
    count = min(recording.samples, round(_LONGEST_SEARCH_S * recording.sample_rate_hz)) // stride
    # A triangle two strides wide keeps the harmonics from folding down.
    rising = np.arange(1, stride + 1) / stride
    ramps = np.column_stack([rising, 1 - rising])
    turns = (1, TURN**2, TURN) if reversed_rotation else (1, TURN, TURN**2)
    signal = np.zeros(count - 1, dtype=np.complex128)
    for values, turn in zip(recording.signals.values(), turns, strict=False):
        halves = values[: count * stride].reshape(count, stride) @ ramps
        signal += turn * (halves[:-1, 0] + halves[1:, 1])
    return signal, recording.sample_rate_hz / stride
