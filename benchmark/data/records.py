"""From a CSV file's bytes to its header and records, however a person or a program saved it."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

from benchmark.data.columns import MAX_CELL_CHARACTERS, describe_columns, find_column
from benchmark.errors import InputError

MAX_LINE_CHARACTERS = 4 * MAX_CELL_CHARACTERS
HEADER_SEARCH_LINES = 50
DELIMITERS = ",;\t|"
ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
TOO_LONG = f"a text is longer than the limit of {MAX_CELL_CHARACTERS:,} characters"
BAD_QUOTES = 'a quoted text is not closed properly; a " inside it must be written as ""'


class Place(NamedTuple):
    """Spreadsheets count rows and editors count lines; a line break in a cell parts the two."""

    path: Path
    row: int
    line: int

    def __str__(self) -> str:
        line = f" (line {self.line})" if self.line != self.row else ""
        return f"{self.path}, row {self.row}{line}"


class Header(NamedTuple):
    names: list[str]
    delimiter: str
    row: int
    last_line: int


Record = tuple[Place, list[str]]


@contextmanager
def open_records(
    path: Path, required: Sequence[str]
) -> Iterator[tuple[list[str], Iterator[Record]]]:
    """Yield the header that has the `required` columns, and the records below it."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    try:
        # Undecodable bytes are let through here so that they can be refused with their row.
        file = path.open(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    with file:
        lines = _lines(file, path)
        top = list(islice(lines, HEADER_SEARCH_LINES))
        header = _find_header(top, path, required)
        yield header.names, _records(chain(top[header.last_line :], lines), path, header)


def _lines(file: TextIO, path: Path) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.readline, MAX_LINE_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise InputError(f"{path}, line {number}: {TOO_LONG}")
        yield line


def _find_header(top: list[str], path: Path, required: Sequence[str]) -> Header:
    fewest_missing = list(required)
    for header in sorted(_possible_headers(top), key=lambda header: header.last_line):
        missing = [name for name in required if not find_column(header.names, name)]
        if not missing:
            _require_utf8(header.names, Place(path, header.row, header.last_line))
            return header
        fewest_missing = min(fewest_missing, missing, key=len)
    if not "".join(top).strip():
        raise InputError(f"{path}: the file is empty")
    _require_utf8(top[:1], Place(path, 1, 1))
    raise InputError(
        f"{path}: no header row names {describe_columns(fewest_missing)}; "
        f"row 1 reads {top[0].strip()[:80]!r}"
    )


def _possible_headers(top: list[str]) -> Iterator[Header]:
    for delimiter in DELIMITERS:
        reader = csv.reader(top, delimiter=delimiter)
        try:
            for row, names in enumerate(reader, 1):
                yield Header(names, delimiter, row, reader.line_num)
        except csv.Error:
            continue  # An overlong cell is no header; `_records` refuses it with its row.


def _records(lines: Iterator[str], path: Path, header: Header) -> Iterator[Record]:
    width = len(header.names)
    # A space after a delimiter is layout if the header has it too, else it belongs to the text.
    spaced = any(name.startswith(" ") for name in header.names[1:])
    # Strict, because an unclosed quote would otherwise swallow the following rows silently.
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=spaced, strict=True)
    place = Place(path, header.row + 1, header.last_line + 1)
    try:
        for cells in reader:
            if any(map(str.strip, cells)) and cells != header.names:
                _require_utf8(cells, place)
                yield place, cells if len(cells) == width else _fitted(cells, header, place)
            place = Place(path, place.row + 1, header.last_line + reader.line_num + 1)
    except csv.Error as error:
        cause = TOO_LONG if "field limit" in str(error) else BAD_QUOTES
        raise InputError(f"{place}: {cause}") from error


def _fitted(cells: list[str], header: Header, place: Place) -> list[str]:
    width = len(header.names)
    if any(map(str.strip, cells[width:])):
        raise InputError(
            f"{place}: {len(cells)} cells under a header of {width}; "
            f"put text that contains {header.delimiter!r} in double quotes"
        )
    return (cells + [""] * width)[:width]


def _require_utf8(cells: list[str], place: Place) -> None:
    for cell in cells:
        if not cell.isascii() and (escaped := ESCAPED_BYTE.search(cell)):
            byte = ord(escaped[0]) & 0xFF
            raise InputError(f'{place}: byte {byte:#x} is not UTF-8; save the file as "CSV UTF-8"')
