"""Where the bytes come from, and how many of them may be read."""

import io
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import BinaryIO, Self

import chardet

from interturn.core.errors import InputError, InterturnError
from interturn.core.support.files import PathLike

MAX_VALUES = 500_000_000
"""Values held in memory at once, from a file."""
MAX_UNTRUSTED_VALUES = 50_000_000
"""The same, from bytes that were sent to us."""
MAX_CHANNELS = 4096
_MAX_SWELLING = 100
_MAX_SWELLING_IN_PIECES = 2000
"""Pieces cost time but no memory, and a simulated waveform without noise packs very well."""
_ALWAYS_ALLOWED_BYTES = 64_000_000
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp866", "gb18030", "cp932", "cp949"),
)
_ROWS_OF_NUMBERS = re.compile(rb'[\r\n][-+\d.,;:/|"eETZ \t\r\n]+(?=[\r\n])')


def decode(data: bytes) -> str:
    """Turn bytes in any usual encoding into text."""
    # Beside thousands of rows of numbers, a heading's few letters would count for nothing.
    words = _ROWS_OF_NUMBERS.sub(b"", data)
    found = chardet.detect(words, max_bytes=len(words) + 1, include_encodings=_ENCODINGS)
    return data.decode(found["encoding"] or "utf-8", errors="replace")


def _encodable(name: str) -> str:
    """A file's name may not be valid text, as after unpacking a Windows archive."""
    return name.encode(errors="backslashreplace").decode()


@dataclass(frozen=True)
class Source:
    """A file on disk, or bytes in memory."""

    name: str
    content: Path | bytes
    size: int
    untrusted: bool = False
    packed_size: int | None = None
    """The size of the archive that this came out of, against which swelling is judged."""
    neighbours: tuple["Source", ...] = ()
    """The other members of that archive."""
    media_type: str = ""

    @classmethod
    def of_path(cls, path: PathLike) -> Self:
        try:
            status = Path(path).stat()
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}. Check the path.") from error
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{path} is a folder. Name a file in it, or diagnose all of them as a batch.")
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is a pipe or a device. Save the data to a file first.")
        return cls(_encodable(str(path)), Path(path), status.st_size)

    @classmethod
    def of_bytes(cls, data: bytes, name: str) -> Self:
        return cls(_encodable(name) or "The data", data, len(data), untrusted=True)

    @cached_property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @property
    def max_values(self) -> int:
        return MAX_UNTRUSTED_VALUES if self.untrusted else MAX_VALUES

    def open(self) -> BinaryIO:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")

    @contextmanager
    def for_polars(self) -> Iterator[Path | BinaryIO]:
        """Yield the path, which polars reads fastest and in parts, or a stream if there is none that it accepts."""
        if isinstance(self.content, Path) and (path := str(self.content.absolute())) == _encodable(path):
            yield Path(path)
            return
        with self.open() as stream:
            yield stream

    def read(self, limit: int = -1, *, offset: int = 0) -> bytes:
        with self.open() as stream:
            stream.seek(offset)
            return stream.read(limit)

    def beside(self, suffix: str) -> "Source | None":
        """Find the file of the same name with another extension, in either letter case."""
        if isinstance(self.content, bytes):
            wanted = str(PurePath(self.name).with_suffix(suffix)).lower()
            return next((other for other in self.neighbours if other.name.lower() == wanted), None)
        paths = (self.content.with_suffix(spelling) for spelling in (suffix, suffix.upper(), suffix.title()))
        return next((Source.of_path(path) for path in paths if path.is_file()), None)

    def check_size(self, samples: float, channels: int = 1, *, in_pieces: bool = False) -> None:
        """Refuse, before anything is allocated, more values than the limit or than the file could honestly hold."""
        values = samples * channels
        if channels > MAX_CHANNELS:
            raise InputError(f"{self.name} has {channels:,} channels; the limit is {MAX_CHANNELS:,}. Export fewer.")
        if values > self.max_values and not in_pieces:
            raise InputError(
                f"{self.name} holds or claims {values:,.0f} values; the limit is {self.max_values:,}. "
                "Export a shorter part."
            )
        self.check_swelling(8 * values, in_pieces=in_pieces)

    @property
    def max_unpacked_bytes(self) -> int:
        return max(_ALWAYS_ALLOWED_BYTES, _MAX_SWELLING * (self.packed_size or self.size))

    def check_swelling(self, unpacked_bytes: float, *, in_pieces: bool = False) -> None:
        limit = max(self.max_unpacked_bytes, _MAX_SWELLING_IN_PIECES * self.size * in_pieces)
        if unpacked_bytes > limit:
            raise InputError(
                f"{self.name} would swell to over {limit:,} bytes, the limit for a file of its "
                "size. It is damaged or nearly all padding; export the waveforms alone, uncompressed."
            )

    def truncated(self, detail: str) -> InputError:
        return InputError(f"{self.name} is truncated: {detail}. Copy or export it again.")


@contextmanager
def refusing_damage(source: Source, format_name: str) -> Iterator[None]:
    """Guard a format's library, which on a damaged file may raise anything at all, or panic if it is in Rust."""
    try:
        yield
    except (InterturnError, PermissionError, GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        detail = " ".join(str(error).split())[:120] or type(error).__name__
        raise InputError(
            f"{source.name} is damaged or truncated, and cannot be read as {format_name} ({detail}). "
            "Copy or export it again."
        ) from error
