"""The electrical angle of a drive, through its ramps, stops and reversals."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from interturn.core.data.recording import LINE_VOLTAGES, PHASE_VOLTAGES, Recording
from interturn.core.types import ComplexArray, FloatArray
from interturn.dsp.phasors import TURN

_GLANCES_PER_CYCLE = 16  # at rated frequency
_GLANCES_FOR_DIRECTION = 12
_LEAST_VOLTAGE_SHARE = 0.1  # of the record's highest. Below it, offsets and dead time steer the angle.
_MARKS_PER_CYCLE = 16
_SMOOTHINGS = 3
_FEWEST_CYCLES = 3


class Turning(NamedTuple):
    """A stretch in which the field turns one way."""

    first: int
    """Its first sample."""
    cycles: FloatArray
    """How far the field has turned at each sample, counted up from zero whichever way it turns."""


def turnings(recording: Recording, rated_hz: float) -> Iterator[Turning]:
    """Follow the trace's own angle if there is one, and otherwise that of the voltages."""
    width = max(round(recording.sample_rate_hz / (_GLANCES_PER_CYCLE * rated_hz)), 1)
    if recording.samples < _GLANCES_FOR_DIRECTION * width + 4 * width:
        return
    pointer = _glances(_voltage_vector(recording), width)
    live = np.abs(pointer) > _LEAST_VOLTAGE_SHARE * np.quantile(np.abs(pointer), 0.99)
    if "theta" in recording.trace:
        pointer = _glances(np.exp(1j * recording.trace["theta"]), width)
    cycles = np.unwrap(np.angle(pointer)) / math.tau
    reach = _GLANCES_FOR_DIRECTION // 2
    padded = np.pad(cycles, reach, mode="edge")
    direction = np.sign(padded[2 * reach :] - padded[: -2 * reach]) * live
    edges = np.concatenate([[0], np.flatnonzero(np.diff(direction)) + 1, [direction.size]])
    travelled = direction[edges[:-1]] * (cycles[edges[1:] - 1] - cycles[edges[:-1]])
    for run in np.flatnonzero(travelled >= _FEWEST_CYCLES):
        start, end = edges[run : run + 2]
        progress = np.maximum.accumulate(direction[start] * (cycles[start:end] - cycles[start]))
        yield _smoothed(progress, width * (np.arange(start, end) + 1.0) - 0.5, width, recording.samples)


def _voltage_vector(recording: Recording) -> ComplexArray:
    """Return a vector that turns with the voltages. A missing or reversed one only makes its path an ellipse."""
    signals = recording.signals
    roles = max(PHASE_VOLTAGES, LINE_VOLTAGES, key=lambda roles: sum(role in signals for role in roles))
    return np.asarray(sum(TURN**line * signals[role] for line, role in enumerate(roles) if role in signals))


def _glances(vector: ComplexArray, width: int) -> ComplexArray:
    """Return triangular means, one for every `width` samples, which leave little of a drive's pulses."""
    blocks = np.nan_to_num(vector[: vector.size // width * width], posinf=0, neginf=0).reshape(-1, width)
    rising = (np.arange(width) + 0.5) / width
    return np.asarray(blocks[:-1] @ rising + blocks[1:] @ (1 - rising))


def _smoothed(progress: FloatArray, places: FloatArray, width: int, samples: int) -> Turning:
    """Take out whatever repeats in each cycle.

    An unbalance makes the angle itself ripple twice a cycle, and following that ripple would hide half of it. A mean
    over exactly one cycle removes it at any speed, so the time is smoothed as a function of the angle.
    """
    count = _MARKS_PER_CYCLE
    marks = np.interp(np.arange(0, progress[-1], 1 / count), progress, places)
    steps = np.arange(1, _SMOOTHINGS + 1)[:, None]
    before = marks[:count] - steps[::-1] * (marks[count] - marks[0])
    after = marks[-count:] + steps * (marks[-1] - marks[-count - 1])
    marks = np.concatenate([before.ravel(), marks, after.ravel()])
    for _ in range(_SMOOTHINGS):
        marks = np.convolve(marks, np.full(count, 1 / count), mode="valid")
    first, last = max(math.ceil(places[0] - width), 0), min(math.floor(places[-1] + width) + 1, samples)
    cycles = np.interp(np.arange(first, last), marks, np.arange(marks.size) / count)
    return Turning(first, cycles - cycles[0])
