"""Run benchmarks and write their output into the docs.

`python -m benchmarks 'speed_*'` runs each matching script and replaces the text between
`<!-- benchmark: NAME -->` and `<!-- end -->` wherever that stands under docs/. `'*'` runs them all.
"""

import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from fnmatch import fnmatch
from pathlib import Path

from interturn.core.support.files import write_text
from interturn.parallel.runner import cores

ROOT = Path(__file__).resolve().parents[1]
TIMED = ("speed_*", "durability", "meter_year", "drive_cycles", "simulator_drives")
"""These print times, so each has the computer to itself. The others run side by side, a core each."""
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def matches(name: str, patterns: tuple[str, ...] | list[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def run(name: str) -> str | None:
    """Return what the script prints, or None if it fails."""
    began_s, environment = time.monotonic(), os.environ | ({} if matches(name, TIMED) else ONE_THREAD)
    command = [sys.executable, "-m", f"benchmarks.{name}"]
    done = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    print(f"{name} {'failed after' if done.returncode else 'took'} {time.monotonic() - began_s:.0f} s", flush=True)
    return None if done.returncode else done.stdout


def publish(name: str, output: str, page: Path) -> None:
    marker = f"<!-- benchmark: {name} -->"
    before, _, rest = page.read_text(encoding="utf-8").partition(marker)
    write_text(page, f"{before}{marker}\n{output.strip()}\n{rest[rest.index('<!-- end -->') :]}")


def main(patterns: list[str]) -> None:
    pages = {
        name: page
        for page in sorted((ROOT / "docs").rglob("*.md"))
        for name in re.findall(r"<!-- benchmark: (\w+) -->", page.read_text(encoding="utf-8"))
    }
    chosen, failed = [name for name in pages if matches(name, patterns)], []
    if not chosen:
        sys.exit(f"Name one or more of: {', '.join(pages)}")
    for timed, at_once in ((True, 1), (False, cores())):
        with ThreadPoolExecutor(at_once) as pool:
            runs = {pool.submit(run, name): name for name in chosen if matches(name, TIMED) == timed}
            for finished in as_completed(runs):
                if (output := finished.result()) is None:
                    failed.append(runs[finished])
                else:
                    print(output, flush=True)
                    publish(runs[finished], output, pages[runs[finished]])
    if failed:
        sys.exit(f"These failed, and keep their old tables: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
