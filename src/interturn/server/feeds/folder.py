"""Records from files that appear in `FOLDER/MOTOR/`. A file is moved away only once its fate is committed."""

import logging
import os
import secrets
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from interturn.core.errors import InputError
from interturn.core.support.files import write_text
from interturn.fleet.ingest import submission_from_file
from interturn.fleet.notices.routing import asset_columns
from interturn.fleet.store import Store
from interturn.fleet.types import Receipt, Submission
from interturn.io import is_recording
from interturn.server.intake import Intake
from interturn.server.settings import Settings

STORED, REJECTED = "_stored", "_rejected"
SETTLE_S = 5.0
"""How long a file must stay the same before it counts as written."""
LONGEST_PAUSE_S = 60.0
"""Between attempts at a file that could not be read or moved."""
log = logging.getLogger(__name__)

Stamp = tuple[tuple[int, int, int], ...]
"""The size and times of change of a recording's files."""


class WatchedFolder:
    """Polls, since change notices do not cross network shares."""

    def __init__(self, folder: Path, settings: Settings, store: Store, intake: Intake) -> None:
        self._folder, self._settings, self._store, self._intake = folder.absolute(), settings, store, intake
        self._due: dict[tuple[Path, Stamp], tuple[float, int]] = {}
        """When each file is next tried, and how often it has failed."""
        try:
            (folder / STORED).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot watch {folder}: {error.strerror}. Give a folder that can be written.", "watch"
            ) from error

    def scan(self) -> None:
        """Take in every file that has stopped changing."""
        now = time.monotonic()
        found = [(path, stamp) for path in self._recordings() if (stamp := _stamp(path))]
        self._due = {key: self._due.get(key, (now + SETTLE_S, 0)) for key in found}
        for (path, stamp), (due, failures) in self._due.items():
            if now >= due and stamp == _stamp(path):
                try:
                    self._take(path, stamp)
                except (OSError, InputError) as error:  # A lock, a virus scanner or a share that dropped out.
                    if not failures:
                        log.warning("%r stays where it is, and will be tried again: %s", str(path), error)
                    pause_s = min(SETTLE_S * 2 ** min(failures, 10), LONGEST_PAUSE_S)
                    self._due[path, stamp] = (time.monotonic() + pause_s, failures + 1)

    def _recordings(self) -> Iterator[Path]:
        for folder, folders, names in os.walk(self._folder):
            here = Path(folder)
            if here == self._folder:
                folders[:] = self._motors_folders(folders)
            elif here.parent == self._folder and here.name in (STORED, REJECTED):
                # A motor of that name has the loose files. What was moved here lies deeper, or beside its reason.
                folders.clear()
                names = [name for name in names if not (here / f"{name}.reason").exists()]
            else:
                folders[:] = sorted(name for name in folders if not name.startswith("."))
            yield from (here / name for name in sorted(names) if is_recording(here / name))

    def _motors_folders(self, names: list[str]) -> list[str]:
        """Leave out hidden folders and our own, unless a motor has that name."""
        reserved = [name for name in names if name in (STORED, REJECTED) or name.startswith(".")]
        motors = asset_columns(self._store, [unquote(name) for name in reserved])
        return sorted(name for name in names if name not in reserved or unquote(name) in motors)

    def _take(self, path: Path, stamp: Stamp) -> None:
        receipt = self._submit(path, sum(size for size, _, _ in stamp))
        if stamp != _stamp(path):  # A logger has written over it meanwhile, and that is a new record.
            return
        target = _unused(self._folder / (STORED if receipt.accepted else REJECTED) / path.relative_to(self._folder))
        target.parent.mkdir(parents=True, exist_ok=True)
        if not receipt.accepted:
            write_text(target.with_name(f"{target.name}.reason"), receipt.reason + "\n")
        for part in _parts(path):
            part.rename(target.with_suffix(part.suffix))

    def _submit(self, path: Path, size_bytes: int) -> Receipt:
        *folders, _ = path.relative_to(self._folder).parts
        unread = Submission(unquote(folders[0]) if folders else "", b"", filename=path.name)
        if not folders:
            return self._intake.set_aside(unread, "It names no motor. Put it in a folder named after one.", "folder")
        if size_bytes > self._settings.max_upload_bytes:
            return self._intake.set_aside(unread, self._settings.too_large, "folder")
        return self._intake.store([submission_from_file(unread.motor, path)], "folder")[0]


def _parts(path: Path) -> list[Path]:
    """Return the files of one recording: a COMTRADE .cfg has a .dat beside it."""
    return (
        [path, path.with_suffix(".DAT" if path.suffix.isupper() else ".dat")]
        if path.suffix.lower() == ".cfg"
        else [path]
    )


def _stamp(path: Path) -> Stamp:
    """Return nothing for a recording that is still empty or incomplete, or is a link, which could lead anywhere."""
    try:
        facts = [part.lstat() for part in _parts(path)]
    except OSError:
        return ()
    if not all(stat.S_ISREG(fact.st_mode) and fact.st_size for fact in facts):
        return ()
    return tuple((fact.st_size, fact.st_mtime_ns, fact.st_ctime_ns) for fact in facts)


def _unused(path: Path) -> Path:
    """Make a name unique, since some loggers use one name for every file."""
    return path.with_stem(f"{path.stem}.{secrets.token_hex(4)}") if path.exists() else path
