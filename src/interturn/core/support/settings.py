"""Validated types from what people write: TOML files, forms and the rows of lists."""

import difflib
import tomllib
from collections.abc import Mapping, Sequence
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from interturn.core.errors import InputError
from interturn.core.support.files import PathLike, read_small_text
from interturn.core.types import problems

Settings = TypeVar("Settings", bound=BaseModel)
_MOST_SENTENCES = 5


class FieldError(InputError):
    """Values that cannot be used. `fields` has a sentence for each one at fault, and `parameter` is the first."""

    def __init__(self, message: str, parameter: str | None = None, fields: Mapping[str, str] | None = None) -> None:
        super().__init__(message, parameter)
        self.fields = dict(fields or {})


def listed(names: Sequence[str], last: str = "and") -> str:
    """Join names as a sentence does: "a, b and c"."""
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def validated(kind: type[Settings], values: Mapping[str, object]) -> Settings:
    """Build `kind`, or raise a `FieldError` that tells of every problem at once."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        types = {".".join(map(str, item["loc"])): item["type"] for item in error.errors()}
        found = problems(error)
        missing = [key for key in found if types.get(key) == "missing"]
        sentences = [f"{listed(missing)} {'is' if len(missing) == 1 else 'are'} missing."] * bool(missing)
        for key, words in found.items():
            if types.get(key) == "extra_forbidden":
                sentences.append(_unknown(key, kind))
            elif key not in missing:
                sentences.append(f"Correct {key}: {words}." if key else _sentence(words))
        fields = {key: _sentence(words) for key, words in found.items()}
        raise FieldError(" ".join(sentences[:_MOST_SENTENCES]), next(iter(found)) or None, fields) from error


def _sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:]}."


def _unknown(key: str, kind: type[BaseModel]) -> str:
    if "." in key:
        return f"There is no setting {key[:60]}."
    if near := difflib.get_close_matches(key.lower(), kind.model_fields, n=1):
        return f"There is no setting {key[:60]}: did you mean {near[0]}?"
    return f"There is no setting {key[:60]}: delete it, or use one of {', '.join(kind.model_fields)}."


def load_toml(path: PathLike, kind: type[Settings], *, what: str) -> Settings:
    """Read a TOML file as `kind`. `what` names it in messages, such as "a motor file"."""
    text = read_small_text(path, what=what)
    try:
        return validated(kind, tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML ({error}). Write {what} as lines of key = value, with a decimal point in "
            'numbers and "straight quotes" round any value that has letters.'
        ) from error
    except FieldError as error:
        raise InputError(f"{path} is not usable as {what}: {error.message[:1].lower()}{error.message[1:]}") from error
