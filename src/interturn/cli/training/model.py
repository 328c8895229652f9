"""interturn model"""

from pathlib import Path
from typing import Annotated

import typer

from interturn.cli.console import with_options
from interturn.cli.options import JsonOption

app = typer.Typer()


@app.command()
def model(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A model from interturn train.")],
    as_json: JsonOption = False,
) -> None:
    """Describe a model: its training data, held-out score, valid range and what it learnt."""
    from interturn.methods.model import load_model
    from interturn.report.research.evaluation import model_text

    loaded = load_model(file)
    print(loaded.model_dump_json(exclude={"predictor"}) if as_json else with_options(model_text(loaded)))
