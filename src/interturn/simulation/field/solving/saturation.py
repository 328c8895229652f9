"""The iron's part in Newton's method.

A gradient of the potential is held as a complex number. It is the flux density turned by a right angle, and
"field" means H turned likewise.
"""

from typing import NamedTuple

import numpy as np

from interturn.core.types import ComplexArray, FloatArray
from interturn.simulation.field.solving.iron import Curve
from interturn.simulation.field.solving.problem import Problem

_ONE, _OTHER = np.triu_indices(3)
_TINY_T = 1e-12


class Tangent(NamedTuple):
    """The magnetisation law of each element, linearised at one of its points."""

    direction: ComplexArray
    b_t: FloatArray
    secant: FloatArray
    slope: FloatArray

    def field(self, gradient: ComplexArray) -> ComplexArray:
        beyond_t = (gradient * self.direction.conj()).real - self.b_t
        return self.secant * gradient + (self.slope - self.secant) * beyond_t * self.direction


class Saturation:
    """The elements of a problem that follow its magnetisation curve."""

    def __init__(self, problem: Problem, curve: Curve) -> None:
        self.elements = np.flatnonzero(np.isnan(problem.machine.reluctivity))
        self._curve = curve
        self._areas_m2 = problem.areas_m2[self.elements]
        self._gradient = problem.gradient(self.elements)
        self._divergence = self._gradient.T.tocsr()
        self._x, self._y = np.ascontiguousarray(problem.gradients[..., self.elements].swapaxes(0, 1))
        self._laplacian = (self._x[_ONE] * self._x[_OTHER] + self._y[_ONE] * self._y[_OTHER]) * self._areas_m2
        corners = problem.number[problem.machine.mesh.triangles[:, self.elements]]
        self.entries = corners[_ONE].ravel(), corners[_OTHER].ravel()

    def gradient(self, potential: FloatArray) -> ComplexArray:
        return np.asarray(self._gradient @ potential).view(np.complex128)

    def tangent(self, gradient: ComplexArray, field: ComplexArray | None = None) -> Tangent:
        """Linearise at `gradient`, or lower on the curve if that is where the expected `field` lies.

        A linear step overshoots far past the knee in B, and Newton's method then creeps back. Its H is about right.
        """
        gradient = gradient + _TINY_T
        b_t = np.abs(gradient)
        direction = gradient / b_t
        if field is not None:
            b_t = np.minimum(b_t, self._curve.flux_density_t(np.abs(field)) + _TINY_T)
        return Tangent(direction, b_t, *self._curve.reluctivities(b_t))

    def steady_reluctivity(self, phasors: ComplexArray, reluctivity: FloatArray) -> FloatArray:
        """Improve the reluctivities that gave these peak phasors of the potential. It is only good for a start."""
        one, other = self.gradient(phasors.real), self.gradient(phasors.imag)
        peak_t = (np.abs(one + 1j * other) + np.abs(one - 1j * other)).astype(complex) / 2
        return self.tangent(peak_t, reluctivity * peak_t).secant

    def values(self, tangent: Tangent) -> FloatArray:
        """Return the stiffness at `entries`."""
        along = self._x * tangent.direction.real + self._y * tangent.direction.imag
        scaled = along * ((tangent.slope - tangent.secant) * self._areas_m2)
        return np.asarray(tangent.secant * self._laplacian + along[_ONE] * scaled[_OTHER]).ravel()

    def sources(self, tangent: Tangent) -> FloatArray:
        """Return the nodal currents that stand for the tangent's not passing through the origin."""
        offset = (tangent.slope - tangent.secant) * tangent.b_t * self._areas_m2 * tangent.direction
        return np.asarray(self._divergence @ offset.view(np.float64))

    def error(self, gradient: ComplexArray, field: ComplexArray) -> float:
        """Return how far a solution is from the curve, as the root of the mismatch's share of the iron's energy."""
        b_t = np.abs(gradient) + _TINY_T
        secant, slope = self._curve.reluctivities(b_t)
        mismatch = np.abs(secant * gradient - field) ** 2 / slope
        return float(np.sqrt((mismatch @ self._areas_m2) / ((secant * b_t**2) @ self._areas_m2)))
