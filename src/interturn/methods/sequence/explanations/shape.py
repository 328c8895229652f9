"""What every explanation holds."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from interturn.core.findings.results import Cause
from interturn.methods.sequence.evidence import Evidence
from interturn.methods.sequence.scoring import Cloud, Rays
from interturn.methods.sequence.sensors import Signature

Prediction = Sequence[Rays | Cloud]
"""Empty where the explanation cannot apply. The shares add to 1, unless the evidence's setting changes the odds."""
ANY_SIZE_SHARE = math.e / 12
"""What makes a Gaussian as wide as the residual stand for sizes spread evenly over six e-folds."""


class Explanation(NamedTuple):
    """One thing that could have moved the evidence. Its prior stands in `assumptions.PRIORS` under its name."""

    name: str
    predict: Callable[[Evidence], Prediction]
    cause: Cause
    words: str
    """Completes "It could be ...". `{on}` is " on phase A", or nothing; `{line}` is the line's letter."""
    test: str
    """What would confirm it."""
    in_motor: bool = False
    headline: str = ""
    """When it leads clearly. An explanation without one is never named as the cause."""
    remedy: str = ""
    """What to do then, if that is more than its test."""


def reach_a(evidence: Evidence) -> float:
    """Return the spread of a cause that can have any size."""
    return max(abs(evidence.residual_a), 2 * evidence.noise[0])


def any_direction(size_a: float) -> list[Signature]:
    """Return drifts of the residual alone, with this RMS size, that the records of a run share."""
    part_a = size_a / math.sqrt(2)
    return [(part_a + 0j, 0j, 0j, 0j), (1j * part_a, 0j, 0j, 0j)]
