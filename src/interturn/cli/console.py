"""Messages and progress, on standard error so that standard output stays the result."""

import gc
import re
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from interturn.core.errors import AdvisedError, InterturnError

_ADVICE = re.compile(
    r"(?P<scale>Give the probe ratio[^.]*\.)|(?P<rate_hz>give the sample rate\.)"
    r"|(?P<channels>Name the channels to use\.)"
    r"|(?P<sound>\(say which does, and train it again\))|(?P<baseline>none was given\. Give this motor's own\.)"
)


def flag(parameter: str) -> str:
    """Return the command's option for a Python argument: `rate_hz` is `--rate`."""
    return "--" + parameter.removesuffix("_hz").replace("_", "-")


def worded(error: InterturnError) -> str:
    """Return an error's message, with the option that puts it right, ready to paste if the error has an example."""
    if not error.parameter:
        return error.message
    if not isinstance(error, AdvisedError):
        return f"{error.message} (Option: {flag(error.parameter)})"
    return f"{error.message} For example: {flag(error.parameter)} {_quoted(error.example)}"


def _quoted(value: str) -> str:
    # Windows' cmd knows only double quotes, and there a comma outside them splits a value for PowerShell.
    return '"' + value.replace('"', '""') + '"' if sys.platform == "win32" else shlex.quote(value)


def with_options(text: str) -> str:
    """Add the option to each piece of advice in notes and findings, which are plain text and name none."""
    return _ADVICE.sub(lambda found: f"{found[0]} (Option: {flag(str(found.lastgroup))})", text)


def complain(message: str) -> None:
    """Print a problem on one line."""
    print(" ".join(message.split()), file=sys.stderr)


@contextmanager
def loading() -> Iterator[None]:
    """Hold the garbage collector off while modules load, and keep it from visiting them later, as at the exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a callback `(done, total)` that draws a bar when standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
