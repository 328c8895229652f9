"""The moving band: one layer of triangles in the air gap, which is joined up anew as the rotor turns."""

import math

import numpy as np

from interturn.core.types import FloatArray, IntArray
from interturn.simulation.field.solving.iron import AIR_RELUCTIVITY


def band_triangles(rotor: IntArray, stator: IntArray, shift: int) -> IntArray:
    """Join the two rings, with the rotor's `shift` nodes ahead. Return the corners, shape (3, elements)."""
    stator, next_stator = np.roll(stator, -shift), np.roll(stator, -shift - 1)
    return np.hstack([[rotor, stator, next_stator], [rotor, next_stator, np.roll(rotor, -1)]])


class Band:
    """Two rings with the same number of evenly spaced nodes.

    The rotor's ring is ahead by `shift` whole nodes and a `part` of one. All the band's triangles then have one of two
    shapes, and its stiffness is one weight for each of four kinds of edge.
    """

    def __init__(self, rotor: IntArray, stator: IntArray, rotor_radius_m: float, stator_radius_m: float) -> None:
        self._rotor, self._stator = rotor, stator
        self._radii_m = rotor_radius_m, stator_radius_m
        self.node_rad = math.tau / rotor.size

    def entries(self, shift: int) -> tuple[IntArray, IntArray]:
        """Return the rows and columns of the stiffness on and above the diagonal."""
        rotor, stator = self._rotor, np.roll(self._stator, -shift)
        rows = np.concatenate([rotor, stator, rotor, rotor, rotor, stator])
        columns = np.concatenate([np.roll(rotor, -1), np.roll(stator, -1), stator, np.roll(stator, -1), rotor, stator])
        return np.minimum(rows, columns), np.maximum(rows, columns)

    def values(self, part: float) -> FloatArray:
        """Return the stiffness at `entries`."""
        along_rotor, along_stator, behind, ahead = weights = self._weights(part)
        diagonals = [2 * along_rotor + behind + ahead, 2 * along_stator + behind + ahead]
        return np.repeat(np.append(-weights, diagonals), self._rotor.size)

    def torque_nm_per_m(self, potential: FloatArray, shift: int, part: float) -> float:
        """Return the torque by virtual work: the energy that the band loses when the rotor turns at constant flux.

        The virtual turn moves the potential along the rotor's ring, as a Fourier series, and leaves the mesh alone.
        Shearing the mesh gives the same mean, but with a false ripple nearly as large as the torque itself.
        """
        behind, ahead = self._weights(part)[2:]
        stator = np.roll(potential[self._stator], -shift)
        rotor, facing = np.fft.rfft([potential[self._rotor], behind * stator + ahead * np.roll(stator, -1)])
        return 2 * float(np.arange(rotor.size) @ (rotor * facing.conj()).imag) / stator.size

    def _weights(self, part: float) -> FloatArray:
        """Return the edges' weights, which are half the cotangents of the angles that face them."""
        inner_m, outer_m = self._radii_m
        turn = complex(math.cos(self.node_rad), math.sin(self.node_rad))
        rotor, stator = inner_m * turn**part, complex(outer_m)

        def facing(corner: complex, one: complex, other: complex) -> float:
            angle = (one - corner).conjugate() * (other - corner)
            return AIR_RELUCTIVITY * angle.real / abs(angle.imag) / 2

        next_rotor, next_stator = rotor * turn, stator * turn
        return np.array(
            [
                facing(next_stator, rotor, next_rotor),
                facing(rotor, stator, next_stator),
                facing(next_stator, rotor, stator) + facing(rotor, next_rotor, next_stator),
                facing(stator, rotor, next_stator) + facing(next_rotor, rotor, next_stator),
            ]
        )
