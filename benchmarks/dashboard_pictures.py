"""Make the pictures of docs/fleet/dashboard.md, from the demo plant and a simulated recording."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.fleet.loggers import cycle_csv
from tests.pages.files import roles, unnamed
from tests.pages.visitor import Visitor
from tests.server.serving import Server, find_program

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"


def save(name, screenshot):
    picture = Image.open(io.BytesIO(screenshot)).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(IMAGES / name, optimize=True)
    print(f"Wrote {name}, {(IMAGES / name).stat().st_size / 1000:.0f} kB.")


def main():
    with TemporaryDirectory() as folder, Server(Path(folder) / "log", "--demo") as server, sync_playwright() as tools:
        browser = tools.chromium.launch(executable_path=find_program("chromium"))
        person = Visitor(browser.new_context(viewport={"width": 1240, "height": 760}), server.url)
        page = person.page
        person.open("/sign-in")
        person.press("Sign in")
        person.sees("open alarms")
        save("dashboard-fleet.png", page.screenshot())
        person.follow("boiler-feed-pump")
        area = {"x": 0, "y": 0, "width": 1240, "height": page.locator("#record").bounding_box()["y"] - 4}
        save("dashboard.png", page.screenshot(clip=area, full_page=True))
        person.follow("Diagnose")
        person.choose({"scope.csv": unnamed(cycle_csv(short_pct=40))})
        person.sees("Columns of scope.csv")
        person.fill(roles())
        save("dashboard-columns.png", page.locator("#columns").screenshot())


if __name__ == "__main__":
    main()
