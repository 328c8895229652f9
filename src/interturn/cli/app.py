"""The `interturn` command."""

import io
import os
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Annotated

import typer

import interturn
from interturn.cli.console import complain, worded
from interturn.core.errors import InterturnError

# Each verb's module, which has a Typer `app`.
VERBS = {
    "demo": "diagnosing.demo",
    "diagnose": "diagnosing.diagnose",
    "baseline": "diagnosing.baseline",
    "inspect": "files.inspect",
    "convert": "files.convert",
    "batch": "diagnosing.batch",
    "route": "diagnosing.route",
    "simulate": "simulating.simulate",
    "campaign": "simulating.campaign",
    "field": "simulating.field",
    "train": "training.train",
    "evaluate": "training.evaluate",
    "compare": "training.compare",
    "model": "training.model",
    "fleet": "fleet",
    "serve": "services.serve",
    "poll": "services.poll",
    "notify": "services.notify",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(interturn.__version__)
        raise typer.Exit


def build(verbs: Iterable[str] = VERBS) -> typer.Typer:
    """Assemble the command from its verbs."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

    @app.callback()
    def root(
        version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
    ) -> None:
        """Find inter-turn shorts in a running motor's stator from its currents."""

    for verb in verbs:
        app.add_typer(import_module(f"interturn.cli.{VERBS[verb]}").app)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command, turning every error that a user can put right into one line."""
    words = sys.argv[1:] if arguments is None else list(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # JSON is UTF-8 everywhere. Text follows the console's code page, which may lack a letter of a name.
        sys.stdout.reconfigure(encoding="utf-8" if "--json" in words else None, errors="backslashreplace")
    # Otherwise pydantic searches every installed package for plugins, which takes longer than a diagnosis.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    named = [verb for verb in VERBS if verb in words[:1]]
    try:
        # Only when it takes the arguments itself does Typer expand wildcards on Windows, whose shells do not.
        build(named or VERBS)(arguments, prog_name="interturn")
    except InterturnError as error:
        complain(worded(error))
        sys.exit(1)
