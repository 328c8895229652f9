"""Recognise a drive's own trace: currents and voltages in its rotating frame, and that frame's angle."""

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from interturn.core.data.recording import Role
from interturn.core.types import FloatArray
from interturn.io.channels.names import Assignment, words_of
from interturn.io.channels.units import base_unit
from interturn.io.table import Column

_MEASURED = r"(?: ?(?:fb|fbk|fdb|feedback|act|actual|meas|measured|m))?"
_COMMANDED = r"(?: ?(?:ref|reference|cmd|command|commanded|demand|out|output|act|actual))?"
_ANGLE = re.compile(
    r"(?:(?:el|elec|electric|electrical|rotor|flux|field|park|frame) )*(?:theta|θ|angle|epsilon)"
    r"(?: ?(?:e|el|ele|elec|electrical|s|est|hat))?|(?:el|elec|electrical) (?:rotor )?position"
)
_TURNS = {"rad": math.tau, "radians": math.tau, "deg": 360.0, "degree": 360.0, "degrees": 360.0, "°": 360.0}
_TURNS |= {"rev": 1.0, "turn": 1.0, "turns": 1.0, "pu": 1.0, "p.u.": 1.0, "%": 100.0}
_UNIT_IN_NAME = re.compile(r" (?:in )?(rad|radians|deg|degrees?|rev|turns?|pu|a|v)$")
_MEASURE = re.compile(r"(?: ?(rms)| ?pk| ?peak)$", re.IGNORECASE)


def _axis(symbol: str, word: str, axis: str, ending: str) -> re.Pattern[str]:
    meaning = "(?:flux|magnetizing|magnetising)" if axis == "d" else "torque"
    named = rf"{symbol} ?s? ?{axis}s?|(?:{axis}(?: axis)?|{meaning}) {word}|{word} {axis}(?: axis)?"
    return re.compile(rf"(?:motor |stator )?(?:{named}){ending}")


_PATTERNS: dict[Role, re.Pattern[str]] = {
    "id": _axis("i", "current", "d", _MEASURED),
    "iq": _axis("i", "current", "q", _MEASURED),
    "vd": _axis("[vu]", "voltage", "d", _COMMANDED),
    "vq": _axis("[vu]", "voltage", "q", _COMMANDED),
    "theta": _ANGLE,
}


def recognise_trace(columns: Sequence[Column]) -> Assignment:
    """Give roles to the d and q channels that come in pairs, if the angle is there too. Alone they show no phases."""
    found: dict[Role, list[int]] = {}
    for index, column in enumerate(columns):
        if role := _role(column):
            found.setdefault(role, []).append(index)
    single = {role: indexes[0] for role, indexes in found.items() if len(indexes) == 1}
    pairs: list[tuple[Role, Role]] = [("id", "iq"), ("vd", "vq")]
    roles = [role for pair in pairs if single.keys() >= {*pair, "theta"} for role in pair]
    return {role: (single[role], 1.0) for role in ([*roles, "theta"] if roles else [])}


def _role(column: Column) -> Role | None:
    # A star marks what the controller asks for, and the current that it asks for is not the one that flows.
    if column.bare or len(column.name) > 200 or ("*" in column.name and column.name[0] in "iI"):
        return None
    return _role_of_name(column.name)


@lru_cache(maxsize=1024)
def _role_of_name(name: str) -> Role | None:
    words = _UNIT_IN_NAME.sub("", _MEASURE.sub("", words_of(re.split(r"[./]", name)[-1])))
    return next((role for role, pattern in _PATTERNS.items() if pattern.fullmatch(words)), None)


def axis_unit(column: Column) -> tuple[str, bool]:
    """Return the unit of a d or q channel with no "rms" or "peak", and whether its heading says that it is RMS."""
    found = (_MEASURE.search(text) for text in (column.unit, words_of(column.name)))
    return _MEASURE.sub("", column.unit), any(match and match[1] for match in found)


def is_angle(column: Column) -> bool:
    """Say whether a column is an angle, by its name or its unit."""
    return _role(column) == "theta" or column.unit.lower() in ("rad", "deg", "°")


def full_turn(column: Column) -> float | None:
    """Return the size of one turn in the angle's unit, or None if the unit is no angle's.

    With no unit, an angle that starts again after about 360 is in degrees, and any other in radians.
    """
    in_name = _UNIT_IN_NAME.search(words_of(column.name))
    if unit := base_unit(column.unit)[0].lower() or (in_name[1] if in_name else ""):
        return _TURNS.get(unit)
    longest_step = np.nanmax(np.abs(np.diff(column.values)), initial=0)
    if np.nanmax(np.abs(column.values), initial=0) <= 360:
        return 360.0 if longest_step > 180 else math.tau
    # Larger values are radians that never start again, or else an encoder's counts.
    return None if np.nanmin(np.diff(column.values), initial=0) < -180 else math.tau


def interpolated(column: Column, interpolate: Callable[[FloatArray], FloatArray]) -> FloatArray:
    """Interpolate a column. An angle is taken through its jumps of one turn, and then gets them back."""
    if not is_angle(column) or not (turn := full_turn(column)) or not np.any(np.abs(np.diff(column.values)) > turn / 2):
        return interpolate(column.values)
    values, known = column.values.copy(), np.isfinite(column.values)
    values[known] = np.unwrap(values[known], period=turn)
    lowest = -turn / 2 if column.values[known].min() < 0 else 0.0
    return (interpolate(values) - lowest) % turn + lowest
