"""Atomic writing and bounded reading of files, and the one rule on what an output may replace."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from interturn.core.errors import InputError

PathLike = str | os.PathLike[str]
OwnKind = Callable[[Path], bool]
"""Says by its content whether an existing file is an earlier result of the kind about to be written."""
_HEAD_BYTES = 4096


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    target = Path(path)
    scratch = target.with_name(f".{os.urandom(4).hex()}.{target.name}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror or error}. Choose another place.") from error
    finally:
        if scratch.exists():
            scratch.unlink()


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def read_small_text(path: PathLike, *, what: str, limit_bytes: int = 1_000_000) -> str:
    """Read a UTF-8 settings file. `what` names its kind in messages, such as "a motor file"."""
    try:
        with Path(path).open("rb") as stream:
            data = stream.read(limit_bytes + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give the path of {what}.") from error
    if len(data) > limit_bytes:
        raise InputError(f"{path} is over {limit_bytes:,} bytes, too large for {what}. Check the path.")
    return data.decode("utf-8-sig", errors="replace")


def check_output(
    path: PathLike | None,
    own_kind: OwnKind | None,
    *,
    force: bool,
    inputs: Iterable[PathLike | None] = (),
    kind: str = "an earlier result of this kind",
) -> None:
    """Apply the rule for every output, before the work begins.

    An output may replace an empty file, or an earlier result of its own kind. Any other file could be someone's data,
    and is replaced only with `force`. One of the `inputs` is never replaced. With no `path` there is nothing to check.
    `kind` says in words what `own_kind` recognises.
    """
    if path is None:
        return
    target = Path(path)
    try:
        if not target.exists():
            folder = next(parent for parent in target.absolute().parents if parent.exists())
            if not folder.is_dir() or not os.access(folder, os.W_OK):
                raise InputError(f"Cannot write {target}: {folder} is no folder to write in. Choose another place.")
            return
        if not target.is_file():
            raise InputError(f"Cannot write {target}: it is a folder or a device. Give the name of a file.")
        if any(os.path.exists(other) and target.samefile(other) for other in inputs if other):  # noqa: PTH110
            raise InputError(f"{target} is also an input, and would be lost. Write to another file.")
        if force or not target.stat().st_size or (own_kind and own_kind(target)):
            return
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror or error}. Choose another place.") from error
    why = f"is not known to be {kind}, so it could" if own_kind else "could"
    raise InputError(
        f"{target} exists, and {why} be someone's data. Choose another name, or force its replacement.",
        parameter="force",
    )


def starts_like(pattern: bytes) -> OwnKind:
    """Recognise files whose first few kilobytes match a regular expression."""

    def recognise(path: Path) -> bool:
        with path.open("rb") as stream:
            return bool(re.match(pattern, stream.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf"), re.DOTALL))

    return recognise


def table_with(*columns: str) -> OwnKind:
    """Recognise CSV whose header has all these columns. Choose some that no list of the user's would have."""
    return starts_like(b"".join(rb'(?=(?:[^\n]*,)?"?%b"?[,\r\n])' % re.escape(name.encode()) for name in columns))


def is_plot(path: Path) -> bool:
    """Recognise a PNG, SVG or PDF that matplotlib drew, as a photograph or a scanned sheet is not."""
    if starts_like(rb"%PDF")(path):  # Its maker is named at the end.
        return path.stat().st_size < 100_000_000 and b"/Producer (Matplotlib" in path.read_bytes()
    return starts_like(rb"(\x89PNG|<\?xml).*Matplotlib v")(path)


def page_titled(pattern: bytes) -> OwnKind:
    """Recognise one of our own pages by how its title begins."""
    return starts_like(rb"<!doctype html>.*default-src 'none'; img-src data:.*<title>(%b)" % pattern)


is_report = page_titled(b"Motor test report|Stator winding report")
is_comparison = page_titled(b"Comparison of ")
is_baseline = starts_like(rb'\{(?=.*"version")(?=.*"recordings")(?=.*"scale_current_a")')
is_model = starts_like(rb"PK\x03\x04.{26}model\.json")
