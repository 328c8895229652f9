"""Each channel's phasor, cycle by cycle of the electrical angle."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from interturn.core.data.recording import Recording
from interturn.core.types import ComplexArray, FloatArray
from interturn.diagnosis.drive.angle import Turning, turnings

WINDOW_CYCLES = 3
FRAMES_PER_INDEPENDENT_ONE = 1.55
"""Frames overlap, so the mean of many is this much less sure, in variance, than if they did not."""
_FEWEST_SAMPLES_PER_CYCLE = 5
_MOST_SAMPLES_AT_ONCE = 2_000_000


class Cycles(NamedTuple):
    """One frame for each cycle. Angles are from the followed one, and mean nothing from stretch to stretch."""

    time_s: FloatArray
    frequency_hz: FloatArray
    phasors: ComplexArray
    """RMS, with a row for each of the recording's `signals`."""


def cycles_of(recording: Recording, rated_hz: float, start_s: float = 0.0) -> list[Cycles]:
    """Return the frames of each stretch in which the field turns one way."""
    found, block_s = [], _MOST_SAMPLES_AT_ONCE / recording.sample_rate_hz
    for block in range(math.ceil(recording.samples / _MOST_SAMPLES_AT_ONCE)):
        part = (
            recording if recording.duration_s <= block_s else recording.between(block * block_s, (block + 1) * block_s)
        )
        found += [_frames(part, turning, start_s + block * block_s) for turning in turnings(part, rated_hz)]
    return found


def joined(stretches: Sequence[Cycles], channels: int) -> Cycles:
    """Put stretches end to end."""
    none = Cycles(np.empty(0), np.empty(0), np.empty((channels, 0), np.complex128))
    return Cycles._make(np.concatenate(parts, axis=-1) for parts in zip(none, *stretches, strict=True))


def _frames(recording: Recording, turning: Turning, start_s: float) -> Cycles:
    """Weigh three cycles with sin⁴ of the angle.

    That window is blind to every other multiple of the frequency, and nearly so to a steady change of size. So V1,
    which may be a thousand times V2, does not leak into it during a ramp.
    """
    cycles, rate_hz = turning.cycles, recording.sample_rate_hz
    whole = math.floor(cycles[-1])
    edges = np.searchsorted(cycles, np.arange(whole + 1))
    part = cycles - np.floor(cycles)
    third = np.exp(1j * math.tau / WINDOW_CYCLES * part)
    carrier = np.gradient(cycles) * (third * third * third).conj()
    weights = np.empty((cycles.size, WINDOW_CYCLES), np.complex128)
    for place in range(WINDOW_CYCLES):
        weights[:, place] = carrier * (1 - (third * np.exp(1j * math.tau * place / WINDOW_CYCLES)).real) ** 2

    values = np.array([values[turning.first : turning.first + cycles.size] for values in recording.signals.values()])
    real_weights, sums = weights.view(np.float64), np.empty((whole, len(values), 2 * WINDOW_CYCLES))
    for cycle, (first, last) in enumerate(zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True)):
        sums[cycle] = values[:, first:last] @ real_weights[first:last]
    count = max(whole - WINDOW_CYCLES + 1, 0)
    thirds = sums.view(np.complex128)
    phasors = sum(thirds[place : place + count, :, place] for place in range(WINDOW_CYCLES))
    phasors = np.asarray(phasors).T * math.sqrt(2) / (1.5 * WINDOW_CYCLES)  # (1 − cos)² has a mean of 1.5

    places = np.interp(np.arange(whole + 1), cycles, np.arange(cycles.size))
    samples = np.diff(places)[1 : count + 1]
    usable = np.isfinite(phasors).all(axis=0) & (samples >= _FEWEST_SAMPLES_PER_CYCLE)
    time_s = start_s + (turning.first + places[1 : count + 1] + samples / 2) / rate_hz
    return Cycles(time_s[usable], rate_hz / samples[usable], phasors[:, usable])
