"""From a drive's recording, whole or in pieces, to its measurement."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from interturn.core.data.recording import Recording
from interturn.core.findings.measurement import Change
from interturn.core.findings.point import OperatingPoint
from interturn.core.machine.motor import Motor
from interturn.core.types import ComplexArray
from interturn.diagnosis.drive import refusals
from interturn.diagnosis.drive.cycles import cycles_of, joined
from interturn.diagnosis.drive.frames import Frames, as_applied, frames_of
from interturn.diagnosis.drive.impedance import magnet_reactance_ohm
from interturn.diagnosis.drive.noise import noise_of
from interturn.diagnosis.drive.points import FEWEST_FRAMES, Course, find_change, points_of
from interturn.diagnosis.drive.samples import DriveSamples
from interturn.diagnosis.drive.wiring import find_wiring
from interturn.diagnosis.hookup.repair import Hookup
from interturn.diagnosis.tracking.scan import Excerpt
from interturn.features.prior import prior_impedance_ohm

_USUAL_RATED_HZ = 100.0  # Without a nameplate. It only sets how hard the angle is filtered.
_LEAST_VOLTAGE_SHARE = (
    0.25  # of the highest. A short's current falls with the voltage, and the drive's own errors do not.
)
_MOST_KEPT_SAMPLES = 2_000_000


class Followed(NamedTuple):
    points: tuple[OperatingPoint, ...]
    changes: tuple[Change, ...]
    hookup: Hookup
    samples: DriveSamples
    notes: tuple[str, ...]


def follow(first: Recording, later: Iterable[Recording], motor: Motor | None) -> Followed:
    """Measure every cycle in which the motor turned fast enough. Raises a `Refusal` if there are too few."""
    rated_hz = motor.rated_frequency_hz if motor else _USUAL_RATED_HZ
    stretches, kept, notes = cycles_of(first, rated_hz), [Excerpt(0.0, first)], dict.fromkeys(first.notes)
    count = first.samples
    for piece in later:
        refusals.check_piece(piece, first)
        stretches += cycles_of(piece, rated_hz, count / first.sample_rate_hz)
        if count < _MOST_KEPT_SAMPLES:
            kept.append(Excerpt(count / first.sample_rate_hz, piece))
        notes |= dict.fromkeys(piece.notes)
        count += piece.samples
    cycles = joined(stretches, len(first.signals))
    if cycles.time_s.size <= FEWEST_FRAMES:
        raise refusals.nothing_to_follow(first, count / first.sample_rate_hz, motor, turns=bool(stretches))
    hookup = find_wiring(cycles, first, motor)
    frames = frames_of(cycles, hookup)
    unclipped = refusals.unclipped(cycles, kept)
    if not unclipped.all():
        frames = frames.where(unclipped)
        notes[f"The currents are clipped in {1 - unclipped.mean():.0%} of the cycles, which were left out."] = None
    fast = frames.v1_v >= _LEAST_VOLTAGE_SHARE * np.sort(frames.v1_v)[-FEWEST_FRAMES - 1]
    frames = frames.where(fast)
    refusals.check_sizes(frames, first, motor)

    rated_v = motor.rated_voltage_v / math.sqrt(3) if motor else float(frames.v1_v.max())
    rated_a = motor.rated_current_a if motor else float(np.abs(frames.i1_a).max())
    if first.commanded_voltages:
        frames = as_applied(frames, first, rated_v, rated_a)
    template = _template(first, hookup)
    impedance_ohm, found = _impedance_ohm(frames, motor, rated_a)
    residual_a = frames.residual_a(impedance_ohm)
    noise_a = noise_of(frames, impedance_ohm, rated_a, first.sample_rate_hz)
    course = Course(frames, impedance_ohm, found, rated_a, residual_a, noise_a, template)
    change, outside = find_change(course)
    points = points_of(course, outside)
    said = [*notes, *hookup.corrections, *hookup.notes, *_notes(course, first, motor, count / first.sample_rate_hz)]
    samples = DriveSamples(course, hookup, kept, motor)
    return Followed(points, (change,) if change else (), hookup, samples, tuple(said))


def _template(recording: Recording, hookup: Hookup) -> dict[str, Any]:
    """A trace's phases are mostly worked out from two axes, so their sums check nothing."""
    if recording.commanded_voltages:
        return {"drive": "trace", "i0_a": None, "v0_v": None}
    template: dict[str, Any] = {"drive": "terminals", "derived_line": hookup.derived_line}
    if hookup.derived_row is not None or hookup.rescaled:
        template["i0_a"] = None
    if hookup.voltage_sum is None:
        template |= {"v0_v": None, "derived_voltage": hookup.derived_voltage}
    return template


def _impedance_ohm(frames: Frames, motor: Motor | None, rated_a: float) -> tuple[ComplexArray, bool]:
    """Return Z2 at each frame, and whether the record itself had a say in it."""
    top = int(frames.v1_v.argmax())
    frequency_hz = motor.rated_frequency_hz if motor else float(frames.frequency_hz[top])
    point = OperatingPoint(frequency_hz=frequency_hz, i1_a=rated_a, i2_a=0j, v1_v=frames.v1_v[top], drive="terminals")
    prior_ohm, found_ohm = prior_impedance_ohm(point, motor), None
    if motor and motor.machine == "pm" and not (motor.ld_mh or motor.lq_mh):
        found_ohm = magnet_reactance_ohm(frames, motor, prior_ohm.imag)
    reactance_ohm = (found_ohm or prior_ohm.imag) * frames.frequency_hz / frequency_hz
    return np.asarray(prior_ohm.real + 1j * reactance_ohm), bool(found_ohm) or motor is None


def _notes(course: Course, recording: Recording, motor: Motor | None, duration_s: float) -> list[str]:
    frames, notes = course.frames, []
    low_hz, high_hz = frames.frequency_hz.min(), frames.frequency_hz.max()
    if high_hz > 1.1 * low_hz:
        judged_s = float((1 / frames.frequency_hz).sum())
        notes.append(
            f"The speed changes. {judged_s:.3g} s of {duration_s:.3g} s was judged, from {low_hz:.3g} to {high_hz:.3g} "
            "Hz. Sizes are those at the highest voltage."
        )
    if recording.commanded_voltages:
        notes.append("A usual controller's delay and dead time were allowed for.")
    if motor and motor.machine == "pm" and not (motor.ld_mh or motor.lq_mh):
        notes.append("The nameplate gives no Ld or Lq, so sizes and limits may be out by a factor of up to 2.")
    return notes
