"""`interturn field`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from interturn.cli.console import progress
from interturn.cli.options import ForceOption, JsonOption

if TYPE_CHECKING:
    from interturn.simulation.field.survey import Balance

app = typer.Typer()
field = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(field, name="field", help="Look into the finite-element model of a motor.")

GeometryOption = Annotated[str, typer.Option("--motor", help="A motor's TOML file with [geometry], or celma-3kw.")]
_SAMPLES_PER_CYCLE = 100


@field.command()
def mesh(
    motor: GeometryOption,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the mesh: .png, .svg or .pdf.")] = None,
    as_json: JsonOption = False,
    force: ForceOption = False,
) -> None:
    """Print the number and sizes of the elements in each region."""
    from interturn.core.machine.motor import load_motor
    from interturn.core.support.files import check_output, is_plot
    from interturn.simulation.field.meshing.section import mesh_motor
    from interturn.simulation.field.meshing.statistics import Sizes, mesh_statistics

    check_output(plot, is_plot, force=force, inputs=[motor])
    meshed = mesh_motor(load_motor(motor))
    if plot:
        from interturn.report.research.field import plot_mesh
        from interturn.report.style import save_figure

        save_figure(plot_mesh(meshed), plot)
    rows = mesh_statistics(meshed)
    if as_json:
        print(*(json.dumps(row._asdict()) for row in rows), sep="\n")
        return
    print(f"{Sizes._fields[0]:<12}", *Sizes._fields[1:], sep="  ")
    for row in rows:
        sizes = (f"{size:{len(name)}.3f}" for name, size in zip(Sizes._fields[2:], row[2:], strict=True))
        print(f"{row.region:<12}", f"{row.elements:8,}", *sizes, sep="  ")


@field.command()
def solve(
    motor: GeometryOption,
    load: Annotated[float | None, typer.Option(help="Fraction of rated torque. Default 1.")] = None,
    speed: Annotated[float | None, typer.Option(help="Hold the shaft at this many rpm, instead of --load.")] = None,
    turns: Annotated[int | None, typer.Option(help="Shorted turns. Default 0, a sound motor.")] = None,
    fault_resistance: Annotated[float | None, typer.Option(help="Ohms across them. Default 0, bolted.")] = None,
    phase: Annotated[str | None, typer.Option(help="The shorted winding. Default A.")] = None,
    coil: Annotated[int | None, typer.Option(help="The shorted coil, from 1. Default: the middle of a belt.")] = None,
    flux: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw flux lines and flux density.")] = None,
    losses: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw loss density around the short.")] = None,
    as_json: JsonOption = False,
    force: ForceOption = False,
) -> None:
    """Solve one steady operating point on the rated supply, and print where the power goes."""
    from interturn.core.errors import InputError
    from interturn.core.machine.motor import load_motor
    from interturn.core.support.files import check_output, is_plot
    from interturn.report.research.field import plot_flux, plot_losses
    from interturn.report.style import check_image_path, save_figure
    from interturn.simulation.engine import Setup
    from interturn.simulation.field.engines import start_field
    from interturn.simulation.field.survey import survey
    from interturn.simulation.settings import build_scenario

    if load is not None and speed is not None:
        raise InputError("The speed fixes the load. Give only one of --load and --speed.")
    pictures = [(path, draw) for path, draw in ((flux, plot_flux), (losses, plot_losses)) if path]
    for path, _ in pictures:
        check_image_path(path)  # before the long work
        check_output(path, is_plot, force=force, inputs=[motor])
    machine = load_motor(motor)
    settings = {
        "load": load,
        "speed_rpm": speed,
        "fault.turns": turns,
        "fault.resistance_ohm": fault_resistance,
        "fault.phase": phase,
        "fault.coil": coil,
        "sample_rate_hz": _SAMPLES_PER_CYCLE * machine.rated_frequency_hz,
    }
    scenario = build_scenario({key: value for key, value in settings.items() if value is not None})
    with progress("Solving") as advance:
        result = survey(start_field(Setup.of(machine, scenario)), progress=advance)
    balance = result.balance
    print(json.dumps(balance._asdict() | {"unaccounted_w": balance.unaccounted_w}) if as_json else _describe(balance))
    for path, draw in pictures:
        save_figure(draw(result), path)


def _describe(balance: "Balance") -> str:
    loop = f", {balance.loop_current_a:.3g} A through the short" if balance.loop_current_a else ""
    powers_w = {
        "Input": balance.input_w,
        "Winding": balance.winding_w,
        "Fault resistance": balance.contact_w,
        "Bars": balance.bars_w,
        "End rings": balance.rings_w,
        "Shaft": balance.shaft_w,
        "Unaccounted": balance.unaccounted_w,
    }
    point = f"{balance.current_a:.3g} A, {balance.torque_nm:.2f} Nm, {balance.speed_rpm:.1f} rpm{loop}"
    return "\n".join([point, *(f"{name:<17}{power_w:10,.1f} W" for name, power_w in powers_w.items())])
