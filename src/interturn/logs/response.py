"""How the currents' unbalance follows the supply's, which tells the rotation and whether the load is one motor.

RMS values are the same for both rotations, but a motor's I2 lags V2 by 50° to 80° and only one rotation shows that.
The fit is of changes from spell to spell, so a short that begins or slowly grows hardly disturbs it.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from interturn.core.types import ComplexArray, FloatArray, Frozen, Phasor

# Prior RMS of I2 over the nameplate's Y2·V2 about 1, and of the built-in I2/I1 about 0.
_GAIN_SD = 0.22
_BUILT_IN_SD = 0.04
_MODEL_ERROR = 0.1
"""The share of a change of Y2·V2 that warming and the power factor's error leave unexplained."""
_GAINS, _MOST_GAIN_RAD = (0.5, 2.2), math.radians(40)
_MOST_INDEPENDENT = 20
_FEWEST_CHANGES = 8
_MOST_CHANGES_COUNTED = 100
"""Towards a motor or a rectifier. A slight misfit of either would otherwise add up to certainty."""
_RECTIFIERS = np.array([[3, 3, 3, 4, 4, 4], [3, 1, 2, 4, 1, 2]])
_OUTLIER_SIGMAS = 4.0
_LOG_ODDS_OF_ABC = math.log(2)
_LOG_ODDS_SURE = math.log(50)


class Gain(NamedTuple):
    """The change of I2 over that which the nameplate predicts from V2. It is near 1 for the motor alone."""

    value: complex
    error: float
    sure_share: float
    """Of the changes of V2, the share that cannot come from voltages read in turn, which would flatten the slope."""

    @property
    def fits_one_motor(self) -> bool:
        """Other loads answer to V2 a sixth as much as a motor does, and a rectifier at another angle."""
        size, slack = abs(self.value), 3 * self.error
        in_phase = self.sure_share < 0.5 or size * (abs(cmath.phase(self.value)) - _MOST_GAIN_RAD) < slack
        return _GAINS[0] * max(0.6, self.sure_share) - 2 * self.error < size < _GAINS[1] + slack and in_phase


class Response(Frozen):
    """Running sums for the fit `ΔI2 = gain·Δ(Y2·V2) + k·ΔI1`, under each rotation."""

    first_log_odds: float = 0.0
    """On A-C-B, by the first spell alone. Where the supply's unbalance never moves, nothing else tells."""
    changes: int = 0
    products: tuple[Phasor, ...] = (0j,) * 18
    """For A-B-C and then A-C-B, the weighted products of Y2·V2, I1 and I2 with one another."""
    rectifiers: tuple[Phasor, ...] = (0j,) * 12
    """Likewise for two rectifiers in the place of Y2·V2: the products of each with itself, I1 and I2."""
    noise: float = 0.0
    """The part of the first product that is only the voltages' rounding."""
    skew: float = 0.0
    """The part that could come from voltages read in turn."""
    last: tuple[Phasor, ...] = ()
    """The newest spell's three terms, under each rotation."""

    def extended(
        self, terms: ComplexArray, noise_a: FloatArray, supply_noise_a: FloatArray, skew_a: FloatArray
    ) -> "Response":
        """Add spells. `terms` has the axes spell, rotation and term; the noises are those of I2 and of Y2·V2."""
        if not len(terms):
            return self
        levels = np.concatenate([np.reshape(self.last, (1, 2, 3)) if self.last else terms[:1], terms])
        turned = levels[..., :1] * levels[..., 1:2]
        levels = np.concatenate([levels, turned, turned / np.abs(levels[..., 1:2])], axis=2)
        steps = levels[1:] - levels[:-1]
        variance = 2 * (noise_a**2 + supply_noise_a**2) + (_MODEL_ERROR * np.abs(steps[..., 0]).max(axis=1)) ** 2
        # A jump that no gain could explain, such as a short's onset, has next to no say.
        jump_a = np.maximum(0, np.abs(steps[..., 2] - steps[..., 0]) - np.abs(steps[..., 0])).min(axis=1)
        weights = 1 / variance / (1 + jump_a**2 / variance / _OUTLIER_SIGMAS**2) ** 2
        products = np.einsum("s,sri,srj->rij", weights, steps.conj(), steps)
        update = {
            "first_log_odds": self.first_log_odds if self.changes or self.last else _log_odds_of_level(terms[0]),
            "changes": self.changes + len(terms) - (not self.last),
            "products": tuple((products[:, :3, :3].ravel() + self.products).tolist()),
            "rectifiers": tuple((products[:, *_RECTIFIERS].ravel() + self.rectifiers).tolist()),
            "noise": self.noise + 2 * float(weights @ supply_noise_a**2),
            "skew": self.skew + 2 * float(weights @ skew_a**2),
            "last": tuple(terms[-1].ravel().tolist()),
        }
        return self.model_copy(update=update)

    def log_odds_of_reversed(self) -> float:
        """Return the natural logarithm of the odds on A-C-B."""
        if not self.changes:
            return self.first_log_odds - _LOG_ODDS_OF_ABC
        products = np.reshape(self.products, (2, 3, 3))
        variance = max(1.0, min(_fit(own, 1.0)[0] for own in products) / self.changes)
        # What no gain at all explains may be systematic, as of columns read in turn, so it counts only so far.
        discount = 1 - min(1.0, _MOST_INDEPENDENT / self.changes)
        forward, reverse = (sum(_fit(own, variance)) - discount * _fit(own, variance, 10)[0] for own in products)
        return forward - reverse + self.first_log_odds - _LOG_ODDS_OF_ABC

    def rotation(self, reversed_so_far: bool | None) -> bool:
        """Say whether the rotation is A-C-B. An earlier answer stands until it is clearly wrong."""
        log_odds = self.log_odds_of_reversed()
        return log_odds > 0 if reversed_so_far is None or abs(log_odds) > _LOG_ODDS_SURE else reversed_so_far

    @property
    def is_sure(self) -> bool:
        return abs(self.log_odds_of_reversed()) > _LOG_ODDS_SURE

    def gain(self, reversed_rotation: bool) -> Gain | None:
        """Fit the gain with no prior, or return None if the supply's unbalance moved too little to show it."""
        own = self.products[9:] if reversed_rotation else self.products[:9]
        supply_squares, mixed, supply_pull, _, load_squares, load_pull, _, _, total = own
        # Rounding in V2 would flatten the slope, so its share of the variance is taken out.
        load = load_squares.real + _BUILT_IN_SD**-2
        precision = supply_squares.real - self.noise - abs(mixed) ** 2 / load
        if self.changes < _FEWEST_CHANGES or precision <= self.noise:
            return None
        value, variance = (supply_pull - mixed * load_pull / load) / precision, 1 / precision
        left = total.real - abs(load_pull) ** 2 / load - abs(value) ** 2 * precision
        # Errors in V2 cannot be larger than what the fit leaves unexplained.
        explained = abs(value) ** 2 / (abs(value) ** 2 + max(left, 0) * variance + 1e-30)
        return Gain(
            value, math.sqrt(max(1.0, left / self.changes) * variance), max(1 - self.skew * variance, explained)
        )

    def log_odds_of_motor(self, reversed_rotation: bool) -> float:
        """Return the natural logarithm of the odds on a motor against a rectifier, by what a change of load does.

        A motor answers V2 alike at every load. A rectifier's answer keeps its angle to I1, and either grows with I1
        or keeps its size. While the load stays level, the three fit alike.
        """
        if self.changes < _FEWEST_CHANGES:
            return 0.0
        own = self.products[9:] if reversed_rotation else self.products[:9]
        load, load_pull = own[4].real + _BUILT_IN_SD**-2, own[5]

        def left(squares: complex, mixed: complex, pull: complex) -> float:
            explained = abs(pull - mixed * load_pull / load) ** 2 / (squares.real - abs(mixed) ** 2 / load + 1e-30)
            return own[8].real - abs(load_pull) ** 2 / load - explained

        rivals = self.rectifiers[6:] if reversed_rotation else self.rectifiers[:6]
        motor, rectifier = left(*own[:3]), min(left(*rivals[:3]), left(*rivals[3:]))
        return min(self.changes, _MOST_CHANGES_COUNTED) * math.log(max(rectifier, 1e-9) / max(motor, 1e-9))


def _log_odds_of_level(terms: ComplexArray) -> float:
    """Compare what each rotation leaves of I2. The tails are long, as a short may be there from the start."""
    supply_a, i1_a, i2_a = terms.T
    variance = np.abs(_GAIN_SD * supply_a) ** 2 + np.abs(_BUILT_IN_SD * i1_a) ** 2
    forward, reverse = 3 * np.log1p(np.abs(i2_a - supply_a) ** 2 / variance)
    return float(forward - reverse)


def _fit(products: ComplexArray, variance: float, widening: float = 1.0) -> tuple[float, float]:
    """Return the weighted squares left over, the prior's included, and the logarithm of the fit's precision."""
    prior_mean, precision = np.array([1.0, 0.0]), np.diag([_GAIN_SD**-2, _BUILT_IN_SD**-2]) / widening**2
    normal = products[:2, :2] / variance + precision
    pull = products[:2, 2] / variance + precision @ prior_mean
    left = (products[2, 2] / variance + precision[0, 0] - np.linalg.solve(normal, pull).conj() @ pull).real
    return left, math.log(np.linalg.det(normal).real)
