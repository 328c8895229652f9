"""Damage small files of every format at random, and report whatever is neither read nor cleanly refused.

`python -m benchmarks.fuzz_formats [SECONDS] [SEED] [PATTERN]` runs for that much CPU time, on the styles that match.
Each finding is saved in a temporary folder, to be turned into a test. The case in hand is saved too, as `last`,
in case a library takes the process down; polars does on some Parquet files, which are therefore left out.
"""

import contextlib
import random
import re
import sys
import tempfile
import time
import traceback
import warnings
from fnmatch import fnmatch
from pathlib import Path

from interturn.core.errors import InterturnError
from interturn.io import read, require_roles
from interturn.io.lists.rows import read_rows
from tests.instruments import STYLES, Signals

SLOW_S = 1.0
TOKENS = (
    *(
        b"",
        b"0",
        b"-1",
        b"1e308",
        b"1e-320",
        b"nan",
        b"inf",
        b"999999999999",
        b"9" * 400,
        b",",
        b";",
        b'"',
        b"\n",
        b"\r",
    ),
    *(
        b"\0",
        b" " * 3000,
        b"\xff\xff\xff\xff",
        b"\xff\xff\xff\x7f",
        b"12:00:00",
        b"31/02/2024",
        b"time",
        b"(ms)",
        b"\t",
    ),
)


def mutate(data: bytes, chance: random.Random) -> bytes:
    for _ in range(chance.choice([1, 1, 2, 5])):
        # Headers decide the most, so early places are likelier.
        at = int(len(data) * chance.random() ** 2)
        token, lines = chance.choice(TOKENS), data.splitlines(keepends=True) or [b""]
        field = re.compile(rb"[\w.+-]+").search(data, at)
        line = int(len(lines) * chance.random() ** 2)
        data = chance.choice(
            [
                data[:at] + chance.randbytes(1) + data[at + 1 :],
                data[:at] + token + data[at + len(token) :],
                data[:at] + token + data[at:],
                data[: field.start()] + token + data[field.end() :] if field else data,
                b"".join(lines[:line] + lines[line + 1 :]),
                b"".join(lines[:line] + [lines[line]] * chance.choice([2, 50]) + lines[line + 1 :]),
                data[:at],
            ]
        )
    return data


def finding(path: Path, options: dict) -> str | None:
    """Return what went wrong, if anything did."""
    start = time.process_time()
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            with contextlib.suppress(InterturnError):
                require_roles(read(path, **options))
            with contextlib.suppress(InterturnError):
                read_rows(path, required=["time"])
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__} in {Path(place.filename).name}:{place.lineno}"
    return "slow" if time.process_time() - start > SLOW_S else None


def main(seconds: str = "60", seed: str = "0", pattern: str = "*") -> int:
    folder, chance = Path(tempfile.mkdtemp(prefix="interturn-fuzz-")), random.Random(seed)
    print(f"Cases are saved in {folder}", file=sys.stderr)
    corpus = []
    for name in (name for name in STYLES if fnmatch(name, pattern) and not name.endswith(".parquet")):
        path, options = STYLES[name].save(Signals.balanced(24), folder)
        path = path[0] if isinstance(path, list) else path
        corpus += [(name, path.read_bytes(), options)] * (path.suffix != ".cfg")
    seen, cases, end = set(), 0, time.process_time() + float(seconds)
    while time.process_time() < end:
        name, data, options = chance.choice(corpus)
        (folder / "last").write_bytes(mutate(data, chance))
        cases += 1
        if (found := finding(folder / "last", chance.choice([options, {}]))) and found not in seen:
            seen.add(found)
            print(f"{found}: {(folder / 'last').rename(folder / f'{cases}-{name}')}", flush=True)
    print(f"{cases:,} cases, {len(seen)} kinds of finding")
    return len(seen)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
