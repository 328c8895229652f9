"""The ground truth of an inter-turn short."""

import math
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from interturn.core.types import Frozen, Phase

ANY_CASE = BeforeValidator(lambda value: value.strip().upper() if isinstance(value, str) else value)
MOST_OHM = 1e7
Ohms = Annotated[float, Field(ge=0, le=MOST_OHM)]
Share = Annotated[float, Field(ge=1e-5, lt=1)]
Wanted = Annotated[float, Field(ge=1e-6)]

CASES: dict[str, dict[str, float]] = {
    "case-1": {"undamaged": 0, "damaged": math.inf},
    "case-2": {"undamaged": 0, "slight": 10, "significant": math.inf},
    "case-3": {"undamaged": 0, "slight": 5, "damaged": 10, "significant": math.inf},
}
"""The EEWT paper's classes, each with the most shorted turns that it holds."""


class Fault(Frozen):
    """Part of one winding, shorted through a resistance.

    Give its size as `turns` or `fraction`. Give its contact as `resistance_ohm`, or as the RMS `loop_current_a` or the
    `ampere_turns_pct` that it should carry; with none of the three it is bolted.
    """

    phase: Annotated[Phase, ANY_CASE] = "A"
    """In a delta motor A, B and C stand for the windings AB, BC and CA."""
    turns: PositiveInt | None = None
    fraction: Share | None = None
    coil: PositiveInt | None = None
    """Which coil of the winding, counted from 1. Only the field engines tell coils apart."""
    resistance_ohm: Ohms | None = None
    loop_current_a: Wanted | None = None
    ampere_turns_pct: Wanted | None = None
    start_s: NonNegativeFloat = 0.0
    end_s: PositiveFloat | None = None
    final_turns: PositiveInt | None = None
    """The `final_` values make the short grow steadily from `start_s` until it, or the record, ends."""
    final_fraction: Share | None = None
    final_resistance_ohm: Ohms | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.turns is None) == (self.fraction is None):
            raise ValueError("give the size of the short as either turns or fraction")
        if self.final_turns is not None and self.final_fraction is not None:
            raise ValueError("give only one of final_turns and final_fraction")
        if [self.resistance_ohm, self.loop_current_a, self.ampere_turns_pct].count(None) < 2:
            raise ValueError("give only one of resistance_ohm, loop_current_a and ampere_turns_pct")
        if self.end_s is not None and self.end_s <= self.start_s:
            raise ValueError("end_s must be later than start_s")
        return self


def case_class(case: str, turns: float) -> str:
    """Return the class of a number of shorted turns in one of `CASES`."""
    return next(name for name, most in CASES[case].items() if turns <= most)


def severity_index(shorted_fraction: float, loop_current_a: float, rated_current_a: float) -> float:
    """Return the index of the Cubist paper: the mean of the shorted share and the loop's share of rated current."""
    return 0.5 * shorted_fraction + 0.5 * loop_current_a / rated_current_a
