"""The columns that stancebench reads: the headers they go by, and what their cells mean."""

import re
import unicodedata
from collections.abc import Callable, Sequence

# In order of preference, so that a further column called "label" does not displace "stance".
HEADERS = {
    "headline": ("headline", "claim"),
    "body": ("body", "articleBody", "article"),
    "body_id": ("Body ID", "Article ID"),
    "stance": ("stance", "label"),
}
MAX_CELL_CHARACTERS = 500_000
# Searching an article for a headline's phrases costs the product of their lengths.
MAX_HEADLINE_CHARACTERS = 5_000
# Not three zeros: 1,000 and 1.000 may mean a thousand.
ID_SAVED_AS_FLOAT = re.compile(r"(\d+)[.,]00?")


def find_column(header: Sequence[str], column: str) -> list[int]:
    """The positions at which the column's most preferred header appears."""
    names = [header_key(name) for name in header]
    for wanted in map(header_key, HEADERS[column]):
        if wanted in names:
            return [position for position, name in enumerate(names) if name == wanted]
    return []


def describe_columns(columns: Sequence[str]) -> str:
    return ", and ".join("a column " + " or ".join(map(repr, HEADERS[name])) for name in columns)


def flaw(column: str, cell: object) -> str | None:
    """Why a cell cannot be used, if it cannot."""
    name = HEADERS[column][0]
    limit = MAX_HEADLINE_CHARACTERS if column == "headline" else MAX_CELL_CHARACTERS
    if not isinstance(cell, str) or not cell.strip():
        return f"the {name} is empty" if isinstance(cell, str) else f"the {name} is not text"
    if len(cell) > limit:
        return f"the {name} is longer than the limit of {limit:,} characters"
    return None


def text_key(text: str) -> str:
    """Equal for texts that differ only in spacing or in how their accents are encoded."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def clean_label(cell: str) -> str:
    return text_key(cell).lower()


def clean_id(cell: str) -> str:
    cell = text_key(cell)
    whole = ID_SAVED_AS_FLOAT.fullmatch(cell)
    return whole[1] if whole else cell


def header_key(name: str) -> str:
    """Equal for `Body ID`, `body_id`, `body-id` and `BodyID:`; a minus sign still counts."""
    return re.sub(r"(?<=[^\W_])-|[^\w-]|_", "", name).lower()


CLEANERS: dict[str, Callable[[str], str]] = {
    "headline": str,  # Untouched: the official scorer compares headlines as strings.
    "body": str.strip,
    "body_id": clean_id,
    "stance": clean_label,
}
