"""A meter's readings as gateways send them."""

import codecs
from collections import defaultdict
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError
from pydantic_core import from_json

from interturn.core.data.readings import Reading
from interturn.core.errors import InputError
from interturn.core.types import problems
from interturn.fleet.types import printable

MEDIA_TYPE = "application/vnd.interturn.readings+json"
"""Marks readings in the quarantine, among the records."""
MOST_READINGS = 20_000
MOST_BYTES = 5_000_000
TOO_LARGE = f"A batch may hold {MOST_READINGS:,} readings in {MOST_BYTES // 10**6} MB. Send several smaller ones."
_EXAMPLE = '[{"time": "2026-01-05T08:00:00Z", "ia": 20.5, "ib": 20.7, "ic": 20.4}]'
_READINGS = TypeAdapter(Annotated[list[Reading], Field(fail_fast=True)])


def parse_readings(data: bytes) -> list[Reading]:
    """Read a list of one motor's readings, or a single one. If any is wrong, all are refused."""
    return _validated(_objects(data))


def parse_motors_readings(data: bytes) -> dict[str, list[Reading]]:
    """Read a list in which each reading names its `motor`."""
    objects = _objects(data)
    names = [item.pop("motor", None) for item in objects]
    by_motor = defaultdict(list)
    for number, (name, reading) in enumerate(zip(names, _validated(objects), strict=True), 1):
        if not isinstance(name, str):
            raise InputError(f'Reading {number} names no motor, so none is stored. Give each a "motor", in quotes.')
        by_motor[printable(name)].append(reading)
    return by_motor


def _objects(data: bytes) -> list[dict[str, Any]]:
    if len(data) > MOST_BYTES:
        raise InputError(TOO_LARGE)
    try:
        given = from_json(data.removeprefix(codecs.BOM_UTF8))
    except ValueError as error:
        raise InputError(f"The readings are not JSON ({error}). Send a list such as {_EXAMPLE}.") from None
    objects = given if isinstance(given, list) else [given]
    if len(objects) > MOST_READINGS:
        raise InputError(TOO_LARGE)
    if not all(isinstance(item, dict) for item in objects):
        raise InputError(f"Each reading must be an object. Send a list such as {_EXAMPLE}.")
    return objects


def _validated(objects: list[dict[str, Any]]) -> list[Reading]:
    try:
        return _READINGS.validate_python(objects)
    except ValidationError as error:
        place, words = next(iter(problems(error).items()))
        index, _, key = place.partition(".")
        fault = printable(f"{key[:40]}: {words}" if key else words, 300).rstrip(".")
        keys = ", ".join(Reading.model_fields)
        raise InputError(
            f"Reading {int(index) + 1} is wrong, so none is stored. {fault}. The keys are {keys}."
        ) from None
