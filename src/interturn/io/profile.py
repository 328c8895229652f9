"""How to read one instrument's files: the rate, the channels' roles and the probe ratios."""

import json
import math
import re
from collections.abc import Mapping
from typing import Literal

from pydantic import Field, field_validator

from interturn.core.data.recording import ROLES, Kind, Role
from interturn.core.errors import AdvisedError, InputError
from interturn.core.support.files import PathLike, starts_like, write_text
from interturn.core.support.settings import load_toml
from interturn.core.types import Frozen
from interturn.io.channels.units import base_unit

ChannelMap = str | Mapping[str, str] | Mapping[Role, str]
Scale = str | Mapping[str, float | str]
_VERSION = 1
_SIDE = re.compile(r"([-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?) ?([^\W\d]*)", re.IGNORECASE)


class Profile(Frozen):
    """Reading options, which can be kept in a TOML file."""

    version: int = _VERSION
    rate_hz: float | None = Field(default=None, gt=0)
    kind: Kind = "waveform"
    channels: dict[Role, str] = {}
    scale: dict[Role | Literal["i", "v"], float] = {}

    @field_validator("version")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version > _VERSION:
            raise ValueError("it is from a newer interturn; upgrade to read it")
        return version

    @field_validator("scale", mode="before")
    @classmethod
    def _as_written(cls, scale: object) -> object:
        if isinstance(scale, dict):
            return {role: _ratio(value, role) if isinstance(value, str) else value for role, value in scale.items()}
        return parse_scale(scale) if isinstance(scale, str) else scale

    @field_validator("scale")
    @classmethod
    def _has_no_zero(cls, scale: dict[str, float]) -> dict[str, float]:
        if not all(scale.values()):
            raise ValueError("a probe ratio cannot be 0")
        return scale

    def ratio(self, role: Role) -> float | None:
        """The probe ratio given for this role, or for all currents or all voltages."""
        if role == "theta":
            return self.scale.get(role)
        return self.scale.get(role, self.scale.get("i" if role.startswith("i") else "v"))


is_profile = starts_like(rb'version = \d+\s+(rate_hz = \S+\s+)?kind = "(waveform|cycle)"')


def load_profile(path: PathLike) -> Profile:
    """Read a profile from a TOML file."""
    return load_toml(path, Profile, what="an instrument profile")


def save_profile(profile: Profile, path: PathLike) -> None:
    """Write a profile as TOML."""
    lines = []
    for key, value in profile.model_dump(exclude_none=True).items():
        entries = {f"{key}.{role}": item for role, item in value.items()} if isinstance(value, dict) else {key: value}
        lines += [f"{name} = {json.dumps(item, ensure_ascii=False)}\n" for name, item in entries.items()]
    write_text(path, "".join(lines))


def combine(
    profile: PathLike | Profile | None,
    rate_hz: float | None,
    channels: ChannelMap | None,
    kind: Kind,
    scale: Scale | None,
) -> Profile:
    """Check the options, and lay them over the profile."""
    base = profile if isinstance(profile, Profile) else Profile() if profile is None else load_profile(profile)
    if rate_hz is not None and not (math.isfinite(rate_hz) and rate_hz > 0):
        raise AdvisedError(f"A sample rate of {rate_hz:g} Hz is impossible. Give a positive one.", "rate_hz", "5000")
    if kind not in ("waveform", "cycle"):
        raise InputError(f"{kind!r} is not a kind of recording. Use waveform or cycle.", "kind")
    return Profile.model_validate(
        {
            "rate_hz": rate_hz or base.rate_hz,
            "kind": base.kind if kind == "waveform" else kind,
            "channels": _pairs(channels, "channels", ROLES, "ia=CH1,ib=CH2,ic=CH3") if channels else base.channels,
            "scale": {**base.scale, **parse_scale(scale or {})},
        }
    )


def parse_scale(scale: Scale) -> dict[str, float]:
    """Read ratios as they are written: "i=100", "i=150/5,v=6600/110", "v=6.6kV/110V". A lone one is the currents'."""
    if isinstance(scale, str) and "=" not in scale:
        scale = f"i={scale}" if scale.strip() else {}
    pairs = _pairs(scale, "scale", ("i", "v", *ROLES), "i=150/5,v=6600/110")
    return {role: _ratio(text, role) for role, text in pairs.items()}


def _ratio(text: str, role: str) -> float:
    """Return primary over secondary. Either side may have its unit."""
    if re.search(r"(?<![\d.])[1-9]\d{0,2},\d{3}(?!\d)", text):
        raise InputError(f"{text[:40]!r} could have a decimal or a thousands comma. Write it without one.", "scale")
    written = re.sub(r"/ ?(?=[^\W\d])", "/1", text.replace("−", "-"))  # "100 A/V" is 100 A to 1 V.
    sides = [_side(side) for side in re.split("[/:]", written)]
    ratio = sides[0] if len(sides) == 1 else sides[0] / sides[1] if len(sides) == 2 and sides[1] else math.nan
    if not 1e-12 <= abs(ratio) <= 1e12:
        raise AdvisedError(
            f"{text[:40]!r} is not a probe ratio. Give a number, or primary/secondary.", "scale", f"{role}=150/5"
        )
    # A clamp is marked with its output, such as 10 mV/A, which is the ratio upside down.
    return 1 / ratio if re.fullmatch(r"(?i).*v ?[/:][ 1]*a", text) else ratio


def _side(text: str) -> float:
    if not (match := _SIDE.fullmatch(text.strip())):
        return math.nan
    unit, factor = base_unit(match[2])
    return float(match[1].replace(",", ".")) * factor if unit in ("", "A", "V") else math.nan


def _pairs(given: ChannelMap | Scale, parameter: str, allowed: tuple[str, ...], example: str) -> dict[str, str]:
    if isinstance(given, str):
        # A comma ends an entry only before the next "role=", so that names may hold commas.
        parts = [part.partition("=") for part in re.split(r"[,;](?= {0,3}\w{1,8} {0,3}=)", given.strip(" ,;"))]
        items = [(key, value) for key, _, value in parts]
    else:
        items = [(key, str(value)) for key, value in given.items()]
    pairs: dict[str, str] = {}
    for key, value in items:
        role = key.strip().lower()
        if role not in allowed or not value.strip():
            raise InputError(
                f"The {parameter} cannot use {key.strip()[:40]!r}. Write it like {example}, "
                f"with any of {', '.join(allowed)}.",
                parameter,
            )
        if role in pairs:
            raise InputError(f"There is {role} twice in the {parameter}. Give each role once.", parameter)
        pairs[role] = value.strip()
    return pairs
