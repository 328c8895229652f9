"""What FastAPI cannot see, added to the API's schema: the token that each route needs, and the nameplate's words."""

from typing import Any

from interturn.server.protection.auth import needed_scope

_TOKENS = {
    "public": "Needs no token.",
    "read": "Needs a read, operator or admin token, except on loopback.",
    "ingest": "Needs an ingest or admin token.",
    "operator": "Needs an operator or admin token.",
    "admin": "Needs an admin token.",
}
# The fields of bodies whose types belong to the library.
_FIELDS = {
    "NewAsset": {
        "name": "The motor's name in the fleet.",
        "motor": "Its nameplate, or the name of a built-in motor.",
        "bus": "The bus that feeds it. Motors on one bus share their supply events.",
        "note": "Free text.",
        "kind": "cycle if its logger sends exactly one averaged period.",
        "rate_hz": "The sample rate of its files, if they have no time column.",
        "channels": "Which column of its files is which, such as ia=CH1,ib=CH2.",
        "scale": "The probe ratios of its files, such as i=150/5,v=6600/110.",
        "columns": "Anything else, such as an area or a CMMS tag. It travels with the motor's alarms.",
        "warning_pct": "The smallest ampere_turns_pct that raises an alarm, in place of the default.",
        "critical_pct": "The ampere_turns_pct from which an alarm is critical, in place of the default.",
    },
    "Motor": {
        "name": "The name of this type of motor.",
        "rated_power_kw": "At the shaft.",
        "rated_voltage_v": "RMS, line to line.",
        "rated_current_a": "RMS, in a line.",
        "rated_frequency_hz": "Of the supply.",
        "rated_speed_rpm": "At rated load.",
        "connection": "How the windings are connected. Star is assumed.",
        "machine": "The kind of rotor.",
        "supply": "mains, a V/f drive, or a drive with current control.",
        "service_factor": "The multiple of its rating that it may carry for good, such as 1.15.",
        "ld_mh": "Of a permanent-magnet machine: the d-axis inductance of the equivalent star.",
        "lq_mh": "Of a permanent-magnet machine: the q-axis inductance of the equivalent star.",
        "back_emf_v": "Of a permanent-magnet machine: RMS, line to line, at rated speed.",
        "turns_per_phase": "The turns in series in one winding.",
        "circuit": "The equivalent circuit, as in a motor file.",
        "geometry": "The dimensions for the field model, as in a motor file.",
        "guessed": "The keys whose values are guesses.",
    },
}


def complete(schema: dict[str, Any]) -> dict[str, Any]:
    """Change FastAPI's schema in place, and return it."""
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{"token": []}]
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            scope = operation["x-scope"] = needed_scope(method.upper(), path)
            operation["security"] = [] if scope == "public" else [{"token": [scope]}]
            operation["description"] += f"\n\n{_TOKENS[scope]}"
    for name, model in schema["components"]["schemas"].items():
        for field, words in _FIELDS.get(name.removesuffix("-Input").removesuffix("-Output"), {}).items():
            model["properties"][field].setdefault("description", words)
    return schema
