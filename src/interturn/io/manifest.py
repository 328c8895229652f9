"""Read a manifest: a table with a row for each recording."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

from interturn.core.data.dataset import Dataset, Entry
from interturn.core.data.recording import Kind, Recording
from interturn.core.errors import InputError
from interturn.core.findings.baseline import Baseline, load_baseline
from interturn.core.machine.motor import Motor
from interturn.core.support.files import PathLike
from interturn.core.support.times import parse_time, parse_times
from interturn.io.channels.roles import require_roles
from interturn.io.lists.nameplates import Nameplates, within
from interturn.io.lists.rows import Row, column_key, parse_number, read_rows
from interturn.io.profile import Profile, combine
from interturn.io.reading import read, read_pieces

Value = TypeVar("Value")
_FILE_COLUMNS = ("file", "filename", "file_name", "recording", "path")
_DATE_COLUMNS = ("date", "test_date", "visit_date", "date_of_test", "date_time", "datetime", "timestamp")


def read_manifest(
    path: PathLike,
    *,
    motor: Motor | None = None,
    baseline: Baseline | None = None,
    missing_ok: bool = False,
    dated: bool = False,
) -> Dataset:
    """Read and check a manifest, without opening its recordings.

    `motor` and `baseline` serve the rows that name none. With `missing_ok`, a row may name a file that is not there.
    `dated` is for a route: times are dates, also under a heading such as "Date", and "Motor" may head the tags.
    """
    rows = read_rows(path, required=(_FILE_COLUMNS,))
    file = next((key for key in _FILE_COLUMNS if rows and key in rows[0]), "file")
    folder = Path(path).absolute().parent
    nameplates = Nameplates(rows, folder, default=motor, beside_labels=True, tagged=dated)
    tag = next((key for key in ("motor_id", *nameplates.tag_columns) if rows and key in rows[0]), "")
    baselines = cache(lambda name: load_baseline(within(folder, name)))
    entries = []
    for row, time in zip(rows, _times(path, rows, dated), strict=True):
        place = f"{path}, row {row.line}"
        try:
            entry = Entry(
                path=_recording(folder, row[file], missing_ok),
                place=place,
                rate_hz=_cell(row, "rate_hz", parse_rate),
                channels=row.get("channels") or None,
                start_s=_cell(row, "start_s", parse_number),
                end_s=_cell(row, "end_s", parse_number),
                kind=_cell(row, "kind", _kind) or "waveform",
                motor=nameplates.motor(row),
                baseline=_cell(row, "baseline", baselines) or baseline,
                motor_id=" ".join(row.get(tag, "").split()) or None,
                time=time,
                simulated=row.get("origin", "").lower().startswith(("sim", "synth")),
                scale=_cell(row, "scale", _scale),
            )
        except InputError as error:
            raise InputError(f"{place}: {error.message}") from error
        entries.append(entry)
    columns = {"file" if key == file else key: tuple(row[key] for row in rows) for first in rows[:1] for key in first}
    return Dataset(str(path), tuple(entries), columns)


def read_listed(entry: Entry, profile: Profile) -> Iterator[Recording]:
    """Read the stretch that an entry names, in pieces if it is long. Its own options win over the profile's."""
    reading = combine(profile, entry.rate_hz, entry.channels, entry.kind, entry.scale)
    if entry.start_s is None and entry.end_s is None:
        return map(require_roles, read_pieces(entry.path, profile=reading))
    return iter([require_roles(read(entry.path, profile=reading).between(entry.start_s, entry.end_s))])


def column_of(dataset: Dataset, name: str) -> tuple[str, ...]:
    """Return a column by its name as a user would type it."""
    if column_key(name) not in dataset.columns:
        raise InputError(f"{dataset.source} has no column '{name}'. Use one of {', '.join(dataset.columns)}.")
    return dataset.columns[column_key(name)]


def _recording(folder: Path, name: str, missing_ok: bool) -> Path:
    if not name:
        raise InputError("its file is blank. Name the recording, or delete the row.")
    try:
        return within(folder, name).resolve(strict=not missing_ok)
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"there is no file {name[:200]}. Give its path from the manifest's folder.") from error


def _cell(row: Row, column: str, parse: Callable[[str], Value]) -> Value | None:
    try:
        return parse(row[column]) if row.get(column) else None
    except InputError as error:
        raise InputError(f"in column {column}, {error.message}") from error


def parse_rate(text: str) -> float:
    """Read a sample rate in hertz from a cell such as "5000" or "12.8 kHz"."""
    if typed := re.fullmatch(r"(?i)(.*\d) ?(k?)(?:hz|sa?/s|sps)", text):
        return 1000 * parse_number(typed[1]) if typed[2] else parse_rate(typed[1])
    if re.fullmatch(r"\d\d?\.\d{3}", text):
        raise InputError(f"{text} could have a thousands point. Write the rate without one, such as 5000.")
    return parse_number(text)


@lru_cache(maxsize=256)
def _scale(text: str) -> str:
    combine(None, None, None, "waveform", text)  # Refuse it now, and not after a long run.
    return text


def _kind(text: str) -> Kind:
    if text.lower() not in ("waveform", "cycle"):
        raise InputError(f"'{text}' is not known. Write waveform or cycle.")
    return "cycle" if text.lower() == "cycle" else "waveform"


def _times(path: PathLike, rows: Sequence[Row], dated: bool) -> list[datetime | None]:
    """Parse the column as a whole, since one date can settle the order of day and month for the rest."""
    date = next((key for key in _DATE_COLUMNS if dated and rows and key in rows[0]), "")
    texts = {row.line: text for row in rows if (text := _date_and_time(row.get(date, ""), row.get("time", "")))}
    # A spreadsheet's count of days has five digits, and is a date where dates are wanted.
    count = r"\d{1,4}(\.\d+)?" if dated else r"\d{1,10}(\.\d+)?"
    if all(re.fullmatch(count, text) for text in texts.values()):
        # A count of seconds, minutes or days. Only the order matters.
        times = [datetime.fromtimestamp(float(text), UTC) for text in texts.values()]
    else:
        try:
            times = parse_times(texts.values())
        except InputError as error:
            culprits = (line for line, text in texts.items() if text in error.message and not _is_time(text))
            line = next(culprits, next(iter(texts)))
            raise InputError(f"{path}, row {line}: in column {date or 'time'}, {error.message}") from error
    by_line = dict(zip(texts, times, strict=True))
    return [by_line.get(row.line) for row in rows]


def _date_and_time(date: str, time: str) -> str:
    """Join a date to the time of day beside it. A workbook gives a date a midnight, and a time of day a date."""
    if date and (clock := re.fullmatch(r"(?i)(?:1899-12-3[01][ T])?(\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?)", time)):
        return f"{re.sub(r'[ T]00:00(:00)?$', '', date)} {clock[1]}"
    return date or time


def _is_time(text: str) -> bool:
    try:
        parse_time(text)
    except InputError:
        return False
    return True
