"""`interturn campaign`."""

from pathlib import Path
from typing import Annotated

import typer

from interturn.cli.console import progress
from interturn.cli.options import SchedulerOption, WorkersOption
from interturn.cli.simulating.simulate import EngineOption

app = typer.Typer()


@app.command()
def campaign(
    design: Annotated[
        str,
        typer.Argument(
            metavar="CAMPAIGN",
            help="A TOML file, or tutorial, eewt-ideal, eewt-realistic, park, park-extended or pm-drive.",
        ),
    ],
    out: Annotated[Path, typer.Option(help="The folder to fill. Run the same command again to resume.")],
    engine: EngineOption = "circuit",
    motors: Annotated[
        list[str] | None, typer.Option("--motor", help="Use this motor instead of the campaign's. Repeatable.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Use this seed instead of the campaign's.")] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a key, such as scenario.duration_s=1. Repeatable."),
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Stop after this many recordings.")] = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Simulate a labelled data set: recordings and their manifest."""
    from interturn.campaigns import load_campaign, run_campaign
    from interturn.core.machine.motor import load_motor
    from interturn.parallel import Runner
    from interturn.simulation.settings import parse_assignments

    changes = parse_assignments(assignments or ())
    if seed is not None:
        changes["seed"] = seed
    if motors:
        changes |= {"motors": [load_motor(name) for name in motors], "random_motors": 0}
    wanted, runner = load_campaign(design, changes), Runner(workers, scheduler)
    with progress("Simulating") as advance:
        result = run_campaign(wanted, out, engine=engine, limit=limit, runner=runner, progress=advance)
    kept = f", {result.kept:,} kept from an earlier run" if result.kept else ""
    noun = "recording" if result.records == 1 else "recordings"
    print(f"Wrote {result.manifest}: {result.records:,} simulated {noun} ({result.sound:,} sound){kept}.")
