"""Pictures of the field model: its mesh, its flux, and the heat around a short."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.tri import Triangulation

from interturn.core.support.quantities import number
from interturn.core.types import ComplexArray, IntArray
from interturn.report.style import INK, MUTED, SERIES, new_figure, styled
from interturn.simulation.field.meshing.band import band_triangles
from interturn.simulation.field.meshing.mesh import Mesh, Region
from interturn.simulation.field.survey import Survey

_FILLS = {
    Region.STATOR_IRON: "#d5dae0",
    Region.COIL: SERIES[1],
    Region.SLOT_AIR: "#ffffff",
    Region.AIR_GAP: "#ffffff",
    Region.BAR: SERIES[4],
    Region.ROTOR_IRON: "#d5dae0",
}
_FLUX_LINES = 20
_HIGHEST_T = 2.2


@styled
def plot_mesh(mesh: Mesh) -> Figure:
    """Draw the whole mesh, and a close view of the air gap."""
    band = band_triangles(mesh.rotor_band, mesh.stator_band, 0)
    triangles = _triangulation(mesh.points_m, np.hstack([mesh.triangles, band]))
    regions = np.append(mesh.region, np.full(band.shape[1], Region.AIR_GAP))
    figure, (whole, close) = _two_views()
    colours = ListedColormap([_FILLS[region] for region in Region])
    for axes, width in ((whole, 0.08), (close, 0.3)):
        axes.tripcolor(triangles, facecolors=regions, cmap=colours, vmin=-0.5, vmax=len(Region) - 0.5, rasterized=True)
        axes.triplot(triangles, color=INK, linewidth=width, rasterized=True)
    gap_mm = 1000 * abs(mesh.points_m[mesh.rotor_band[0]])
    _look_at(close, gap_mm, 0.8 * np.pi * 2 * gap_mm / mesh.stator_slots)
    whole.set_title(f"{regions.size:,} triangles")
    close.set_title("The air gap")
    names = {"Iron": Region.STATOR_IRON, "Coils": Region.COIL, "Bars": Region.BAR}
    handles = [Patch(color=_FILLS[region], label=name) for name, region in names.items()]
    figure.legend(handles=handles, loc="outside right upper")
    return figure


@styled
def plot_flux(survey: Survey) -> Figure:
    """Draw the flux lines and the flux density at one instant."""
    figure, (lines, density) = _two_views()
    everything = _triangulation(survey.points_m, np.hstack([survey.mesh.triangles, survey.band]))
    _outline(lines, survey)
    # An even number of levels misses zero, which runs all along the boundary.
    levels = np.linspace(-1, 1, _FLUX_LINES + 2)[1:-1] * np.abs(survey.potential_wb_per_m).max()
    lines.tricontour(everything, survey.potential_wb_per_m, levels, colors=SERIES[0], linewidths=0.6, linestyles="-")
    triangles = _triangulation(survey.points_m, survey.mesh.triangles)
    shades = density.tripcolor(triangles, facecolors=survey.flux_density_t, vmin=0, vmax=_HIGHEST_T, rasterized=True)
    figure.colorbar(shades, ax=density, label="T", extend="max", shrink=0.8)
    density.sharex(lines)
    density.sharey(lines)
    lines.set_title("Flux lines")
    density.set_title("Flux density")
    return figure


@styled
def plot_losses(survey: Survey) -> Figure:
    """Draw the mean heat in the coils and bars, and a close view of the shorted coil, or of slot 1 if there is none."""
    figure, (whole, close) = _two_views()
    mesh, heated = survey.mesh, np.isin(survey.mesh.region, (Region.COIL, Region.BAR))
    loss = survey.loss_w_per_m3[heated] / 1e6
    triangles = _triangulation(survey.points_m, mesh.triangles[:, heated])
    scale = LogNorm(max(loss.min(), loss.max() / 1e4), loss.max(), clip=True)
    for axes in (whole, close):
        shades = axes.tripcolor(triangles, facecolors=loss, cmap="YlOrRd", norm=scale, rasterized=True)
        _outline(axes, survey)
    figure.colorbar(shades, ax=close, label="W/cm³", shrink=0.8)

    slot = mesh.slot[survey.shorted.argmax()] if survey.shorted.any() else 0
    coil_mm = 1000 * mesh.centres_m[(mesh.slot == slot) & (mesh.region == Region.COIL)]
    _look_at(close, complex(coil_mm[np.abs(coil_mm).argmin()]), 1.3 * float(np.ptp(np.abs(coil_mm))))
    whole.set_title("Loss density in the coils and bars")
    density = f"Shorted turns: {number(survey.shorted_loss_w_per_m3 / 1e6)} W/cm³, in slot {slot + 1}"
    close.set_title(density if survey.shorted.any() else "No short: slot 1")
    return figure


def _two_views() -> tuple[Figure, list[Axes]]:
    figure = new_figure(height_in=3.5)
    views = list(figure.subplots(1, 2))
    for axes in views:
        axes.set(aspect="equal", xlabel="mm")
        axes.grid(False)
    return figure, views


def _triangulation(points_m: ComplexArray, triangles: IntArray) -> Triangulation:
    return Triangulation(1000 * points_m.real, 1000 * points_m.imag, triangles.T)


def _look_at(axes: Axes, centre_mm: complex, reach_mm: float) -> None:
    axes.set_xlim(centre_mm.real - reach_mm, centre_mm.real + reach_mm)
    axes.set_ylim(centre_mm.imag - reach_mm, centre_mm.imag + reach_mm)


def _outline(axes: Axes, survey: Survey) -> None:
    """Draw the edges of the iron, which are those that only one of its triangles has."""
    mesh = survey.mesh
    iron = _triangulation(
        survey.points_m, mesh.triangles[:, np.isin(mesh.region, (Region.STATOR_IRON, Region.ROTOR_IRON))]
    )
    element, corner = np.nonzero(iron.neighbors < 0)
    ends = np.column_stack([iron.triangles[element, corner], iron.triangles[element, (corner + 1) % 3]])
    axes.add_collection(
        LineCollection(list(np.stack([iron.x[ends], iron.y[ends]], axis=-1)), colors=MUTED, linewidths=0.35)
    )
    axes.autoscale_view()
