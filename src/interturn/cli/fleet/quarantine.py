"""The command for what could not be stored as a record."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from interturn.cli.fleet.options import (
    DEFAULT_DATABASE,
    Database,
    Limit,
    count,
    open_store,
    print_json,
    print_rows,
    say_if_cut,
    when,
)
from interturn.cli.options import ForceOption, JsonOption
from interturn.core.errors import InputError

if TYPE_CHECKING:
    from interturn.fleet.store import Store

app = typer.Typer()


@app.command()
def quarantine(
    entries: Annotated[list[int] | None, typer.Argument(metavar="[ID]...", help="The entries to act on.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Act on every entry, or on all those of --motor.")] = False,
    motor: Annotated[str | None, typer.Option(metavar="NAME", help="Only what was sent under this name.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Save what was sent.")] = None,
    force: ForceOption = False,
    dismiss: Annotated[bool, typer.Option("--dismiss", help="Delete the entries.")] = False,
    retry: Annotated[bool, typer.Option("--retry", help="Take the entries in again.")] = False,
    into: Annotated[str | None, typer.Option(metavar="NAME", help="Retry as this motor.")] = None,
    time: Annotated[str | None, typer.Option(metavar="ISO", help="Retry one entry with this time.")] = None,
    kind: Annotated[Literal["waveform", "cycle"] | None, typer.Option(help="Retry as this kind.")] = None,
    rate: Annotated[float | None, typer.Option(min=1e-9, metavar="HZ", help="Retry with this sample rate.")] = None,
    channels: Annotated[str | None, typer.Option(metavar="MAP", help="Retry with these columns.")] = None,
    scale: Annotated[str | None, typer.Option(metavar="MAP", help="Retry with these ratios.")] = None,
    backfill: Annotated[bool, typer.Option("--backfill", help="Retry as records that are meant to be old.")] = False,
    limit: Limit = 100,
    json: JsonOption = False,
    database: Database = DEFAULT_DATABASE,
) -> None:
    """List the records that were kept aside, or save, retry or dismiss them."""
    actions = sum(map(bool, (out, dismiss, retry)))
    if actions != bool(entries or every) or (entries and every):
        raise InputError("Name the entries by their IDs or with --all, and give one of --out, --retry and --dismiss.")
    if (out or time) and len(entries or ()) != 1:
        raise InputError("--out and --time are for one entry. Give its ID.")
    if not retry and any((into, time, kind, rate, channels, scale, backfill)):
        raise InputError("A correction is used only with --retry. Add that, and the entries' IDs.")
    with open_store(database) as store:
        from interturn.fleet.intake import quarantine as kept
        from interturn.fleet.intake.retry import retry as retry_entry

        if not actions:
            return _list(store, motor, limit, json)
        listed = kept.list_quarantined(store, motor=motor, limit=kept.KEPT_FILES).items[::-1] if every else []
        chosen = listed + [kept.get_quarantined(store, entry) for entry in dict.fromkeys(entries or ())]
        if out:
            return _save(store, chosen[0].id, out, force)
        if dismiss:
            return print(f"Dismissed {count(sum(kept.dismiss(store, entry.id) for entry in chosen), 'file')}.")
        left = 0
        for entry in chosen:
            receipt = retry_entry(
                store,
                entry.id,
                motor=into,
                time=time,
                kind=kind,
                rate_hz=rate,
                channels=channels,
                scale=scale,
                backfill=backfill,
            )
            left += not receipt.accepted
            outcome = f"{entry.id}: {receipt.status}. {receipt.reason}".strip()
            print(receipt.model_dump_json() if json else " ".join(outcome.split()))
    raise typer.Exit(1 if left else 0)


def _list(store: "Store", motor: str | None, limit: int, json: bool) -> None:
    from interturn.fleet.intake.quarantine import list_quarantined

    page = list_quarantined(store, motor=motor, limit=limit)
    if json:
        print_json(page.items)
    else:
        rows = ((q.id, when(q.received), q.motor, q.filename or "-", q.reason) for q in page.items)
        print_rows(("id", "received", "motor", "file", "reason"), rows)
    say_if_cut(len(page.items), page.total)


def _save(store: "Store", entry_id: int, out: Path, force: bool) -> None:
    from interturn.core.support.files import atomic_path, check_output
    from interturn.fleet.intake.quarantine import quarantined_data

    data = quarantined_data(store, entry_id)

    def is_its_copy(path: Path) -> bool:
        return path.stat().st_size == len(data) and path.read_bytes() == data

    check_output(out, is_its_copy, force=force, inputs=[store.name], kind="a copy of this entry")
    with atomic_path(out) as scratch:
        scratch.write_bytes(data)
