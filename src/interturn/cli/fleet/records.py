"""Commands that feed records in, list them, and judge them again."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from interturn.cli.console import complain, progress, worded
from interturn.cli.fleet.options import (
    DEFAULT_DATABASE,
    Database,
    Limit,
    Name,
    count,
    open_store,
    percent,
    print_json,
    print_rows,
    say_if_cut,
    when,
)
from interturn.cli.options import ChannelsOption, JsonOption, RateOption, ScaleOption, SchedulerOption, WorkersOption
from interturn.core.errors import AdvisedError, InputError

if TYPE_CHECKING:
    from interturn.fleet.store import Store
    from interturn.fleet.types import Receipt

app = typer.Typer()
_BATCH_FILES, _BATCH_BYTES = 200, 32_000_000


def _files(paths: Sequence[Path]) -> list[Path]:
    from interturn.io import is_recording

    found = [
        file for path in paths for file in (sorted(filter(is_recording, path.iterdir())) if path.is_dir() else [path])
    ]
    if not found:
        raise InputError(f"There is no recording in {paths[0]}. Name the files, or the folder that holds them.")
    for folder in filter(Path.is_dir, paths):
        inner = [path for path in folder.glob("[!.]*/") if path not in paths]
        if inner:  # They may be other motors', so they are neither taken nor passed over in silence.
            complain(f"Left out {count(len(inner), 'folder')} inside {folder}. Name any with this motor's records.")
    return found


def _ingest_files(
    store: "Store", name: str, times: Mapping[Path, datetime | None], options: dict[str, Any]
) -> Iterator[tuple[Path, "Receipt", bool]]:
    """Yield each file in order, with its receipt and whether it could be opened."""
    from interturn.fleet.ingest import ingest, submission_from_file
    from interturn.fleet.types import Receipt, Submission

    batch: dict[Path, Submission | Receipt] = {}
    for place, (file, time) in enumerate(times.items(), 1):
        try:
            batch[file] = replace(submission_from_file(name, file), time=time, **options)
        except InputError as error:
            batch[file] = Receipt(status="rejected", motor=name, reason=error.message, parameter=error.parameter)
        opened = {path: item for path, item in batch.items() if isinstance(item, Submission)}
        full = len(batch) == _BATCH_FILES or sum(len(item.data) for item in opened.values()) > _BATCH_BYTES
        if full or place == len(times):
            receipts = dict(zip(opened, ingest(store, list(opened.values())), strict=True))
            for path, item in batch.items():
                yield path, item if isinstance(item, Receipt) else receipts[path], path in opened
            batch = {}


def _problem(file: Path, receipt: "Receipt") -> str:
    error = InputError(receipt.reason, receipt.parameter)
    if receipt.parameter and receipt.example:
        error = AdvisedError(receipt.reason, receipt.parameter, receipt.example)
    return worded(error) if file.name in receipt.reason else f"{file.name}: {worded(error)}"


@app.command()
def ingest(
    name: Name,
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Recordings, meters' logs, or folders.")],
    time: Annotated[
        str | None,
        typer.Option("--time", metavar="TIME", help="The record's time, if not that in the file or its name."),
    ] = None,
    every: Annotated[
        float | None,
        typer.Option(min=1e-3, max=1e7, metavar="SECONDS", help="With --time: the step from file to file."),
    ] = None,
    kind: Annotated[Literal["waveform", "cycle"] | None, typer.Option(help="If not the motor's own.")] = None,
    rate: RateOption = None,
    channels: ChannelsOption = None,
    scale: ScaleOption = None,
    backfill: Annotated[
        bool, typer.Option("--backfill", help="Records from long before the motor's history are meant.")
    ] = False,
    json: JsonOption = False,
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Store and judge a motor's records. A bad file is kept aside, and stops no other."""
    with open_store(database) as store, progress("Ingesting") as advance:
        from interturn.fleet import queries, upkeep
        from interturn.fleet.intake import dating

        queries.get_motor(store, name)
        files = _files(paths)
        if (every and not time) or (time and len(files) > 1 and not every):
            raise InputError("To time several files, give both --time and --every. Or put each one's time in its name.")
        start = dating.in_utc(time) if time else None
        counts: Counter[str] = Counter()
        times = {file: start and start + place * timedelta(seconds=every or 0) for place, file in enumerate(files)}
        options = {"kind": kind, "rate_hz": rate, "channels": channels, "scale": scale, "backfill": backfill}
        for done, (file, receipt, opened) in enumerate(_ingest_files(store, name, times, options), 1):
            if receipt.readings:
                counts["readings"] += receipt.readings
            else:
                counts[receipt.status if receipt.accepted else "aside" if opened else "unread"] += 1
            counts["failed"] += not receipt.accepted or receipt.clock_fault
            counts["misdated"] += receipt.clock_fault
            if json:
                print(dumps(receipt.model_dump(mode="json") | {"file": str(file)}))
            if not receipt.accepted:
                complain(_problem(file, receipt))
            advance(done, len(files))
        upkeep.catch_up(store)
        motor = queries.get_motor(store, name)
    if counts["misdated"]:
        complain(
            f"{count(counts['misdated'], 'file')} had times far outside this motor's history, which are kept but do "
            "not count. Set the logger's clock or, if old records are meant, give the files again with --backfill."
        )
    if not json:
        stored = [count(counts["stored"], "record")] * bool(counts["stored"] or not counts["readings"])
        stored += [count(counts["readings"], "reading")] * bool(counts["readings"])
        print(
            f"Stored {' and '.join(stored)}; {count(counts['duplicate'], 'duplicate')}, {counts['aside']:,} kept aside."
        )
        print(f"{motor.name}: {motor.state}. {motor.summary}")
    if counts["failed"]:
        raise typer.Exit(1)


@app.command()
def records(name: Name, limit: Limit = 20, json: JsonOption = False, database: Database = DEFAULT_DATABASE) -> None:
    """List a motor's newest records with their verdicts."""
    with open_store(database) as store:
        from interturn.fleet import queries

        page = queries.list_records(store, name, limit=limit, newest_first=True)
    items = page.items[::-1]
    if json:
        print_json(items)
    else:
        rows = (
            (
                when(r.time),
                "clock fault" if r.clock_fault else r.condition,
                r.verdict,
                r.cause or "-",
                r.phase or "-",
                percent(r.ampere_turns_pct),
            )
            for r in items
        )
        print_rows(("time", "condition", "verdict", "cause", "phase", "ampere-turns"), rows)
    say_if_cut(len(items), page.total)


@app.command()
def rescore(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="Motors. By default, all.")] = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Judge the stored history again, as after an upgrade."""
    with open_store(database) as store, progress("Re-scoring") as advance:
        from interturn.fleet import upkeep
        from interturn.parallel import Runner

        motors, changed = upkeep.rescore(store, names or (), runner=Runner(workers, scheduler), progress=advance)
    print(f"Re-scored {count(motors, 'motor')}; {count(changed, 'record')} changed.")
