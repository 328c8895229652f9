"""`interturn simulate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from interturn.cli.console import progress
from interturn.cli.options import ForceOption

if TYPE_CHECKING:
    from interturn.simulation import Truth

app = typer.Typer()

EngineOption = Annotated[str, typer.Option("--engine", metavar="ENGINE", help="circuit, tables or field.")]


@app.command()
def simulate(
    motor: Annotated[str, typer.Option(help="A motor's TOML file, or celma-3kw or delta-2.2kw.")],
    out: Annotated[Path, typer.Option(help="The recording to write: .csv, .parquet, .cfg or .cff.")],
    engine: EngineOption = "circuit",
    load: Annotated[float | None, typer.Option(help="Fraction of rated torque; negative generates. Default 1.")] = None,
    speed: Annotated[float | None, typer.Option(help="Hold the shaft at this many rpm, instead of --load.")] = None,
    turns: Annotated[int | None, typer.Option(help="Shorted turns. Default 0, a sound motor.")] = None,
    fraction: Annotated[float | None, typer.Option(help="The shorted share of a winding, instead of --turns.")] = None,
    fault_resistance: Annotated[float | None, typer.Option(help="Ohms across them. Default 0, bolted.")] = None,
    loop_current: Annotated[float | None, typer.Option(help="Amperes wanted in the loop, instead of ohms.")] = None,
    phase: Annotated[str | None, typer.Option(help="A, B or C; in a delta also AB, BC or CA. Default A.")] = None,
    coil: Annotated[int | None, typer.Option(help="Which coil, from 1, for the field engines.")] = None,
    fault_start: Annotated[float | None, typer.Option(help="When the short begins, in seconds. Default 0.")] = None,
    unbalance: Annotated[float | None, typer.Option(help="The supply's V2 over V1, in percent.")] = None,
    noise: Annotated[float | None, typer.Option(help="Noise on every channel, in percent of rated.")] = None,
    rate: Annotated[float | None, typer.Option(help="Samples a second. Default 5000.")] = None,
    duration: Annotated[float | None, typer.Option(help="Seconds. Default 1.")] = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same file. Default 0.")] = None,
    scenario: Annotated[Path | None, typer.Option(help="A TOML file of settings, which options override.")] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Any setting, such as supply.harmonics_pct.5=2. Repeatable."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the truth and every setting as JSON.")] = False,
    force: ForceOption = False,
) -> None:
    """Write a simulated recording, ideal unless told otherwise, and print its truth."""
    from interturn import simulation
    from interturn.core.machine.motor import load_motor
    from interturn.core.support.settings import load_toml
    from interturn.io.writing import check_recording_output, write
    from interturn.simulation.settings import Settings, build_scenario, flatten, override, parse_assignments

    check_recording_output(out, "simulated", force=force, inputs=[motor, scenario])
    options = {
        "load": load,
        "speed_rpm": speed,
        "fault.coil": coil,
        "fault.turns": turns,
        "fault.fraction": fraction,
        "fault.resistance_ohm": fault_resistance,
        "fault.loop_current_a": loop_current,
        "fault.phase": phase,
        "fault.start_s": fault_start,
        "supply.unbalance_pct": unbalance,
        "sensors.current_noise_pct": noise,
        "sensors.voltage_noise_pct": noise,
        "sample_rate_hz": rate,
        "duration_s": duration,
        "seed": seed,
    }
    given = {key: value for key, value in options.items() if value is not None}
    stored = load_toml(scenario, Settings, what="a scenario file").root if scenario else {}
    wanted = build_scenario(override(flatten(stored), given | flatten(parse_assignments(assignments or ()))))
    with progress("Simulating") as advance:
        result = simulation.simulate(load_motor(motor), wanted, engine=engine, progress=advance)
    write(result.recording, out, force=force, origin="simulated")
    if as_json:
        print(json.dumps({"file": str(out), **result.truth.model_dump(), "scenario": wanted.model_dump()}))
    else:
        rate_hz = result.recording.sample_rate_hz
        print(f"Wrote {out}: {wanted.duration_s:g} s at {rate_hz:g} Hz, simulated ({engine} engine).")
        print(_describe(result.truth))


def _describe(truth: "Truth") -> str:
    from interturn.core.support.quantities import amperes, number
    from interturn.report.text import printable

    speed = "" if truth.speed_rpm is None else f" at {truth.speed_rpm:.0f} rpm"
    lines = [f"Motor: {printable(truth.motor)}, drawing {number(truth.current_a)} A{speed}."]
    if truth.faulty:
        contact = f"through {number(truth.fault_resistance_ohm)} ohm" if truth.fault_resistance_ohm else "bolted"
        until = "" if truth.end_s is None else f" to {truth.end_s:g} s"
        when = f", from {truth.start_s:g} s{until}" if truth.start_s or until else ""
        turns = "1 turn" if truth.turns == 1 else f"{round(truth.turns, 1):g} turns"
        lines += [
            f"Short: {turns} ({number(truth.shorted_pct)}%) of winding {truth.phase}, {contact}{when}.",
            f"Loop:  {number(truth.loop_current_a)} A and {number(truth.loop_power_w)} W; ampere_turns_pct "
            f"{number(truth.ampere_turns_pct)}, which moves I2 by {amperes(truth.residual_a)}.",
        ]
    else:
        lines.append("Short: none.")
    return "\n".join(lines + [f"Note:  {note}" for note in truth.notes])
