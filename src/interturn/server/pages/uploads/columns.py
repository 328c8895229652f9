"""How each chosen file is to be read, and the table in which the user corrects that.

What the user picked comes first, then what is registered for the motor, then what the file's names show. A guess from
the values counts only once the user has seen it.
"""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from interturn.core.data.recording import ROLES, Role
from interturn.core.errors import InputError
from interturn.fleet.types import Asset
from interturn.io.inspection import ChannelFacts, Facts, Inspection
from interturn.io.profile import Profile, combine
from interturn.io.uploads import Upload, group_uploads, inspect_uploads
from interturn.server.pages import words
from interturn.server.pages.charts.record import spark
from interturn.server.pages.forms import Filled

_PLOTTED_COLUMNS = 300


@dataclass(frozen=True)
class Column:
    """A row of the table. `key` names its fields, and is the same for a column of this name in any file."""

    facts: ChannelFacts
    key: str
    offered: Role | None
    spark: str


@dataclass
class Layout:
    """The columns that some of the files share, with the values of the first."""

    facts: Facts
    columns: list[Column]
    caution: str
    sources: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Chosen:
    """The files of one recording, with the options to read them by or the reason why they cannot be read."""

    files: list[Upload]
    options: Profile
    problem: InputError | None = None

    @property
    def name(self) -> str:
        return " + ".join(name for name, _ in self.files)


def registered(asset: Asset | None) -> Profile:
    """Return how a motor's records are read."""
    return from_the_fleet(dict(asset)) if asset else Profile()


def from_the_fleet(fields: Mapping[str, Any]) -> Profile:
    """Return the options in the fields of an asset or a submission."""
    return combine(None, fields["rate_hz"], fields["channels"], fields["kind"], fields["scale"])


def for_the_fleet(options: Profile) -> dict[str, Any]:
    """Return the options as the fields of an asset or a submission."""
    channels, scale = (
        ",".join(f"{key}={words.exact(value)}" for key, value in pairs.items()) or None
        for pairs in (options.channels, options.scale)
    )
    return {"kind": options.kind, "rate_hz": options.rate_hz, "channels": channels, "scale": scale}


def choose(files: Sequence[Upload], form: Filled, usual: Profile) -> tuple[list[Chosen], list[Layout]]:
    """Sort the files into recordings, and lay the form's choices over the `usual` options for each."""
    if not files:
        raise InputError("No file was chosen. Drop one on the box.", "file")
    contents = dict(files)
    if len(contents) < len(files):
        raise InputError("Two of the files have the same name. Rename one, or send them one after the other.", "file")
    groups = [list(contents)] if form.ticked("join") else group_uploads(list(contents))
    kind = form.choice("kind", words.KINDS) or usual.kind
    timing = combine(None, form.number("rate_hz") or usual.rate_hz, None, kind, None)
    layouts: dict[tuple[str, ...], Layout] = {}
    chosen = []
    for names in groups:
        group = [(name, contents[name]) for name in names]
        try:
            found, caution = _inspect(group, timing, usual)
            signature = tuple(channel.name for channel in found.facts.channels)
            layout = layouts.get(signature) or layouts.setdefault(signature, _layout(found, caution))
            layout.sources.append(found.facts.source)
            chosen.append(Chosen(group, _options(found, layout, form, timing, usual)))
        except InputError as error:
            chosen.append(Chosen(group, timing, error))
    return chosen, list(layouts.values())


def _inspect(files: list[Upload], timing: Profile, usual: Profile) -> tuple[Inspection, str]:
    """Return what the files hold, and why the roles that they are offered need a look, if they do."""
    if usual.channels:
        with suppress(InputError):
            return inspect_uploads(files, timing.model_copy(update={"channels": usual.channels})), ""
    found = inspect_uploads(files, timing)
    if usual.channels:
        return found, "These are not the columns that this motor's logger sends. Check the roles and the ratios."
    if found.facts.suggested:
        return found, "The file does not say which column is which, so these roles are guesses. Check them."
    return found, ""


def _layout(found: Inspection, caution: str) -> Layout:
    guessed = {name: role for role, name in found.facts.suggested.items()}
    sparks = {
        channel.name: spark(channel.values, found.facts.sample_rate_hz)
        for channel in found.first_piece.channels[:_PLOTTED_COLUMNS]
    }
    columns = [
        Column(
            channel,
            hashlib.sha256(channel.name.encode(errors="replace")).hexdigest()[:12],
            guessed.get(channel.name) if guessed else channel.role,
            sparks.get(channel.name, ""),
        )
        for channel in found.facts.channels
    ]
    return Layout(found.facts, columns, caution)


def _options(found: Inspection, layout: Layout, form: Filled, timing: Profile, usual: Profile) -> Profile:
    roles = _roles(layout, form)
    seen = any(f"role-{column.key}" in form.fields for column in layout.columns)
    if not any(role.startswith("i") for role in roles) or (layout.caution and not seen):
        raise InputError(f"Say which columns of {found.facts.source} are the motor's currents, and check the rest.")
    if need := next((need for need in found.needs if need.parameter == "rate_hz"), None):
        raise need
    channels = {role: column.facts.name for role, column in roles.items()}
    # Left to itself, the reader also reverses a column such as "Vba", which a role alone cannot say.
    as_read = channels == {channel.role: channel.name for channel in found.facts.channels if channel.role}
    shared = {group: ratio for group in "iv" if (ratio := form.ratio(f"ratio-{group}"))}
    ratios: dict[str, float] = {key: ratio for key, ratio in usual.scale.items() if key[0] not in shared}
    ratios |= shared | {role: own for role, column in roles.items() if (own := form.ratio(f"ratio-{column.key}"))}
    return combine(timing, None, None if as_read and not usual.channels else channels, timing.kind, ratios)


def _roles(layout: Layout, form: Filled) -> dict[Role, Column]:
    picks = [(column, form.text(f"role-{column.key}")) for column in layout.columns]
    roles = {column.offered: column for column, pick in picks if column.offered and not pick}
    for role in ROLES:
        takers = [column for column, pick in picks if pick == role]
        if len(takers) > 1:
            names = " and ".join(column.facts.name for column in takers[:2])
            raise InputError(f'{names} are both "{words.ROLES[role]}". Change one.', f"role-{takers[1].key}")
        if takers:
            roles[role] = takers[0]
    return roles
