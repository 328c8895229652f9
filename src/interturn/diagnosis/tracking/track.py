"""Follow the fundamental of every channel through a recording, frame by frame."""

import cmath
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from interturn.core.data.recording import CURRENTS, Recording
from interturn.core.types import BoolArray, ComplexArray, FloatArray
from interturn.dsp.frequency import dominant_frequency_hz
from interturn.dsp.phasors import HOPS_PER_FRAME, frame_hop, frame_phasors

_BLOCK_S = 8.0
_SHORTEST_BLOCK_S = 0.3
_SHORTEST_BLOCK_CYCLES = 12
_LOCK_TOLERANCE = 0.02
_GOOD_FIT = 0.85
# The share of the current's power that must be in the fundamental. White noise alone gives 0.1 or less.
_LEAST_PURITY = 0.35


class Track(NamedTuple):
    """Frames on the last axis; channels on the first, in the order of `Recording.signals`. Gaps have no frames."""

    time_s: FloatArray
    phasors: ComplexArray
    variance: FloatArray
    frequency_hz: FloatArray
    locked: BoolArray
    """Whether the frame holds a clear tone, at the frequency it was demodulated with."""

    def take(self, frames: BoolArray) -> "Track":
        return Track(*(column[..., frames] for column in self))  # type: ignore[arg-type]


def join(tracks: Sequence[Track], channels: int) -> Track:
    """Put tracks end to end."""
    if len(tracks) == 1:
        return tracks[0]
    empty = Track(
        np.empty(0), np.empty((channels, 0), complex), np.empty((channels, 0)), np.empty(0), np.empty(0, bool)
    )
    return Track(*(np.concatenate(columns, axis=-1) for columns in zip(empty, *tracks, strict=True)))


def follow(recording: Recording, start_s: float = 0.0) -> Track:
    """Demodulate block by block, halving a block wherever one frequency does not fit it."""
    follower = _Follower(recording, start_s)
    blocks = max(1, round(recording.duration_s / _BLOCK_S))
    edges = [recording.samples * block // blocks for block in range(blocks + 1)]
    tracks = [track for block in range(blocks) for track in follower.span(edges[block], edges[block + 1])]
    return join(tracks, len(follower.signals))


class _Follower:
    def __init__(self, recording: Recording, start_s: float) -> None:
        signals = recording.signals
        self.signals = list(signals.values())
        self.currents = sum(role in CURRENTS for role in signals)
        self.rate_hz = recording.sample_rate_hz
        self.start_s = start_s

    def span(self, first: int, last: int) -> list[Track]:
        frequency_hz = dominant_frequency_hz(
            [signal[first:last] for signal in self.signals[: self.currents]], self.rate_hz
        )
        whole = [self._demodulate(first, last, frequency_hz)] if frequency_hz else []
        fit = _locked_share(whole)
        if frequency_hz and fit <= _GOOD_FIT and whole[0].time_s.size:
            # A jump in phase, as from dropped samples, splits the spectrum's peak. The frames still know better.
            usual_hz = float(np.median(whole[0].frequency_hz))
            if 0.005 < abs(usual_hz / frequency_hz - 1) < 0.2:
                whole = max(whole, [self._demodulate(first, last, usual_hz)], key=_locked_share)
                fit = _locked_share(whole)
        shortest_s = max(_SHORTEST_BLOCK_S, _SHORTEST_BLOCK_CYCLES / frequency_hz if frequency_hz else 0)
        if fit > _GOOD_FIT or last - first < 2 * shortest_s * self.rate_hz:
            return whole
        middle = (first + last) // 2
        halves = self.span(first, middle) + self.span(middle, last)
        return halves if _locked_s(halves) > 1.05 * _locked_s(whole) or not whole else whole

    def _demodulate(self, first: int, last: int, frequency_hz: float) -> Track:
        samples_per_cycle = self.rate_hz / frequency_hz
        # Frames that start in this block run on into the next.
        end = last + HOPS_PER_FRAME * frame_hop(samples_per_cycle) - 1
        phasors, variance, hop, centre = frame_phasors(
            [signal[first:end] for signal in self.signals], samples_per_cycle
        )
        time_s = self.start_s + (first + centre + hop * np.arange(phasors.shape[1])) / self.rate_hz
        power = phasors.real**2 + phasors.imag**2
        currents, voltages = slice(self.currents), slice(self.currents, None)
        purity = power[currents].sum(axis=0) / variance[currents].sum(axis=0)

        # The voltage's phase does not swing with the load, so it is the better clock.
        clock = voltages if _total(power[voltages]) > 0.8 * _total(variance[voltages]) else currents
        offset = _phase_advance(phasors[clock], 2 * np.pi * hop / samples_per_cycle)
        jitter = np.sqrt(np.maximum(1 / purity - 1, 0) / samples_per_cycle) / 4
        locked = (purity > _LEAST_PURITY) & (purity < 2) & (np.abs(offset) < _LOCK_TOLERANCE + jitter)
        track = Track(time_s, phasors, variance, frequency_hz * (1 + offset), locked)
        present = np.isfinite(power.sum(axis=0))
        return track if present.all() else track.take(present)


def _total(powers: FloatArray) -> float:
    """Return the sum without the gaps."""
    return float(powers[np.isfinite(powers)].sum())


def _phase_advance(phasors: ComplexArray, expected_rad: float) -> FloatArray:
    """Return each frame's frequency, over about three cycles, as a relative offset from the expected one."""
    if phasors.shape[1] < 2:
        return np.zeros(phasors.shape[1])
    turns = (phasors[:, 1:] * phasors[:, :-1].conj()).sum(axis=0)
    turns[~np.isfinite(turns)] = 0
    padded = np.zeros(turns.size + 6, dtype=np.complex128)
    padded[3:-3] = turns * cmath.rect(1, -expected_rad)
    pairs = padded[:-1] + padded[1:]
    offset: FloatArray = np.angle(pairs[:-4] + pairs[2:-2] + pairs[4:]) / expected_rad
    return offset


def _locked_share(tracks: list[Track]) -> float:
    frames = sum(track.locked.size for track in tracks)
    return sum(np.count_nonzero(track.locked) for track in tracks) / frames if frames else 0.0


def _locked_s(tracks: list[Track]) -> float:
    return float(sum((0.5 / track.frequency_hz[track.locked]).sum() for track in tracks))
