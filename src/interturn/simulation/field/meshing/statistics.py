"""The sizes of a mesh's elements, region by region."""

from typing import NamedTuple

import numpy as np

from interturn.core.types import ComplexArray
from interturn.simulation.field.meshing.band import band_triangles
from interturn.simulation.field.meshing.mesh import Mesh, Region, signed_areas


class Sizes(NamedTuple):
    region: str
    elements: int
    min_edge_mm: float
    max_edge_mm: float
    rms_edge_mm: float
    min_area_mm2: float
    max_area_mm2: float
    mean_area_mm2: float


def mesh_statistics(mesh: Mesh) -> list[Sizes]:
    """Return a row for each region, for the moving band, and for the whole."""
    parts = {region.name.lower().replace("_", " "): mesh.triangles[:, mesh.region == region] for region in Region}
    parts["moving band"] = band_triangles(mesh.rotor_band, mesh.stator_band, 0)
    parts["all"] = np.hstack(list(parts.values()))
    return [_sizes(name, 1000 * mesh.points_m[triangles]) for name, triangles in parts.items() if triangles.size]


def _sizes(name: str, corners_mm: ComplexArray) -> Sizes:
    edges, areas = np.abs(corners_mm - np.roll(corners_mm, 1, axis=0)), signed_areas(corners_mm)
    sizes = edges.min(), edges.max(), np.sqrt(np.mean(edges**2)), areas.min(), areas.max(), areas.mean()
    return Sizes(name, areas.size, *map(float, sizes))
