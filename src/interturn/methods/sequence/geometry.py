"""Where each line and winding lies, in the frame in which I1 is the large sequence."""

import cmath
import math

from interturn.core.findings.point import OperatingPoint
from interturn.core.types import Phase
from interturn.dsp.phasors import TURN

TURNS = (1 + 0j, TURN, TURN.conjugate())
"""The operator a to the powers 0, 1 and 2."""
LINES: tuple[Phase, ...] = ("A", "B", "C")
WINDING_DEG: dict[Phase, int] = {"A": 0, "B": 120, "C": -120, "AB": 60, "BC": 180, "CA": -60}
"""The angle from V1 of a resistive short's I2. The loop's own lag turns it clockwise from there."""
_MIRRORED: dict[Phase, Phase] = {"A": "A", "B": "C", "C": "B", "AB": "CA", "BC": "BC", "CA": "AB"}
# A line voltage errs along the same axis as the phase voltage opposite it.
_AXIS: dict[Phase, int] = {"A": 0, "B": 1, "C": 2, "BC": 0, "CA": 1, "AB": 2}


def degrees(phasor: complex) -> float:
    return math.degrees(cmath.phase(phasor))


def as_labelled(phase: Phase, point: OperatingPoint) -> Phase:
    """Go between the channels' names and this frame's, which exchanges B and C under A-C-B rotation."""
    return _MIRRORED[phase] if point.reversed_rotation else phase


def axis(phase: Phase | None, point: OperatingPoint) -> int | None:
    """Return the place, 0 to 2, of a line or a voltage that is named as the channels are."""
    return None if phase is None else _AXIS[as_labelled(phase, point)]


def line_currents_a(point: OperatingPoint) -> list[complex]:
    """Return each line's current, without the zero sequence."""
    return [point.i1_a / turn + point.i2_a * turn for turn in TURNS]
