"""Draw the pictures of docs/reference/field-model.md with the command shown there, and shrink them to a palette."""

from contextlib import suppress
from pathlib import Path

from PIL import Image

from interturn.cli.app import main

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"

if __name__ == "__main__":
    paths = {name: IMAGES / f"field-{name}.png" for name in ("flux", "losses")}
    options = [f"--{name}={path}" for name, path in paths.items()]
    with suppress(SystemExit):
        main(["field", "solve", "--motor", "celma-3kw", "--turns", "9", *options])
    for path in paths.values():
        Image.open(path).convert("RGB").quantize(128).save(path, optimize=True)
