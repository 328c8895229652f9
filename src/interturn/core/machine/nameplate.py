"""A nameplate as people write it: their headings, their units and their words. Every way of giving one comes here."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from pydantic import ValidationInfo, field_validator, model_validator

from interturn.core.types import Frozen


@dataclass(frozen=True)
class Rating:
    """A number on a nameplate. `units` gives the factor from each spelling to the key's own unit, which is first."""

    names: str
    units: Mapping[str, float]
    example: str
    always_large: bool = False
    """In its own unit, so that the mark in 6,600 or 1.480 can only be one of thousands."""


def _units(*groups: tuple[str, float]) -> dict[str, float]:
    return {spelling: factor for spellings, factor in groups for spelling in spellings.split()}


# Mechanical horsepower is 550 ft·lbf/s, and metric horsepower (PS, CV) is 75 kgf·m/s.
RATINGS = {
    "rated_power_kw": Rating(
        "power output rating pn",
        _units(("kw kilowatts", 1), ("hp bhp horsepower", 0.7457), ("ps cv", 0.7355), ("w watts", 1e-3), ("mw", 1e3)),
        "7.5 kW or 10 hp",
    ),
    "rated_voltage_v": Rating("voltage un", _units(("v volt volts vac", 1), ("kv", 1e3)), "400 V or 6.6 kV", True),
    "rated_current_a": Rating("current fla flc", _units(("a amp amps amperes", 1), ("ka", 1e3)), "14.8 A"),
    "rated_frequency_hz": Rating("frequency freq", _units(("hz hertz", 1)), "50 Hz"),
    "rated_speed_rpm": Rating("speed", _units(("rpm", 1)), "1455 rpm", True),
}
_VECTOR = "vector foc dtc fieldoriented sensorlessvector fluxvector servo"
# A drive whose control is not stated is taken to control its currents, since that promises the least.
_ANY_DRIVE = "vfd vsd asd drive inverter converter"
CHOICES: dict[str, dict[str | None, str]] = {
    "connection": {
        "star": "star wye y yy",
        "delta": "delta d dd δ δδ ∆ △ triangle",
        None: "stardelta deltastar wyedelta deltawye yd dy yδ δy y∆ ∆y",  # The plate allows either.
    },
    "machine": {
        "cage": "cage squirrelcage induction squirrelcageinduction cageinduction asynchronous im scim",
        "pm": "pm pmsm ipm spm permanentmagnet permanentmagnetsynchronous",
        "synchronous": "synchronous sync woundfield",
    },
    "supply": {
        "mains": "mains grid line dol direct directonline acrosstheline softstart softstarter stardelta",
        "vf": "vf uf vhz scalar voltsperhertz",
        "vector": f"{_VECTOR} {_ANY_DRIVE}",
    },
}
_MEANINGS = {
    key: {word: choice for choice, words in choices.items() for word in words.split()}
    for key, choices in CHOICES.items()
}
_NOT_STATED = {"", "unknown", "notknown", "na", "none", "tbc", "tbd"}
_OTHER_HEADINGS = {
    "connection": ("connection", "conn", "winding connection", "stator connection"),
    "machine": ("machine", "machine type"),
    "supply": ("supply", "supply type"),
    **{key: (key.replace("_", " "),) for key in ("service_factor", "turns_per_phase", "ld_mh", "lq_mh", "back_emf_v")},
}
_PER_MINUTE = re.compile(r"(?<![a-z\d])(?:[1ru]|rev)[/_ ]min\b|/min\b|min[-−^_ ]{1,2}1\b|r\.p\.m\.?")
_FILLER = re.compile(r"\b(?:rated|nominal|nom|nameplate|motor|full load|fl|in)\b")
_GROUPED = r"\d{1,3}(?:(?:,\d{3})+(?:\.\d+)?|(?:\.\d{3})+(?:,\d+)?|(?:['’ ]\d{3})+(?:[.,]\d+)?)"
_NUMBER = rf"[-+]?(?:{_GROUPED}|\d*[.,]?\d+)(?:e[-+]?\d+)?"
_QUANTITY = re.compile(rf"({_NUMBER})(?: ?(?:[-–]|\.\.\.|to) ?({_NUMBER}))? ?([a-z]*)[.~]?")
_WIDEST_RANGE = 1.15
_FRACTIONAL_HP = re.compile(r"(?:(\d+)[- ])?([1-3])/([2-4]) ?hp")
_TOO_MANY_KV = 100


class Heading(NamedTuple):
    """What a heading stands for: a key of `Motor`, and the unit that it names, if any."""

    key: str
    unit: str = ""


def _plain(text: str) -> str:
    return _PER_MINUTE.sub("rpm", " ".join(unicodedata.normalize("NFKC", text).casefold().replace("−", "-").split()))


@lru_cache(maxsize=1024)
def heading(text: str) -> Heading | None:
    """Recognise "Rated power (hp)", "kV" or "FLA". Every word must fit, so "Power factor" is not a power."""
    spaced = " ".join(re.findall(r"[^\W_]+", _plain(text.replace("_", " "))))
    words = _FILLER.sub(" ", re.sub(r"\bk (?=[wva]\b)", "k", spaced)).split()
    for key, rating in RATINGS.items():
        units = [word for word in words if word in rating.units]
        if words and len(units) <= 1 and all(word in (*rating.names.split(), *units) for word in words):
            return Heading(key, *units)
    return next((Heading(key) for key, names in _OTHER_HEADINGS.items() if " ".join(words) in names), None)


def says_rated(text: str) -> bool:
    """Whether a heading can only be a nameplate's, and not a measured value's."""
    return bool(re.search(r"rated|nom|nameplate|full.?load|fl[ac]", text.lower()))


def by_precedence(headings: Iterable[str]) -> list[tuple[str, Heading]]:
    """The headings that are a nameplate's. Of two for one key, the one that says "rated", or has our unit, is first."""

    def rank(pair: tuple[str, Heading]) -> tuple[bool, bool]:
        text, (key, unit) = pair
        return not says_rated(text), not key.endswith(f"_{unit}")

    return sorted(((text, found) for text in headings if (found := heading(text[:80]))), key=rank)


def _word(text: str) -> str:
    return re.sub(r"[^\w∆△]|_|(?<=.)(?:motor|machine|control|connected)$", "", _plain(text))


def is_stated(text: str) -> bool:
    """Whether a cell says anything: a blank, a dash, "?" and "unknown" do not."""
    return _word(text) not in _NOT_STATED


def is_choice(key: str, text: str) -> bool:
    """Whether the text is a known spelling of a connection, machine or supply."""
    return _word(text) in _MEANINGS[key]


def _number(text: str, *, whole: bool) -> float:
    """Read digits with either decimal mark. With `whole`, a mark before the last three digits is one of thousands."""
    digits = re.sub(r"['’ ]", "", text)
    marks = re.findall("[.,]", digits)
    if len(marks) > 1 or (whole and re.fullmatch(r"[1-9]\d?[.,]\d{3}", digits)):
        digits = digits.replace(marks[0], "")
    elif re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits):
        raise ValueError(f"{digits} could have a decimal comma or a thousands comma, so write it without one")
    return float(digits.replace(",", "."))


def rating_from(text: str, key: str) -> float:
    """Read "10 hp", "6,6 kV" or "380-415 V" in the unit of `key`. A narrow range stands for its middle."""
    rating, plain = RATINGS[key], _plain(text[:80])
    if key == "rated_power_kw" and (mixed := _FRACTIONAL_HP.fullmatch(plain)) and int(mixed[2]) < int(mixed[3]):
        plain = f"{int(mixed[1] or 0) + int(mixed[2]) / int(mixed[3])} hp"
    if re.search(r"\d\D{0,4}/\D{0,2}\d", plain):
        raise ValueError(f"{text[:40]!r} has two values, so write only the one at which this motor runs")
    match = _QUANTITY.fullmatch(plain)
    if not match or (match[3] and match[3] not in rating.units):
        raise ValueError(f"{text[:40]!r} is not understood, so write it like {rating.example}")
    factor = rating.units.get(match[3], 1)
    ends = [_number(end, whole=rating.always_large and factor == 1) for end in match.groups()[:2] if end]
    if len(ends) == 2 and not 0 < max(ends) <= _WIDEST_RANGE * min(ends):
        raise ValueError(f"{text[:40]!r} is a wide range, so write the value at which this motor runs")
    if match[3] == "kv" and max(ends) >= _TOO_MANY_KV:
        raise ValueError(f"{text[:40]!r} is far above any motor's voltage, so write V after it if it is in volts")
    return float(f"{factor * sum(ends) / len(ends):.12g}")


def _service_factor_from(text: str) -> float | None:
    """Read "1,15", "SF 1.15" or "115%". A register's 0 is a blank.

    Of "1.15 sine, 1.0 VFD" the smaller holds, since that hides no overload.
    """
    if not is_stated(text):
        return None
    found = re.findall(r"(\d+(?:[.,]\d+)?) ?(%?)", _plain(text[:80]))
    if not found:
        raise ValueError(f"{text[:40]!r} is not understood, so write it like 1.15")
    return min(float(digits.replace(",", ".")) / (100 if percent else 1) for digits, percent in found) or None


@dataclass(frozen=True)
class _Bare:
    """A number under a heading such as "Power", which could be in either of two common units."""

    text: str


def with_unit(value: object, under: Heading) -> object:
    """Give a number the unit of its heading, so that it can stand under the standard key. Its own unit wins."""
    key, unit = under
    if key not in RATINGS or not _plain(str(value)[:80]).rstrip(".")[-1:].isdigit():
        return value
    if not unit:
        return _Bare(str(value)) if key == "rated_power_kw" else value
    return value if RATINGS[key].units[unit] == 1 else f"{value} {unit}"


class AsWritten(Frozen):
    """Base of `Motor`, which lets it be built from a nameplate's own headings, units and words."""

    @model_validator(mode="before")
    @classmethod
    def _any_headings(cls, given: object) -> object:
        if not isinstance(given, Mapping) or given.keys() <= cls.model_fields.keys():
            return given
        values = {key.lower() if key.lower() in cls.model_fields else key: value for key, value in given.items()}
        for text, (key, unit) in by_precedence(values):
            if text != key and key in values:
                raise ValueError(f"{key}: {text} gives it a second time, so delete one of the two")
            values[key] = with_unit(values.pop(text), Heading(key, unit))
        if "name" not in values and (tag := next((key for key in values if key.lower() == "tag"), None)):
            values["name"] = str(values.pop(tag))
        return values

    @field_validator(*RATINGS, mode="before", check_fields=False)
    @classmethod
    def _any_unit(cls, value: object, info: ValidationInfo) -> object:
        if isinstance(value, _Bare):
            raise ValueError(f"{value.text[:40]} has no unit, so add kW or hp to it or to its heading")
        return rating_from(value, str(info.field_name)) if isinstance(value, str) else value

    @field_validator("service_factor", mode="before", check_fields=False)
    @classmethod
    def _any_service_factor(cls, value: object) -> object:
        return _service_factor_from(value) if isinstance(value, str) else value

    @field_validator(*CHOICES, mode="before", check_fields=False)
    @classmethod
    def _any_word(cls, value: object, info: ValidationInfo) -> object:
        if not isinstance(value, str):
            return value
        return _MEANINGS[str(info.field_name)].get(_word(value), value) if is_stated(value) else None
