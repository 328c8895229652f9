"""Run a reader in a process of its own.

The compiled libraries behind Parquet, MATLAB, HDF5, MDF and xlsx can abort, hang or print a backtrace on a damaged
file. Here that becomes a refusal. A plain subprocess serves, since the workers of a pool may have no children of the
`multiprocessing` kind. The pickles pass only between this process and its child.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from interturn.core.errors import InputError, InterturnError
from interturn.io.source import Source, refusing_damage

_TIMEOUT_S = 60
_SLOWEST_BYTES_PER_S = 1_000_000
_MOST_IDLE = 3
_idle: dict[int, list["subprocess.Popen[bytes]"]] = {}
"""Children kept for the next files, by the process that started them. Starting one takes about half a second, and a
server's threads may each need one."""


def isolated(
    reader: Callable[..., Iterator[Any]], format_name: str, source: Source, *arguments: object
) -> Iterator[Any]:
    """Yield what `reader(source, *arguments)` yields. No child is reused once its library has met damage."""
    idle = _idle.setdefault(os.getpid(), [])
    child = _take(idle)
    if isinstance(source.content, Path):
        source = replace(source, content=source.content.absolute())
    timeout_s = _TIMEOUT_S + (0 if source.untrusted else source.size // _SLOWEST_BYTES_PER_S)
    job: object = (reader, format_name, source, arguments)
    reusable = finished = False
    try:
        while not finished:
            items, error, sound, finished = _ask(child, job, timeout_s)
            job = None
            if reusable := finished and sound and len(idle) < _MOST_IDLE:
                idle.append(child)
            yield from items
            if error:
                raise error
    except (EOFError, BrokenPipeError, pickle.UnpicklingError) as error:
        raise InputError(
            f"{source.name} is damaged: reading it as {format_name} crashed or took over {timeout_s} s. "
            "Copy or export it again."
        ) from error
    finally:
        if not reusable:
            _stop(child)


def _take(idle: list["subprocess.Popen[bytes]"]) -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        while (child := idle.pop()).poll() is not None:
            _stop(child)
        return child
    return _start()


def _start() -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)


def _ask(child: "subprocess.Popen[bytes]", job: object, timeout_s: float) -> Any:
    assert child.stdin and child.stdout
    watchdog = threading.Timer(timeout_s, child.kill)
    watchdog.start()
    try:
        pickle.dump(job, child.stdin, pickle.HIGHEST_PROTOCOL)
        child.stdin.flush()
        return pickle.load(child.stdout)
    finally:
        watchdog.cancel()


def _stop(child: "subprocess.Popen[bytes]") -> None:
    child.kill()
    with suppress(OSError), child:
        pass


@atexit.register
def _stop_idle() -> None:
    for child in _idle.pop(os.getpid(), ()):
        _stop(child)


def _serve() -> None:
    """Answer each request with the job's next item, until the parent closes the pipe or dies."""
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # A library may print.
        while True:
            for answer in _answers(*pickle.load(sys.stdin.buffer)):
                pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
                answers.flush()
                if not answer[-1]:
                    pickle.load(sys.stdin.buffer)


def _answers(
    reader: Callable[..., Iterator[Any]], format_name: str, source: Source, arguments: tuple[object, ...]
) -> Iterator[tuple[list[Any], Exception | None, bool, bool]]:
    """Yield items, any error, whether the library is still to be trusted, and whether that was all.

    It reads one item ahead, so that the last can say that it is, and the child is free even if no more is asked.
    """
    held: list[Any] = []
    try:
        with refusing_damage(source, format_name):
            for item in reader(source, *arguments):
                if held:
                    yield held, None, True, False
                held = [item]
    except (InterturnError, OSError) as error:
        yield held, error, error.__cause__ is None, True  # Our own refusals have no cause.
    else:
        yield held, None, True, True
