"""One reader for every table in text."""

import re
import sys
from collections.abc import Iterator
from itertools import count

import numpy as np

from interturn.core.errors import InputError
from interturn.io.channels.names import tells_role
from interturn.io.source import Source, decode
from interturn.io.table import NO_VALUES, Column, Table
from interturn.io.text.block import Block, parse_clean, parse_lines, with_infinities
from interturn.io.text.cells import kind_of, split, split_lines
from interturn.io.text.headings import Heading, Rows, find_headings, stated_rate
from interturn.io.text.layout import Layout, find_layout, is_wrapped, unwrapped
from interturn.io.text.stamps import stamp_seconds
from interturn.io.timebase.clock import rises

_HEAD_BYTES = 1 << 16
_WIDE_LINES = 12
_WIDE_HEAD_BYTES = 1 << 21
"""Enough for twenty rows of the most columns allowed."""
_WORTH_POLARS_BYTES = 1_500_000
"""Parsing this much line by line takes as long as importing polars."""
_files_without_polars = count()
_SIDE_ROWS = 30
_BYTES_PER_VALUE = 8


def read_text(source: Source) -> Iterator[Table]:
    """Read a delimited or aligned table, whatever stands above, beside and below it."""
    source.check_size(source.size / _BYTES_PER_VALUE)
    head = source.read(_HEAD_BYTES)
    if source.size > len(head) and head.count(b"\n") + head.count(b"\r") < _WIDE_LINES:
        head = source.read(_WIDE_HEAD_BYTES)
    lines = _lines(head)
    if any("\0" in line for line in lines[:3]):
        raise InputError(f"{source.name} is not in a format that interturn reads. Export it as CSV.")
    if source.size > len(head):
        if max(map(len, lines)) > len(head) / 4 - 1 and len(lines) < 5:
            raise InputError(f"{source.name} has very long lines. Save it with a row for each sample.")
        in_bulk = b"\0" not in head and b"\n" in head and _is_worth_polars(source)
        if in_bulk and (table := _read_clean(source, lines[:-1], len(head))):
            yield table
            return
        lines = _lines(source.read())
    lines = unwrapped(lines)
    layout = find_layout(lines, source.name)
    settings, headings, wanted = _describe(lines, layout, source.name)
    source.check_size(len(lines), len(wanted))
    _check_complete(lines, layout, source.name)
    block = parse_lines(lines[layout.first_line :], layout, wanted, source.name)
    yield _table(block, headings, settings, layout)


def _is_worth_polars(source: Source) -> bool:
    """A process that reads one small file is done sooner without importing it."""
    return "polars" in sys.modules or source.size > _WORTH_POLARS_BYTES or next(_files_without_polars) > 0


def _lines(data: bytes) -> list[str]:
    return split_lines(decode(data).rstrip("\0\x1a"))


def _read_clean(source: Source, lines: list[str], head_bytes: int) -> Table | None:
    """Read a long file by the layout of its first lines, without decoding the rest; or return None if it is untidy."""
    if is_wrapped(lines):
        return None
    try:
        layout = find_layout(lines, source.name)
    except InputError:
        return None
    settings, headings, wanted = _describe(lines, layout, source.name)
    counted = source.content.count(b"\n") if isinstance(source.content, bytes) else None
    source.check_size(counted or len(lines) * source.size / head_bytes, len(wanted))
    block = None if layout.separator == " " else parse_clean(source, layout, wanted)
    if block is None:
        return None
    _check_complete(_lines(source.read(offset=max(0, source.size - head_bytes // 2))), layout, source.name)
    return _table(block, headings, settings, layout)


def _describe(lines: list[str], layout: Layout, name: str) -> tuple[Rows, list[Heading], list[int]]:
    """Return the rows of settings, the headings, and the columns to read as numbers."""
    core = layout.core
    above = [_heading_cells(line, layout) for line in lines[: layout.first_line]]
    first_rows = [
        split(line, layout.separator) for line in lines[layout.first_line :][: _SIDE_ROWS if core[0] > 1 else 1]
    ]
    headings = find_headings(above, first_rows, layout.kinds)
    for index, (heading, kind, cell) in enumerate(zip(headings, layout.kinds, first_rows[0], strict=False)):
        if kind == "t" and re.search(r"\d", cell) and (tells_role(heading.name) or heading.name.lower() == "time"):
            cells = (cell for line in lines[layout.first_line :] for cell in split(line, layout.separator)[index:][:1])
            text = next((cell for cell in cells if kind_of(cell) == "t"), cell)
            raise InputError(
                f"Column {heading.name} of {name} holds text, such as {text[:30]!r}. "
                "Save plain numbers, with the unit in the heading."
            )
    # A named column that is empty so far may be a channel that starts late.
    wanted = [
        index
        for index, kind in enumerate(layout.kinds)
        if kind == "n" or (kind == "e" and index > core[0] and _names_a_channel(headings[index].name))
    ]
    return above + [cells[: core[0]] for cells in first_rows], headings, wanted


def _names_a_channel(name: str) -> bool:
    return bool(name) and not re.match(r"(?i)comment|note|remark|event|start$|increment|t0\b|tinc\b", name)


def _heading_cells(line: str, layout: Layout) -> list[str]:
    """Split a line above the block. Between aligned columns, one blank may be part of a name."""
    if layout.separator != " ":
        return split(line, layout.separator)
    line = line.lstrip("#% \t")
    attempts = (split(line, " "), re.split(r"\s+(?![\s(\[])", line.strip()), re.split(r"\s\s+|\t|, ?", line.strip()))
    return next((cells for cells in attempts if len(cells) == len(layout.kinds)), attempts[0])


def _check_complete(lines: list[str], layout: Layout, name: str) -> None:
    """Refuse a file that stops in the middle of a row."""
    if len(lines) < 2 or not lines[-1].strip():
        return
    before, last = (split(line, layout.separator) for line in lines[-2:])
    end = layout.core[-1]
    if layout.is_data(last) and len(before) > end and before[end]:
        broken = len(last) > end and kind_of(last[end]) == "t" and last[end][0] in "+-0123456789"
        if len(last) <= end or broken:
            raise InputError(
                f"{name} is truncated: it stops in the middle of a row. Copy or export it again, "
                "or delete its last line to use what is there."
            )


def _lacks_first_heading(block: Block, headings: list[Heading], layout: Layout) -> bool:
    """Recognise a header that is one cell short, because row numbers or times stand before its first column."""
    numbers = block.numbers
    if len(numbers) < 2 or headings[max(numbers)].name or not headings[0].name:
        return False
    if layout.kinds[0] == "s":
        return tells_role(headings[0].name)
    return 0 in numbers and rises(numbers[0]) and (tells_role(headings[0].name) or rises(numbers.get(1, NO_VALUES)))


def _table(block: Block, headings: list[Heading], settings: Rows, layout: Layout) -> Table:
    if _lacks_first_heading(block, headings, layout):
        headings = [Heading("", ""), *headings]
    columns, notes = [], list(block.notes)
    for index, numbers in block.numbers.items():
        values, over_range = with_infinities(numbers)
        name, is_empty = headings[index].name, not (np.isfinite(values[:1]).any() or np.isfinite(values).any())
        bare = is_empty or not name
        columns.append(Column(name or str(index + 1), values, headings[index].unit, bare, over_range=over_range))
        notes += [f"{name} is empty, and is not used."] * (is_empty and tells_role(name))
    texts = {
        headings[index].name or str(index + 1): cells
        for index, cells in block.texts.items()
        if layout.kinds[index] == "t"
    }
    stamps = [cells for index, cells in block.texts.items() if layout.kinds[index] == "s"]
    time_s, start_time = stamp_seconds(stamps) if stamps else (None, None)
    return Table(
        tuple(columns),
        stated_rate(settings, decimal_comma=layout.decimal_comma),
        time_s,
        start_time,
        tuple(notes),
        texts=texts,
        not_a_waveform=block.problem,
    )
