"""What the checks beside the stator's verdict return, and which of them most needs attention."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import ConfigDict, Field

from interturn.core.types import FloatArray, Frozen

Status = Literal["ok", "watch", "act", "not_assessed"]
FLAGGED: tuple[Status, ...] = ("act", "watch")
"""The statuses that need attention, the graver first."""


class Check(Frozen):
    """One check's grade, words and figures.

    The figures stand beside the fields, each a number or None under a name that ends in its unit: `sideband_db`.
    So whatever stores a check needs to know nothing of the particular one.
    """

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float | None] = Field(init=False)

    status: Status
    summary: str
    """One line: what was found, or why nothing could be."""
    next_step: str = ""
    """What to do. For `not_assessed`, the record that would do, if any would."""
    limits: str = ""
    """The limits that it was graded by, and their source."""

    @property
    def figures(self) -> dict[str, float | None]:
        return self.__pydantic_extra__


Checks = dict[str, Check]
"""By name: `rotor`, `load`, `voltage`, `unbalance`, `distortion`."""


@dataclass(frozen=True, eq=False)
class RotorSpectrum:
    """The current's spectrum close to the fundamental, for a report to draw."""

    supply_hz: float
    offset_hz: FloatArray
    """From the fundamental."""
    level_db: FloatArray
    """Relative to the fundamental, which itself is left out."""
    searched_hz: tuple[float, float]
    """The offsets between which a broken bar's sidebands could lie."""
    sideband_hz: float | None = None
    """The offset of the sidebands that were found."""


def flagged(checks: Mapping[str, Check]) -> Checks:
    """Return the checks that need attention, `act` before `watch`."""
    return {name: check for status in FLAGGED for name, check in checks.items() if check.status == status}
