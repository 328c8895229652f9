"""A manifest: recordings with their labels and groups."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from interturn.core.data.recording import Kind
from interturn.core.errors import InputError
from interturn.core.findings.baseline import Baseline
from interturn.core.machine.motor import Motor


@dataclass(frozen=True)
class Entry:
    """One row of a manifest: where a recording is, and how to read it."""

    path: Path
    place: str
    """Names the row in messages, such as "bench.csv, row 7"."""
    rate_hz: float | None = None
    channels: str | None = None
    start_s: float | None = None
    end_s: float | None = None
    kind: Kind = "waveform"
    motor: Motor | None = None
    baseline: Baseline | None = None
    motor_id: str | None = None
    time: datetime | None = None
    simulated: bool = False
    scale: str | None = None

    def __post_init__(self) -> None:
        if self.rate_hz is not None and not self.rate_hz > 0:
            raise InputError(f"a rate_hz of {self.rate_hz:g} is impossible. Give a positive one.")
        start_s = self.start_s or 0.0
        if start_s < 0 or (self.end_s is not None and self.end_s <= start_s):
            raise InputError("start_s and end_s name no stretch. Give seconds from the first sample, in order.")


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows of a manifest. `columns` holds every column as text, by its name in lower case with underscores."""

    source: str
    entries: tuple[Entry, ...]
    columns: Mapping[str, tuple[str, ...]]

    def __post_init__(self) -> None:
        if not self.entries:
            raise InputError(f"{self.source} lists no recordings. Give one row for each, under a 'file' heading.")
        if any(len(values) != len(self.entries) for values in self.columns.values()):
            raise InputError(f"The columns of {self.source} differ in length. Give one value for each recording.")

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def simulated_rows(self) -> int:
        return sum(entry.simulated for entry in self.entries)

    def joined(self, other: "Dataset") -> "Dataset":
        """Return these rows and then the other's, with the columns that both have."""
        columns = {name: own + other.columns[name] for name, own in self.columns.items() if name in other.columns}
        return Dataset(f"{self.source} with {other.source}", self.entries + other.entries, columns)
