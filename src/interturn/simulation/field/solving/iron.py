"""The magnetisation curve, tabulated so that it is quick to read in both directions."""

import math

import numpy as np
from scipy.interpolate import PchipInterpolator

from interturn.core.machine.geometry import Iron
from interturn.core.types import FloatArray

AIR_RELUCTIVITY = 1 / (4e-7 * math.pi)
_STEP_T = 0.001
_B_T = np.arange(0, 4001) * _STEP_T


class Curve:
    """H against B. However steep the stated law gets, saturated iron is never less permeable than air."""

    def __init__(self, iron: Iron) -> None:
        if iron.brauer:
            k1, k2, k3 = iron.brauer
            slopes = np.diff((k1 * np.exp(k2 * _B_T**2) + k3) * _B_T) / _STEP_T
        else:
            b_t, h_a_per_m = np.array(iron.points).T
            slopes = np.diff(PchipInterpolator(b_t, h_a_per_m, extrapolate=False)(_B_T)) / _STEP_T
        self._slopes = np.clip(np.nan_to_num(slopes, nan=AIR_RELUCTIVITY), 1, AIR_RELUCTIVITY)
        self._h_a_per_m = np.append(0, np.cumsum(self._slopes) * _STEP_T)

    def reluctivities(self, b_t: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return H/B and dH/dB, in m/H, at positive flux densities."""
        index = np.fmin(b_t / _STEP_T, self._slopes.size - 1).astype(np.intp)
        slope = self._slopes[index]
        return (self._h_a_per_m[index] + slope * (b_t - index * _STEP_T)) / b_t, slope

    def flux_density_t(self, h_a_per_m: FloatArray) -> FloatArray:
        beyond_t = np.maximum(h_a_per_m - self._h_a_per_m[-1], 0) / self._slopes[-1]
        return np.asarray(np.interp(h_a_per_m, self._h_a_per_m, _B_T) + beyond_t)
