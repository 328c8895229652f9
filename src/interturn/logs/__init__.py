"""A meter's RMS readings: screen them, work out their phasors, and follow them as one history."""

from interturn.logs.fitness import Unfit, why_maybe_no_motor, why_not_one_motor
from interturn.logs.spells import MeterState, Spell, Spells, measure, mirrored

__all__ = ["MeterState", "Spell", "Spells", "Unfit", "measure", "mirrored", "why_maybe_no_motor", "why_not_one_motor"]
