"""From a manifest's rows to motors and their visits, without opening a recording."""

import statistics
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from interturn.core.data.dataset import Dataset, Entry
from interturn.core.errors import InputError
from interturn.core.machine.motor import Motor
from interturn.core.machine.nameplate import RATINGS, is_stated
from interturn.core.support.files import PathLike
from interturn.core.support.times import time_in_name
from interturn.fleet.types import Asset
from interturn.io.manifest import read_manifest

ONE_VISIT = timedelta(hours=12)
"""Recordings of a motor that are no further apart than this were made with the clamps left on."""
MISSED_SHARE = 2 / 3
"""A motor has missed the newest round when its last visit is older by this share of the site's usual interval."""
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DESCRIPTIONS = ("description", "name", "motor_name")
_COMMENTS = ("comment", "comments", "note", "notes", "remarks")
_REWOUND = ("rewound", "replaced", "repaired")


@dataclass(frozen=True)
class Listed:
    """One row of the manifest."""

    entry: Entry
    cells: Mapping[str, str]

    @property
    def file(self) -> str:
        return self.cells["file"]

    @property
    def comment(self) -> str:
        return _first_of(self.cells, _COMMENTS)

    @property
    def rewound(self) -> bool:
        cells = (self.cells.get(key, "") for key in _REWOUND)
        return any(is_stated(cell) and cell.lower() not in ("no", "n", "false", "0") for cell in cells)


@dataclass(frozen=True)
class Visit:
    """The recordings that were made of one motor on one occasion."""

    time: datetime
    rows: tuple[Listed, ...]
    number: int | None = None
    """Set where the manifest has no dates, and `time` only orders the visits."""

    @property
    def label(self) -> str:
        return f"visit {self.number}" if self.number else f"{self.time.day} {self.time:%b %Y}"

    @property
    def motor(self) -> Motor | None:
        return self.rows[0].entry.motor

    @property
    def rewound(self) -> bool:
        """Whether the winding was renewed before it, so that the earlier visits are no reference."""
        return any(row.rewound for row in self.rows)


@dataclass(frozen=True)
class Plan:
    """One motor of a route, with its visits in order of time."""

    motor_id: str
    visits: tuple[Visit, ...] = ()
    description: str = ""
    missed: bool = False
    """Whether the site has had a round since its last visit."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The further columns of its row in an asset list."""


def plan_route(manifest: PathLike, *, motor: Motor | None = None, assets: Sequence[Asset] = ()) -> list[Plan]:
    """Read a route's manifest. `assets` give nameplates by tag, and `motor` serves those that still have none."""
    dataset = read_manifest(manifest, motor=motor, missing_ok=True, dated=True)
    rows = _dated(dataset)
    _refuse_repeats(rows)
    known = {_key(asset.name): asset for asset in assets}
    by_motor: dict[str, list[Listed]] = {}
    for row in rows:
        if not row.entry.motor_id:
            raise InputError(f"{row.entry.place} does not say which motor it is. Put its tag in a column headed Tag.")
        by_motor.setdefault(_key(row.entry.motor_id), []).append(row)
    plans = [_plan(own, known.get(key), motor) for key, own in by_motor.items()]
    unvisited = (asset for key, asset in known.items() if key not in by_motor)
    return _with_missed(plans) + [
        Plan(asset.name, (), _description([], asset), True, asset.columns) for asset in unvisited
    ]


def _key(tag: str) -> str:
    """Tags are typed afresh at each visit, so case, spaces and the kind of dash do not tell two motors apart."""
    letters = unicodedata.normalize("NFKC", tag).casefold()
    return "".join("-" if unicodedata.category(letter) == "Pd" else letter for letter in "".join(letters.split()))


def _first_of(cells: Mapping[str, str], keys: Iterable[str]) -> str:
    return next((cells[key] for key in keys if cells.get(key)), "")


def _dated(dataset: Dataset) -> list[Listed]:
    """Give every row a time: its own, the date in its file's name, or failing all of those its place in the list."""
    rows = [
        Listed(entry, {name: cells[index] for name, cells in dataset.columns.items()})
        for index, entry in enumerate(dataset.entries)
    ]
    times = [row.entry.time or time_in_name(row.file) for row in rows]
    if None in times and any(row.entry.time for row in rows):
        raise InputError(f"{rows[times.index(None)].entry.place} has no date. Give the date of that visit.")
    if None in times:
        times = [_EPOCH + timedelta(microseconds=index) for index in range(len(rows))]
    return [replace(row, entry=replace(row.entry, time=time)) for row, time in zip(rows, times, strict=True)]


def _refuse_repeats(rows: Iterable[Listed]) -> None:
    """A row that was copied for a new visit, with its file left unchanged, would report the old state as the new."""
    first: dict[object, Listed] = {}
    for row in rows:
        entry = row.entry
        earlier = first.setdefault((entry.path, entry.channels, entry.start_s, entry.end_s), row)
        if earlier is not row:
            raise InputError(
                f"{entry.place} names the same recording as {earlier.entry.place.rpartition(', ')[2]}, {row.file}. "
                "Give each visit its own file, or delete the row."
            )


def _time(row: Listed) -> datetime:
    return row.entry.time or _EPOCH


def _plan(rows: list[Listed], asset: Asset | None, default: Motor | None) -> Plan:
    motor_id = asset.name if asset else str(rows[0].entry.motor_id)
    rows = _completed(sorted(rows, key=_time), asset, default)
    counted = _time(rows[-1]).year == _EPOCH.year
    groups = [[rows[0]]]
    for before, row in pairwise(rows):
        if _time(row) - _time(before) > (timedelta() if counted else ONE_VISIT):
            groups.append([])
        groups[-1].append(row)
    visits = [Visit(_time(group[0]), tuple(group), n if counted else None) for n, group in enumerate(groups, 1)]
    renewed = {id(visit.rows[0]) for visit in visits if visit.rewound}
    for before, row in pairwise(rows):
        if id(row) not in renewed and (changed := _changed_rating(before.entry.motor, row.entry.motor)):
            raise InputError(
                f"{row.entry.place} gives {motor_id} another {changed} than {before.entry.place.rpartition(', ')[2]}. "
                "Correct it or, if the motor was exchanged, write yes in a column headed Replaced."
            )
    return Plan(motor_id, tuple(visits), _description(rows, asset), columns=asset.columns if asset else {})


def _completed(rows: list[Listed], asset: Asset | None, default: Motor | None) -> list[Listed]:
    """A row without a nameplate takes it, and the reading options that it lacks, from the last row that has one.

    Before any such row, the asset list serves, or else the first row that has one.
    """
    model: Entry | Asset | None = asset or next((row.entry for row in rows if row.entry.motor is not default), None)
    completed = []
    for row in rows:
        entry = row.entry
        if entry.motor is not default:
            model = entry
        elif model:
            entry = replace(
                entry,
                motor=model.motor,
                scale=entry.scale or model.scale,
                channels=entry.channels or model.channels,
                rate_hz=entry.rate_hz or model.rate_hz,
                kind=entry.kind if row.cells.get("kind") else model.kind,
            )
        completed.append(replace(row, entry=entry))
    return completed


def _changed_rating(before: Motor | None, now: Motor | None) -> str | None:
    return next((key for key in RATINGS if getattr(before, key, None) != getattr(now, key, None)), None)


def _description(rows: Sequence[Listed], asset: Asset | None) -> str:
    sources = [*(row.cells for row in reversed(rows)), *([asset.columns] if asset else [])]
    tags = {row.entry.motor_id for row in rows}  # "Name" may head the tags themselves.
    found = (cells[key] for cells in sources for key in _DESCRIPTIONS if cells.get(key) and cells[key] not in tags)
    return next(found, asset.note if asset else "")


def _with_missed(plans: list[Plan]) -> list[Plan]:
    gaps = [later.time - earlier.time for plan in plans for earlier, later in pairwise(plan.visits)]
    newest = max(plan.visits[-1].time for plan in plans)
    if not gaps or newest - _EPOCH < timedelta(seconds=1):  # The order of the rows tells nothing of rounds.
        return plans
    overdue = MISSED_SHARE * statistics.median_low(gaps)
    return [replace(plan, missed=newest - plan.visits[-1].time > overdue) for plan in plans]
