"""From a manifest to a table of features, the same way for every method."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from interturn.core.data.dataset import Dataset, Entry
from interturn.core.data.earlier import earlier_rows
from interturn.core.data.recording import CURRENTS, Recording
from interturn.core.errors import AdvisedError, InputError
from interturn.core.findings.method import Observation
from interturn.core.types import BoolArray, FloatArray, IntArray
from interturn.diagnosis import observe
from interturn.io import read, require_roles
from interturn.methods.extractor import Conditions, Extractor, Rows
from interturn.parallel import Runner

Progress = Callable[[int, int], None]

IN_PROCESS = Runner(1)
ROWS_WORTH_A_POOL = 200


def no_progress(done: int, total: int) -> None:
    """Report nothing."""


def runner_for(runner: Runner, dataset: Dataset) -> Runner:
    """Keep a small manifest in this process, unless workers were asked for: starting them would take longer."""
    return IN_PROCESS if runner == Runner(None) and len(dataset) < ROWS_WORTH_A_POOL else runner


@dataclass(frozen=True, eq=False)
class Measured:
    """What came of one manifest row: its features, or why there are none."""

    conditions: Conditions | None = None
    extractor: Extractor | None = None
    rows: Rows | None = None
    refusal: str = ""


@dataclass(frozen=True, eq=False)
class Table:
    """The features of a manifest, by case.

    A case is what is scored: a manifest row, or one current of it. It has a row of features for each of its windows,
    and none if it was refused.
    """

    dataset: Dataset
    extractor: Extractor
    measured: tuple[Measured, ...]
    """By manifest row."""
    names: tuple[str, ...]
    """The features that every usable row has, before history is added."""
    entry: IntArray
    """The manifest row of each case."""
    parts: tuple[str, ...]
    windows: tuple[FloatArray, ...]

    def __len__(self) -> int:
        return len(self.entry)

    @cached_property
    def usable(self) -> BoolArray:
        return np.array([len(rows) > 0 for rows in self.windows])

    @property
    def refused(self) -> list[str]:
        """A line for each manifest row that gave no features."""
        pairs = zip(self.dataset.entries, self.measured, strict=True)
        return [f"{entry.place}: {item.refusal}" for entry, item in pairs if item.refusal]

    @property
    def notes(self) -> list[str]:
        counts = Counter(note for item in self.measured if item.rows for note in item.rows.notes)
        notes = [
            f"{note.removesuffix('.')} ({count} of {len(self.measured)} rows)." for note, count in counts.most_common(5)
        ]
        offered = max(len(item.rows.names) for item in self.measured if item.rows)
        if offered > len(self.names):
            notes.append(f"Only the {len(self.names)} features that every row gives were used, of {offered}.")
        unused = _uneven(self.dataset)
        return notes + [f"Only some rows name a {name}, so none was used. Give one for the rest." for name in unused]

    def account(self, grouping: str) -> list[str]:
        """Return the lines that head a comparison: what was scored, in which groups, and what was assumed."""
        rows, simulated = len(self.dataset), self.dataset.simulated_rows
        scored = f"{rows - simulated:,} measured and {simulated:,} simulated rows"
        currents = f", as {len(self):,} currents" if len(self) != rows else ""
        refused = [f"Refused, and scored with the constant guess: {line}" for line in self.refused]
        return [f"{Path(self.dataset.source).name}: {scored}{currents}, in {grouping}.", *self.notes, *refused]

    def design(self, cases: IntArray) -> tuple[tuple[str, ...], FloatArray, IntArray]:
        """Return the names and rows of features of some cases, and for each row its position in `cases`.

        History is drawn from these cases alone, so it never crosses a split.
        """
        owners = np.repeat(np.arange(len(cases)), [len(self.windows[case]) for case in cases])
        if not (self.extractor.HISTORY and owners.size):
            return self.names, np.concatenate([self.windows[case] for case in cases]), owners
        earlier = self._histories(np.unique(self.entry[cases]).tolist())
        rows = [
            self.extractor.with_history(dict(zip(self.names, row, strict=True)), earlier.get(self.entry[case], ()))
            for case in cases
            for row in self.windows[case].tolist()
        ]
        return tuple(rows[0]), np.array([[row[name] for name in rows[0]] for row in rows]), owners

    def _histories(self, rows: Iterable[int]) -> dict[int, list[dict[str, float]]]:
        """For each row, the features of the same motor's strictly earlier rows, oldest first."""
        own = {row: found.mean() for row in rows if (found := self.measured[row].rows)}
        earlier = earlier_rows(self.dataset.entries, own, self.extractor.HISTORY)
        return {row: [own[other] for other in others] for row, others in earlier.items()}


def read_entry(entry: Entry, *, currents_only: bool = False) -> Recording:
    """Read the stretch of a file that a manifest row names."""
    try:
        recording = require_roles(
            read(entry.path, rate_hz=entry.rate_hz, channels=entry.channels, kind=entry.kind, scale=entry.scale)
        )
    except InputError as error:
        hint = f" In a manifest, use the column {error.parameter}." if error.parameter else ""
        hint += f" For example: {error.example}" if isinstance(error, AdvisedError) else ""
        raise InputError(f"{entry.place}: {error.message}{hint}") from error
    if (entry.start_s or 0) >= recording.duration_s:
        raise InputError(f"{entry.place}: start_s is past the end, at {recording.duration_s:g} s. Correct it.")
    if currents_only:
        kept = tuple(item for item in recording.channels if item.role in (*CURRENTS, "id", "iq", "theta"))
        recording = replace(recording, channels=kept, commanded_voltages=False)
    return recording.between(entry.start_s, entry.end_s)


def observe_entry(entry: Entry, *, currents_only: bool = False) -> Observation:
    """Read a manifest row and check it, as `diagnose` would."""
    return observe(read_entry(entry, currents_only=currents_only), motor=entry.motor, baseline=entry.baseline)


def _measure(entry: Entry, *, extractor: Extractor, adapt: bool, currents_only: bool) -> Measured:
    recording = read_entry(entry, currents_only=currents_only)
    try:
        observation = observe(recording, motor=entry.motor, baseline=entry.baseline)
        conditions = Conditions.of(observation)
        extractor = extractor.adapted([conditions]) if adapt else extractor
        rows = extractor.extract(observation)
    except InputError as error:
        return Measured(refusal=error.message)
    if not np.isfinite(rows.values).all():
        return Measured(refusal="Some of its features are not finite. Check its channels.")
    return Measured(conditions, extractor, rows)


def build_table(
    dataset: Dataset,
    extractor: Extractor,
    *,
    currents_only: bool = False,
    runner: Runner = IN_PROCESS,
    progress: Progress = no_progress,
) -> Table:
    """Read and measure every row. An unreadable file stops it; an unusable recording is kept, marked as refused."""
    entries = list(_levelled(dataset))
    runner = runner_for(runner, dataset)
    measure = partial(_measure, currents_only=currents_only)
    measured = []
    for item in runner.map(partial(measure, extractor=extractor, adapt=True), entries):
        measured.append(item)
        progress(len(measured), len(dataset))
    seen = [item.conditions for item in measured if item.conditions]
    if seen:
        # Each row was measured with the settings that suit it alone. In a mixed manifest some must be done again.
        extractor = extractor.adapted(seen)
        stale = [row for row, item in enumerate(measured) if item.rows and item.extractor != extractor]
        again = runner.map(partial(measure, extractor=extractor, adapt=False), [entries[row] for row in stale])
        for row, item in zip(stale, again, strict=True):
            measured[row] = item
    return _assemble(dataset, extractor, measured)


def _levelled(dataset: Dataset) -> Iterator[Entry]:
    """Leave out a nameplate or baseline that only some rows have, as features are scaled by them."""
    uneven = _uneven(dataset)
    for entry in dataset.entries:
        yield replace(
            entry,
            motor=None if "motor" in uneven else entry.motor,
            baseline=None if "baseline" in uneven else entry.baseline,
        )


def _uneven(dataset: Dataset) -> list[str]:
    return [name for name in ("motor", "baseline") if len({getattr(e, name) is None for e in dataset.entries}) > 1]


def _assemble(dataset: Dataset, extractor: Extractor, measured: Sequence[Measured]) -> Table:
    found = [item.rows for item in measured if item.rows]
    if 2 * len(found) < len(measured):
        row = next(row for row, item in enumerate(measured) if item.refusal)
        raise InputError(
            f"Only {len(found)} of the {len(measured)} rows are usable. "
            f"{dataset.entries[row].place}: {measured[row].refusal}"
        )
    common = set.intersection(*map(set, {rows.names for rows in found}))
    names = tuple(name for name in found[0].names if name in common)
    if not names:
        raise InputError(f"The rows of {dataset.source} share no features. Give them all the same channels.")
    usual_parts = Counter(rows.parts for rows in found).most_common(1)[0][0]
    entry, parts, windows = list[int](), list[str](), list[FloatArray]()
    for row, item in enumerate(measured):
        rows = item.rows or Rows(names, np.empty((len(usual_parts), 0, len(names))), usual_parts)
        entry += [row] * len(rows.parts)
        parts += rows.parts
        windows += list(rows.values[..., [rows.names.index(name) for name in names]])
    return Table(dataset, extractor, tuple(measured), names, np.array(entry), tuple(parts), tuple(windows))
