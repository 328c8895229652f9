"""What a form sends, and where the browser goes once it is done.

A handler refuses a form by raising `InputError`. The script shows the message in the form, at the field that it names.
"""

import re
from collections.abc import AsyncIterator, Iterable
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

from fastapi import Depends, Request, Response
from starlette.datastructures import UploadFile

from interturn.core.errors import InputError
from interturn.fleet.types import printable
from interturn.io.lists.rows import parse_number
from interturn.io.profile import parse_scale
from interturn.io.uploads import Upload
from interturn.server.pages.render import NOTICE_COOKIE
from interturn.server.services import services

MOST_FILES = 200
_MOST_FIELDS = 10_000
Choice = TypeVar("Choice", bound=str)


@dataclass(frozen=True)
class Filled:
    """A form's text by the name of its field, and its files with their names."""

    fields: dict[str, str]
    files: list[Upload] = field(default_factory=list)
    logo: bytes | None = None

    def text(self, name: str) -> str:
        return self.fields.get(name, "")

    def ticked(self, name: str) -> bool:
        return bool(self.text(name))

    def choice(self, name: str, choices: Iterable[Choice]) -> Choice | None:
        """Return which of the choices was made. None if it was none of them."""
        return next((choice for choice in choices if choice == self.text(name)), None)

    def number(self, name: str) -> float | None:
        """Read a number with either decimal mark. None if the field is blank."""
        try:
            return parse_number(self.text(name)) if self.text(name) else None
        except InputError as error:
            raise InputError(error.message, name) from error

    def ratio(self, name: str) -> float | None:
        """Read a ratio as it is written on a transformer or a clamp. None if the field is blank."""
        try:
            return parse_scale({"i": self.text(name)})["i"] if self.text(name) else None
        except InputError as error:
            raise InputError(error.message, name) from error

    def time(self, name: str, zone: tzinfo) -> datetime | None:
        """Read a date and time on the plant's clock. None if the field is blank."""
        return plant_time(self.text(name), zone, name)


def plant_time(text: str, zone: tzinfo, field_name: str) -> datetime | None:
    """Return a time in UTC. One that names no zone is on the plant's clock."""
    try:
        time = datetime.fromisoformat(text) if text else None
        return time and time.replace(tzinfo=time.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{text[:40]!r} is not a time. Write it like 2026-01-15 14:30.", field_name) from error


async def _filled(request: Request) -> AsyncIterator[Filled]:
    async with request.form(max_files=MOST_FILES, max_fields=_MOST_FIELDS) as form:
        fields = {name: value.replace("\r\n", "\n").strip() for name, value in form.items() if isinstance(value, str)}
        uploads = [part for part in form.getlist("file") if isinstance(part, UploadFile) and part.filename]
        async with services(request).large_files if uploads else nullcontext():
            files = [(printable(part.filename or "", 200), await part.read()) for part in uploads]
            logo = await part.read() if isinstance(part := form.get("logo"), UploadFile) else None
            yield Filled({name: printable(value, 10_000) for name, value in fields.items()}, files, logo or None)


Form = Annotated[Filled, Depends(_filled)]


def refusal(error: InputError | None) -> dict[str, Any]:
    """Return what `page` needs to show a refusal in a form that has more to show as well."""
    return {"status": 422, "problem": error.message, "at_fault": error.parameter} if error else {}


def own_address(address: str) -> str:
    """Return the address if it is one of this server's pages, so that no link can lead through us to another site."""
    return address if re.fullmatch(r"/(?![/\\])[!-~]*", address) else "/"


def go_to(request: Request, address: str, notice: str = "") -> Response:
    """Send the browser to a page, which says once what was done."""
    # The script would follow a redirection by itself, and use up the notice.
    response = Response(None, 204 if "x-in-place" in request.headers else 303, {"Location": own_address(address)})
    if notice:
        response.set_cookie(NOTICE_COOKIE, quote(notice[:300], safe=""), 60, httponly=True, samesite="lax")
    return response
