"""Take a recording through tracking, the quality checks and the hook-up, to its measurement."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np

from interturn.core.data.recording import Recording
from interturn.core.errors import InputError
from interturn.core.findings.measurement import Instrument, Measurement
from interturn.core.findings.point import OperatingPoint
from interturn.core.findings.results import Timeline
from interturn.core.machine.motor import Motor
from interturn.core.types import IntArray
from interturn.diagnosis.drive import is_on_a_drive
from interturn.diagnosis.hookup.repair import Hookup, find_hookup
from interturn.diagnosis.measuring.series import to_series
from interturn.diagnosis.measuring.states import find_states
from interturn.diagnosis.quality import running, sampling
from interturn.diagnosis.quality.refusal import Refusal
from interturn.diagnosis.stretches import Frames, Stretch
from interturn.diagnosis.tracking.scan import Scan, scan
from interturn.diagnosis.tracking.steady import Steadiness, find_steady, middle
from interturn.features.machines import as_driven
from interturn.methods.sequence import Decision

_MOST_FRAMES_FOR_THE_HOOKUP = 200
_FEW_BREAKS = 2
ONE_CURRENT = Refusal(
    "running",
    "One current alone needs a trained model",
    "The sequence method compares the phases, so it needs two or three currents.",
    "Record a second current, or give a model that was trained on this kind of motor.",
    "model",
)


class Samples(Protocol):
    """What is kept of a recording for the checks, a trained model and the report."""

    def stretch(self, decision: Decision | None, longest_s: float) -> Stretch | None:
        """Return the steady samples that a decision rests on, or the first state's, with the hook-up corrected."""
        ...

    def timeline(self, decision: Decision | None) -> Timeline | None: ...


class Measured(NamedTuple):
    """All that a recording gives before any reference is applied."""

    first: Recording
    """The recording, or its first piece."""
    result: Measurement | Refusal
    notes: tuple[str, ...] = ()
    samples: Samples | None = None
    hookup: Hookup | None = None

    @property
    def refusal(self) -> Refusal | None:
        """Why no method can judge the recording. One current is enough for some."""
        return self.result if isinstance(self.result, Refusal) and self.result is not ONE_CURRENT else None


def measure(
    recording: Recording | Iterable[Recording],
    motor: Motor | None = None,
    *,
    refitted: bool = False,
    known_hz: tuple[float, float] | None = None,
) -> Measured:
    """Measure a recording, or say why it cannot be. `known_hz` is the range that the motor is known to run in."""
    pieces = iter([recording] if isinstance(recording, Recording) else recording)
    first = next(pieces, None)
    if not isinstance(first, Recording):
        raise InputError("There is no recording to diagnose. Get one from interturn.read(path).")
    # Zeros and absurd values give NaN or infinity, and such frames then fail every test of steadiness.
    with np.errstate(all="ignore"):
        try:
            running.check_waveform(running.of_possible_size(first))
            later = map(running.of_possible_size, pieces)
            if is_on_a_drive(first, motor):
                return _measure_drive(first, later, motor, refitted)
            scanned = scan(first, later)
        except Refusal as refusal:
            return Measured(first, refusal, first.notes)
        samples = None
        try:
            steadiness = _steadiness(scanned, motor)
            samples = Frames(scanned, steadiness)
            return _measure_steady(scanned, steadiness, motor, refitted, known_hz)
        except Refusal as refusal:
            return Measured(first, refusal, scanned.notes, samples)


def _measure_drive(first: Recording, later: Iterable[Recording], motor: Motor | None, refitted: bool) -> Measured:
    from interturn.diagnosis.drive.following import follow

    followed = follow(first, later, as_driven(motor))
    measurement = Measurement(
        points=followed.points,
        changes=followed.changes,
        instrument=_instrument(first),
        refitted=refitted and not first.commanded_voltages,
        dead_clamp=followed.hookup.dead_clamp,
    )
    return Measured(first, measurement, followed.notes, followed.samples, followed.hookup)


def _steadiness(scanned: Scan, motor: Motor | None) -> Steadiness:
    first, track = scanned.first, scanned.track
    if first.kind == "cycle":
        return running.check_cycle(track, scanned.currents, motor)
    return find_steady(track, scanned.currents, motor, starts_from_rest=running.starts_from_rest(first, track))


def _check_sampling(scanned: Scan, steadiness: Steadiness, motor: Motor | None) -> None:
    first, track = scanned.first, scanned.track
    sampling.check_stairs(first)
    # Splices show as breaks in the steady frames, so most recordings need no look at their samples.
    steady = np.concatenate([[-1], *steadiness.groups, [track.time_s.size]])
    breaks = steady[1:] - steady[:-1] - 1
    if steadiness.running.any() and (np.count_nonzero(breaks) >= _FEW_BREAKS or 5 * breaks.sum() > track.time_s.size):
        sampling.check_unbroken(first, track)
    if not steadiness.groups:
        raise running.why_nothing_is_steady(first, track, steadiness, motor)
    sampling.check_together(first, track, max(steadiness.groups, key=len))


def _measure_steady(
    scanned: Scan, steadiness: Steadiness, motor: Motor | None, refitted: bool, known_hz: tuple[float, float] | None
) -> Measured:
    first, track, notes = scanned.first, scanned.track, list(scanned.notes)
    if first.kind != "cycle":
        _check_sampling(scanned, steadiness, motor)
        notes += running.what_was_left_out(track, steadiness, scanned.duration_s)
    groups = sorted(steadiness.groups, key=len, reverse=True)
    largest = groups[0]
    frequency_hz = middle(track.frequency_hz[largest])
    if scanned.currents == 1:
        running.check_current_size(middle(steadiness.current_a[largest]), 0.0, motor)
        notes += running.check_frequency(first, frequency_hz, None, motor, known_hz)
        return Measured(first, ONE_CURRENT, tuple(notes), Frames(scanned, steadiness, {None: largest}))

    hookup = _find_hookup(scanned, largest, frequency_hz, motor)
    peak_s = float(track.time_s[largest[steadiness.current_a[largest].argmax()]])
    series = to_series(scanned, hookup, peak_s, frequency_hz)
    states = [find_states(series, track, steadiness, group, motor) for group in groups]
    point = states[0].quiet
    running.check_current_size(abs(point.i1_a), abs(point.i2_a / point.i1_a), motor)
    notes += [*hookup.corrections, *hookup.notes, *series.notes]
    notes += running.check_frequency(first, point.frequency_hz, point, motor, known_hz)
    changes = sorted((pair for each in states for pair in each.changes), key=lambda pair: pair[0].start_s)
    measurement = Measurement(
        points=tuple(each.quiet for each in states),
        changes=tuple(change for change, _ in changes),
        instrument=_instrument(first),
        refitted=refitted,
        dead_clamp=hookup.dead_clamp,
        clipped_share=series.clipped_share,
    )
    frames: dict[OperatingPoint | None, IntArray] = {each.quiet: each.quiet_frames for each in states}
    frames |= {change.during: height for change, height in changes}
    samples = Frames(scanned, steadiness, frames, series, states[0].smoothing_frames, motor)
    return Measured(first, measurement, tuple(notes), samples, hookup)


def _instrument(recording: Recording) -> Instrument:
    # A cycle's rate follows the mains, so its number of points stands for it.
    rate_hz = recording.samples if recording.kind == "cycle" else recording.sample_rate_hz
    return Instrument(sample_rate_hz=rate_hz, channels=tuple(each.name for each in recording.channels if each.role))


def _find_hookup(scanned: Scan, frames: IntArray, frequency_hz: float, motor: Motor | None) -> Hookup:
    phasors = scanned.track.phasors.take(frames[:: 1 + frames.size // _MOST_FRAMES_FOR_THE_HOOKUP], axis=1)
    if frames.size > 1:
        # Take one coherent state, among the most balanced: a clamp may fail on the way, or a sag or a short begin.
        sizes, count = np.abs(phasors), scanned.currents
        largest_a = sizes[:count].max(axis=0)
        unbalance = (largest_a - sizes[:count].min(axis=0)) / (largest_a + 1e-300)
        if count == 3:
            unbalance += np.abs(phasors[:count].sum(axis=0)) / largest_a
        if len(sizes) > count:
            unbalance += np.ptp(sizes[count:], axis=0) / (sizes[count:].max(axis=0) + 1e-300)
        order = unbalance.argsort()
        phasors = phasors.take(order[order.size // 16 : order.size * 5 // 16 + 1], axis=1)
        # The middle one of the currents is the reference for the angles, as it is neither dead nor mis-ranged.
        reference = phasors[np.abs(phasors[:count]).sum(axis=1).argsort()[count // 2]]
        phasors = phasors @ np.sign(reference).conj()[:, None] / reference.size
    try:
        return find_hookup(dict(zip(scanned.first.signals, phasors[:, 0].tolist(), strict=True)), frequency_hz, motor)
    except Refusal as refusal:
        raise running.looks_like_a_trend(scanned.first) or refusal from None
