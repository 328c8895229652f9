"""Self-contained HTML pages from the templates in this package."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

import interturn
from interturn.core.support.quantities import amperes, number
from interturn.report import facts, overview, text


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("interturn.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(amperes=amperes, number=number, printable=text.printable)
    environment.globals.update(
        version=interturn.__version__, causes=text.CAUSES, facts=facts, overview=overview, text=text
    )
    return environment


def render_page(template: str, **values: object) -> str:
    """Fill a template of `report/templates`: a page that extends `base.html`, or a part. Every value is escaped."""
    page = _templates().get_template(template).render(**values)
    return page.encode(errors="backslashreplace").decode()  # A file's name need not be valid Unicode.
