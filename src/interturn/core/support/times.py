"""Dates and times as people write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from interturn.core.errors import InputError

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_CLOCK = re.compile(
    r"(?:(?<=\d)t|(?<![\d:]))(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:z|utc|gmt)?\s*([+-]\d\d(?::?\d\d)?)?$"
)
_FILLER = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)\b|\b(?:of|at)\b")
_NUMERIC_DATE = re.compile(r"(\d{1,2})([./-])\s?(\d{1,2})\2\s?(?:\d{4}|\d\d)(?!\d)")
_STAMP_IN_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)"
    r"(?:[T_ -]{0,3}(?!\d{4}-\d\d-\d\d)(\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d))?)?(?!\d)"
)


def parse_time(text: str, *, day_first: bool | None = None) -> datetime:
    """Return the moment in UTC, which is also assumed where no zone is given.

    A date such as 01/02/2024 is refused unless `day_first` settles it. With points, the day is first.
    """
    text = text.strip()
    try:
        moment = _parse(text, day_first)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        raise InputError(f"{text[:40]!r} is not a date and time. Write it like 2024-03-31T14:30:00Z.") from error


def parse_times(texts: Iterable[str]) -> list[datetime]:
    """Parse a column, in which one date that shows the order of day and month settles it for all."""
    column = list(texts)
    day_first = day_comes_first(column)
    return [parse_time(text, day_first=day_first) for text in column]


def time_in_name(filename: str) -> datetime | None:
    """Read a stamp such as 2024-03-31T14-30-00, 20240331_1430 or 2024-03-31 in a file's name, as UTC."""
    stamps = _STAMP_IN_NAME.finditer(filename[-255:])
    # A serial number may look like a date, so one with a time of day goes first.
    for stamp in sorted(stamps, key=lambda stamp: stamp[4] is None):
        year, month, day, hour, minute, second = (int(part or 0) for part in stamp.groups())
        with suppress(ValueError):
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        with suppress(ValueError):  # What followed the date was a count.
            return datetime(year, month, day, tzinfo=UTC)
    return None


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """Say whether these dates put the day before the month, or None if they do not show it, or disagree."""
    dates = [(int(date[1]), int(date[3])) for text in texts if (date := _NUMERIC_DATE.match(text.strip()))]
    orders = {first > 12 for first, second in dates if max(first, second) > 12}
    return orders.pop() if len(orders) == 1 else None


def _parse(text: str, day_first: bool | None) -> datetime:
    if len(text) > 80:
        raise ValueError("too long")
    if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{13}", text):
        return datetime.fromtimestamp(float(text) / (1000 if text[:13].isdigit() and len(text) == 13 else 1), UTC)
    if re.fullmatch(r"[3-6]\d{4}(\.\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text) * 86_400))
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    clock = _CLOCK.search(text.lower())
    day = _parse_day(text[: clock.start()] if clock else text, day_first)
    if not clock:
        return day
    hour, minute, second, half, zone = clock.groups()
    hours = int(hour) % 12 + 12 * (half == "p") if half and int(hour) <= 12 else int(hour)
    seconds = float((second or "0").replace(",", "."))
    moment = day.replace(hour=hours, minute=int(minute), second=int(seconds)) + timedelta(seconds=seconds % 1)
    return datetime.fromisoformat(moment.isoformat() + (zone or ""))


def _parse_day(text: str, day_first: bool | None) -> datetime:
    parts = re.findall(r"\d+|[^\W\d_]+", _FILLER.sub(" ", text.lower()))
    first, second, third = parts
    if len(first) == 4 and first.isdigit():
        year, month, day = parts
    elif not first.isdigit():
        month, day, year = parts
    elif not second.isdigit() or _day_leads(int(first), int(second), text, day_first):
        day, month, year = parts
    else:
        month, day, year = parts
    if len(third) not in (2, 4) and year is third:
        raise ValueError("no year")
    century = 0 if len(year) == 4 else 1900 if int(year) >= 70 else 2000
    return datetime(century + int(year), _month(month), int(day))


def _day_leads(first: int, second: int, text: str, day_first: bool | None) -> bool:
    if first == second or max(first, second) > 12:
        return first >= second
    if day_first is None and "." not in text:
        raise InputError(f"The date {text.strip()} could have the day or the month first. Write it as YYYY-MM-DD.")
    return day_first is not False


def _month(text: str) -> int:
    if text.isdigit():
        return int(text)
    return [len(text) >= 3 and name.startswith(text) for name in _MONTHS].index(True) + 1
