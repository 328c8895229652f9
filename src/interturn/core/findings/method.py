"""What a method of diagnosis is given, and what it must offer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from interturn.core.data.recording import Recording
from interturn.core.findings.baseline import Baseline
from interturn.core.findings.point import OperatingPoint
from interturn.core.findings.results import Finding
from interturn.core.machine.motor import Motor

History = Sequence[Mapping[str, float]]
"""`Finding.features` of the same motor's earlier records, oldest first."""


@dataclass(frozen=True, eq=False)
class Observation:
    """One steady stretch of a running motor that has passed the quality checks."""

    recording: Recording
    """No gaps, and the hook-up corrected. Roles keep the user's labels, whatever the rotation.

    It holds one current or three (the third is derived from two), and `va`, `vb`, `vc` or no voltage.
    """
    frequency_hz: float
    point: OperatingPoint | None = None
    """None with one current."""
    motor: Motor | None = None
    baseline: Baseline | None = None
    history: History = ()


class Method(Protocol):
    """A way to judge an observation. It keeps no state between calls."""

    def assess(self, observation: Observation) -> Finding:
        """Return a finding, which abstains if the observation lacks what the method needs."""
        ...
