"""`interturn convert`: write a recording in another format."""

from pathlib import Path
from typing import Annotated

import typer

from interturn.cli.console import complain, with_options
from interturn.cli.options import ChannelsOption, ForceOption, KindOption, ProfileOption, RateOption, ScaleOption

app = typer.Typer()


@app.command()
def convert(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="A recording, or several files to join.")],
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="Ending in .csv, .parquet, .cfg or .cff.")],
    rate: RateOption = None,
    channels: ChannelsOption = None,
    kind: KindOption = "waveform",
    scale: ScaleOption = None,
    profile: ProfileOption = None,
    force: ForceOption = False,
) -> None:
    """Write a recording as CSV, Parquet or COMTRADE, in amperes and volts."""
    from interturn.io import read, write
    from interturn.io.writing import check_recording_output
    from interturn.report.text import printable

    data_files = [file.with_suffix(end) for file in files if file.suffix.lower() == ".cfg" for end in (".dat", ".DAT")]
    check_recording_output(out, "converted", force=force, inputs=[*files, *data_files, profile])
    recording = read(files, rate_hz=rate, channels=channels, kind=kind, scale=scale, profile=profile)
    write(recording, out, force=force, origin="converted")
    for note in recording.notes:
        complain(with_options(printable(note)))
    print(f"Wrote {out}: {len(recording.channels)} channels, {recording.samples:,} samples.")
