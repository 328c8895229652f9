"""Filling a template, inside the frame that every page shares."""

from datetime import datetime
from typing import Any
from urllib.parse import quote, unquote, urlencode
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from starlette.requests import Request
from starlette.responses import HTMLResponse

import interturn
from interturn.core.support.quantities import amperes
from interturn.fleet.database.settings import load_settings
from interturn.io.formats import FORMAT_NAMES
from interturn.server.pages import words
from interturn.server.protection.auth import allows
from interturn.server.services import services, store_of

ROWS = 50
NOTICE_COOKIE = "interturn_notice"


def motor_url(name: str, time: datetime | None = None) -> str:
    """Return the address of a motor's page, or of its record nearest to a time."""
    return f"/motors/{quote(name, safe='')}" + (f"?{urlencode({'time': time.isoformat()})}#record" if time else "")


def plant_zone(request: Request) -> ZoneInfo:
    """Return the zone in which times are shown and typed. A page that shows times passes it on as `zone`."""
    with store_of(request).read() as connection:
        return ZoneInfo(load_settings(connection).time_zone)


@pass_context
def _local(context: Context, time: datetime, pattern: str = "%Y-%m-%d %H:%M %Z") -> str:
    local = time.astimezone(context["zone"])
    return local.strftime(pattern.replace("%Z", words.zone_name(local)))


_TEMPLATES = Environment(
    loader=PackageLoader(__package__ or ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update({name: table for name, table in vars(words).items() if name.isupper()})
_TEMPLATES.globals.update(ROWS=ROWS, VERSION=interturn.__version__, FORMATS=FORMAT_NAMES)
_TEMPLATES.filters.update(
    ago=words.ago,
    amperes=amperes,
    as_words=words.as_words,
    count="{:,}".format,
    counted=words.counted,
    duration=words.duration,
    local=_local,
    motor_url=motor_url,
    percent=words.percent,
    with_labels=words.with_labels,
)


def page(request: Request, template: str, *, status: int = 200, **values: Any) -> HTMLResponse:
    """Render a page. Unless it is given a `zone`, it asks nothing of the database, which may be what failed."""
    path, token = request.scope["path"], request.state.token

    def link(**changes: object) -> str:
        """This page's address with some of its query changed. None removes a key."""
        query = {key: value for key, value in {**request.query_params, **changes}.items() if value is not None}
        return f"{path}?{urlencode(query)}".removesuffix("?")

    frame = {
        "path": path,
        "link": link,
        "here": link() if request.method == "GET" else "/",
        "status": status,
        "token": token,
        "may": lambda scope: allows(token, scope),
        "label": services(request).label,
        "max_upload_mb": services(request).settings.max_upload_mb,
        "notice": unquote(request.cookies.get(NOTICE_COOKIE, "")),
        "fields": {},
        "problem": "",
        "at_fault": None,
    }
    response = HTMLResponse(_TEMPLATES.get_template(template).render(frame | values), status)
    if frame["notice"]:
        response.delete_cookie(NOTICE_COOKIE)
    return response
