"""Backward differences in time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from interturn.core.types import ComplexArray, FloatArray, IntArray

# The mean of the second- and third-order formulas. It is as stable as the second-order one, and damps the slot
# harmonics, which get only a few steps a period, far less.
_LEADING = 10 / 6
_WEIGHTS = np.array([15, -6, 1]) / 10


def rate_per_s(step_s: float) -> float:
    """Return what multiplies `state - History.past` to give the state's derivative."""
    return _LEADING / step_s


@dataclass(frozen=True, eq=False)
class History:
    """The last three states, the newest first."""

    states: FloatArray

    @classmethod
    def steady(cls, phasors: ComplexArray, rates_per_s: ComplexArray, step_s: float) -> Self:
        """Return the history of oscillations that have just reached these phasors."""
        return cls((phasors * np.exp(-step_s * np.arange(_WEIGHTS.size)[:, None] * rates_per_s)).real)

    @property
    def past(self) -> FloatArray:
        return np.asarray(_WEIGHTS @ self.states)

    def then(self, state: FloatArray) -> Self:
        return type(self)(np.concatenate([state[None], self.states[:-1]]))

    def renumbered(self, order: IntArray) -> Self:
        return type(self)(self.states[:, order])
