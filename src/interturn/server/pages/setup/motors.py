"""Adding, editing and removing one motor."""

from fastapi import APIRouter, Request, Response

from interturn.core.data.recording import PHASE_ROLES, ROLES
from interturn.core.errors import InputError
from interturn.core.machine.motor import Motor
from interturn.fleet import assets, queries
from interturn.fleet.intake.asset_list import make_asset
from interturn.fleet.types import Asset, ConflictError
from interturn.io.lists.nameplates import nameplate_from
from interturn.io.profile import Profile, combine
from interturn.server.pages.forms import Filled, Form, go_to
from interturn.server.pages.render import motor_url, page
from interturn.server.pages.uploads.columns import for_the_fleet, registered
from interturn.server.pages.words import KINDS, OPTIONAL_ON_PLATE, RATINGS, exact
from interturn.server.services import MotorName, store_of

_DETAILS = ("bus", "note", "warning_pct", "critical_pct")
_SPARE_COLUMNS = 3
router = APIRouter()


@router.get("/setup/motor")
def add_page(request: Request, name: str = "") -> Response:
    return _page(request, None, {"name": name})


@router.post("/setup/motor")
def add(request: Request, form: Form) -> Response:
    asset = _asset(form, form.text("name"), None)
    try:
        assets.add_motors(store_of(request), [asset])
    except ConflictError as error:
        raise ConflictError(f"{asset.name} is in the fleet already. Choose another name.", "name") from error
    return go_to(request, motor_url(asset.name), f"{asset.name} is in the fleet.")


@router.get("/motors/{name}/edit")
def edit_page(request: Request, name: MotorName) -> Response:
    asset = queries.get_motor(store_of(request), name).asset
    return _page(request, asset, _fields(asset))


@router.post("/motors/{name}/edit")
def edit(request: Request, name: MotorName, form: Form) -> Response:
    store = store_of(request)
    assets.add_motors(store, [_asset(form, name, queries.get_motor(store, name).asset)], update=True)
    return go_to(request, motor_url(name), "The changes are saved.")


@router.get("/motors/{name}/remove")
def remove_page(request: Request, name: MotorName) -> Response:
    return page(request, "setup/remove.html", motor=queries.get_motor(store_of(request), name), next=motor_url(name))


@router.post("/motors/{name}/remove")
def remove(request: Request, name: MotorName) -> Response:
    assets.remove_motor(store_of(request), name)
    return go_to(request, "/", f"{name} is removed.")


def _page(request: Request, asset: Asset | None, fields: dict[str, str]) -> Response:
    roles = [role for role in ROLES if role in PHASE_ROLES or fields.keys() & {f"column-{role}", f"ratio-{role}"}]
    pairs = len(asset.columns if asset else ()) + _SPARE_COLUMNS
    buses = queries.overview(store_of(request)).buses
    return page(request, "setup/motor.html", asset=asset, fields=fields, roles=roles, pairs=pairs, buses=buses)


def _fields(asset: Asset) -> dict[str, str]:
    """Return the form as it is filled in for a motor."""
    reading = registered(asset)
    values = {key: getattr(asset.motor, key) for key in (*RATINGS, *OPTIONAL_ON_PLATE)}
    values |= {key: getattr(asset, key) for key in (*_DETAILS, "kind", "rate_hz")}
    values |= {f"column-{role}": name for role, name in reading.channels.items()}
    values |= {f"ratio-{key}": ratio for key, ratio in reading.scale.items()}
    for index, (heading, value) in enumerate(asset.columns.items()):
        values |= {f"heading-{index}": heading, f"value-{index}": value}
    return {key: exact(value) for key, value in values.items()}


def _asset(form: Filled, name: str, old: Asset | None) -> Asset:
    """Return the motor that the form describes. What the form has no field for stays as it was."""
    details = {key: form.text(key) for key in _DETAILS}
    motor = _nameplate(form, old.motor if old else None)
    reading = for_the_fleet(_reading(form))
    if old and registered(old) == _reading(form):  # A ratio stays as it was written, such as 150/5.
        reading = {key: getattr(old, key) for key in reading}
    return make_asset(name=name, motor=motor, columns=_columns(form), **details, **reading)


def _nameplate(form: Filled, old: Motor | None) -> Motor:
    return nameplate_from(
        (old.model_dump() if old else {}) | {key: form.text(key) for key in (*RATINGS, *OPTIONAL_ON_PLATE)}
    )


def _reading(form: Filled) -> Profile:
    channels = {role: form.text(f"column-{role}") for role in ROLES if form.text(f"column-{role}")}
    ratios = {key: ratio for key in ("i", "v", *ROLES) if (ratio := form.ratio(f"ratio-{key}"))}
    return combine(None, form.number("rate_hz"), channels, form.choice("kind", KINDS) or "waveform", ratios)


def _columns(form: Filled) -> dict[str, str]:
    columns: dict[str, str] = {}
    for field, value in form.fields.items():
        if field.startswith("value-") and value:
            heading_field = field.replace("value", "heading")
            heading = form.text(heading_field)
            if not heading or heading in columns:
                raise InputError(f"Give {value[:40]!r} a heading of its own, such as Area.", heading_field)
            columns[heading] = value
    return columns
