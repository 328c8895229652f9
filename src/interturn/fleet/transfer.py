"""Copy a fleet whole: to a backup file, back from one, or to another database."""

import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Table, func, insert, select, text

from interturn.core.errors import InputError
from interturn.core.support.files import PathLike, atomic_path, check_output
from interturn.fleet.database import schema
from interturn.fleet.database.settings import draw_identity, load_identity
from interturn.fleet.store import Store, lock_fleet, take_time
from interturn.fleet.types import StorageError

Progress = Callable[[int, int], None]
# Rows in memory at once. Those of these tables can be megabytes each.
_ROWS = 5000
_LARGE_ROWS = {"waveforms": 50, "watches": 500, "checkpoints": 500, "models": 1, "quarantine": 1}
# Of SQLite's header: the journal's kind, the count of changes, `user_version` and `application_id`.
_HEADER = struct.Struct(">18xB5xI32xI4xI")
_ROLLBACK_JOURNAL = 1


def backup(store: Store, path: PathLike, *, force: bool = False, progress: Progress | None = None) -> None:
    """Write the fleet as it is at one moment to an SQLite file, while it goes on working.

    Without `force`, it replaces only a backup of the same fleet that has not been changed since.
    """
    if Path(f"{path}-wal").exists():  # That log would be applied to the backup.
        raise InputError(f"{path} is a database that is in use. Give the backup a new name.")
    with store.read() as connection:
        identity = load_identity(connection)
    own_kind, inputs = partial(_is_backup_of, identity), [store.name] * store.is_sqlite
    check_output(path, own_kind, force=force, inputs=inputs, kind="an unchanged backup of this fleet")
    if identity is None:
        with suppress(StorageError):  # A fleet on a full or read-only disk needs its backup all the more.
            draw_identity(store)
    with atomic_path(path) as scratch:
        with Store(scratch) as copy:
            _copy(store, copy, progress)
            with copy.read() as connection:
                identity = load_identity(connection)
        _seal(scratch, identity or 0)


def _header(path: Path) -> tuple[int, ...]:
    with path.open("rb") as stream:
        return _HEADER.unpack(stream.read(_HEADER.size).ljust(_HEADER.size))


def _seal(path: Path, identity: int) -> None:
    """Make the copy one file, which a read-only disk can serve, and note in it whose it is and its count of changes."""
    with closing(sqlite3.connect(path, isolation_level=None)) as copy:
        copy.executescript(f"PRAGMA journal_mode=DELETE; PRAGMA application_id={identity}")
        copy.execute(f"PRAGMA user_version={_header(path)[1] + 1}")  # This is a change too.


def _is_backup_of(identity: int | None, path: Path) -> bool:
    """A backup that has since been used as a database has another journal or more changes, and data of its own."""
    journal, changes, sealed_at, owner = _header(path)
    return (journal, changes, owner) == (_ROLLBACK_JOURNAL, sealed_at, identity)


def restore(path: PathLike, database: PathLike, *, progress: Progress | None = None) -> None:
    """Fill an empty database from a backup."""
    if not Path(path).is_file():
        raise InputError(f"There is no backup {path}. Check the path.")
    with _as_of_today(Path(path)) as readable, Store(readable, create=False) as source:
        move(source, database, progress=progress)


@contextmanager
def _as_of_today(path: Path) -> Iterator[Path]:
    """Check a backup and yield it or, since opening would migrate one of an older format, a copy."""
    with (
        TemporaryDirectory() as folder,
        closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as old,
    ):
        try:
            sound = old.execute("PRAGMA quick_check").fetchone() == ("ok",)
            version = old.execute("SELECT version_num FROM alembic_version").fetchone()
        except sqlite3.DatabaseError:
            sound = False
        if not sound:
            raise StorageError(f"{path} is damaged, or is no backup of a fleet. Use another.")
        if version and version[0] < schema.VERSION:
            with closing(sqlite3.connect(path := Path(folder) / path.name)) as copy:
                old.backup(copy)
        yield path


def move(store: Store, database: PathLike, *, progress: Progress | None = None) -> None:
    """Copy the fleet into an empty database, all or nothing. The source is left as it is."""
    with Store(database, empty=True) as target:
        _copy(store, target, progress)


def _count(connection: Connection, table: Table) -> int:
    return connection.execute(select(func.count()).select_from(table)).scalar_one()


def _copy(source: Store, target: Store, progress: Progress | None) -> None:
    tables = schema.metadata.sorted_tables
    with source.read() as reading, target.write() as writing:
        take_time(reading)
        take_time(writing)
        lock_fleet(writing)
        target.require_empty(writing)
        done, total = 0, sum(_count(reading, table) for table in tables) if progress else 0
        for table in tables:
            streamed = select(table).execution_options(yield_per=_LARGE_ROWS.get(table.name, _ROWS))
            for part in reading.execute(streamed).mappings().partitions():
                writing.execute(insert(table), [dict(row) for row in part])
                done += len(part)
                if progress:
                    progress(done, total)
            if "id" in table.c and not target.is_sqlite:  # Rows that bring their ids leave the sequence behind.
                sequence = func.pg_get_serial_sequence(table.name, "id")
                writing.execute(select(func.setval(sequence, func.max(table.c.id))))
        if not target.is_sqlite:
            writing.execute(text(f"ANALYZE {', '.join(table.name for table in tables)}"))
