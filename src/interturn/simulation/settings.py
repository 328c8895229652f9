"""Scenarios written as dotted keys, such as `supply.unbalance_pct`, for the command line and for campaigns."""

import tomllib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from pydantic import RootModel, ValidationError

from interturn.core.errors import InputError
from interturn.core.types import describe
from interturn.simulation.scenario import Scenario

_DEEPEST = 8
_ALTERNATIVES = (
    {"load", "speed_rpm"},
    {"fault.turns", "fault.fraction"},
    {"fault.final_turns", "fault.final_fraction"},
    {"fault.resistance_ohm", "fault.loop_current_a", "fault.ampere_turns_pct"},
)


class Settings(RootModel[dict[str, Any]]):
    """A TOML file that is checked only once the command's options have been laid over it."""


def flatten(
    table: Mapping[Any, Any], *, whole: Callable[[Mapping[Any, Any]], bool] = lambda _: False
) -> dict[str, Any]:
    """Return nested tables as dotted keys. Empty tables, and those that `whole` picks, stay as values."""
    flat: dict[str, Any] = {}

    def add(key: str, value: object) -> None:
        if key.count(".") > _DEEPEST:
            raise InputError(f"The setting {key} is nested too deeply. See docs/reference/simulator-settings.md.")
        if isinstance(value, Mapping) and value and not whole(value):
            for name, inner in value.items():
                add(f"{key}.{name}", inner)
        else:
            flat[key] = value

    for name, value in table.items():
        add(str(name), value)
    return flat


def nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    """Undo `flatten`."""
    nested: dict[str, Any] = {}
    for key, value in sorted(flat.items()):
        *parents, name = key.split(".")
        table = nested
        for parent in parents:
            table = table.setdefault(parent, {})
            if not isinstance(table, dict):
                raise InputError(f"{key} is set, and so is {parent} as a single value. Remove one of them.")
        table[name] = dict(value) if isinstance(value, Mapping) else value
    return nested


def override(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Lay `changes` over `base`. A new fault resistance, say, also displaces the loop current that `base` asked for."""
    displaced = {key for group in _ALTERNATIVES if group & changes.keys() for key in group}
    inside = tuple(f"{key}." for key in changes)
    kept = {key: value for key, value in base.items() if key not in displaced and not key.startswith(inside)}
    return kept | dict(changes)


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` texts. A value is TOML, or else plain text; the brackets of a list may be left out."""
    table = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals and text):
            raise InputError(f"'{assignment}' is not KEY=VALUE. Write, for example, supply.unbalance_pct=1.")
        source = f"[{text}]" if "," in text and text[0] not in "[{\"'" else text
        try:
            table[key] = tomllib.loads(f"value = {source}")["value"]
        except (tomllib.TOMLDecodeError, RecursionError):
            table[key] = text
    return table


def build_scenario(flat: Mapping[str, Any]) -> Scenario:
    """Return the scenario that dotted keys describe. A fault of 0 turns or fraction, or of a phase alone, is none."""
    nested = nest(flat)
    fault = nested.get("fault")
    if isinstance(fault, dict) and (0 in (fault.get("turns"), fault.get("fraction")) or set(fault) <= {"phase"}):
        del nested["fault"]
    try:
        return Scenario.model_validate(nested)
    except ValidationError as error:
        problems = describe(error).replace(
            "Extra inputs are not permitted", "no such setting (see docs/reference/simulator-settings.md)"
        )
        raise InputError(f"This cannot be simulated. Correct {problems}.") from error
