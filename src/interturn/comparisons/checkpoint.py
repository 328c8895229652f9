"""Long runs that carry on where they were interrupted."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from interturn.core.errors import InputError
from interturn.core.support.files import write_text
from interturn.parallel import Runner
from interturn.training.data.table import Progress, no_progress
from interturn.training.scoring.validation import Study

Item = TypeVar("Item")

FORMAT = "interturn-checkpoint"
VERSION = 1


def fingerprint(*parts: object) -> str:
    """Identify a run by its studies' features, labels and groups, and by the `repr` of anything else."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, Study):
            # Rounded, so that another machine's last bits do not matter.
            for array in (part.labels, part.groups, *part.table.windows):
                digest.update(array.astype("<f4").tobytes())
            part = (part.target, part.seed, [(entry.motor_id, entry.time) for entry in part.table.dataset.entries])
        digest.update(repr(part).encode())
    return digest.hexdigest()


@dataclass(frozen=True)
class Checkpoint:
    """A file with a line of JSON for each finished job. With no path, nothing is kept."""

    path: Path | None
    fingerprint: str

    def map(
        self,
        runner: Runner,
        function: Callable[[Item], Any],
        items: Mapping[str, Item],
        progress: Progress = no_progress,
    ) -> dict[str, Any]:
        """Return `function(item)` by key, running only the jobs that are not in the file. Results must be JSON."""
        done = self._load()
        waiting = [key for key in items if key not in done]
        results = runner.map(function, [items[key] for key in waiting])
        for count, (key, result) in enumerate(zip(waiting, results, strict=True), len(items) - len(waiting) + 1):
            line = json.dumps([key, result])
            done[key] = json.loads(line)[1]
            if self.path:
                with self.path.open("a", encoding="utf-8") as stream:
                    stream.write(f"\n{line}")
            progress(count, len(items))
        return {key: done[key] for key in items}

    def _load(self) -> dict[str, Any]:
        header = json.dumps({"format": FORMAT, "version": VERSION, "fingerprint": self.fingerprint})
        if self.path is None:
            return {}
        if not self.path.exists():
            write_text(self.path, header)
        try:
            with self.path.open(encoding="utf-8", errors="replace") as stream:
                if stream.readline(len(header) + 1).strip() != header:
                    raise InputError(
                        f"{self.path} is not from this run: its data, settings or version differ. Name a new file.",
                        "resume",
                    )
                return dict(filter(None, map(_finished, stream)))
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}. Name a file.", "resume") from error


def _finished(line: str) -> tuple[str, Any] | None:
    """Return a job's key and result, or None for a line that an interruption cut short."""
    try:
        key, result = json.loads(line)
    except (ValueError, TypeError):
        return None
    return str(key), result
