"""From a drive's frames to a few operating points, and to any change among them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from interturn.core.findings.measurement import Change
from interturn.core.findings.point import OperatingPoint
from interturn.core.types import BoolArray, ComplexArray, FloatArray, IntArray
from interturn.diagnosis.drive.cycles import FRAMES_PER_INDEPENDENT_ONE, WINDOW_CYCLES
from interturn.diagnosis.drive.frames import Frames
from interturn.diagnosis.drive.spells import Spell, find_spell

FEWEST_FRAMES = 3
_SPEED_BAND = 1.4  # the ratio of the highest frequency in one point to the lowest
_TORQUE_BAND = 0.45  # of rated current
_MOST_POINTS = 10
_BUILT_IN_PU = 0.02  # of rated current: the usual size of a lasting asymmetry
_LEAST_WANDER_PU = 0.0015  # of rated current: what warming alone may do within one record
_CLEAR_CHANGE = 3.5  # RMS errors
_UNFITTED_SHARE = 0.15  # of a lasting asymmetry, by which it strays from the fit as the speed changes


@dataclass(frozen=True, eq=False)
class Course:
    """The frames that are judged, with the residual of each against the nameplate's Z2, and its RMS noise."""

    frames: Frames
    impedance_ohm: ComplexArray
    own_impedance: bool
    """Whether the record itself had a say in that Z2."""
    rated_a: float
    residual_a: ComplexArray
    noise_a: FloatArray
    template: dict[str, Any]
    """The fields that all its points share, or that the hook-up leaves unknown."""


def points_of(course: Course, chosen: BoolArray) -> tuple[OperatingPoint, ...]:
    """Average the chosen frames in cells of speed and torque. The cell with the highest voltage comes first."""
    frames, places = course.frames.where(chosen), np.flatnonzero(chosen)
    # The bands are laid so that a steady record falls into the middle of one.
    speed = np.floor(np.log(frames.frequency_hz.max() / frames.frequency_hz) / math.log(_SPEED_BAND))
    torque = np.round((frames.i1_a.real - np.median(frames.i1_a.real)) / (_TORQUE_BAND * course.rated_a))
    keys = (speed * 1000 + torque) * 2 + frames.backwards
    cells = [places[keys == key] for key in np.unique(keys)]
    cells = [cell for cell in cells if cell.size >= FEWEST_FRAMES] or [max(cells, key=len)]

    def clearness(cell: IntArray) -> float:
        return float(np.sum((course.frames.v1_v[cell] / course.noise_a[cell]) ** 2))

    cells = sorted(cells, key=clearness, reverse=True)[:_MOST_POINTS]
    top_v = max(course.frames.v1_v[cell].mean() for cell in cells)
    cells.sort(key=lambda cell: course.frames.v1_v[cell].mean() < 0.9 * top_v)
    return tuple(point_of(course, cell) for cell in cells)


def point_of(course: Course, cell: IntArray) -> OperatingPoint:
    """Average frames, trusting the quiet ones most. `noise_a` is that of the whole residual."""
    frames, precision = course.frames.where(cell), course.noise_a[cell] ** -2.0
    weights = precision / precision.sum()
    mean = {name: (getattr(frames, name) @ weights).item() for name in ("frequency_hz", *Frames._fields[3:])}
    misses = np.abs(course.residual_a[cell] - course.residual_a[cell] @ weights) ** 2 @ precision
    variance = FRAMES_PER_INDEPENDENT_ONE / precision.sum() * max(1, misses / cell.size)
    mean |= {"noise_a": math.sqrt(variance), "reversed_rotation": bool(frames.backwards[0])}
    if course.own_impedance:
        mean["z2_ohm"] = complex(course.impedance_ohm[cell] @ weights)
    return OperatingPoint(**(mean | course.template))


def find_change(course: Course) -> tuple[Change | None, BoolArray]:
    """Return the clearest onset, end or burst, and the frames that lie outside it.

    It is looked for in the direction that holds most of the evidence, since a short's angle is mirrored in the other.
    """
    everything = np.ones(course.noise_a.size, dtype=bool)
    clearness = (course.frames.v1_v / course.noise_a) ** 2
    backwards = course.frames.backwards
    places = np.flatnonzero(backwards == (clearness[backwards].sum() > clearness[~backwards].sum()))
    frames, impedance_ohm = course.frames.where(places), course.impedance_ohm[places]
    i1_a, v1_v, residual_a = frames.i1_a, frames.v1_v, course.residual_a[places]
    # What lasts may follow the current or the voltage, through a resistance, an inductance, a skew or a dead time.
    drops = [v1_v, i1_a, np.sign(i1_a)]
    lasting = np.column_stack([i1_a, i1_a * frames.frequency_hz, v1_v, *(drop / impedance_ohm for drop in drops)])
    lasting *= math.hypot(np.abs(residual_a).mean(), _BUILT_IN_PU * course.rated_a) / np.abs(lasting).mean(axis=0)
    spell = find_spell(residual_a, course.noise_a[places], v1_v, lasting)
    if spell is None:
        return None, everything
    change = _change(course, places, spell)
    if abs(change.during.i2_a - change.before.i2_a) < _CLEAR_CHANGE * change.wander_a:
        return None, everything
    margin_s = WINDOW_CYCLES / 2 / course.frames.frequency_hz
    outside = (course.frames.time_s < change.start_s - margin_s) & (not change.from_start)
    outside |= (course.frames.time_s > change.end_s + margin_s) & (not change.to_end)
    return (change, outside) if np.count_nonzero(outside) >= FEWEST_FRAMES else (None, everything)


def _change(course: Course, places: IntArray, spell: Spell) -> Change:
    """The speed may never be the same twice, so `before` is what the rest of the record predicts for `during`."""
    inside = np.zeros(course.noise_a.size, dtype=bool)
    inside[places[spell.first : spell.last]] = True
    during = points_of(course, inside)[0]
    assert during.v1_v is not None
    added_a = spell.admittance_s * during.v1_v
    rest = places[~inside[places]]
    lasting_a = float(np.median(np.abs(course.residual_a[rest])))
    elsewhere = (
        np.abs(np.log(course.frames.frequency_hz[rest] / during.frequency_hz))
        + np.abs(course.frames.i1_a[rest] - during.i1_a) / course.rated_a
    )
    unfitted_a = _UNFITTED_SHARE * lasting_a * min(1.0, 3 * float(np.median(elsewhere)))
    # The zero sequences tell a sensor that slipped from a short.
    outside = points_of(course, np.isin(np.arange(inside.size), rest))[0]
    zeros = {
        "i0_a": outside.i0_a and outside.i0_a / outside.i1_a * during.i1_a,
        "v0_v": outside.v0_v and outside.v0_v / (outside.v1_v or 1) * during.v1_v,
    }
    time_s, cycle_s = course.frames.time_s[inside], 1 / course.frames.frequency_hz[inside]
    return Change(
        before=during.model_copy(update={"i2_a": during.i2_a - added_a, **zeros}),
        during=during,
        start_s=max(time_s[0] - cycle_s[0] / 2, 0),
        end_s=time_s[-1] + cycle_s[-1] / 2,
        from_start=spell.first == 0,
        to_end=spell.last == places.size,
        wander_a=math.hypot(spell.error_s * during.v1_v, unfitted_a, _LEAST_WANDER_PU * course.rated_a),
        # The speed loop sets I1, which therefore tells nothing.
        i1_jump_error_a=10 * course.rated_a,
        held_cycles=time_s.size,
        brief=time_s.size < 4 * WINDOW_CYCLES,
    )
