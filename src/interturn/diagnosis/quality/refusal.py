"""Why a recording cannot be judged."""

from dataclasses import dataclass

from interturn.core.findings.results import Cause, Condition


@dataclass
class Refusal(Exception):
    """Raised by a quality check. It becomes an `inconclusive` verdict."""

    condition: Condition
    headline: str
    reason: str
    next_step: str
    parameter: str | None = None
    """The Python argument that may put it right."""

    @property
    def cause(self) -> Cause | None:
        return "sensor" if self.condition == "sensor_fault" else None


def clamp_trouble(headline: str, reason: str) -> Refusal:
    """Return the refusal for currents that the clamps cannot have measured rightly."""
    return Refusal(
        "sensor_fault",
        headline,
        reason,
        "Check that each clamp is closed, switched on, on its own phase conductor and on the same range, "
        "then record again.",
    )
