"""`interturn baseline`."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from interturn.cli.console import progress
from interturn.cli.options import (
    ChannelsOption,
    ForceOption,
    KindOption,
    MotorOption,
    ProfileOption,
    RateOption,
    ScaleOption,
)

app = typer.Typer()


@app.command()
def baseline(
    files: Annotated[
        list[Path], typer.Argument(help="Recordings or logs of one sound motor, across its loads and days.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the baseline, as JSON.")],
    rate: RateOption = None,
    channels: ChannelsOption = None,
    kind: KindOption = "waveform",
    scale: ScaleOption = None,
    profile: ProfileOption = None,
    motor: MotorOption = None,
    force: ForceOption = False,
) -> None:
    """Learn what a sound motor shows, so that diagnose can see far smaller shorts."""
    import interturn
    from interturn.core.support.files import check_output, is_baseline
    from interturn.io import require_roles

    check_output(out, is_baseline, force=force, inputs=[*files, motor, profile])
    nameplate = interturn.load_motor(motor) if motor else None
    of_logs = False
    with progress("Learning") as advance:

        def recordings() -> Iterator[Iterator[interturn.Recording]]:
            nonlocal of_logs
            for done, file in enumerate(files):
                advance(done, len(files))
                pieces = interturn.read_pieces(
                    file, rate_hz=rate, channels=channels, kind=kind, scale=scale, profile=profile
                )
                first = require_roles(next(pieces))
                of_logs = first.log is not None
                yield chain([first], pieces)

        learnt = interturn.learn_baseline(recordings(), motor=nameplate)
    learnt.save(out, force=force)
    low_a, high_a = learnt.current_range_a
    kind_of_file = ("log" if of_logs else "recording") + "s" * (len(files) > 1)
    print(
        f"Wrote {out}: {len(files)} {kind_of_file}, {low_a:.3g} to {high_a:.3g} A, "
        f"{'with' if learnt.has_voltages else 'without'} voltages."
    )
    if learnt.recordings < 6 and not of_logs:
        print("Six or more recordings, from different loads and days, give a finer and safer limit.")
