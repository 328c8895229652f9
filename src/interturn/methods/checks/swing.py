"""How the fundamental current swings about its mean. Each swing is a pair of sidebands.

Taking the fundamental out first, and the supply's own phase with it, lets a sideband be measured when only two of its
beats fit in the record.
"""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from interturn.core.data.recording import Recording
from interturn.core.types import BoolArray, ComplexArray, FloatArray
from interturn.dsp.phasors import frame_phasors

_PADDING = 4
_WIDEST_SHARE = 0.4
_PARTS = 8
_HANN_BINS = 1.5


@dataclass(frozen=True, eq=False)
class Swing:
    """Series are frame by frame, less their trend, as shares of the fundamental. Spectra are amplitudes."""

    current: ComplexArray
    """The real part swings the current's size, and the imaginary part its angle."""
    voltage: FloatArray | None
    """The swing of the voltage's size."""
    frame_rate_hz: float
    supply_hz: float
    current_range: float
    """Between the largest and the smallest eighth of the record, as a share of the mean."""
    frequency_range: float

    @property
    def duration_s(self) -> float:
        return self.current.size / self.frame_rate_hz

    @cached_property
    def offset_hz(self) -> FloatArray:
        step_hz = self.frame_rate_hz / self._length
        return np.arange(0, _WIDEST_SHARE * self.supply_hz, step_hz, dtype=np.float64)

    @cached_property
    def sidebands(self) -> tuple[FloatArray, FloatArray]:
        """Below the fundamental and above it, at each offset."""
        both = np.abs(np.fft.fft(self.current * self._window, self._length))
        bins = np.arange(self.offset_hz.size)
        return both[-bins] * self._gain, both[bins] * self._gain

    def spectrum(self, series: FloatArray) -> FloatArray:
        """Return the peak amplitude of a real series at each offset."""
        centred = series - series @ self._window
        sizes: FloatArray = np.abs(np.fft.rfft(centred * self._window, self._length)[: self.offset_hz.size])
        return 2 * sizes * self._gain

    def along(self, angle_rad: float) -> FloatArray:
        """Return the current's swing in one direction, measured from the current itself."""
        return (self.current * cmath.rect(1, -angle_rad)).real

    def total(self, amplitudes: FloatArray) -> float:
        """Return the amplitude of the one line that has the power of these bins of a spectrum."""
        return math.sqrt(float(amplitudes @ amplitudes) * self.current.size / self._length / _HANN_BINS)

    @property
    def _length(self) -> int:
        return 1 << (_PADDING * self.current.size - 1).bit_length()

    @cached_property
    def _window(self) -> FloatArray:
        window = np.hanning(self.current.size)
        return window / float(window.sum())

    @cached_property
    def _gain(self) -> FloatArray:
        """Undoes the frames' smoothing, which is two averages over one cycle."""
        return 1 / np.sinc(self.offset_hz / self.supply_hz) ** 2


def measure_swing(recording: Recording, frequency_hz: float) -> Swing:
    """Demodulate one current, three, or three with their voltages."""
    samples_per_cycle = recording.sample_rate_hz / frequency_hz
    frames = frame_phasors(list(recording.signals.values()), samples_per_cycle)
    carrier = np.exp(-2j * np.pi * frames.hop / samples_per_cycle * np.arange(frames.phasors.shape[1]))
    current = _in_phase(frames.phasors[:3]) * carrier
    size = np.abs(current)
    frame_rate_hz = recording.sample_rate_hz / frames.hop
    if len(frames.phasors) > 3:
        voltage = _in_phase(frames.phasors[3:]) * carrier
        clock_rad = np.unwrap(np.angle(voltage))
        current *= np.exp(-1j * clock_rad)
        swing = _without_trend(current / current.mean(), 1)
        voltage_swing = _without_trend(np.abs(voltage) / np.abs(voltage).mean() + 0j, 1).real
    else:
        # The supply's drifting phase is in the current's. As an angle it stays slow, and apart from the sidebands.
        clock_rad = np.unwrap(np.angle(current))
        swing, voltage_swing = _without_trend(size / size.mean() + 1j * clock_rad, 2), None
    part = size.size // _PARTS
    sizes, angles_rad = (series[: part * _PARTS].reshape(_PARTS, part).mean(axis=1) for series in (size, clock_rad))
    frequency_range = np.ptp(np.diff(angles_rad)) * frame_rate_hz / (2 * np.pi * part * frequency_hz)
    current_range = np.ptp(sizes) / sizes.mean()
    return Swing(swing, voltage_swing, frame_rate_hz, frequency_hz, float(current_range), float(frequency_range))


def is_peak(values: FloatArray) -> BoolArray:
    """Mark the values that stand above both neighbours."""
    peaks = np.zeros(values.size, dtype=bool)
    peaks[1:-1] = (values[1:-1] > values[:-2]) & (values[1:-1] >= values[2:])
    return peaks


def _in_phase(phasors: ComplexArray) -> ComplexArray:
    """Turn each phase onto the strongest and add them: the positive sequence, whichever way the phases rotate."""
    strongest = phasors[np.abs(phasors).sum(axis=1).argmax()]
    summed: ComplexArray = np.exp(-1j * np.angle(phasors @ strongest.conj())) @ phasors
    return summed


def _without_trend(series: ComplexArray, degree: int) -> ComplexArray:
    """Subtract a polynomial, fitted under the window that the spectra use."""
    powers = np.vander(np.linspace(-1, 1, series.size), degree + 1)
    weighted = powers.T * np.hanning(series.size)
    rest: ComplexArray = series - powers @ np.linalg.solve(weighted @ powers, weighted @ series)
    return rest
