"""One reader for each format, chosen by the file's content."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path, PurePath

from interturn.core.errors import InputError
from interturn.core.support.files import PathLike
from interturn.io.formats.foreign import refuse_foreign
from interturn.io.source import Source, refusing_damage
from interturn.io.table import Request, Table
from interturn.io.text import read_text

Reader = Callable[[Source, Request], Iterator[Table]]


@dataclass(frozen=True)
class Format:
    name: str
    module: str
    """Holds its `read` function, and is imported when first needed."""
    signature: bytes
    """A pattern for the start of the file."""
    suffixes: tuple[str, ...]
    media_word: str = ""
    compiled: bool = False
    """Its library can crash on a damaged file, so what others send is read in another process."""
    aborts: bool = False
    """Ordinary damage is enough for that, and nothing can check for it first. So every file is read that way."""


_COMTRADE = Format(
    "COMTRADE", "comtrade", rb"(?i)\W{0,8}file type|[^\n]*\n\s*\d+ *, *\d+ *A *, *\d+ *D", (".cfg", ".cff"), "comtrade"
)
FORMATS = (
    Format("TDMS", "tdms", rb"TDSm", (".tdms",), "tdms"),
    Format("MDF", "mdf", rb"MDF     |UnFinMF ", (".mf4", ".mdf"), compiled=True),
    Format("Parquet", "parquet", rb"PAR1", (".parquet", ".pq"), "parquet", compiled=True, aborts=True),
    Format("HDF5", "arrays.hdf", rb"MATLAB 7\.\d|MATLAB.{118}\0\x02IM|\x89HDF", (".h5", ".hdf5"), "hdf", compiled=True),
    Format(
        "MATLAB",
        "arrays.matlab",
        rb"MATLAB 5\.0|.{124}(\0\x01IM|\x01\0MI)|[\0\x0a\x14\x1e\x28\x32]\0{3}.{8}\0{4}[^\0]\0{3}\w",
        (".mat",),
        "matlab",
        compiled=True,
    ),
    Format("NumPy", "arrays.npy", rb"\x93NUMPY", (".npy",), "npy"),
    Format("WAV", "wav", rb"(RIF[FX]|RF64).{4}WAVE", (".wav",), "wav"),
    Format("zip", "archives", rb"PK\x03\x04|\x1f\x8b", (".xlsx", ".xlsm", ".npz", ".zip", ".gz"), "zip"),
    Format("SEL event", "cev", rb"""(?:.{0,300}[\r\n])?\W{0,5}FID"?,.*MONTH"?,""", (".cev",)),
    _COMTRADE,
)
FORMAT_NAMES = (
    ("Text and CSV, from scopes, loggers, drives and spreadsheets", (".csv", ".txt", ".tsv", ".dat", ".lvm")),
    ("Excel", (".xlsx", ".xlsm")),
    ("COMTRADE, from relays and analysers", (".cfg", ".dat", ".cff")),
    ("SEL relay events", (".cev",)),
    ("LabVIEW TDMS", (".tdms",)),
    ("ASAM MDF", (".mf4", ".mdf")),
    ("MATLAB, HDF5 and NumPy", (".mat", ".h5", ".hdf5", ".npy", ".npz")),
    ("Parquet", (".parquet", ".pq")),
    ("WAV", (".wav",)),
    ("One of these, compressed", (".zip", ".gz")),
)
"""The formats in users' words, each with its extensions."""
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".lvm", ".dat")
_PROSE_BYTES = 1 << 16
_NUMBERS_ONLY = re.compile(rb"""(?m)^[ \t,;|"']*[-+]?[.,]?\d[^a-df-z\r\n]*\r?$|(?:[,;\t|] *"?[-+]?\d[\d.eE+-]*"?){2}""")


def is_recording(path: PathLike) -> bool:
    """Say whether a file in a folder is a recording: by its name, and for a .txt by rows of numbers in it.

    A COMTRADE pair counts once, as its .cfg.
    """
    path = Path(path)
    is_half = path.suffix.lower() == ".dat" and Source(path.name, path, 0).beside(".cfg")
    return has_recording_name(path.name) and not is_half and not _is_prose(path)


def _is_prose(path: Path) -> bool:
    """Recognise a README or the like. What is empty, long or unreadable is left for the reader to explain."""
    try:
        if path.suffix.lower() != ".txt" or not path.is_file() or not 0 < path.stat().st_size < _PROSE_BYTES:
            return False
        return len(_NUMBERS_ONLY.findall(path.read_bytes().replace(b"\0", b"").replace(b"\r", b"\n"))) < 8
    except OSError:
        return False


def has_recording_name(name: str) -> bool:
    """Say whether a name has a known extension, and is not that of a hidden or temporary file."""
    path = PurePath(name)
    suffixes = (*_TEXT_SUFFIXES, *(suffix for kind in FORMATS for suffix in kind.suffixes))
    return path.suffix.lower() in suffixes and not path.name.startswith((".", "~$"))


def read_tables(source: Source, request: Request) -> Iterator[Table]:
    """Read a file in whichever format its content shows: one table, or consecutive pieces."""
    if not source.size:
        raise InputError(f"{source.name} is empty. Copy or export it again.")
    try:
        kind = _identify(source)
        if kind is None:
            yield from read_text(source)
            return
        if kind.aborts or (kind.compiled and source.untrusted):
            from interturn.io.isolation import isolated

            yield from isolated(_read_as, kind.name, source, request, kind.module)
            return
        with refusing_damage(source, kind.name):
            yield from _read_as(source, request, kind.module)
    except OSError as error:
        raise InputError(f"Cannot read {source.name}: {error.strerror or error}. Check the file.") from error


def _read_as(source: Source, request: Request, module: str) -> Iterator[Table]:
    reader: Reader = import_module(f"{__name__}.{module}").read
    return reader(source, request)


def _identify(source: Source) -> Format | None:
    """Return the format, or None for text."""
    if source.suffix == ".dat" and source.beside(".cfg"):
        return _COMTRADE
    head = source.read(1024)
    found = next((kind for kind in FORMATS if re.match(kind.signature, head, re.DOTALL)), None)
    if found is None or found.module == "archives":  # Several makers' own formats are archives.
        refuse_foreign(source, head)
    if found:
        return found
    if source.suffix == ".cfg":
        return _COMTRADE
    for kind in FORMATS:
        if source.suffix in kind.suffixes or (kind.media_word and kind.media_word in source.media_type.lower()):
            raise InputError(f"{source.name} does not start as a {kind.name} file does. Copy or export it again.")
    return None
