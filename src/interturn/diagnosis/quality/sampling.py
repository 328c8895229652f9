"""Refuse samples that were not taken evenly and together. Their phase angles mean nothing."""

import math

import numpy as np

from interturn.core.data.recording import CURRENTS, Recording
from interturn.core.types import ComplexArray, FloatArray, IntArray
from interturn.diagnosis.quality.refusal import Refusal
from interturn.diagnosis.tracking.steady import close_runs, middle
from interturn.diagnosis.tracking.track import Track
from interturn.dsp.phasors import TO_SEQUENCES

_DRIFT_STEPS = 24
_LEAST_DRIFT_RAD = 0.04
_LEAST_SWING_RAD = 0.3  # A load or a broken bar swings all the currents against the voltages.
_STAIR_SAMPLES = 2000
_SPLICE_SAMPLES = 100_000
_FEWEST_SPLICES, _LONGEST_BUFFER_CYCLES, _LEAST_JUMP_RAD = 2, 60, 0.15


def _badly_sampled(headline: str, reason: str, remedy: str) -> Refusal:
    return Refusal("sensor_fault", headline, reason, f"{remedy}, then record again.")


def check_together(recording: Recording, track: Track, frames: IntArray) -> None:
    """Refuse channels whose angles drift apart while their sizes stay. A motor cannot do that."""
    picked = track.phasors.take(frames[:: max(1, frames.size // _DRIFT_STEPS)], axis=1)
    if picked.shape[1] < 6:
        return
    currents = sum(role in CURRENTS for role in recording.signals)
    # Each current is held against the first, and each voltage too, but for the first, which is held against a current.
    partners = [0 if channel <= currents else currents for channel in range(len(picked))]
    steps = picked[:, 1:] / picked[:, :-1]
    turns_rad = np.angle(steps / steps[partners])
    nets_rad = np.abs(turns_rad.sum(axis=1)).tolist()
    if not any(net_rad > _LEAST_DRIFT_RAD for net_rad in nets_rad):
        return
    sizes = np.abs(picked)
    sizes.sort()
    # Dead channels hold noise, at any angle.
    live = sizes[:, 0] ** 2 > 0.5 * track.variance[:, frames[0]]
    by_the_motor_rad = 4 * math.log(max((sizes[:, -2] / sizes[:, 1])[live].tolist(), default=1))
    for channel, net_rad in enumerate(nets_rad):
        least_rad = _LEAST_SWING_RAD if channel == currents else _LEAST_DRIFT_RAD
        if not (net_rad > max(least_rad, by_the_motor_rad) and live[channel] and live[partners[channel]]):
            continue
        if 0 < channel < currents and _sum_to_zero(picked[:currents]):
            continue
        usual_rad = float(np.median(turns_rad[channel]))
        drift_rad = min(net_rad, abs(usual_rad) * turns_rad.shape[1])
        jitter_rad = middle(np.abs(turns_rad[channel] - usual_rad))
        if drift_rad > max(by_the_motor_rad, least_rad + 15 * jitter_rad):
            names = [role.capitalize() for role in recording.signals]
            raise _badly_sampled(
                "The channels were not sampled together",
                f"The angle between {names[partners[channel]]} and {names[channel]} drifts by "
                f"{math.degrees(drift_rad):.0f}°, as when channels are recorded in turn or on separate clocks.",
                "Use one instrument that samples all the channels at once",
            )


def _sum_to_zero(currents: ComplexArray) -> bool:
    """Whether three currents are far more unbalanced than their sum allows a stray channel to have made them."""
    if len(currents) < 3:
        return False
    zero_a, *others_a = np.abs(TO_SEQUENCES @ currents)
    return bool(np.minimum(*others_a).min() > 2.5 * zero_a.max())


def check_stairs(recording: Recording) -> None:
    """Refuse a signal that holds each value for several rows, and then jumps by far more than its resolution."""
    first = max(0, (recording.samples - _STAIR_SAMPLES) // 2)
    for role, values in recording.signals.items():
        part = values[first : first + _STAIR_SAMPLES]
        same = part[1:] == part[:-1]
        if role not in CURRENTS or np.count_nonzero(same) < 0.2 * same.size:
            continue
        part = part[np.isfinite(part)]
        levels, steps = np.unique(part), np.abs(np.diff(part))
        span = float(np.ptp(levels))
        # Clipping holds only the peaks, and a stop holds one value for good.
        steep = np.abs(part[1:] - (levels[0] + span / 2)) < 0.3 * span
        holds = close_runs(np.flatnonzero(steep & (steps == 0)))
        jumps = steps[steep & (steps > 0)]
        if len(holds) > max(5, 0.3 * jumps.size) and middle(jumps) > max(0.02 * span, 2.5 * np.diff(levels).min()):
            raise _badly_sampled(
                "The rows repeat in a staircase",
                f"{role.capitalize()} keeps each value for several rows, so the logger writes faster than it samples.",
                "Set the logger to write each sample once",
            )


def check_unbroken(recording: Recording, track: Track) -> None:
    """Refuse buffers that were joined end to end: the phase jumps again and again, while the size stays."""
    currents = [values[:_SPLICE_SAMPLES] for role, values in recording.signals.items() if role in CURRENTS]
    if len(currents) < 2 or recording.samples < 50 or not track.time_s.size:
        return
    vector = _on_a_circle(currents[0], currents[1])
    sizes, turns_rad = np.abs(vector), np.angle(vector[3:] / vector[:-3])
    turns_rad[sizes[3:] < 0.5 * np.nanmax(np.minimum(sizes[3:], sizes[:-3]))] = np.nan  # Stopped, it holds only noise.
    if np.isnan(turns_rad).all():
        return
    advance_rad = float(np.nanmedian(turns_rad))
    jumps_rad = np.abs((turns_rad - advance_rad + np.pi) % math.tau - np.pi)
    high = np.flatnonzero(jumps_rad > max(_LEAST_JUMP_RAD, 7 * float(np.nanmedian(jumps_rad))))
    # A spike shows twice, three rows apart, and a splice in three rows together.
    splices = [run[1] for run in close_runs(high) if run.size == 3]
    cycle = 3 * math.tau / max(abs(advance_rad), 1e-9)
    if len(splices) < max(_FEWEST_SPLICES, vector.size / cycle / _LONGEST_BUFFER_CYCLES):
        return
    # A short that comes and goes also makes the phase jump, but flattens the circle on one side of each jump.
    ripples = [np.ptp(np.log(sizes[max(0, row - int(cycle / 2)) : row + int(cycle / 2) + 3])) for row in splices]
    if np.median(ripples / jumps_rad[splices]) < 0.6:
        raise _badly_sampled(
            "The recording is spliced from separate buffers",
            f"The phase of the currents jumps {len(splices)} times, because samples are missing between the buffers.",
            "Set the logger to capture one unbroken block",
        )


def _on_a_circle(first: FloatArray, second: FloatArray) -> ComplexArray:
    """Combine two sines of one frequency into a vector of constant size, whatever their sizes and angle."""
    first, second = first - np.nanmean(first), second - np.nanmean(second)
    across = second - first * np.nanmean(first * second) / np.nanmean(first**2)
    return np.asarray(first / np.nanstd(first) + 1j * across / np.nanstd(across))
