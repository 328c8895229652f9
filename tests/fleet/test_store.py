import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import make_url, select, text

from interturn.core.errors import InputError, InterturnError
from interturn.fleet import alarms, assets, queries, tokens, transfer
from interturn.fleet.database import schema
from interturn.fleet.histories import loading
from interturn.fleet.ingest import ingest
from interturn.fleet.notices import outbox
from interturn.fleet.store import Store
from interturn.fleet.types import ConflictError, NotFoundError, StorageError, Submission
from tests.fleet.loggers import asset, submissions
from tests.fleet.outcomes import events, open_alarms, outcome, state


def test_the_migrations_make_the_schema(store):
    with store.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_sqlite_commits_are_durable(local):
    with local.read() as connection:
        pragmas = [
            connection.scalar(text(f"PRAGMA {name}"))
            for name in ("journal_mode", "synchronous", "fullfsync", "foreign_keys")
        ]
    assert pragmas == ["wal", 2, 1, 1]


def test_several_may_open_a_new_database_at_once(database):
    with ThreadPoolExecutor() as pool:
        for store in pool.map(Store, [database] * 3):
            with store:
                assert queries.overview(store).motors == 0


def test_a_newer_database_is_refused(store, database):
    with store.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '99'"))
    with pytest.raises(InputError, match=r"newer interturn.*Upgrade"):
        Store(database)


def test_other_files_are_refused_and_left_as_they_are(tmp_path):
    (tmp_path / "notes.db").write_text("Some notes. " * 100)
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE motors (x)")
    for name, message in {"notes.db": "is no database", "other.db": "other than a fleet"}.items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InterturnError, match=message):
            Store(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before
    with pytest.raises(InputError, match="no fleet"):
        Store(tmp_path / "typo.db", create=False)
    assert not (tmp_path / "typo.db").exists()


def test_no_message_holds_the_password(postgres):
    url = make_url(postgres())
    place = f"{url.host}:{url.port}/{url.database}"
    for wrong in (
        f"postgresql://tester:s3cret@{place}",
        f"postgresql://tester@{place}?password=s3cret",
        f"postgresql://tester:p@s3cret@{place}",
        f"postgresql://tester:s3cret/{url.database}",
        f"mysql://tester:s3cret@{place}",
        f"host={url.host} password=s3cret",
    ):
        with pytest.raises(InterturnError) as caught:
            Store(wrong)
        assert "s3cret" not in str(caught.value)
        assert caught.value.__cause__ is None


def test_a_lost_connection_is_a_storage_error_and_then_mends(postgres):
    with Store(postgres()) as store:
        with pytest.raises(StorageError), store.write() as connection:
            connection.execute(text("SELECT pg_terminate_backend(pg_backend_pid())"))
        store.check()


def test_tokens_are_stored_hashed_and_can_be_revoked(store):
    secret = tokens.create_token(store, name="logger 7", scope="ingest")
    token = tokens.check_token(store, secret)
    assert (token.name, token.scope, tokens.check_token(store, secret + "x")) == ("logger 7", "ingest", None)
    assert tokens.check_tokens(store, [secret, secret + "x", secret]) == [token, None, token]
    with store.read() as connection:
        assert secret[4:] not in str(connection.execute(select(schema.tokens)).all())
    tokens.revoke_token(store, token.id)
    assert (tokens.check_token(store, secret), bool(tokens.list_tokens(store)[0].revoked)) == (None, True)
    with pytest.raises(NotFoundError):
        tokens.revoke_token(store, 10**30)


def test_a_session_ends_with_time_or_with_its_token(store, clock):
    secret = tokens.create_token(store, scope="read")
    token = tokens.check_token(store, secret)
    short, long, closed = (tokens.open_session(store, token, hours=hours) for hours in (1, 5, 5))
    tokens.close_session(store, closed)
    tokens.close_session(store, secret)
    clock.wait(hours=2)
    assert [bool(tokens.check_token(store, each)) for each in (short, long, closed, secret)] == [
        False,
        True,
        False,
        True,
    ]
    tokens.revoke_token(store, token.id)
    assert (tokens.check_token(store, long), len(tokens.list_tokens(store))) == (None, 1)


def test_the_outbox_leases_retries_and_keeps_each_alarms_order(store, clock):
    for target in ("hook", "dead"):
        outbox.subscribe(store, target, ["alarm"])
    assets.add_motors(store, [asset("m")])
    ingest(store, submissions("m", range(2), short_pct=30))
    alarms.acknowledge(store, open_alarms(store)[0].id)
    (first,) = outbox.claim(store, "hook")
    assert outbox.claim(store, "hook") == []
    clock.wait(seconds=61)  # Whoever held it has died.
    (second,) = outbox.claim(store, "hook")
    outbox.failed(store, [second.id])
    assert (second.payload, second.attempts, outbox.claim(store, "hook")) == (first.payload, 2, [])
    clock.wait(seconds=4)
    assert (events(store), queries.overview(store).outbox) == (["raised", "acknowledged"], 2)
    clock.wait(days=31)
    outbox.forget_abandoned(store)
    assert queries.overview(store).outbox == 0


def fill(store):
    outbox.subscribe(store, "hook", ["alarm"])
    assets.add_motors(store, [asset("pump é", bus="north"), asset("fan")])
    ingest(
        store,
        [*submissions("pump é", range(20)), *submissions("pump é", [20, 21], short_pct=20), Submission("x", b"?")],
    )
    alarms.acknowledge(store, open_alarms(store)[0].id, note="seen")
    return tokens.create_token(store)


def contents(store):
    with store.read() as connection:
        tables = schema.metadata.sorted_tables
        return {table.name: connection.execute(select(table).order_by(*table.primary_key)).all() for table in tables}


def test_a_backup_restores_to_the_same_fleet(store, tmp_path, clock):
    fill(store)
    transfer.backup(store, backup := tmp_path / "backups" / "monday.db")
    saved = backup.read_bytes()
    transfer.restore(backup, tmp_path / "restored.db")
    assert (list(backup.parent.iterdir()), backup.read_bytes()) == ([backup], saved)
    with Store(tmp_path / "restored.db", clock=clock) as restored:
        assert contents(restored) == contents(store)
    transfer.backup(store, backup)
    with pytest.raises(ConflictError, match="holds a fleet"):
        transfer.restore(backup, tmp_path / "restored.db")
    backup.write_bytes(saved[: len(saved) // 2])
    with pytest.raises(StorageError, match="damaged"):
        transfer.restore(backup, tmp_path / "third.db")


def test_a_fleet_moves_to_postgresql_whole_and_carries_on(local, postgres, clock):
    secret = fill(local)
    transfer.move(local, url := postgres())
    with Store(url, clock=clock) as moved:
        assert contents(moved) == contents(local)
        for store in (local, moved):
            assets.add_motors(store, [asset("new")])
            ingest(store, submissions("new", range(2), short_pct=30) + submissions("pump é", [-1, 22]))
        assert (outcome(moved), state(moved, "new")) == (outcome(local), "alarm")
        assert tokens.check_token(moved, secret)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
def test_databases_and_backups_are_for_their_owner_alone(local, tmp_path):
    fill(local)
    transfer.backup(local, tmp_path / "backup.db")
    transfer.restore(tmp_path / "backup.db", tmp_path / "restored.db")
    modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()}
    assert (set(modes.values()), "local.db-wal" in modes) == ({0o600}, True)


def test_a_writer_that_stalls_with_a_motor_locked_loses_its_lock(postgres, monkeypatch):
    monkeypatch.setattr("interturn.fleet.store.IDLE_TIMEOUT_S", 0.5)
    with Store(url := postgres()) as stalled:
        monkeypatch.undo()
        with Store(url) as other:
            assets.add_motors(other, [asset("m")])
            with pytest.raises(StorageError), stalled.write() as connection:
                loading.lock_motor(connection, "m")
                ingest(other, submissions("m", [0]))
            assert queries.get_motor(other, "m").records == 1
