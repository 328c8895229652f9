"""Run benchmarks and write their output into the docs.

`python -m benchmarks 'speed_*'` runs each matching script and replaces the text between
`<!-- benchmark: NAME -->` and `<!-- end -->` wherever that stands under docs/.
"""

import re
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

from interturn.core.support.files import write_text

ROOT = Path(__file__).resolve().parents[1]


def main(patterns: list[str]) -> None:
    pages = {
        name: page
        for page in sorted((ROOT / "docs").rglob("*.md"))
        for name in re.findall(r"<!-- benchmark: (\w+) -->", page.read_text(encoding="utf-8"))
    }
    chosen = [name for name in pages if any(fnmatch(name, pattern) for pattern in patterns)]
    if not chosen:
        sys.exit(f"Name one or more of: {', '.join(pages)}")
    for name in chosen:
        command = [sys.executable, "-m", f"benchmarks.{name}"]
        output = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
        print(output, flush=True)
        marker = f"<!-- benchmark: {name} -->"
        before, _, rest = pages[name].read_text(encoding="utf-8").partition(marker)
        write_text(pages[name], f"{before}{marker}\n{output.strip()}\n{rest[rest.index('<!-- end -->') :]}")


if __name__ == "__main__":
    main(sys.argv[1:])
