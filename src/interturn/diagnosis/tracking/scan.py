"""One pass over a recording, whole or in pieces, that keeps its track and a bounded part of its samples."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from interturn.core.data.recording import CURRENTS, Channel, Recording, Role
from interturn.core.errors import InputError
from interturn.core.types import FloatArray
from interturn.diagnosis.tracking.track import Track, follow, join
from interturn.dsp.phasors import cycle_phasors

_KEPT_OF_A_LATER_PIECE = 20_000


class Window(NamedTuple):
    """The samples of one kept piece between two times."""

    start_s: float
    duration_s: float
    signals: dict[Role, FloatArray]
    piece: Recording
    rows: slice


class Excerpt(NamedTuple):
    start_s: float
    recording: Recording

    def window(self, start_s: float, end_s: float) -> Window:
        """Return what it holds between two times of the whole recording."""
        piece = self.recording
        rows = piece.rows_between(start_s - self.start_s, end_s - self.start_s)
        signals = {role: values[rows] for role, values in piece.signals.items()}
        duration_s = len(range(piece.samples)[rows]) / piece.sample_rate_hz
        return Window(max(start_s, self.start_s), duration_s, signals, piece, rows)


@dataclass(frozen=True, eq=False)
class Scan:
    """What is left of a recording once it has been read."""

    track: Track
    kept: list[Excerpt]
    """The first piece whole, and the opening of each later one."""
    duration_s: float
    notes: tuple[str, ...]
    cycle_errors: FloatArray | None = None
    """For an averaged cycle, the standard error of each channel's phasor."""

    @property
    def first(self) -> Recording:
        return self.kept[0].recording

    @property
    def currents(self) -> int:
        return sum(role in CURRENTS for role in self.first.signals)

    def window(self, start_s: float, end_s: float, longest_s: float = math.inf) -> Window | None:
        """Return the longest kept part between two times, cut off after `longest_s`."""

        def overlap_s(kept: Excerpt) -> float:
            return min(end_s, kept.start_s + kept.recording.duration_s) - max(start_s, kept.start_s)

        kept = max(self.kept, key=overlap_s)
        if overlap_s(kept) <= 0:
            return None
        return kept.window(start_s, min(end_s, max(start_s, kept.start_s) + longest_s))


def scan(first: Recording, later: Iterable[Recording]) -> Scan:
    """Track each piece in turn."""
    if first.kind == "cycle":
        return _scan_cycle(first)
    tracks, kept, notes = [follow(first)], [Excerpt(0.0, first)], dict.fromkeys(first.notes)
    samples = first.samples
    for piece in later:
        if piece.roles != first.roles or not np.isclose(piece.sample_rate_hz, first.sample_rate_hz):
            raise InputError(f"The pieces of {first.source} differ in channels or rate. Diagnose each by itself.")
        start_s = samples / first.sample_rate_hz
        tracks.append(follow(piece, start_s))
        opening = tuple(
            Channel(channel.name, channel.values[:_KEPT_OF_A_LATER_PIECE].copy(), channel.unit, channel.role)
            for channel in piece.channels
            if channel.role
        )
        kept.append(Excerpt(start_s, Recording(opening, first.sample_rate_hz, first.source)))
        notes |= dict.fromkeys(piece.notes)
        samples += piece.samples
    return Scan(join(tracks, len(first.signals)), kept, samples / first.sample_rate_hz, tuple(notes))


def _scan_cycle(cycle: Recording) -> Scan:
    """Make a track of one frame."""
    values = np.array(list(cycle.signals.values()))
    phasors, errors = cycle_phasors(values)
    values -= values.sum(axis=1, keepdims=True) / cycle.samples
    variance = np.vecdot(values, values) / cycle.samples
    currents = sum(role in CURRENTS for role in cycle.signals)
    locked = (np.abs(phasors[:currents]) ** 2).sum() > 0.7 * variance[:currents].sum() > 0
    period_s = cycle.duration_s
    track = Track(
        np.array([period_s / 2]), phasors[:, None], variance[:, None], np.array([1 / period_s]), np.array([locked])
    )
    return Scan(track, [Excerpt(0.0, cycle)], period_s, cycle.notes, errors)
