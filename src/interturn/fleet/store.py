"""The connection to a fleet's database, SQLite or PostgreSQL, and its transactions."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, Table, create_engine, event, exc, func, inspect, make_url, select, text
from sqlalchemy.dialects import postgresql, sqlite

from interturn.core.errors import InputError, InterturnError, require
from interturn.core.support.files import PathLike
from interturn.fleet.database import schema
from interturn.fleet.types import ConflictError, DiskFullError, StorageError

BUSY_TIMEOUT_S = 30
IDLE_TIMEOUT_S = 10
"""PostgreSQL ends a transaction whose process has said nothing for this long, so a frozen server frees its locks."""
LOCK_TIMEOUT_S = 20
STATEMENT_TIMEOUT_S = 60
# A database host that has gone, or a network that drops everything, is given up after about 20 seconds.
_POSTGRES_CONNECTION = {
    "connect_timeout": 10,
    "client_encoding": "utf8",
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 2,
    "tcp_user_timeout": 20_000,
}
_OWNER_ONLY = 0o600
_MIGRATIONS = Path(__file__).parent / "database" / "migrations"
_EXAMPLE = "Give a file's path, or a URL such as postgresql://user:password@host/name (write @ in a password as %40)."


def utc_now() -> datetime:
    return datetime.now(UTC)


def parse_database(database: PathLike) -> URL:
    """Turn a path or URL into a URL with the right driver. Messages never repeat it: it may hold a password."""
    given = os.fspath(database)
    if "://" not in given:
        if "password=" in given.lower():
            raise InputError(f"The database is not given as a URL. {_EXAMPLE}")
        url = URL.create("sqlite", database=given)
    else:
        try:
            url = make_url(given)
        except (exc.ArgumentError, ValueError):
            raise InputError(f"The database URL cannot be read. {_EXAMPLE}") from None
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return URL.create("sqlite", database=str(Path(url.database).expanduser().absolute()))
    if url.get_backend_name() in ("postgresql", "postgres") and "@" not in (url.host or "") + (url.database or ""):
        require("psycopg", extra="postgres")
        return url.set(drivername="postgresql+psycopg")
    raise InputError(f"The database must be a SQLite file or PostgreSQL. {_EXAMPLE}")


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # The store begins transactions itself.
    # A commit must survive a power cut, which an acknowledgement promises. On macOS only fullfsync reaches the disk.
    connection.executescript(
        "PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA foreign_keys=ON; PRAGMA journal_size_limit=67108864"
    )


def _prepare_postgres(connection: Any, _: object) -> None:
    limits_s = {
        "idle_in_transaction_session_timeout": IDLE_TIMEOUT_S,
        "lock_timeout": LOCK_TIMEOUT_S,
        "statement_timeout": STATEMENT_TIMEOUT_S,
    }
    connection.execute("; ".join(f"SET {name} = {round(1000 * limit_s)}" for name, limit_s in limits_s.items()))
    connection.commit()


def take_time(connection: Connection) -> None:
    """Lift the time limits for this transaction, whose work grows with the fleet: a copy, or a migration."""
    if connection.dialect.name == "postgresql":
        for name in ("idle_in_transaction_session_timeout", "lock_timeout", "statement_timeout"):
            connection.exec_driver_sql(f"SET LOCAL {name} = 0")


class Store:
    """A fleet's database, made or brought up to date when opened. Threads and processes may share one.

    With `empty`, one that holds anything is refused before it is changed in any way.
    """

    def __init__(
        self, database: PathLike, *, create: bool = True, empty: bool = False, clock: Callable[[], datetime] = utc_now
    ) -> None:
        self.url = parse_database(database)
        self.clock = clock
        self.is_sqlite = self.url.drivername == "sqlite"
        self.name = str(self.url.database if self.is_sqlite else self.url.set(drivername="postgresql", query={}))
        # SQLite has one writer. Queueing here is quicker and fairer than its own polling.
        self._turn: AbstractContextManager[object] = threading.Lock() if self.is_sqlite else nullcontext()
        options: dict[str, Any] = {"pool_size": 8, "max_overflow": 32, "hide_parameters": True}
        if self.is_sqlite:
            self._make_room(create)
            self.engine = create_engine(self.url, connect_args={"timeout": BUSY_TIMEOUT_S}, **options)
            event.listen(self.engine, "connect", _prepare_sqlite)
        else:
            arguments = {name: value for name, value in _POSTGRES_CONNECTION.items() if name not in self.url.query}
            self.engine = create_engine(self.url, connect_args=arguments, pool_pre_ping=True, **options)
            event.listen(self.engine, "connect", _prepare_postgres)
        try:
            if empty:
                with self.read() as connection:
                    self.require_empty(connection)
            self._migrate(create)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.engine.dispose()

    def check(self) -> None:
        """Raise `StorageError` unless the database answers."""
        with self.read() as connection:
            connection.execute(select(schema.settings.c.name).limit(1))

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Yield a connection whose failures become one line."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.IntegrityError, exc.DataError):
            raise
        except (exc.DBAPIError, exc.TimeoutError) as error:
            raise self._explain(error) from None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Yield a connection that sees one moment of the database."""
        with self.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Yield a transaction that is on disk when the block ends, or else leaves no trace."""
        with self._turn, self.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def require_empty(self, connection: Connection) -> None:
        present = schema.metadata.tables.keys() & inspect(connection).get_table_names()
        if any(connection.scalar(select(1).select_from(schema.metadata.tables[name]).limit(1)) for name in present):
            raise ConflictError(f"{self.name} holds a fleet already. Give a new, empty database.")

    def _missing(self) -> InputError:
        return InputError(f"There is no fleet in {self.name}. Check the name, or add a first motor.", "database")

    def _make_room(self, create: bool) -> None:
        path = Path(self.name)
        try:
            if create:
                path.parent.mkdir(parents=True, exist_ok=True)
                if not path.exists():  # SQLite gives its log and its index the same permissions.
                    path.touch(_OWNER_ONLY)
            elif not path.exists():
                raise self._missing()
        except OSError as error:
            raise InputError(f"Cannot use {path}: {error.strerror}. Choose another place.", "database") from error

    def _explain(self, error: exc.SQLAlchemyError) -> InterturnError:
        cause = getattr(error, "orig", error)
        detail = str(cause).strip().partition("\n")[0]
        for secret in filter(None, (self.url.password, self.url.query.get("password"))):
            detail = detail.replace(str(secret), "***")
        code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None)
        if code in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
            return StorageError(f"{self.name} is damaged or is no database. Check the path, or restore a backup.")
        # A quota or a limit on file size shows as a failed write.
        if code in ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE", "53100"):
            return DiskFullError(f"{self.name} cannot grow ({detail}), so nothing was stored. Free some disk space.")
        return StorageError(f"Cannot use the database {self.name} ({detail}). Check it, and try again.")

    def _version(self, connection: Connection) -> str | None:
        tables = inspect(connection).get_table_names()
        if not tables:
            return None
        if not {"alembic_version", "watches"} <= set(tables):
            raise InputError(f"{self.name} holds something other than a fleet. Give an empty database of its own.")
        version = str(connection.scalar(text("SELECT version_num FROM alembic_version")))
        if not version.isdigit() or int(version) > int(schema.VERSION):
            raise InputError(f"{self.name} was written by a newer interturn (format {version}). Upgrade interturn.")
        return version

    def _migrate(self, create: bool) -> None:
        with self.read() as connection:
            version = self._version(connection)
        if version is None and not create:
            raise self._missing()
        if version != schema.VERSION:
            from alembic import command, config

            with self.write() as connection:
                take_time(connection)
                lock_fleet(connection)
                settings = config.Config(attributes={"connection": connection})
                settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
                with _ALEMBIC:
                    command.upgrade(settings, schema.VERSION)
            if self.is_sqlite and version in (None, "1"):
                self._shut_others_out()
        if self.is_sqlite and create:  # Merely reading a backup must not change it.
            self._use_write_ahead_log()

    def _shut_others_out(self) -> None:
        """Format 1 left the files readable by everyone. This is done once, so that an owner may share them later."""
        for suffix in ("", "-wal", "-shm"):
            with suppress(FileNotFoundError, PermissionError):
                Path(self.name + suffix).chmod(_OWNER_ONLY)

    def _use_write_ahead_log(self) -> None:
        """Let readers work beside the writer. If another process is in the way, it is about to do the same."""
        with self.connect() as connection:
            try:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            except exc.OperationalError as error:
                if getattr(error.orig, "sqlite_errorname", "") not in ("SQLITE_BUSY", "SQLITE_READONLY"):
                    raise


_ALEMBIC = threading.Lock()  # It keeps the running migration in a global.


def lock_fleet(connection: Connection) -> None:
    """Take the one lock under which alarms, the quarantine and the schema change. Lock motors first, in order of id."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(int.from_bytes(b"inttrn"))))


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """Return an INSERT that takes ON CONFLICT."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)
