"""The options that head a report for a customer."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from interturn.core.errors import InputError

if TYPE_CHECKING:
    from interturn.report.details import Details

_PANEL = "For the report"
CustomerOption = Annotated[
    str, typer.Option("--customer", metavar="NAME", help="Whom the report is for.", rich_help_panel=_PANEL)
]
SiteOption = Annotated[str, typer.Option("--site", metavar="NAME", help="Where the test was.", rich_help_panel=_PANEL)]
AnalystOption = Annotated[
    str, typer.Option("--analyst", metavar="NAME", help="Who made the test.", rich_help_panel=_PANEL)
]
CommentsOption = Annotated[
    str, typer.Option("--comments", metavar="TEXT", help="Your own remarks.", rich_help_panel=_PANEL)
]
LogoOption = Annotated[
    Path | None, typer.Option("--logo", metavar="IMAGE", help="A PNG, JPEG or SVG file.", rich_help_panel=_PANEL)
]
TagOption = Annotated[
    str,
    typer.Option("--tag", metavar="NAME", help="The motor's name, if not the nameplate's.", rich_help_panel=_PANEL),
]
TestedOption = Annotated[
    str | None,
    typer.Option("--tested", metavar="DATE", help="The date of the test, such as 2025-03-31.", rich_help_panel=_PANEL),
]


def details_from(
    customer: str, site: str, analyst: str, comments: str, logo: Path | None, tag: str = "", tested: str | None = None
) -> "Details":
    """Call it before the work, as it refuses a bad logo or date."""
    from interturn.core.support.times import parse_time
    from interturn.report.details import Details, read_logo

    try:
        day = parse_time(tested).date() if tested else None
    except InputError as error:
        raise InputError(error.message, "tested") from error
    return Details(tag, customer, site, analyst, comments, read_logo(logo) if logo else None, day)
