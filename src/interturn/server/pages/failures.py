"""What a browser is shown when its request fails."""

from urllib.parse import urlencode, urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from interturn.server.pages.render import page
from interturn.server.protection.guards import SAFE_METHODS

_NOT_SIGNED_IN = "You are not signed in, or your sign-in has ended. Nothing was changed yet."


def failure_page(request: Request, failure: HTTPException, field: str | None = None) -> Response:
    """Return the page for a failure, or the way to the sign-in page. `field` is the form's field at fault."""
    if failure.status_code != 401:
        response = page(request, "error.html", status=failure.status_code, problem=failure.detail, at_fault=field)
    elif request.method in SAFE_METHODS:
        here = f"{request.scope['path']}?{request.url.query}".removesuffix("?")
        return RedirectResponse(f"/sign-in?{urlencode({'next': here})}", 303)
    else:
        came_from = urlsplit(request.headers.get("referer", "/"))
        back = f"{came_from.path}?{came_from.query}".removesuffix("?")
        response = page(request, "sign_in.html", status=401, next=back, problem=_NOT_SIGNED_IN, interrupted=True)
    response.headers.update(failure.headers or {})
    return response
