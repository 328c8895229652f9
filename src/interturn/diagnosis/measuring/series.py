"""A track as sequence components, frame by frame, and frames as operating points with honest errors."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from interturn.core.data.recording import CURRENTS, Role
from interturn.core.findings.point import OperatingPoint
from interturn.core.types import ComplexArray, FloatArray, IntArray
from interturn.diagnosis.hookup.repair import Hookup
from interturn.diagnosis.tracking.scan import Scan, Window
from interturn.diagnosis.tracking.track import Track
from interturn.dsp.clipping import clipped_share, fundamental_loss, restoring_gain

_CLIPPING_CYCLES = 24
_PULSE_FRAMES = 200
_PULSE_SAMPLES = 100_000
# Unfiltered PWM has a quarter as much power in its ripple as in its fundamental, or more.
_PULSED_PURITY = 0.9
_FINE_ENOUGH = 0.003
_LARGEST_VOLTAGE_LOSS = 0.02
# The standard error that restoring a clipped channel leaves in the negative sequence, over the share restored.
_CLIPPING_ERROR = 0.06
# A third of one channel's error goes into the negative sequence, and three standard errors must cover that.
_ONE_CHANNEL_ERROR = 1 / 8
# The mains' usual harmonics as shares of V1, about half of what EN 50160 allows. Negative orders turn backwards.
_HARMONICS = {-5: 0.03, 7: 0.02, -11: 0.012, 13: 0.008}
_FRAME_BANDWIDTH = 0.3  # of the supply frequency


@dataclass(frozen=True, eq=False)
class Series:
    """Sequence components frame by frame. Rows are I0, I1, I2 and, with voltages, V1, V2 and V0."""

    time_s: FloatArray
    frequency_hz: FloatArray
    relative: ComplexArray
    """Angles from V1, or from I1 without voltages."""
    carrier_rad: FloatArray
    """The angle of that reference at each frame's centre."""
    hookup: Hookup
    sample_rate_hz: float
    current_error: float = 0.0
    """An error of I2 that does not average away, as a share of I1."""
    voltage_error: float = 0.0
    """Likewise of V2, as a share of V1."""
    clipped_share: float = 0.0
    notes: tuple[str, ...] = ()

    @property
    def has_voltages(self) -> bool:
        return len(self.relative) > 3

    def point(self, frames: IntArray) -> OperatingPoint:
        """Average frames into an operating point."""
        hookup, values = self.hookup, self.relative.take(frames, axis=1)
        mean = values.sum(axis=1) / frames.size
        values -= mean[:, None]
        # Frames overlap, so about one in three is independent.
        weight = 3 / (frames.size * max(1, frames.size - 3))
        errors = [math.sqrt(weight * squares.real) for squares in np.vecdot(values, values).tolist()]
        i0_a, i1_a, i2_a, *voltages = mean.tolist()
        v1_v, v2_v, noise_v = None, None, 0.0
        if voltages:
            v1_v, v2_v = abs(voltages[0]), voltages[1]
            noise_v = math.hypot(errors[4], self.voltage_error * v1_v)
            if hookup.assumes_no_zero_sequence:
                # Single-phase loads make about as much V0 as V2, and with two probes it reads as V2.
                noise_v = math.hypot(noise_v, 0.25 * abs(v2_v))
        frequency_hz = float(self.frequency_hz[frames].sum()) / frames.size
        return OperatingPoint(
            frequency_hz=frequency_hz,
            i1_a=i1_a,
            i2_a=i2_a,
            i0_a=i0_a if hookup.derived_row is None and not hookup.rescaled else None,
            derived_line=hookup.derived_line,
            v1_v=v1_v,
            v2_v=v2_v,
            read_voltage_v=hookup.read_voltage_v,
            v0_v=voltages[2] if voltages and hookup.voltage_sum is not None else None,
            derived_voltage=hookup.derived_voltage if voltages else None,
            aliased=_aliased(self.sample_rate_hz / frequency_hz),
            noise_a=math.hypot(errors[2], self.current_error * abs(i1_a), 0.5 * abs(i0_a) * hookup.rescaled),
            noise_v=noise_v,
            reversed_rotation=hookup.reversed_rotation,
        )


class _Restored(NamedTuple):
    phasors: ComplexArray
    current_error: float = 0.0
    voltage_error: float = 0.0
    clipped_share: float = 0.0
    notes: tuple[str, ...] = ()


def to_series(scan: Scan, hookup: Hookup, peak_s: float, frequency_hz: float) -> Series:
    """Apply the corrected hook-up. `peak_s` is when the steady current is largest, and so likeliest to be clipped."""
    track, reach_s = scan.track, _CLIPPING_CYCLES / 2 / frequency_hz
    window = scan.window(peak_s - reach_s, peak_s + reach_s) or scan.kept[0].window(0.0, scan.duration_s)
    shares = _clipped_shares(scan, hookup, window, frequency_hz)
    restored = _undo_clipping(track.phasors, shares, window) if shares else _Restored(track.phasors)
    phasors, current_error, voltage_error, share, notes = restored
    if voltage_error > _ONE_CHANNEL_ERROR * _LARGEST_VOLTAGE_LOSS:
        hookup.drop_voltages("they are clipped. Record them on a higher range.")
    sequences = hookup.sequences(phasors)
    carrier = sequences[1 if hookup.voltages is None else 3]
    carrier_rad = np.angle(carrier)
    relative = sequences * np.sign(carrier).conj()
    if scan.cycle_errors is not None:
        parts = hookup.to_sequences() * scan.cycle_errors
        noise = np.sqrt(np.vecdot(parts, parts).real)
        current_error = math.hypot(current_error, noise[2] / abs(relative[1, 0]))
        if hookup.voltages is not None:
            voltage_error = math.hypot(voltage_error, noise[4] / abs(relative[3, 0]))
    elif hookup.voltages is not None and _pulses_hide_v2(scan, hookup.voltages, relative, frequency_hz):
        relative[4:] = 0
        notes += ("The drive's pulses are sampled too slowly to measure its balance, so it was assumed.",)
    rate_hz = scan.first.sample_rate_hz
    return Series(
        track.time_s,
        track.frequency_hz,
        relative,
        carrier_rad,
        hookup,
        rate_hz,
        current_error,
        voltage_error,
        share,
        notes,
    )


def _aliased(samples_per_cycle: float) -> float:
    """Return the RMS of the usual harmonics that sampling folds onto the negative sequence, as a share of V1."""
    if samples_per_cycle > max(_HARMONICS) + 1 + _FRAME_BANDWIDTH:
        return 0.0
    folded = (
        share
        for order, share in _HARMONICS.items()
        if abs(math.remainder(order + 1, samples_per_cycle)) < _FRAME_BANDWIDTH
    )
    return math.hypot(*folded)


def _pulses_hide_v2(scan: Scan, voltages: FloatArray, relative: ComplexArray, frequency_hz: float) -> bool:
    """Whether the voltages are a drive's pulses, sampled too slowly to show that they are not balanced."""
    track, channel = scan.track, int(voltages.any(axis=0).argmax())
    purity = _purities(track, track.locked.nonzero()[0][:_PULSE_FRAMES])[channel]
    if not 0 < purity < _PULSED_PURITY or not _is_pulsed(list(scan.first.signals.values())[channel]):
        return False
    # Folded-down ripple can repeat every cycle, and then only the samples of one cycle average it.
    folded = math.sqrt((1 / purity - 1) * frequency_hz / scan.first.sample_rate_hz)
    v1_v, v2_v = np.abs(relative[3:5, track.locked].sum(axis=1))
    return bool(folded > _FINE_ENOUGH and v2_v < 2 * folded * v1_v)


def _undo_clipping(phasors: ComplexArray, shares: dict[Role, float], window: Window) -> _Restored:
    """Give clipped currents the amplitude of the sine that would clip so, and allow for their not being one."""
    phasors = phasors.copy()
    for channel, (role, values) in enumerate(window.signals.items()):
        if role in shares and role in CURRENTS:
            gain = restoring_gain(np.abs(phasors[channel]) * (math.sqrt(8) / (values.max() - values.min())))
            phasors[channel] *= np.minimum(gain, 1 / (1 - 1.2 * fundamental_loss(min(shares[role], 0.75))))
    currents = {role: share for role, share in shares.items() if role in CURRENTS}
    share = max(currents.values(), default=0.0)
    # Slight clipping may be a naturally flat top, so then the whole correction is in doubt.
    loss = fundamental_loss(share)
    current_error = max(_CLIPPING_ERROR * loss, min(loss, 0.03) * _ONE_CHANNEL_ERROR)
    voltage_loss = fundamental_loss(max((shares[role] for role in shares.keys() - currents), default=0.0))
    names = ", ".join(role.capitalize() for role in currents)
    notes = (f"Up to {share:.0%} of the samples of {names} are clipped; this was allowed for.",) if currents else ()
    return _Restored(phasors, current_error, _ONE_CHANNEL_ERROR * voltage_loss, share, notes)


def _clipped_shares(scan: Scan, hookup: Hookup, window: Window, frequency_hz: float) -> dict[Role, float]:
    """Return the share of clipped samples in each channel that is in use and has any."""
    track = scan.track
    first = int(track.time_s.searchsorted(window.start_s))
    frames = np.arange(first, first + max(1, round(2 * window.duration_s * frequency_hz) - 3))
    rows = hookup.currents.tolist() + ([] if hookup.voltages is None else hookup.voltages.tolist())
    in_use = map(any, zip(*rows, strict=True))
    purities = _purities(track, np.minimum(frames, track.time_s.size - 1))
    samples_per_cycle = window.piece.sample_rate_hz / frequency_hz
    shares = {}
    for (role, values), is_used, purity in zip(window.signals.items(), in_use, purities, strict=True):
        # A drive's voltage sits on its rails by design, and an open phase's current on zero.
        if is_used and purity > (0.5 if role in CURRENTS else 0.93):
            shares[role] = clipped_share(values, samples_per_cycle, noisy=purity < 0.9)
    return {role: share for role, share in shares.items() if share}


def _purities(track: Track, frames: IntArray) -> list[float]:
    """Return the usual share of each channel's power that is in the fundamental."""
    shares = np.abs(track.phasors.take(frames, axis=1)) ** 2 / track.variance.take(frames, axis=1)
    shares.partition(frames.size // 2)
    medians: list[float] = shares[:, frames.size // 2].tolist()
    return medians


def _is_pulsed(values: FloatArray) -> bool:
    """Whether a signal keeps to a few levels, as an inverter's output does and a noisy sine does not."""
    opening = values[:_PULSE_SAMPLES]
    counts = np.histogram(opening[np.isfinite(opening)], bins=41)[0]
    return bool(np.sort(counts)[-7:].sum() > 0.6 * counts.sum())
