"""Lists that people keep in spreadsheets, such as manifests and asset lists, and CSV that is safe to open in one."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

from interturn.core.errors import InputError
from interturn.core.support.files import PathLike, write_text
from interturn.io.channels.units import is_unit
from interturn.io.source import Source, decode
from interturn.io.text.cells import kind_of, shows_decimal_mark, to_number, uses_decimal_comma

if TYPE_CHECKING:
    import polars as pl

MAX_BYTES = 200_000_000
_TITLE_LINES = 50
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_PLAIN_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum):?")

Lines = Iterator[tuple[int, list[str]]]


class Row(dict[str, str]):
    """Cells by column key. `line` is the row's line in the file, and `headings` has each column's as it was written."""

    line: int = 0
    headings: Mapping[str, str] = MappingProxyType({})


def column_key(heading: str) -> str:
    """Normalise a heading: "Rate (Hz)" and "rate-hz" both give "rate_hz"."""
    return "_".join(re.findall(r"[^\W_]+", heading.casefold())) or heading.strip()


def parse_number(text: str) -> float:
    """Read a finite number with either decimal mark. "1,234" could be two things, and is refused."""
    text = text.strip()
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"{text} could have a decimal comma or a thousands comma. Write it without the comma.")
    value = to_number(text, decimal_comma=uses_decimal_comma([text]))
    if not math.isfinite(value):
        raise InputError(f"{text[:40]!r} is not a number. Write one such as 12.5, without a unit.")
    return value


def read_rows(file: PathLike | bytes, *, required: Sequence[str | tuple[str, ...]] = (), name: str = "") -> list[Row]:
    """Read a list in CSV or xlsx. Its header is the first row that has all the `required` columns.

    A required column may be a tuple of headings, any one of which will do.
    """
    source = Source.of_bytes(file, name or "The list") if isinstance(file, bytes) else Source.of_path(file)
    if source.size > MAX_BYTES:
        raise InputError(f"{source.name} is over {MAX_BYTES:,} bytes, too large for a list. Split it.")
    try:
        wanted = [tuple(map(column_key, [names] if isinstance(names, str) else names)) for names in required]
        header, lines = _find_header(source, wanted)
        keys = list(map(column_key, header))
        rows = [_row(keys, cells, line, source.name) for line, cells in lines if _is_entry(cells, keys)]
    except csv.Error as error:
        raise InputError(f"{source.name} is not valid CSV ({error}). Look for a quote that is not closed.") from error
    except OSError as error:
        raise InputError(f"Cannot read {source.name}: {error.strerror}. Check the path.") from error
    if len(rows) > 1 and _TOTAL.fullmatch(next(filter(None, rows[-1].values()), "")):
        rows.pop()
    headings = {key: " ".join(text.split()) for key, text in zip(keys, header, strict=True) if key}
    for row in rows:
        row.headings = headings
    _normalise_numbers(rows, list(headings))
    return rows


def csv_text(table: "pl.DataFrame") -> str:
    """Return the table as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    import polars as pl

    table = table.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    texts = [pl.nth(index) for index, kind in enumerate(table.dtypes) if kind == pl.String]
    table = table.with_columns(
        pl.when(text.str.contains(_PLAIN_NUMBER)).then(text).otherwise(text.str.replace(_FORMULA, "'${1}"))
        for text in texts
    )
    return table.rename(defuse).write_csv()


def write_csv(table: "pl.DataFrame", path: PathLike) -> None:
    """Write `csv_text` atomically."""
    write_text(path, csv_text(table))


def defuse(text: str) -> str:
    """Keep a spreadsheet from running this text as a formula."""
    return f"'{text}" if re.match(_FORMULA, text) else text


def _readings(source: Source) -> Iterator[Lines]:
    """Yield each way of reading the file: every sheet of a workbook, or text under every separator."""
    if source.read(4) == b"PK\x03\x04":
        from interturn.io.formats.workbook import sheets_as_text

        yield from (iter(enumerate(sheet, 1)) for sheet in sheets_as_text(source))
        return
    text = decode(source.read()).rstrip("\x1a")
    if text[:2000].count("\x00") > 10:
        raise InputError(f"{source.name} is not a list. Give a CSV file or an xlsx workbook.")
    for separator in sorted(",;\t|", key=text[:20_000].count, reverse=True):
        yield _lines(text, separator)


def _lines(text: str, separator: str) -> Lines:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        if cells and "\n" in cells[-1] and separator in cells[-1] and text.count('"') % 2:
            raise csv.Error(f"a cell runs on to line {reader.line_num}")
        yield reader.line_num, cells


def _find_header(source: Source, required: list[tuple[str, ...]]) -> tuple[list[str], Lines]:
    best: tuple[list[str], Lines] | None = None
    seen: list[str] = []
    for lines in _readings(source):
        top = [entry for _, entry in zip(range(_TITLE_LINES), lines, strict=False)]
        rows = [[column_key(cell) for cell in cells] for _, cells in top]
        widths = [sum(map(bool, keys)) for keys in rows]
        seen = max([seen, *rows[:5]], key=lambda keys: sum(map(bool, keys)))
        # A title may hold a required word too, so a header must be about as wide as the rows.
        usual = sorted(filter(None, widths))[sum(map(bool, widths)) // 2] if any(widths) else 1
        places = [at for at, keys in enumerate(rows) if widths[at] and all({*names} & {*keys} for names in required)]
        place = next((place for place in places if widths[place] >= usual), places[0] if places else None)
        if place is not None and (best is None or widths[place] > sum(bool(cell.strip()) for cell in best[0])):
            best = top[place][1], (entry for part in (top[place + 1 :], lines) for entry in part)
            if widths[place] > 1:
                break
    if best is None:
        has = f"Its columns are {', '.join(filter(None, seen))[:300]}" if any(seen) else "It is empty"
        needed = ", ".join(" or ".join(names[:2]) for names in required) or "column names"
        raise InputError(f"{source.name} needs a header row with {needed}. {has}.")
    if twice := [key for key, count in Counter(map(column_key, best[0])).items() if key and count > 1]:
        raise InputError(f"{source.name} has two columns called {twice[0]}. Rename or remove one.")
    return best


def _is_entry(cells: list[str], keys: list[str]) -> bool:
    """Leave out empty rows, comments, a row of units, and the header where it is repeated."""
    filled = [cell for cell in cells if cell.strip()]
    if not filled or (len(filled) == 1 and cells[0].startswith(("# ", "```"))):
        return False
    if not cells[0].strip() and all(is_unit(cell.strip("()[] ")) for cell in filled):
        return False
    return not all(column_key(cell) == key for cell, key in zip(cells, keys, strict=False))


def _row(keys: list[str], cells: list[str], line: int, name: str) -> Row:
    if any(cell.strip() for cell in cells[len(keys) :]):
        raise InputError(
            f"Line {line} of {name} has {len(cells)} cells but the header has {len(keys)}. "
            "Put quotes round any cell that holds the separator, and use decimal points."
        )
    cells = cells + [""] * (len(keys) - len(cells))
    row = Row((key, _undefuse(cell.replace("\0", "").strip())) for key, cell in zip(keys, cells, strict=False) if key)
    row.line = line
    return row


def _undefuse(text: str) -> str:
    return text[1:] if text.startswith("'") and re.match(_FORMULA, text[1:]) else text


def _normalise_numbers(rows: list[Row], keys: list[str]) -> None:
    """Rewrite columns of numbers with decimal points and no grouping, where the list shows which mark is which."""
    columns = {key: {row[key] for row in rows} - {""} for key in keys}
    columns = {key: cells for key, cells in columns.items() if all(kind_of(cell) == "n" for cell in cells)}
    everywhere = set().union(*columns.values())
    for key, cells in columns.items():
        evidence = next((numbers for numbers in (cells, everywhere) if shows_decimal_mark(numbers)), None)
        if evidence is None and any("," in cell for cell in cells):
            continue
        comma = uses_decimal_comma(evidence or ())
        if comma or not all(re.match(_PLAIN_NUMBER, cell) for cell in cells):
            for row in rows:
                if row[key] and not row[key].isdigit():
                    row[key] = f"{to_number(row[key], decimal_comma=comma):.15g}"
