"""The nameplates in a list, whether in its own columns or in the motor files that it names."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from interturn.core.errors import InputError
from interturn.core.machine.motor import BUILT_IN, Motor, load_motor
from interturn.core.machine.nameplate import (
    CHOICES,
    RATINGS,
    Heading,
    by_precedence,
    is_choice,
    is_stated,
    says_rated,
    with_unit,
)
from interturn.core.support.settings import validated

TAG_COLUMNS = (
    *("tag", "motor_id", "motor_tag", "asset_tag", "equipment_tag", "tag_no", "tag_number", "tag_name"),
    *("asset_id", "asset_no", "asset_number", "asset", "equipment_id", "equipment_no", "equipment"),
)
"""The headings under which plants keep a motor's identifier, the surest first."""
_SIZE = {"rated_power_kw", "rated_voltage_v", "rated_current_a"}

Cells = Mapping[str, str]


def nameplate_from(cells: Mapping[str, object]) -> Motor:
    """Make a motor from what was typed, as in a form. Blanks count as left out. Raises `FieldError`."""
    return validated(Motor, {key: value for key, value in cells.items() if str(value).strip()})


def within(folder: Path, name: str) -> Path:
    """Resolve a name against a list's folder. Lists written on Windows have backslashes."""
    return folder / name.replace("\\", "/")


class Nameplates:
    """Settles which columns of a list are a nameplate's, and then gives each row's motor.

    Without a `folder`, rows may name built-in motors but no file. `default` serves rows that give no nameplate.
    `beside_labels` is for manifests, where a column such as `speed_rpm` may say how the motor ran.
    `tagged` says that every row must identify its motor.
    """

    def __init__(
        self,
        rows: Sequence[Cells],
        folder: Path | None,
        *,
        default: Motor | None = None,
        beside_labels: bool = False,
        tagged: bool = False,
    ) -> None:
        self._folder, self._default = folder, default
        found = dict(by_precedence(rows[0] if rows else ()))
        sized = {key for key, _ in found.values()} >= _SIZE
        # Beside the nameplate's own columns, "Motor" often heads the tags.
        named = {row.get("motor", "") for row in rows} - {""}
        self.names_files = bool(named) and (not (sized or tagged) or any(map(self._is_motor, named)))
        self.tag_columns = TAG_COLUMNS + ("motor",) * (not self.names_files) + ("name",) * tagged
        if beside_labels and (self.names_files or default):
            found = {text: under for text, under in found.items() if under.key not in RATINGS or says_rated(text)}
            sized = {key for key, _ in found.values()} >= _SIZE

        def counts(text: str, key: str) -> bool:
            if key not in CHOICES:
                return sized or self.names_files or not beside_labels
            # "Supply" may as well name a switchboard, and "Machine" a pump.
            known = [is_choice(key, cell) for cell in {row[text] for row in rows} if is_stated(cell)]
            if beside_labels and not sized:
                return all(known)
            return key == "connection" or any(known) or not known

        self.columns: dict[str, Heading] = {text: under for text, under in found.items() if counts(text, under.key)}
        self._load = cache(self._load_file)
        self._make = cache(self._make_motor)

    def motor(self, row: Cells) -> Motor | None:
        """The row's motor: the file that it names, with any nameplate cells laid over it. None if it gives neither."""
        filled = tuple((text, row[text]) for text in self.columns if is_stated(row[text]))
        return self._make(row["motor"] if self.names_files else "", filled)

    def _make_motor(self, name: str, filled: tuple[tuple[str, str], ...]) -> Motor | None:
        values: dict[str, object] = {}
        for text, cell in filled:
            values.setdefault(self.columns[text].key, with_unit(cell, self.columns[text]))
        rated = bool(values.keys() & RATINGS.keys())
        base = self._load(name) if name else None if rated else self._default
        if base is None:
            return validated(Motor, values) if rated else None
        return validated(Motor, base.model_dump() | values) if values else base

    def _is_motor(self, name: str) -> bool:
        return name.lower() in BUILT_IN or name.lower().endswith(".toml")

    def _load_file(self, name: str) -> Motor:
        if name.lower() in BUILT_IN:
            return load_motor(name)
        if self._folder is None:
            raise InputError(f"Give the nameplate's columns, or as the motor one of {', '.join(BUILT_IN)}.")
        return load_motor(within(self._folder, name))
