"""Processes that are stopped with SIGSTOP: they hold their connections and locks, and say nothing."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest

from interturn.fleet.store import Store
from interturn.server import batcher, health
from interturn.server.api import status
from interturn.server.protection import auth
from interturn.server.settings import Settings
from tests.postgres import postgres  # noqa: F401
from tests.server.conftest import serving
from tests.server.serving import commission, cycle, minute, wait_until

# A server that is frozen in the middle of storing a record of "pump". Only its time limit is shortened.
FREEZES = """
import os, signal, sys
from sqlalchemy import event
from interturn.fleet import ingest, store
from interturn.fleet.types import Submission
store.IDLE_TIMEOUT_S = 4
with store.Store(sys.argv[1]) as fleet:
    event.listen(fleet.engine, "commit", lambda _: os.kill(os.getpid(), signal.SIGSTOP))
    ingest.ingest(fleet, [Submission("pump", sys.stdin.buffer.read(), sys.argv[2])])
"""


@pytest.fixture
def fleet(postgres):  # noqa: F811
    url = postgres()
    headers = commission(url, ["pump", "fan"])
    with Store(url) as store, serving(store, Settings()) as client:
        client.headers.update(headers)
        yield url, store, client


def post(client, name, at):
    return client.post(f"/api/motors/{name}/records?time={minute(at)}", content=cycle(at)).status_code


def test_a_frozen_server_holds_up_one_motor_for_a_while_and_health_says_so(fleet, monkeypatch):
    monkeypatch.setattr(status, "STALLED_S", 0.3)
    monkeypatch.setattr(batcher, "HELD_UP_S", 0.1)
    url, _, client = fleet
    assert [post(client, name, at) for name in ("pump", "fan") for at in (0, 1)] == [201] * 4
    with subprocess.Popen([sys.executable, "-c", FREEZES, url, minute(2)], stdin=subprocess.PIPE) as frozen:
        try:
            frozen.stdin.write(cycle(2))
            frozen.stdin.close()
            wait_until(lambda: psutil.Process(frozen.pid).status() == psutil.STATUS_STOPPED, "the freeze")
            with ThreadPoolExecutor() as logger:
                held = logger.submit(post, client, "pump", 2)
                wait_until(lambda: client.get("/health").status_code == 503, "the bad health", 30)
                assert (post(client, "fan", 2), held.done()) == (201, False)
                assert held.result() == 201
            assert client.get("/health").status_code == 200
        finally:
            frozen.kill()


@contextmanager
def frozen_database(store):
    with store.connect() as connection:
        server = psutil.Process(connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()).parent()
    assert server.ppid() == os.getpid()
    server.send_signal(signal.SIGSTOP)
    processes = [server, *server.children()]
    try:
        for process in processes:
            process.send_signal(signal.SIGSTOP)
        yield
    finally:
        for process in processes:
            process.send_signal(signal.SIGCONT)


def test_a_silent_database_gets_503_and_hangs_nothing(fleet, monkeypatch, caplog):
    url, store, client = fleet
    with monkeypatch.context() as patch, frozen_database(store):
        for module in (health, auth):
            patch.setattr(module, "SILENT_S", 0.2)
        assert (client.get("/health").status_code, post(client, "pump", 0)) == (503, 503)
        headers = {"Authorization": client.headers.pop("Authorization")}
        assert client.get("/api/motors").status_code == 503
        assert "interturn_database_up 0" in client.get("/metrics").text
    client.headers.update(headers)
    assert (client.get("/health").status_code, post(client, "pump", 0)) == (200, 201)
    assert "has not answered" in caplog.text and url.split(":")[2].partition("@")[0] not in caplog.text
