"""Labels from a manifest: any column, or a ready target derived from several."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from interturn.core.data.dataset import Dataset
from interturn.core.errors import InputError
from interturn.core.machine.fault import CASES, severity_index
from interturn.core.types import FloatArray
from interturn.io.lists.rows import column_key, parse_number
from interturn.io.manifest import column_of
from interturn.methods.target import Target, Task

READY = (*CASES, "severity-index")

BLANK = "none"
_TURNS = ("turns", "shorted_turns")
_ZERO_IS_SOUND = ("faulty", "fault", "damaged", "shorted", *_TURNS, "shorted_pct", "ampere_turns_pct", "severity_index")
_FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_SOUND_WORDS = ("healthy", "sound", "undamaged", "normal", "no fault", "ok")
_NOUGHTS = ("0", "no", "false", BLANK)

Labels = NDArray[Any]


def read_target(
    dataset: Dataset, name: str, *, task: Task | None = None, sound: str | None = None
) -> tuple[Target, Labels]:
    """Return a target, and each row's value or index of its class.

    Text and 0/1 are classes and other numbers are regressed, unless `task` says otherwise.
    """
    ready = column_key(name).replace("_", "-")
    if column_key(name) in dataset.columns or ready not in READY:
        cells = _column(dataset, name)
    elif ready in CASES:
        return _case(dataset, ready, task)
    else:
        cells = tuple(map(repr, _severity_indices(dataset)))
    numbers = [_number(cell) for cell in cells]
    numeric = 2 * sum(number is not None for number in numbers) > sum(map(bool, cells))
    if task == "regress" or (numeric and (task is None or None not in numbers)):
        values = _numbers(dataset, name, cells, remedy="Give a number, or for classes set the task to classify.")
        if task == "regress" or (task is None and not set(values) <= {0, 1}):
            return _regressed(dataset, name, values, sound)
        texts = [f"{value + 0.0:.10g}" for value in values]
        return _classified(dataset, name, texts, sorted(set(texts), key=float), sound)
    texts = _texts(dataset, name, cells)
    by_size = [label for label in CASES.get(ready, ()) if label in texts]
    return _classified(dataset, name, texts, by_size + sorted(set(texts) - set(by_size)), sound)


def _column(dataset: Dataset, name: str) -> tuple[str, ...]:
    try:
        return column_of(dataset, name)
    except InputError as error:
        raise InputError(f"{error} The ready targets are {', '.join(READY)}.") from error


def _number(text: str) -> float | None:
    try:
        value = parse_number(text)
    except InputError:
        return None
    return value if np.isfinite(value) else None


def _numbers(dataset: Dataset, name: str, cells: Sequence[str], *, remedy: str) -> FloatArray:
    values = [_number(cell) for cell in cells]
    for entry, cell, value in zip(dataset.entries, cells, values, strict=True):
        if value is None:
            found = f"'{cell}', not a number" if cell else "blank"
            raise InputError(f"{entry.place}: {name} is {found}. {remedy}")
    return np.array(values)


def _texts(dataset: Dataset, name: str, cells: Sequence[str]) -> list[str]:
    """Spell each class one way. A blank is a class, as a sound motor has no phase, unless it looks forgotten."""
    spelling = {cell.casefold(): cell for cell in sorted(set(cells), reverse=True)}
    faulty = _faulty(dataset)
    for row, cell in enumerate(cells):
        if not cell and (any(word in spelling for word in _SOUND_WORDS) or (faulty is not None and faulty[row])):
            raise InputError(f"{dataset.entries[row].place}: {name} is blank. Fill it in, or delete the row.")
    return [spelling[cell.casefold()] or spelling.get(BLANK, BLANK) for cell in cells]


def _regressed(dataset: Dataset, name: str, values: FloatArray, sound: str | None) -> tuple[Target, Labels]:
    _refuse_constant(dataset, name, values.tolist())
    stated = _sound(dataset, name, [f"{value + 0.0:.10g}" for value in values], sound)
    lowest = 0.0 if values.min() >= 0 else None
    return Target(name=name, task="regress", sound=stated and float(stated), lowest=lowest), values


def _classified(
    dataset: Dataset, name: str, texts: Sequence[str], classes: Sequence[str], sound: str | None
) -> tuple[Target, Labels]:
    _refuse_constant(dataset, name, texts)
    if len(classes) > max(20, len(texts) / 2):
        raise InputError(f"{name} has {len(classes)} classes in {len(texts)} rows. Choose a label that rows share.")
    stated = _sound(dataset, name, texts, sound)
    ordered = tuple(sorted(classes, key=lambda label: label != stated))
    target = Target(name=name, task="classify", classes=ordered, sound=stated)
    return target, np.array([ordered.index(text) for text in texts])


def _refuse_constant(dataset: Dataset, name: str, values: Sequence[object]) -> None:
    if len(set(values)) < 2:
        raise InputError(
            f"{name} has only one class in {dataset.source}: every row is '{values[0]}'. Add rows of another."
        )


def _sound(dataset: Dataset, name: str, texts: Sequence[str], stated: str | None) -> str | None:
    """Find the label of a winding with no short: as stated, as other columns show, or as its name makes plain."""
    spelling = {text.casefold(): text for text in texts}
    if stated is not None:
        number = _number(stated)
        key = stated.strip().casefold() if number is None else f"{number + 0.0:.10g}"
        if key not in spelling:
            raise InputError(f"No row has {name} = '{stated}'. Use one of {', '.join(sorted(spelling)[:12])}.", "sound")
        return spelling[key]
    faulty = _faulty(dataset)
    if faulty is not None:
        of_sound, of_faulty = ({t for t, f in zip(texts, faulty, strict=True) if f == side} for side in (False, True))
        return of_sound.pop() if len(of_sound) == 1 and not of_sound & of_faulty else None
    key = column_key(name)
    # Phases may be numbered from 0, so there only a blank is plain.
    noughts = _NOUGHTS if key in (*_ZERO_IS_SOUND, "short", "severity") else (BLANK,) if key == "phase" else ()
    words = _SOUND_WORDS + noughts
    return next((spelling[word] for word in words if word in spelling), None)


def _faulty(dataset: Dataset) -> list[bool] | None:
    """Which rows have a short, if a column of numbers or flags says so."""
    for name in _ZERO_IS_SOUND:
        numbers = [_number(cell) for cell in _unflagged(dataset.columns.get(name, [""]))]
        if None not in numbers:
            return [number != 0 for number in numbers]
    return None


def _unflagged(cells: Sequence[str]) -> list[str]:
    """Spell a spreadsheet's TRUE and FALSE, or yes and no, as 1 and 0."""
    return [_FLAGS.get(cell.casefold(), cell) for cell in cells]


def _first_of(dataset: Dataset, names: Sequence[str], target: str) -> tuple[str, FloatArray]:
    name = next((name for name in names if name in dataset.columns), None)
    if name is None:
        raise InputError(
            f"{dataset.source} has no column '{names[0]}', which the target {target} needs. "
            f"Add it, or choose one of {', '.join(dataset.columns)}.",
            "target",
        )
    cells = dataset.columns[name]
    values = _numbers(dataset, name, _unflagged(cells) if name == "faulty" else cells, remedy="Give a number.")
    if values.min() < 0:
        raise InputError(f"{dataset.entries[values.argmin()].place}: {name} is negative. Write 0 for a sound motor.")
    return name, values


def _case(dataset: Dataset, name: str, task: Task | None) -> tuple[Target, Labels]:
    if task == "regress":
        raise InputError(f"{name} is a set of classes. Leave out the task, or regress the column turns.", "task")
    _, turns = _first_of(dataset, (*_TURNS, "faulty") if name == "case-1" else _TURNS, name)
    classes = list(CASES[name])
    texts = [classes[index] for index in np.searchsorted(list(CASES[name].values()), turns)]
    sound = classes[0] if classes[0] in texts else None
    return _classified(dataset, name, texts, [label for label in classes if label in texts], sound)


def _severity_indices(dataset: Dataset) -> list[float]:
    name, shorted = _first_of(dataset, ("shorted_pct", *_TURNS), "severity-index")
    _, loop_a = _first_of(dataset, ("loop_current_a",), "severity-index")
    indices = []
    for entry, amount, current_a in zip(dataset.entries, shorted, loop_a, strict=True):
        whole = 100 if name == "shorted_pct" else entry.motor and entry.motor.turns_per_phase
        if not (entry.motor and isinstance(whole, int)):
            needed = "rated current" if name == "shorted_pct" else "rated current and turns_per_phase"
            raise InputError(
                f"{entry.place}: the severity index needs the motor's {needed}. Give its nameplate.", "motor"
            )
        indices.append(float(severity_index(amount / whole, current_a, entry.motor.rated_current_a)))
    return indices
