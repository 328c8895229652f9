"""The recordings of a batch: those under a folder, or the rows of a manifest."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from interturn.batch.table import is_results
from interturn.core.data.dataset import Dataset, Entry
from interturn.core.errors import InputError
from interturn.core.findings.baseline import Baseline
from interturn.core.machine.motor import Motor
from interturn.io import is_recording
from interturn.io.manifest import read_manifest
from interturn.report.table import COLUMNS, Row, carried_names


@dataclass(frozen=True, eq=False)
class Folder:
    """Only the names are held, since a folder may have millions."""

    files: list[str]
    motor: Motor | None
    baseline: Baseline | None
    extra_columns: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.files)

    def entry(self, index: int) -> Entry:
        file = self.files[index]
        return Entry(Path(file).absolute(), file, motor=self.motor, baseline=self.baseline)

    def labels(self, index: int) -> Row:
        """The cells of a result's row that do not come from its diagnosis."""
        return {"source": self.files[index].encode(errors="backslashreplace").decode()}


class Manifest:
    """Its columns are carried into the results, renamed where a result has the same name."""

    def __init__(self, dataset: Dataset) -> None:
        self.entries = dataset.entries
        names = carried_names(dataset.columns, COLUMNS) | {"file": "source"}
        self._columns = {names[name]: cells for name, cells in dataset.columns.items()}
        if any(entry.motor_id for entry in self.entries):  # It may have stood under a heading such as Tag.
            self._columns.setdefault("motor_id", tuple(entry.motor_id or "" for entry in self.entries))
        self.extra_columns = tuple(name for name in self._columns if name != "source")

    def __len__(self) -> int:
        return len(self.entries)

    def entry(self, index: int) -> Entry:
        return self.entries[index]

    def labels(self, index: int) -> Row:
        """The cells of a result's row that do not come from its diagnosis."""
        return {name: cells[index] or None for name, cells in self._columns.items()}


def find_inputs(source: Path, *, motor: Motor | None, baseline: Baseline | None) -> Folder | Manifest:
    """List a folder or read a manifest. `motor` and `baseline` serve every recording that names none."""
    if not source.exists():
        raise InputError(f"There is no folder or manifest {source}. Check the path.")
    if not source.is_dir():
        return Manifest(read_manifest(source, motor=motor, baseline=baseline, missing_ok=True))
    files = list(_walk(str(source)))
    if not files:
        raise InputError(f"There are no recordings under {source}. Name another folder, or list them in a manifest.")
    return Folder(files, motor, baseline)


def _walk(root: str) -> Iterator[str]:
    """Every recording under a folder, in order of name. A linked folder is followed once."""

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot list {error.filename}: {error.strerror}. Give access to it, or use a manifest.")

    visited = set()
    for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        real = Path(folder).resolve()
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__MACOSX")))
        for name in sorted(names):
            path = Path(folder, name)
            if is_recording(path) and not is_results(path):
                yield str(path)
