"""A real server, broker and webhook receiver on loopback, and loggers' records, for benchmarks and tests."""

import getpass
import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from interturn.fleet import assets, tokens
from interturn.fleet.store import Store
from interturn.fleet.types import Asset
from interturn.simulation.meter import Duty, GrowingShort, simulate_log
from tests.fleet.loggers import MOTOR, cycle_csv

START = datetime(2025, 3, 1, tzinfo=UTC)


def minute(index):
    return (START + timedelta(minutes=index)).strftime("%Y-%m-%dT%H:%M:%SZ")


def cycle(seed, *, shorted=False):
    """Return one simulated averaged cycle of `MOTOR` as CSV. A short is on B, and 25% in size."""
    return cycle_csv(short_pct=25 * shorted, load=0.6 + 0.1 * (seed % 4), seed=seed, phase="B")


def meter_readings(count, *, short_from=None, seed=0):
    """Return simulated readings of `MOTOR`, one a minute, as JSON objects. A short is on B, and 12% in size."""
    short = short_from and GrowingShort(phase="B", ampere_turns_pct=12, start_s=60 * short_from)
    log = simulate_log(MOTOR, count, duty=Duty(start=START), short=short, seed=seed)
    return [reading.model_dump(mode="json", exclude_none=True) for reading in log.to_list()]


def commission(database, names):
    """Register motors whose loggers send averaged cycles, and return the headers that carry an admin's token."""
    with Store(database) as store:
        assets.add_motors(store, [Asset(name=name, motor=MOTOR, kind="cycle") for name in names])
        return {"Authorization": f"Bearer {tokens.create_token(store, name='tester')}", "Content-Type": "text/csv"}


def wait_until(condition, what, timeout_s=180, pause_s=0.05):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}")
        time.sleep(pause_s)
    return result


def find_program(name):
    """Look on the path, and where Debian keeps servers."""
    debian = ["/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    return shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *debian])) or sys.exit(f"Install {name}.")


def certificate(path):
    """Write a self-signed certificate for 127.0.0.1, with its key, and return the path."""
    command = [
        find_program("openssl"),
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
    ]
    command += ["-subj", f"/CN={path.name}", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "-", "-days", "2"]
    path.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    return path


class Process:
    """A program that can be stopped and started again. It writes to `log`."""

    def __init__(self, log):
        self.log, self.process = log, None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def launch(self, command, ready):
        """Start the command, and return the match once its output shows the pattern `ready`."""
        own = {name: value for name, value in os.environ.items() if not name.startswith("INTERTURN_")}
        with self.log.open("a") as output:
            written = output.tell()
            self.process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, env=own)

        def started():
            text = self.log.read_bytes()[written:].decode()
            if self.process.poll() is not None:
                raise RuntimeError(f"It did not start: {text}")
            return re.search(ready, text)

        return wait_until(started, ready)

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Server(Process):
    """`interturn serve` on a free port, which it keeps when started again."""

    def __init__(self, log, *options):
        super().__init__(log)
        self.options, self.port = options, 0

    def start(self):
        command = [sys.executable, "-m", "interturn", "serve", "--port", self.port, *self.options]
        found = self.launch(command, r" at (https?://\S+:(\d+))")
        self.url, self.port = found[1], int(found[2])


class Mosquitto(Process):
    """A broker that keeps its sessions on disk, set up as docs/fleet/deployment.md says."""

    def __init__(self, folder, program=None, tls=None):
        super().__init__(folder / "mosquitto.log")
        self.program = program or find_program("mosquitto")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self.config = f"mqtt{'s' * bool(tls)}://127.0.0.1:{self.port}", folder / "mosquitto.conf"
        self.config.write_text(
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\nuser {getpass.getuser()}\nlog_dest stderr\n"
            f"persistence true\npersistence_location {folder}/\nmax_queued_messages 1000000\n"
            "max_inflight_messages 100\nset_tcp_nodelay true\n" + f"certfile {tls}\nkeyfile {tls}\n" * bool(tls)
        )

    def start(self):
        self.launch([self.program, "-c", self.config], "running")


class Peer:
    """An MQTT client with a persistent session. `heard` holds each message on `topic` as (topic, JSON)."""

    def __init__(self, broker, topic, name="peer"):
        self.heard, self.port, self.subscribed = [], broker.port, threading.Event()
        self.client = Client(CallbackAPIVersion.VERSION2, name, clean_session=False)
        self.client.reconnect_delay_set(1, 1)
        self.client.on_connect = lambda client, *_: client.subscribe(topic, qos=1)
        self.client.on_subscribe = lambda *_: self.subscribed.set()
        self.client.on_message = lambda *call: self.heard.append((call[2].topic, self._read(call[2].payload)))

    @staticmethod
    def _read(payload):
        return json.loads(payload) if payload.startswith(b"{") else payload

    def __enter__(self):
        self.client.connect("127.0.0.1", self.port)
        self.client.loop_start()
        wait_until(self.subscribed.is_set, "a subscription")
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def publish(self, topic, payload, retain=False):
        return self.client.publish(topic, payload, qos=1, retain=retain)


class Receiver(ThreadingHTTPServer):
    """A webhook's far end. It gives `answers` in turn, then 200, and keeps each call as (path, headers, body)."""

    def __init__(self, answers=(), tls=None):
        self.calls, answers = [], list(answers)

        class Handler(BaseHTTPRequestHandler):
            def do_POST(handler):
                length = int(handler.headers["Content-Length"])
                if len(body := handler.rfile.read(length)) == length:
                    self.calls.append((handler.path, handler.headers, body))
                    handler.send_response(answers.pop(0) if answers else 200)
                    handler.send_header("Location", "/elsewhere")
                    handler.end_headers()

            def log_message(*_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self.server_port}"
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tls)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def notices(self):
        return [json.loads(body) for _, _, body in self.calls]
