"""`interturn batch`."""

from pathlib import Path
from typing import Annotated

import typer

from interturn.cli import options
from interturn.cli.console import complain, progress, worded

app = typer.Typer()
_NEEDS = {"act": "act on", "watch": "watch"}


@app.command()
def batch(
    source: Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder of recordings, or a manifest of them.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The table of results: .parquet or .csv.")],
    report: Annotated[
        Path | None, typer.Option(metavar="OUT.html", help="Where the summary goes, if not beside the table.")
    ] = None,
    rate: options.RateOption = None,
    channels: options.ChannelsOption = None,
    kind: options.KindOption = "waveform",
    scale: options.ScaleOption = None,
    profile: options.ProfileOption = None,
    motor: options.MotorOption = None,
    baseline: options.BaselineOption = None,
    model: options.ModelOption = None,
    workers: options.WorkersOption = None,
    scheduler: options.SchedulerOption = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Diagnose everything again, reusing nothing.")] = False,
    force: options.ForceOption = False,
) -> None:
    """Diagnose a folder or manifest into a table, on all cores or a cluster. Run it again to resume."""
    from interturn.batch import run_batch
    from interturn.io.profile import combine
    from interturn.parallel import Runner
    from interturn.report.text import printable

    try:
        with progress("Diagnosing") as advance:
            tally = run_batch(
                source,
                out,
                profile=combine(profile, rate, channels, kind, scale),
                motor=motor,
                baseline=baseline,
                model=model,
                report=report,
                fresh=fresh,
                force=force,
                runner=Runner(workers, scheduler),
                progress=advance,
            )
    except KeyboardInterrupt:
        complain("Stopped. Run the same command again, without --fresh, to go on from here.")
        raise typer.Exit(130) from None

    total = sum(tally.counts.values())
    counts = ", ".join(f"{count:,} {'not read' if name == 'error' else name}" for name, count in tally.counts.items())
    reused = f" ({tally.reused:,} unchanged since an earlier run)" if tally.reused else ""
    print(f"{total:,} recording{'s' * (total != 1)}{reused}: {counts}.")
    flagged = [f"{tally.grades[grade]:,} to {verb}" for grade, verb in _NEEDS.items() if grade in tally.grades]
    if flagged:
        print(f"With the rotor, the load and the supply counted too: {', '.join(flagged)}.")
    print(printable(f"Wrote {out} and {tally.report}."))
    for error in tally.errors:
        complain(printable(worded(error)))
    if (unquoted := tally.counts.get("error", 0) - len(tally.errors)) > 0:
        complain(f"{unquoted:,} more were not read: see the table's error column.")
    if tally.errors:
        raise typer.Exit(1)
