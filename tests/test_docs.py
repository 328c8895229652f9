"""The manual is complete, its links lead somewhere, and its tutorials run."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest
import typer

from interturn.cli.app import build

ROOT = Path(__file__).resolve().parents[1]
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL]
TUTORIALS = sorted((ROOT / "docs" / "tutorials").glob("*.md"))
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PORTS = ("PORT", "METER_PORT", "MAIL_PORT")
HEAVY = {"numpy", "scipy", "polars", "sklearn", "matplotlib", "jinja2", "sqlalchemy", "fastapi", "distributed"}


def text_of(page):
    return page.read_text(encoding="utf-8")


def commands(command, words=()):
    yield words, command
    for word, child in getattr(command, "commands", {}).items():
        yield from commands(child, (*words, word))


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", FENCED.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_command_and_option_is_in_the_manual():
    pages = [text_of(page) for page in MANUAL]

    def pages_naming(words):
        return "\n".join(page for page in pages if re.search(rf"(interturn |`){' '.join(words)}\b", page))

    missing = []
    for words, command in commands(typer.main.get_command(build())):
        name, about_the_verb = " ".join(["interturn", *words]), pages_naming(words[:1])
        options = [flag for parameter in command.params for flag in parameter.opts if flag.startswith("--")]
        missing += [] if pages_naming(words) else [name]
        missing += [f"{name} {flag}" for flag in options if not re.search(rf"{flag}(?![\w-])", about_the_verb)]
    assert not missing, "No page that names the command mentions:\n" + "\n".join(missing)


def test_every_page_of_the_manual_is_linked_to():
    linked = {(page.parent / path).resolve() for page in PAGES for path, _ in links(page) if path}
    orphans = [str(page.relative_to(ROOT)) for page in MANUAL if page not in linked]
    assert not orphans, f"Nothing links to {', '.join(orphans)}"


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", FENCED.sub("", text_of(page)))
    return [unquote(target).partition("#")[::2] for target in targets if not re.match(r"\w+:", target)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_resolve(page):
    for path, anchor in links(page):
        target = page.parent / path if path else page
        assert target.exists(), f"{path} does not exist"
        assert not anchor or anchor in anchors(target), f"{target.name} has no heading #{anchor}"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "interturn", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "diagnose" in done.stdout
    assert "typer" in imported
    assert not imported & HEAVY


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_tutorial_runs_in_an_empty_folder(page, tmp_path, program):
    script = "\n".join(code for language, code in FENCED.findall(text_of(page)) if language == "sh")
    assert "interturn " in script
    with contextlib.ExitStack() as held:  # All at once, so that they differ.
        probes = {name: held.enter_context(socket.create_server(("127.0.0.1", 0))) for name in PORTS}
        ports = {name: str(probe.getsockname()[1]) for name, probe in probes.items()}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    folder, log = tmp_path / "empty", tmp_path / "log.txt"
    folder.mkdir()
    with log.open("w") as output:
        shell = subprocess.Popen(
            [program("bash"), "-euxo", "pipefail", "-c", script],
            cwd=folder,
            env=os.environ | {"PATH": path, **ports},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            code = shell.wait(timeout=600)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    assert code == 0, text_of(log)[-5000:]
    assert "Traceback" not in text_of(log)
