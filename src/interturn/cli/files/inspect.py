"""`interturn inspect`: show what was read and assumed."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from interturn.cli.console import complain, with_options, worded
from interturn.cli.options import (
    ChannelsOption,
    ForceOption,
    JoinOption,
    JsonOption,
    KindOption,
    ProfileOption,
    RateOption,
    ScaleOption,
)
from interturn.core.errors import InputError, InterturnError
from interturn.core.support.files import check_output, is_plot

if TYPE_CHECKING:
    from interturn.io.inspection import Facts, Inspection
    from interturn.io.profile import Profile

app = typer.Typer()
_UNREAD: dict[str, object] = {"sample_rate_hz": None, "samples": 0, "channels": []}


@app.command()
def inspect(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Recordings.")],
    rate: RateOption = None,
    channels: ChannelsOption = None,
    kind: KindOption = "waveform",
    scale: ScaleOption = None,
    profile: ProfileOption = None,
    join: JoinOption = False,
    plot: Annotated[Path | None, typer.Option(metavar="FILE.png", help="Draw the waveforms (png, svg or pdf).")] = None,
    save_profile: Annotated[
        Path | None, typer.Option(metavar="FILE.toml", help="Save these reading options, for --profile.")
    ] = None,
    as_json: JsonOption = False,
    force: ForceOption = False,
) -> None:
    """Show a file's channels, rate and hook-up, and what was assumed in reading it."""
    from interturn.io import inspection
    from interturn.io.profile import combine, is_profile

    options = combine(profile, rate, channels, kind, scale)
    inputs = [files] if join else [[file] for file in files]
    if len(inputs) > 1 and (plot or save_profile):
        raise InputError("--plot and --save-profile take one recording. Give one file, or add --join.")
    check_output(plot, is_plot, force=force, inputs=files)
    check_output(save_profile, is_profile, force=force, inputs=files)
    failed = False
    for paths in inputs:
        try:
            found = inspection.inspect(paths, options)
        except InterturnError as error:
            complain(worded(error))
            if as_json:
                print(json.dumps(_UNREAD | {"source": " + ".join(paths), "error": worded(error)}))
            failed = True
            continue
        shown = {"needs": list(map(worded, found.needs)), "notes": list(map(with_options, found.facts.notes))}
        facts = found.facts.model_copy(update=shown | {"hook_up": _hook_up(found)})
        print(facts.model_dump_json() if as_json else _text(facts))
        _save(found, options, plot, save_profile)
    if failed:
        raise typer.Exit(1)


def _hook_up(found: "Inspection") -> list[str]:
    """What the diagnosis makes of the rotation and the polarities, or why it cannot tell."""
    if found.facts.needs:
        return []
    from interturn.diagnosis import measure

    measured = measure(found.first_piece)
    notes = [*measured.hookup.corrections, *measured.hookup.notes] if measured.hookup else []
    return [*notes, measured.refusal.reason] if measured.refusal else notes


def _save(found: "Inspection", options: "Profile", plot: Path | None, profile: Path | None) -> None:
    if plot:
        from interturn.report.plotting.waveforms import plot_waveforms
        from interturn.report.style import save_figure

        save_figure(plot_waveforms(found.first_piece), plot)
    if profile:
        from interturn.io.profile import save_profile

        save_profile(options, profile)


def _text(facts: "Facts") -> str:
    from interturn.report.text import printable

    extent = f"{facts.samples:,} samples"
    if facts.sample_rate_hz:
        extent += f" at {facts.sample_rate_hz:,.7g} Hz, {facts.duration_s:.4g} s"
    if facts.start_time:
        extent += f", from {facts.start_time:%Y-%m-%d %H:%M:%S} UTC"
    rows = [("Role", "Channel", "Unit", "First values")]
    for channel in facts.channels:
        head = ", ".join("-" if value is None else f"{value:.6g}" for value in channel.head)
        count = f"  ({channel.samples:,} samples)" if channel.samples != facts.samples else ""
        rows.append((channel.role or "-", printable(channel.name), printable(channel.unit) or "-", head + count))
    widths = [max(len(row[index]) for row in rows) for index in range(3)]
    lines = [f"{printable(facts.source)}: {extent}"]
    lines += ["  " + "  ".join([*map(str.ljust, row, widths), row[3]]) for row in rows]
    for label, notes in (("Note", facts.notes), ("Hook-up", facts.hook_up), ("To diagnose", facts.needs)):
        lines += [f"{label}: {printable(note)}" for note in notes]
    return "\n".join(lines)
