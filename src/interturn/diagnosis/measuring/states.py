"""Part the frames of one speed into a quiet state and the changes from it."""

import cmath
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from interturn.core.findings.measurement import Change
from interturn.core.findings.point import OperatingPoint
from interturn.core.machine.motor import Motor
from interturn.core.types import BoolArray, ComplexArray, IntArray
from interturn.diagnosis.measuring.bursts import Burst, beside_steady, find_bursts, while_switching
from interturn.diagnosis.measuring.jump import Jump, across_edge, between_levels
from interturn.diagnosis.measuring.series import Series
from interturn.diagnosis.measuring.shaft_line import find_shaft_line
from interturn.diagnosis.measuring.spells import WANDER_FACTOR, SmoothedI2, Spell, centre
from interturn.diagnosis.tracking.steady import FEWEST_FRAMES, Steadiness
from interturn.diagnosis.tracking.track import Track
from interturn.features.machines import machine_kind
from interturn.features.prior import scale_current_a
from interturn.methods.sequence.assumptions import SAG_DECAY_CYCLES, SIGMAS
from interturn.methods.sequence.reference import from_nameplate

_LEVEL_FRAMES = 8
# The smallest change that counts, as a share of rated current.
_SMALLEST_WITH_VOLTAGES, _SMALLEST_WITHOUT_VOLTAGES = 0.008, 0.02
_PLAIN = 1.5  # times another residual or a threshold, to be plainly the larger
# I2 wobbles by these shares of itself: when it is the supply's, and when it is a short's.
_SUPPLY_WOBBLE, _FAULT_WOBBLE = 0.05, 0.25
# How far a short raises the size of I1, over its I2.
_LEAST_RISE, _MOST_RISE = 0.3, 1.6
_USUAL_JUMP = cmath.rect(1, math.radians(45))  # from I1, which lags more than a short does


class States(NamedTuple):
    quiet: OperatingPoint
    quiet_frames: IntArray
    changes: list[tuple[Change, IntArray]]
    """Each with the frames in which it is at its height."""
    smoothing_frames: int = 1


def find_states(series: Series, track: Track, steadiness: Steadiness, group: IntArray, motor: Motor | None) -> States:
    """Return the quiet state of one group of steady frames, and every step and burst from it."""
    wanted = beside_steady(series, steadiness, group)
    if not steadiness.running.all():
        wanted &= ~while_switching(series, steadiness.running)
        group = clear if (clear := group[wanted[group]]).size >= FEWEST_FRAMES else group
    whole = series.point(group)
    if series.time_s.size < 2 * FEWEST_FRAMES:
        return States(whole, group, [])
    expected, scale_a = from_nameplate(whole, motor), scale_current_a(whole, motor)
    parts = expected.parts
    line = find_shaft_line(series.time_s[group], series.relative[2, group], abs(whole.i1_a))
    if line and not _has_another_cause(series, group, parts.admittance_s):
        relative = series.relative.copy()
        relative[2, group] -= line.values_a
        error = math.hypot(series.current_error, line.error_a / abs(whole.i1_a))
        series = replace(series, relative=relative, current_error=error)
        whole = series.point(group)

    smallest_a = (_SMALLEST_WITH_VOLTAGES if whole.v1_v else _SMALLEST_WITHOUT_VOLTAGES) * scale_a
    smallest_a += _SUPPLY_WOBBLE * abs(whole.i2_a)
    if abs(parts.residual_a) > 2 * SIGMAS * expected.error_a:
        smallest_a = max(smallest_a, _FAULT_WOBBLE * abs(parts.residual_a))
    i2_a = series.relative[2]
    smoothed = SmoothedI2(group, series.time_s[group], i2_a[group], smallest_a, scale_a)
    quiet_a, quiet, spells = _quiet_level(series, smoothed, motor)

    for spell in spells:
        wanted[max(0, spell.frames[0] - 2 * smoothed.edge_frames) : spell.frames[-1] + 2 * smoothed.edge_frames] = False
    bursts = find_bursts(series, track, i2_a - quiet_a, wanted, smoothed.raw_threshold_a, abs(parts.admittance_s))
    if bursts:
        quiet = _clear_of(quiet, bursts, wanted)
    before = whole if quiet.size == group.size else series.point(quiet)
    changes = [(_step(series, smoothed, before, quiet, spell), spell.level) for spell in spells]
    changes += [(_burst(series, smoothed, before, quiet, burst), burst.height) for burst in bursts]
    return States(before, quiet, changes, smoothed.width)


def _quiet_level(series: Series, smoothed: SmoothedI2, motor: Motor | None) -> tuple[complex, IntArray, list[Spell]]:
    """Return the quiet I2, its frames and the spells away from it.

    A short is likelier to begin than to end, so the opening is the quiet state unless it is brief or plainly worse.
    """
    values_a = smoothed.values_a
    starts = (0, _LEVEL_FRAMES, values_a.size - _LEVEL_FRAMES) if values_a.size >= 3 * FEWEST_FRAMES else ()
    for start in starts:
        quiet_a = centre(values_a[start : start + _LEVEL_FRAMES])
        quiet, spells = smoothed.split(quiet_a)
        if quiet.size >= FEWEST_FRAMES:
            break
    else:
        return centre(values_a), smoothed.frames, []
    for spell in spells:
        other_a = centre(series.relative[2, spell.level])
        if _is_the_sounder(series, quiet, spell, abs(other_a - quiet_a), motor):
            other, other_spells = smoothed.split(other_a)
            if other.size >= FEWEST_FRAMES:
                return other_a, other, other_spells
    return quiet_a, quiet, spells


def _is_the_sounder(series: Series, quiet: IntArray, spell: Spell, size_a: float, motor: Motor | None) -> bool:
    """Whether a spell is rather the end of an asymmetry than the beginning of one."""
    rise_a = _mean_size_a(series.relative[1, spell.level]) - _mean_size_a(series.relative[1, quiet])
    if not series.has_voltages and rise_a < _LEAST_RISE * size_a:
        # At light load a short turns I1 more than it raises it.
        jump = _at_an_edge(series, quiet, spell.level)
        if jump.held_cycles > SAG_DECAY_CYCLES and jump.turn_error_a < _LEAST_RISE * size_a:
            rise_a = (jump.i1_a * _USUAL_JUMP.conjugate()).real
    if rise_a > _LEAST_RISE * size_a:
        return False
    # A short that clears takes its own current out of I1. Only a generator's I1 falls when one begins.
    may_generate = series.has_voltages and (motor is None or machine_kind(motor).may_face_outwards)
    opening, other = (from_nameplate(series.point(frames), motor) for frames in (quiet, spell.level))
    opening_a, other_a = abs(opening.parts.residual_a), abs(other.parts.residual_a)
    if opening_a > max(SIGMAS * opening.error_a * (_PLAIN if may_generate else 1), _PLAIN * other_a):
        return True
    fell = -_MOST_RISE * size_a < rise_a < -_LEAST_RISE * size_a
    return fell and not may_generate and spell.end_s is None and other_a < opening_a + 0.5 * size_a


def _has_another_cause(series: Series, frames: IntArray, admittance_s: complex) -> bool:
    """Whether I2 moves no more than a swinging load or rotor, or the supply's V2, would move it."""
    _, i1_a, i2_a, *voltages_v = series.relative[:, frames]
    if np.std(i2_a) < 2 * abs(i2_a.mean() / i1_a.mean()) * np.std(i1_a):
        return True
    return bool(voltages_v) and bool(np.var(i2_a - admittance_s * voltages_v[1]) < 0.3 * np.var(i2_a))


def _mean_size_a(values: ComplexArray) -> float:
    return abs(complex(values.sum())) / values.size


def _clear_of(quiet: IntArray, bursts: list[Burst], wanted: BoolArray) -> IntArray:
    touched = np.zeros(wanted.size, dtype=bool)
    for burst in bursts:
        touched[max(0, burst.frames[0] - 1) : burst.frames[-1] + 2] = True
    clear: IntArray = quiet[~touched[quiet]]
    return clear if clear.size else quiet


def _at_an_edge(series: Series, quiet: IntArray, inside: IntArray) -> Jump:
    """Measure the jump of I1 at the onset, or where the spell ends if too little comes before it."""
    before, after = quiet[: quiet.searchsorted(inside[0])], quiet[quiet.searchsorted(inside[-1]) :]
    if before.size >= min(2 * FEWEST_FRAMES, max(1, after.size)):
        return across_edge(series, before, inside, onset=True)
    return across_edge(series, inside, after if after.size else quiet, onset=False)


def _step(series: Series, smoothed: SmoothedI2, before: OperatingPoint, quiet: IntArray, spell: Spell) -> Change:
    during, cycle_s = series.point(spell.level), 1 / before.frequency_hz
    size_a = abs(during.i2_a - before.i2_a)
    trim = min(2 + smoothed.width // 2, (spell.frames.size - 2) // 2)
    jump = _at_an_edge(series, quiet, spell.frames[trim : spell.frames.size - trim])
    edge_a = abs(complex(series.relative[2, jump.inside].sum()) / jump.inside.size - before.i2_a)
    if edge_a > 0.4 * size_a:
        jump = jump._replace(i1_a=jump.i1_a * size_a / edge_a)  # It may grow or settle away from the edge.
    else:
        jump = between_levels(series, quiet, spell.level, size_a)
    first_s, last_s = series.time_s[smoothed.frames[0]] - cycle_s, series.time_s[smoothed.frames[-1]] + cycle_s
    return Change(
        before=before,
        during=during,
        start_s=max(0.0, first_s) if spell.start_s is None else spell.start_s,
        end_s=last_s if spell.end_s is None else spell.end_s,
        from_start=spell.start_s is None,
        to_end=spell.end_s is None,
        wander_a=smoothed.threshold_a / WANDER_FACTOR,
        i1_jump_a=jump.i1_a,
        i1_jump_error_a=jump.error_a,
        turn_error_a=jump.turn_error_a,
        held_cycles=jump.held_cycles,
        brief=spell.level.size < 3 * FEWEST_FRAMES,
    )


def _burst(series: Series, smoothed: SmoothedI2, before: OperatingPoint, quiet: IntArray, burst: Burst) -> Change:
    jump, cycle_s = _at_an_edge(series, quiet, burst.height), 1 / before.frequency_hz
    from_start, to_end = burst.height[0] == 0, burst.frames[-1] == series.time_s.size - 1
    return Change(
        before=before,
        during=series.point(burst.height),
        start_s=burst.start_s,
        end_s=burst.end_s + (cycle_s / 2 if burst.height[-1] == series.time_s.size - 1 else 0),
        from_start=bool(from_start),
        to_end=bool(to_end),
        wander_a=math.hypot(smoothed.raw_threshold_a / WANDER_FACTOR, burst.leak_a / 2),
        i1_jump_a=jump.i1_a,
        i1_jump_error_a=jump.error_a,
        turn_error_a=jump.turn_error_a,
        brief=True,
    )
