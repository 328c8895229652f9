"""Everything that could have moved the evidence. A new look-alike is one more entry here, and one more prior."""

from interturn.core.findings.point import OperatingPoint
from interturn.methods.sequence.evidence import Evidence
from interturn.methods.sequence.explanations.drive import DRIVE_SENSOR, INVERTER
from interturn.methods.sequence.explanations.instrument import ALIASING, AT_A_METER, CLAMP, GLITCH, LEADS, LOGGER, PROBE
from interturn.methods.sequence.explanations.motor import JOINT, OPEN_LINE, SHORT
from interturn.methods.sequence.explanations.shape import Explanation
from interturn.methods.sequence.explanations.surroundings import (
    BREAKER,
    CAPACITOR,
    OTHER,
    SCATTER,
    SOUND,
    SUPPLY,
    WARMING,
)

__all__ = ["EXPLANATIONS", "Explanation", "possible", "worded_for"]

EXPLANATIONS = {
    explanation.name: explanation
    for explanation in (
        *(SOUND, OPEN_LINE, BREAKER, SCATTER, GLITCH, WARMING),
        *(LEADS, LOGGER, ALIASING, PROBE, CLAMP, DRIVE_SENSOR, INVERTER, SUPPLY, OTHER, CAPACITOR),
        *(JOINT, SHORT),
    )
}
"""In the order in which their tests are advised: the urgent, then the cheap. "Sound" must be first."""

_IMPOSSIBLE = {
    None: (DRIVE_SENSOR, INVERTER),
    "terminals": (CAPACITOR,),
    "trace": (CAPACITOR, LEADS, LOGGER, PROBE, CLAMP),
}
_IDLE_SHARE = 0.1  # of rated current. A PM motor may draw less, and no line's current then says that it is open.


def worded_for(point: OperatingPoint) -> dict[str, Explanation]:
    """Return `EXPLANATIONS` in the words that fit what measured this point."""
    return EXPLANATIONS | AT_A_METER if point.from_magnitudes else EXPLANATIONS


def possible(evidence: Evidence) -> list[Explanation]:
    """Return the explanations that the source of the signals allows."""
    point = evidence.point
    idle = point.drive and abs(point.i1_a) < _IDLE_SHARE * evidence.scale_a
    names = {each.name for each in (*_IMPOSSIBLE[point.drive], *([OPEN_LINE] if idle else []))}
    return [each for name, each in EXPLANATIONS.items() if name not in names]
