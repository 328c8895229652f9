"""Model files: a zip of versioned JSON and raw little-endian arrays. Nothing in one is ever run."""

import io
import json
import zipfile
import zlib
from importlib import import_module
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from interturn.core.errors import InputError
from interturn.core.support.files import PathLike, atomic_path, check_output, is_model
from interturn.core.types import describe
from interturn.methods.predictors.plain import ArrayStore
from interturn.methods.trained import FORMAT, VERSION, Model

METHODS = ("combined", "eewt-trees", "park-cubist")
"""Each has a module of its name in `methods.models`, with `MODEL`, and one in `training.recipes`, with `RECIPE`."""

HEADER = "model.json"
MAX_BYTES = 256_000_000
MAX_HEADER_BYTES = 4_000_000
MAX_MEMBERS = 10_000
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError)


class _Preamble(BaseModel):
    format: str
    version: int
    method: str = ""


def method_module(package: str, method: str) -> str:
    """Return the name of a method's module in a package."""
    if method not in METHODS:
        raise InputError(f"There is no method '{method}'. Use one of {', '.join(METHODS)}.")
    return f"interturn.{package}.{method.replace('-', '_')}"


def model_to_bytes(model: Model) -> bytes:
    """Return the contents of a model file. The same model always gives the same bytes."""
    members: ArrayStore = {}
    header = json.dumps(model.model_dump(mode="json", context=members), indent=1).encode()
    if len(header) > MAX_HEADER_BYTES or len(header) + sum(map(len, members.values())) > MAX_BYTES:
        raise InputError("The model is too large for a model file. Train it on fewer or shorter recordings.")
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, contents in {HEADER: header, **members}.items():
            archive.writestr(zipfile.ZipInfo(name), contents, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def save_model(model: Model, path: PathLike, *, force: bool = False) -> None:
    """Write a model file. A file that is no model is replaced only with `force`."""
    check_output(path, is_model, force=force, kind="a model")
    contents = model_to_bytes(model)
    with atomic_path(path) as scratch:
        scratch.write_bytes(contents)


def load_model(path: PathLike) -> Model:
    """Read a file written by `save_model`."""
    try:
        with Path(path).open("rb") as stream:
            data = stream.read(min(Path(path).stat().st_size, MAX_BYTES) + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give the path of a model file.") from error
    return model_from_bytes(data, name=str(path))


def model_from_bytes(data: bytes, *, name: str = "The model") -> Model:
    """Check and load the contents of a model file. `name` stands for it in messages."""
    remedy = "Copy it again, or train a new one."
    try:
        members = _unpack(data)
        header = members.pop(HEADER)
    except _ZIP_FAULTS as error:
        raise InputError(f"{name} is damaged or is not a model file ({str(error)[:100]}). {remedy}") from error
    try:
        preamble = _Preamble.model_validate_json(header)
        if preamble.format == FORMAT and (preamble.version > VERSION or preamble.method not in METHODS):
            raise InputError(f"{name} was made by a newer interturn. Upgrade interturn, or train the model again.")
        if preamble.format != FORMAT:
            raise InputError(f"{name} is not a model file. {remedy}")
        kind: type[Model] = import_module(method_module("methods.models", preamble.method)).MODEL
        with np.errstate(all="ignore"):
            return kind.model_validate_json(header, context=members)
    except ValidationError as error:
        raise InputError(f"{name} is damaged ({describe(error)[:300]}). {remedy}") from error


def _unpack(data: bytes) -> ArrayStore:
    # Counted before the directory is parsed, which takes far more memory than it has bytes.
    if len(data) > MAX_BYTES or data.count(b"PK\x01\x02") > MAX_MEMBERS:
        raise ValueError(f"it is over {MAX_BYTES:,} bytes or {MAX_MEMBERS:,} arrays")
    members: ArrayStore = {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        listed = archive.infolist()
        if archive.getinfo(HEADER).file_size > MAX_HEADER_BYTES or sum(m.file_size for m in listed) > MAX_BYTES:
            raise ValueError("it would unpack to more than a model can hold")
        for member in listed:
            # Only these two can be unpacked a bounded piece at a time.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("unknown compression")
            with archive.open(member) as stream:
                members[member.filename] = stream.read(member.file_size + 1)
    return members
