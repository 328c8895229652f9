"""Signing a browser in. Its cookie holds a session, which every server on the database knows, and never the token."""

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from interturn.fleet import tokens
from interturn.server.pages.forms import Form, go_to, own_address
from interturn.server.pages.render import page
from interturn.server.protection.auth import COOKIE, may_set_up
from interturn.server.protection.guards import is_local
from interturn.server.services import services, store_of

SESSION_HOURS = 7 * 24
router = APIRouter()


@router.get("/sign-in")
def sign_in_page(request: Request, next: str = "/") -> Response:
    settings = services(request).settings
    demo_token = settings.demo_token if is_local(request, settings) else None
    return page(request, "sign_in.html", next=own_address(next), demo_token=demo_token, may_set_up=may_set_up(request))


@router.post("/sign-in")
async def sign_in(request: Request, form: Form) -> Response:
    try:
        return await _signed_in(request, form.text("token"), go_to(request, form.text("next")))
    except HTTPException as error:
        refusal = {"problem": error.detail, "at_fault": "token"}
        return page(request, "sign_in.html", status=error.status_code, next=form.text("next"), **refusal)


@router.post("/first-token")
async def make_first_token(request: Request, form: Form) -> Response:
    if not await run_in_threadpool(may_set_up, request):
        raise HTTPException(403, "This fleet is set up already. Ask its administrator for a token.")
    secret = await run_in_threadpool(tokens.create_first_token, store_of(request), name=form.text("name"))
    shown = page(request, "sign_in.html", next=own_address(form.text("next")), may_set_up=True, secret=secret)
    return await _signed_in(request, secret, shown)


async def _signed_in(request: Request, secret: str, response: Response) -> Response:
    """Add the cookie of a new session to a response."""
    holder = await services(request).gate.verify(request, secret)
    if holder.scope == "ingest":
        raise HTTPException(403, "This is a logger's token, which cannot sign in. Use one that was made for a person.")
    session = await run_in_threadpool(tokens.open_session, store_of(request), holder, hours=SESSION_HOURS)
    # Behind a proxy that ends TLS, only the Origin may tell that the browser is on HTTPS.
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, session, 3600 * SESSION_HOURS, secure=secure, httponly=True, samesite="lax")
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    if session := request.cookies.get(COOKIE):
        tokens.close_session(store_of(request), session)
    response = go_to(request, "/")
    response.delete_cookie(COOKIE)
    return response
