"""Running counts of what tells one motor from a feeder or a drive's input.

They are counts and sums, not medians, so that a live meter reaches just what its whole log would.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from interturn.core.machine.motor import Motor
from interturn.core.types import Frozen, Phasor

# No motor runs for long at this many times its rated current.
_MOST_OF_RATED = 1.5
# The best cage motors reach 0.93. A diode rectifier's fundamental is above 0.95.
_HIGHEST_POWER_FACTOR = 0.95
_MOST_SCATTER_OF_CURRENT = 0.02
# Other loads show as jumps of I2 that the supply does not explain, again and again and in every direction.
_JUMP_SIGMAS, _JUMP_OF_CURRENT = 5.0, 0.012
_FEWEST_JUMPS, _MOST_ALIGNMENT = 6, 0.7
_FIRST_CALM, _FEWEST_SWINGS = 20, 4.0
_MOST_SPELLS_PER_JUMP = 400
_LEVEL_SD = 0.025


class Sample(NamedTuple):
    """What is counted of one spell. The voltage and the power factor are NaN where there is none."""

    i1_a: complex
    i2_a: complex
    supply_a: complex
    """Y2·V2."""
    v1_v: float
    power_factor: float
    scatter_a: float
    usual_noise_a: float
    """That of its neighbours, since a jump passes for its own spell's noise."""


class Traits(Frozen):
    spells: int = 0
    current_sum_a: float = 0.0
    overloaded: int = 0
    with_power_factor: int = 0
    near_unity: int = 0
    power_factor_sum: float = 0.0
    with_voltages: int = 0
    voltage_sum_v: float = 0.0
    voltage_squares_v2: float = 0.0
    scattered: int = 0
    scatter_sum_a: float = 0.0
    """Of the scattered spells."""
    scattered_residual_sum_a: Phasor = 0j
    first_residual_sum_a: Phasor = 0j
    """Of the first calm spells. Later ones may be calm because a short lasted right through them."""
    jumps: int = 0
    jump_axes: Phasor = 0j
    """The sum of the jumps' directions with their angles doubled, so that opposite ones add up."""
    swings: float = 0.0
    """The changes of I2 into scattered spells. One as large as the scatter counts in full, and a smaller one less."""
    swing_axes: Phasor = 0j
    """As `jump_axes`, for those."""
    compared: tuple[Phasor, Phasor, Phasor] | None = None
    """I1, I2 and Y2·V2 of the last spell that was checked for a jump."""

    def extended(self, samples: Iterable[Sample], motor: Motor | None) -> "Traits":
        sums, most_a = dict(vars(self)), _MOST_OF_RATED * motor.rated_current_a if motor else math.inf
        for i1_a, i2_a, supply_a, v1_v, power_factor, scatter_a, noise_a in samples:
            sums["spells"] += 1
            sums["current_sum_a"] += abs(i1_a)
            sums["overloaded"] += abs(i1_a) > most_a
            if 0 < power_factor <= 1:
                sums["with_power_factor"] += 1
                sums["near_unity"] += power_factor >= _HIGHEST_POWER_FACTOR
                sums["power_factor_sum"] += power_factor
            if math.isnan(v1_v):
                continue
            usual_a = sums["current_sum_a"] / sums["spells"]
            sums["with_voltages"] += 1
            sums["voltage_sum_v"] += v1_v
            sums["voltage_squares_v2"] += v1_v**2
            is_scattered = scatter_a > _MOST_SCATTER_OF_CURRENT * usual_a
            sums["scattered"] += is_scattered
            if is_scattered:
                sums["scatter_sum_a"] += scatter_a
                sums["scattered_residual_sum_a"] += i2_a - supply_a
            elif sums["with_voltages"] - sums["scattered"] <= _FIRST_CALM:
                sums["first_residual_sum_a"] += i2_a - supply_a
            # A jump in the middle of a spell is spread over two, so only every second spell is compared.
            if sums["with_voltages"] % 2:
                old_i1_a, old_i2_a, old_supply_a = sums["compared"] or (i1_a, i2_a, supply_a)
                jump_a = i2_a - old_i2_a - (supply_a - old_supply_a)
                allowed_a = 0.5 * abs(supply_a - old_supply_a) + 0.05 * abs(i1_a - old_i1_a)
                if abs(jump_a) > max(_JUMP_SIGMAS * noise_a, _JUMP_OF_CURRENT * usual_a) + allowed_a:
                    sums["jumps"] += 1
                    sums["jump_axes"] += (jump_a / abs(jump_a)) ** 2
                if is_scattered:
                    axis = (jump_a / max(abs(jump_a), scatter_a)) ** 2
                    sums["swings"] += abs(axis)
                    sums["swing_axes"] += axis
                sums["compared"] = i1_a, i2_a, supply_a
        return self.model_copy(update=sums)

    @property
    def is_overloaded(self) -> bool:
        return 2 * self.overloaded > self.spells

    @property
    def has_power_factor(self) -> bool:
        return 2 * self.with_power_factor >= self.spells

    @property
    def is_near_unity(self) -> bool:
        return 2 * self.near_unity > self.with_power_factor

    @property
    def voltage_is_level(self) -> bool:
        return self.with_voltages * self.voltage_squares_v2 < (1 + _LEVEL_SD**2) * self.voltage_sum_v**2

    @property
    def is_scattered(self) -> bool:
        return 2 * self.scattered > self.with_voltages

    @property
    def flickers(self) -> bool:
        """Whether I2 scatters along one line and to one side of where it began, as a short that comes and goes does.

        A noisy column, or columns read at different instants, scatter along a line too, but to both sides.
        """
        if not self.is_scattered or self.with_voltages - self.scattered < _FIRST_CALM or self.swings < _FEWEST_SWINGS:
            return False
        shifts_a = self.scattered_residual_sum_a - self.first_residual_sum_a * self.scattered / _FIRST_CALM
        return abs(shifts_a) >= self.scatter_sum_a and abs(self.swing_axes) >= _MOST_ALIGNMENT * self.swings

    @property
    def is_restless(self) -> bool:
        """Whether I2 keeps changing by itself. A short that comes and goes jumps back and forth along one line."""
        often = self.jumps >= max(_FEWEST_JUMPS, self.with_voltages / _MOST_SPELLS_PER_JUMP)
        jumps_every_way = often and abs(self.jump_axes) < _MOST_ALIGNMENT * self.jumps
        return jumps_every_way or (self.is_scattered and not self.flickers)
