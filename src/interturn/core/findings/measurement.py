"""All that one record shows of the stator, before any reference is applied."""

import math
from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from interturn.core.findings.point import OperatingPoint
from interturn.core.types import Frozen, Phasor

Likeness = Literal["same", "other", "unknown"]


class Instrument(Frozen):
    """What a file tells of the logger that wrote it."""

    sample_rate_hz: PositiveFloat | None = None
    channels: tuple[str, ...] = ()
    """The names of the channels that have a role."""

    def likeness(self, other: "Instrument") -> Likeness:
        """Say whether two files can be told to come from different instruments."""
        if not (self.sample_rate_hz and other.sample_rate_hz):
            return "unknown"
        mine, its = ({name.casefold() for name in each.channels} for each in (self, other))
        alike = mine == its and math.isclose(self.sample_rate_hz, other.sample_rate_hz, rel_tol=0.01)
        return "same" if alike else "other"


class Change(Frozen):
    """A spell of a record in which I2 stood away from its level in the rest: a step or a burst. Currents are RMS."""

    before: OperatingPoint
    """The rest of the record, which may also come after the spell."""
    during: OperatingPoint
    start_s: NonNegativeFloat
    end_s: NonNegativeFloat
    from_start: bool = False
    to_end: bool = False
    wander_a: NonNegativeFloat = 0.0
    """The standard error that the record's own noise and beats, and the spell's edges, leave in the change of I2."""
    i1_jump_a: Phasor = 0j
    """The change of I1 across an edge. Without voltages its angle is from the I1 outside the spell."""
    i1_jump_error_a: NonNegativeFloat = 0.0
    turn_error_a: NonNegativeFloat = 0.0
    """A further error of the jump, at right angles to I1. Without voltages the turn of I1 is harder to measure."""
    held_cycles: NonNegativeFloat = 0.0
    """How long the spell had lasted where the jump was measured."""
    brief: bool = False
    """True if it is too short to count as a steady state."""

    @property
    def cycles(self) -> float:
        return (self.end_s - self.start_s) * self.before.frequency_hz


class Measurement(Frozen):
    """What the sequence method needs of a record. It is small, and judging it again gives the same verdict."""

    points: tuple[OperatingPoint, ...] = Field(min_length=1)
    """The steady states. The first is the one that a baseline may learn from."""
    changes: tuple[Change, ...] = ()
    instrument: Instrument = Instrument()
    refitted: bool = False
    """True when the clamps and probes were put on afresh for this record, as on a route."""
    dead_clamp: str | None = None
    """The current that read nothing, and so was derived from the other two."""
    clipped_share: NonNegativeFloat = 0.0
    """The share of the worst current's samples that were cut off."""
