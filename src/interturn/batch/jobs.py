"""One recording's share of a batch: what decides its result, and how a worker computes it."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import lru_cache
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from interturn.core.data.dataset import Entry
from interturn.core.errors import AdvisedError, InputError, InterturnError
from interturn.core.findings.results import Diagnosis
from interturn.core.support.files import PathLike
from interturn.dispatch import diagnose
from interturn.io import Profile
from interturn.io.manifest import read_listed
from interturn.methods.model import load_model
from interturn.methods.trained import Model
from interturn.report.table import Row, result_row

Features = dict[str, float]


@dataclass(frozen=True)
class ModelFile:
    """Stands for a model in jobs, so that each worker loads it once rather than receiving it with every job."""

    path: Path
    digest: str

    @classmethod
    def of(cls, path: PathLike) -> Self:
        try:
            with Path(path).open("rb") as stream:
                return cls(Path(path).absolute(), hashlib.file_digest(stream, "sha256").hexdigest())
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Give the path of a model file.") from error


@lru_cache(maxsize=1)
def loaded(file: ModelFile) -> Model:
    """The model in a file, which must not have changed since the batch began."""
    model = load_model(file.path)
    if ModelFile.of(file.path) != file:
        raise InputError(f"{file.path} changed while the batch ran. Run it again.")
    return model


@dataclass(frozen=True)
class Outcome:
    """A row of the table, and what later records of the same motor need as their history."""

    row: Row
    features: Features = field(default_factory=dict)
    remedy: Sequence[str] = ()
    """Of a failure: the parameter that would put it right, and a value for it, as far as they are known."""

    @classmethod
    def failure(cls, error: InterturnError) -> Self:
        remedy = [error.parameter, error.example if isinstance(error, AdvisedError) else None]
        message = " ".join(error.message.split()).encode(errors="backslashreplace").decode()
        return cls({"error": message}, remedy=list(filter(None, remedy)))

    @property
    def error(self) -> InterturnError | None:
        if "error" not in self.row:
            return None
        return (AdvisedError if len(self.remedy) == 2 else InputError)(str(self.row["error"]), *self.remedy)


@dataclass(frozen=True)
class Job:
    """Everything that a worker needs for one recording. The entry's own reading options win over the profile's."""

    entry: Entry
    profile: Profile
    model: ModelFile | None = None
    history: tuple[Features, ...] = ()

    def key(self) -> bytes:
        """A digest that changes whenever the result might: with the file, a setting, the model or the history."""
        settings = [getattr(self.entry, item.name) for item in fields(Entry) if item.name != "place"]
        parts = [settings, self.profile, self.model and self.model.digest, self.history, _stamps(self.entry.path)]
        return hashlib.blake2b(json.dumps(parts, default=_as_text).encode(), digest_size=16).digest()


def _as_text(value: object) -> str:
    return value.model_dump_json() if isinstance(value, BaseModel) else str(value)


def _stamps(path: Path) -> list[tuple[int, int, int]]:
    """The size and times of change of a file, and of the samples that a COMTRADE .cfg keeps beside it."""
    companions = (".dat", ".DAT", ".Dat") if path.suffix.lower() == ".cfg" else ()
    stamps = []
    for file in (path, *map(path.with_suffix, companions)):
        with suppress(OSError, ValueError):
            status = file.stat()
            stamps.append((status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return stamps


def perform(job: Job) -> Outcome:
    """Diagnose one recording. Whatever is wrong with it becomes an error row, so that the others go on."""
    try:
        diagnosis = _diagnose(job)
    except InterturnError as error:
        return Outcome.failure(error)
    except Exception as error:
        return Outcome.failure(InputError(f"Unexpected {type(error).__name__}: {error}. Diagnose it alone."))
    features = next((finding.features for finding in diagnosis.findings if finding.target), {})
    return Outcome(result_row(diagnosis), features)


def _diagnose(job: Job) -> Diagnosis:
    entry = job.entry
    model = loaded(job.model) if job.model else None
    pieces = read_listed(entry, job.profile)
    return diagnose(pieces, motor=entry.motor, baseline=entry.baseline, model=model, history=job.history)
