"""Asset lists: one motor a row, with its nameplate or the name of a motor file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from interturn.core.errors import InputError
from interturn.core.machine.nameplate import RATINGS
from interturn.core.support.files import PathLike
from interturn.core.support.settings import FieldError, listed, validated
from interturn.fleet.types import Asset
from interturn.io.lists.nameplates import TAG_COLUMNS, Nameplates
from interturn.io.lists.rows import Row, parse_number, read_rows
from interturn.io.manifest import parse_rate
from interturn.io.profile import combine

_NAMES = ("name", *TAG_COLUMNS, "motor_name", "id")
_HEADINGS = {
    "bus": ("bus", "supply_bus"),
    "note": ("note", "notes"),
    "kind": ("kind",),
    "rate_hz": ("rate_hz", "sample_rate", "sample_rate_hz"),
    "channels": ("channels",),
    "scale": ("scale",),
    "warning_pct": ("warning_pct", "warning_level", "warning_level_pct"),
    "critical_pct": ("critical_pct", "critical_level", "critical_level_pct"),
}
_FROM_TEXT: dict[str, Callable[[str], object]] = {
    "kind": str.lower,
    "rate_hz": parse_rate,
    **dict.fromkeys(("warning_pct", "critical_pct"), lambda text: parse_number(text.removesuffix("%"))),
}
_SHOWN_PROBLEMS = 3


@dataclass(frozen=True)
class ListedRow:
    """A row of an asset list, with either its `asset` or its `problem` in plain words."""

    line: int
    name: str
    asset: Asset | None = None
    problem: str = ""


@dataclass(frozen=True)
class Preview:
    """What importing a list would do."""

    rows: list[ListedRow]
    understood: dict[str, str]
    """For each heading that was understood, the field of `Asset` or `Motor` that it fills."""
    further: list[str]
    """The other headings. Their cells are kept with each motor as text."""


def make_asset(**fields: object) -> Asset:
    """Build an asset from values or from typed text, in which a blank counts as left out.

    Raises `FieldError`, with a sentence for each field at fault.
    """
    values: dict[str, object] = {}
    wrong: dict[str, str] = {}
    for key, value in fields.items():
        if isinstance(value, str) and not value.strip():
            continue
        try:
            values[key] = _checked(key, value)
        except InputError as error:
            wrong[key] = error.message
    sentences = [f"Correct {key}: {message}" for key, message in wrong.items()]
    try:
        asset = validated(Asset, values)
    except FieldError as error:
        wrong, sentences = error.fields | wrong, [error.message, *sentences]
    if wrong:
        raise FieldError(" ".join(sentences), next(iter(wrong)) or None, wrong)
    return asset


def _checked(key: str, value: object) -> object:
    if not isinstance(value, str):
        return value
    if key in ("channels", "scale"):  # Refuse them now, and not with every record.
        combine(None, None, value if key == "channels" else None, "waveform", value if key == "scale" else None)
    return _FROM_TEXT[key](value.strip()) if key in _FROM_TEXT else value


def preview_assets(file: PathLike | bytes) -> Preview:
    """Read a list row by row. Only a file that is no list at all is refused. One given as bytes cannot name files."""
    label = _label(file)
    rows = read_rows(file, required=((*_NAMES, "motor"),), name=label)
    if not rows:
        raise InputError(f"There is no motor in {label}. Put one in each row below the header.")
    nameplates = Nameplates(rows, None if isinstance(file, bytes) else Path(file).parent)
    headings = rows[0].headings
    aliases = {"name": (*_NAMES, *nameplates.tag_columns), **_HEADINGS}
    columns = {field: key for field, keys in aliases.items() for key in reversed(keys) if key in headings}
    # "Critical" alone is as likely to rank the motor as to set its alarm.
    columns = {f"{key}_pct": key for key in ("warning", "critical") if "%" in headings.get(key, "")} | columns
    if "name" not in columns:
        raise InputError(f"Nothing tells the motors in {label} apart. Add a column headed Tag or Name.")
    understood = {key: field for field, key in columns.items()} | ({"motor": "motor"} if nameplates.names_files else {})
    understood |= {key: under.key for key, under in nameplates.columns.items()}
    further = [key for key in headings if key not in understood]

    first_lines: dict[str, int] = {}
    found = []
    for row in rows:
        name = row[columns["name"]]
        try:
            if name and first_lines.setdefault(name, row.line) != row.line:
                raise InputError(f"{name!r} is also on line {first_lines[name]}. Give each motor one row.")
            found.append(ListedRow(row.line, name, _asset(row, columns, further, nameplates)))
        except InputError as error:
            found.append(ListedRow(row.line, name, problem=error.message))
    fields = {heading: understood[key] for key, heading in headings.items() if key in understood}
    return Preview(found, fields, [headings[key] for key in further])


def _asset(row: Row, columns: Mapping[str, str], further: list[str], nameplates: Nameplates) -> Asset:
    if (motor := nameplates.motor(row)) is None:
        raise InputError(f"It has no nameplate. Fill in {listed(list(RATINGS))}, or name a motor file.")
    cells = {field: row[key] for field, key in columns.items()}
    return make_asset(motor=motor, columns={key: row[key] for key in further if row[key]}, **cells)


def read_assets(file: PathLike | bytes) -> list[Asset]:
    """Read a list whole, or refuse it whole."""
    return sound_assets(preview_assets(file), _label(file))


def sound_assets(preview: Preview, label: str) -> list[Asset]:
    """Return the assets of a list, or tell of its first problems if it has any."""
    if problems := [f"Line {row.line}: {row.problem}" for row in preview.rows if row.problem]:
        more = f" And {len(problems) - _SHOWN_PROBLEMS} more." * (len(problems) > _SHOWN_PROBLEMS)
        raise InputError(f"Nothing was read from {label}. {' '.join(problems[:_SHOWN_PROBLEMS])}{more}")
    return [row.asset for row in preview.rows if row.asset]


def _label(file: PathLike | bytes) -> str:
    return "the asset list" if isinstance(file, bytes) else str(file)
