"""Diagnosing files that belong to no motor's history. Nothing is stored."""

import re
from dataclasses import dataclass
from datetime import UTC
from functools import partial
from pathlib import PurePath

from fastapi import APIRouter, Depends, Request, Response

from interturn.core.errors import InputError
from interturn.core.findings.baseline import Baseline
from interturn.core.machine.motor import BUILT_IN, Motor, load_motor
from interturn.dispatch import diagnose
from interturn.fleet import queries
from interturn.fleet.store import Store
from interturn.fleet.types import Asset, NotFoundError
from interturn.io.lists.nameplates import nameplate_from
from interturn.io.uploads import read_uploads
from interturn.report.details import Details
from interturn.server.pages.forms import Filled, Form, refusal
from interturn.server.pages.render import page
from interturn.server.pages.uploads.columns import Chosen, Layout, choose, registered
from interturn.server.pages.words import CONNECTIONS, OPTIONAL_ON_PLATE, RATINGS
from interturn.server.protection.auth import client_key
from interturn.server.protection.guards import PAGE_POLICY
from interturn.server.services import services, store_of

NAMES_OFFERED = 100
# A report is one file, with its styles and plots inside it, and its frame is bound by this page's policy.
_POLICY = PAGE_POLICY.replace("style-src", "style-src 'unsafe-inline'").replace("img-src", "img-src data:")
router = APIRouter()


@dataclass(frozen=True)
class _Subject:
    """What is known of the motor. `asset` is set if it is one of the fleet's."""

    name: str = ""
    asset: Asset | None = None
    baseline: Baseline | None = None


async def _count_against_limit(request: Request) -> None:
    services(request).one_offs.spend(client_key(request, request.state.token))


@router.get("/diagnose")
def diagnose_page(request: Request) -> Response:
    form = Filled(dict(request.query_params))
    return _page(request, form, _subject(store_of(request), form.text("motor")), [])


@router.post("/diagnose", dependencies=[Depends(_count_against_limit)])
def diagnose_files(request: Request, form: Form) -> Response:
    subject, layouts = _subject(store_of(request), form.text("motor")), list[Layout]()
    try:
        chosen, layouts = choose(form.files, form, registered(subject.asset))
        if problem := next((one.problem for one in chosen if one.problem), None):
            raise problem
        report = "" if form.ticked("preview") else _report(chosen, subject, form)
    except InputError as error:
        return _page(request, form, subject, layouts, error=error)
    return _page(request, form, subject, layouts, report)


def _page(
    request: Request,
    form: Filled,
    subject: _Subject,
    layouts: list[Layout],
    report: str = "",
    error: InputError | None = None,
) -> Response:
    title = subject.name or (PurePath(form.files[0][0]).stem if form.files else "")
    response = page(
        request,
        "uploads/diagnose.html",
        fields=form.fields,
        names=[motor.name for motor in queries.list_motors(store_of(request), limit=NAMES_OFFERED).items],
        subject=subject,
        usual=registered(subject.asset),
        layouts=layouts,
        several=len(form.files) > 1,
        report=report,
        report_filename=re.sub(r"[^\w.-]+", "-", f"report {title}")[:100] + ".html",
        **refusal(error),
    )
    response.headers["Content-Security-Policy"] = _POLICY
    return response


def _subject(store: Store, name: str) -> _Subject:
    try:
        return _Subject(name, queries.get_motor(store, name).asset, queries.get_baseline(store, name))
    except NotFoundError:
        return _Subject(name)


def _nameplate(subject: _Subject, form: Filled) -> Motor | None:
    """Return the fleet's nameplate for the motor, or a built-in one, with whatever was typed laid over it."""
    typed = {key: form.text(key) for key in (*RATINGS, *OPTIONAL_ON_PLATE) if form.text(key)}
    # A name is never taken for a path: that would read the server's files.
    known = subject.asset.motor if subject.asset else load_motor(subject.name) if subject.name in BUILT_IN else None
    if known:
        return nameplate_from(known.model_dump() | typed)
    return nameplate_from(typed) if typed.keys() - {"connection"} else None


def _report(chosen: list[Chosen], subject: _Subject, form: Filled) -> str:
    from interturn.report.html import render_report  # matplotlib is slow to load, and only this page needs it.

    tested = form.time("tested", UTC)
    cover = {key: form.text(key) for key in ("customer", "site", "analyst", "comments")}
    details = Details(subject.name, logo=form.logo, tested=tested.date() if tested else None, **cover)
    judge = partial(
        diagnose,
        motor=_nameplate(subject, form),
        baseline=subject.baseline,
        connection=form.choice("connection", CONNECTIONS),
        refitted=form.ticked("refitted"),
    )
    recordings = (read_uploads(one.files, **one.options.model_dump(exclude={"version"})) for one in chosen)
    return render_report([judge(recording) for recording in recordings], details=details)
