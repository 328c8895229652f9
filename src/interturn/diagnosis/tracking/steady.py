"""Which frames of a track are steady enough to judge."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from interturn.core.machine.motor import Motor
from interturn.core.types import BoolArray, FloatArray, IntArray
from interturn.diagnosis.tracking.track import Track

FEWEST_CYCLES = 4
FEWEST_FRAMES = 4
# A steady spell within an otherwise unsteady recording must be longer than that, or a ramp would pass in pieces.
_FEWEST_FRAMES_OF_A_PART = 12
_BRIDGE_CYCLES = 5.0
_FASTEST_CHANGE_PER_CYCLE = 0.15
_FASTEST_RAMP_PER_S = 0.03
_SPIKE_IMPURITY = 0.15
_SAME_FREQUENCY = 0.025
# No cage motor idles below this share of its rated current.
LEAST_RUNNING_SHARE = 0.12
_LONGEST_START_S = 30.0


class Steadiness(NamedTuple):
    current_a: FloatArray
    """The middle one of the fundamental currents, which one bad clamp does not move."""
    running: BoolArray
    starting: BoolArray
    groups: list[IntArray]
    """The frames to judge, in time order, with one group for each frequency."""


def runs(indices: IntArray, breaks: BoolArray) -> list[IntArray]:
    """Split indices wherever `breaks`, which has one entry for each neighbouring pair, is true."""
    if indices.size == 0:
        return []
    edges = [0, *(breaks.nonzero()[0] + 1).tolist(), indices.size]
    return [indices[first:last] for first, last in pairwise(edges)]


def close_runs(indices: IntArray, longest_step: int = 1) -> list[IntArray]:
    """Split rising indices wherever one lies further than `longest_step` from the next."""
    return runs(indices, indices[1:] - indices[:-1] > longest_step)


def middle(values: FloatArray) -> float:
    """Return the upper median, several times faster than `numpy.median` on short arrays."""
    ordered = values.copy()
    ordered.partition(values.size // 2)
    return float(ordered[values.size // 2])


def find_steady(track: Track, currents: int, motor: Motor | None, *, starts_from_rest: bool) -> Steadiness:
    """Find where the motor runs at one frequency, past its start."""
    current_a = _middle_row(np.abs(track.phasors[:currents]))
    if not track.locked.any():
        return Steadiness(current_a, track.locked, track.locked, [])
    least_a = 0.02 * current_a[track.locked].max()
    if motor:
        least_a = max(least_a, LEAST_RUNNING_SHARE * motor.rated_current_a)
    running = current_a > least_a
    starting = _inrush(track.time_s, current_a, running, starts_from_rest)

    change = np.zeros(current_a.size)
    change[1:-1] = np.abs(current_a[2:] - current_a[:-2])
    calm = change < _FASTEST_CHANGE_PER_CYCLE * current_a + 4 * middle(change)
    clean = _without_spikes(track, slice(currents))
    if currents < len(track.phasors):
        clean &= _without_spikes(track, slice(currents, None))
    good = (track.locked & running & calm & clean & ~starting).nonzero()[0]

    time_s, frequency_hz = track.time_s[good], track.frequency_hz[good]
    far_apart = (time_s[1:] - time_s[:-1]) * frequency_hz[1:] > _BRIDGE_CYCLES
    other_speed = np.abs(frequency_hz[1:] - frequency_hz[:-1]) > 2 * _SAME_FREQUENCY * frequency_hz[1:]
    fewest = min(_FEWEST_FRAMES_OF_A_PART, max(FEWEST_FRAMES, 0.3 * np.count_nonzero(running)))
    stretches = [
        level
        for stretch in runs(good, far_apart | other_speed)
        for level in _without_ramps(stretch, track)
        if level.size >= fewest
    ]
    return Steadiness(current_a, running, starting, _by_frequency(stretches, track))


def _middle_row(sizes: FloatArray) -> FloatArray:
    """Return the upper median of up to three rows."""
    if len(sizes) < 3:
        return np.asarray(sizes.max(axis=0))
    first, second, third = sizes
    return np.asarray(np.maximum(np.minimum(first, second), np.minimum(np.maximum(first, second), third)))


def _without_spikes(track: Track, channels: slice) -> BoolArray:
    """A spike spoils the few frames that hold it, and shows in them as power outside the fundamental."""
    impurity = np.abs(track.variance[channels].sum(axis=0) / (np.abs(track.phasors[channels]) ** 2).sum(axis=0) - 1)
    # Dead voltage channels give NaN, which must not count against a frame.
    spoilt: BoolArray = impurity > 3 * middle(impurity[track.locked]) + _SPIKE_IMPURITY
    return ~spoilt


def _inrush(time_s: FloatArray, current_a: FloatArray, running: BoolArray, starts_from_rest: bool) -> BoolArray:
    """Mark the frames from each switching-on until the current has fallen well below its first peak."""
    starting = np.zeros(running.size, dtype=bool)
    if running.all() and not starts_from_rest:
        return starting
    for spell in close_runs(np.flatnonzero(running)):
        # A dropout of a few cycles is a gap, not a stop.
        rested = spell[0] > 0 and not running[max(0, spell[0] - 10) : spell[0]].any()
        if rested or (spell[0] == 0 and starts_from_rest):
            settled = current_a[spell] < 0.6 * current_a[spell[:8]].max()
            settled |= time_s[spell] > time_s[spell[0]] + _LONGEST_START_S
            # A drive raises the current gently, so it soon passes its first value instead.
            settled |= current_a[spell] > 1.3 * current_a[spell[:8]].max()
            settled[:8] = False
            starting[spell[: settled.argmax() + 8] if settled.any() else spell] = True
    return starting


def _without_ramps(stretch: IntArray, track: Track) -> list[IntArray]:
    """Cut a stretch into parts of one frequency, leaving out those in which it moves fast."""
    if stretch.size < _FEWEST_FRAMES_OF_A_PART:
        return [stretch]
    frequency_hz, third = track.frequency_hz[stretch], stretch.size // 3
    thirds_hz = [middle(part) for part in (frequency_hz[:third], frequency_hz[third:-third], frequency_hz[-third:])]
    drift = (max(thirds_hz) - min(thirds_hz)) / min(thirds_hz)
    near = np.abs(frequency_hz - thirds_hz[1]) < 2 * _SAME_FREQUENCY * thirds_hz[1]
    if drift > _SAME_FREQUENCY or np.count_nonzero(near) < stretch.size - _FEWEST_FRAMES_OF_A_PART:
        half = stretch.size // 2
        return _without_ramps(stretch[:half], track) + _without_ramps(stretch[half:], track)
    duration_s = (track.time_s[stretch[-1]] - track.time_s[stretch[0]]) * 2 / 3
    return [] if drift > max(0.012, _FASTEST_RAMP_PER_S * duration_s) else [stretch[near]]


def _by_frequency(stretches: list[IntArray], track: Track) -> list[IntArray]:
    if len(stretches) < 2:
        return stretches
    groups: dict[float, list[IntArray]] = {}
    for stretch in stretches:
        frequency_hz = middle(track.frequency_hz[stretch])
        known = (other for other in groups if abs(frequency_hz / other - 1) < _SAME_FREQUENCY)
        groups.setdefault(next(known, frequency_hz), []).append(stretch)
    return [np.concatenate(group) for group in groups.values()]
