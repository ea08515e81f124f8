"""Whether a table has a header, and what its columns are called."""

from __future__ import annotations

import re

from gpugraph.graph.convert import columns
from gpugraph.graph.convert.columns import Sample, normalise_name
from gpugraph.graph.convert.numbers import is_number
from gpugraph.io.reading import Reading
from gpugraph.io.tables.records import SPACES, Dialect, Record
from gpugraph.io.tables.survey import Line, fields_of

_PROSE = re.compile(r"(?i)a|an|and|are|as|at|by|for|in|is|of|on|the|with")
_NUMBERED_PAIR = re.compile(r"(\D+)(?:1 \1[2]|a \1b)")
_VERTEX = "node|vertex|id|nodeid|user|gene|protein"
# What people call the ends of an edge, and seldom call a vertex.
_ROLE = re.compile(
    rf"({_VERTEX}|name|person|friend|actor|author|coauthor|character|city|station|page|link|paper"
    r"|team|player|word|item|account|company|country|ego|alter|parent|child|employee|manager|boss"
    r"|sender|recipient|receiver|follower|followee|followed|following|citing|cited|caller|callee"
    r"|winner|loser|buyer|seller|supplier|customer|predator|prey|neighbou?r|contact)(s|id|name)?"
)


def names_and_sample(
    first_records: list[Record],
    comments: list[Line],
    dialect: Dialect,
    reading: Reading,
) -> tuple[list[str], Sample, bool]:
    """The columns' names, blank if they have none; the first rows; and if there is a header."""
    if not first_records:
        raise ValueError("it lists no edges")
    number, first = first_records[0]
    rest = [fields for _, fields in first_records[1:]]
    if sum(map(bool, first)) < 2 and len(first) < 3:
        raise ValueError(
            f"line {number} has one field, but an edge needs two ids. If they are not separated by "
            "spaces, tabs, commas or semicolons, pass delimiter=; to skip a title, skip_rows=; if "
            "each line lists a vertex's neighbours, format='adjlist'"
        )
    has_row_numbers = all(len(row) == len(first) + 1 and row[0].isdecimal() for row in rest)
    if rest and has_row_numbers and rest[0][-1] and columns.named_ends(first):
        first = ["", *first]  # R's write.table leaves out the name of its row numbers
    rest = [(row + [""] * len(first))[: len(first)] for row in rest]
    above = [line for line in comments if line.number < number]
    if reading.header is None and above and not _is_header(first, rest, Reading()):
        names = _names_in_comments(above, len(first), dialect, reading)
        if names:
            return names, [first, *rest], False
    has_header = reading.header
    if has_header is None:
        has_header = _is_header(first, rest, reading)
    if not has_header:
        return [""] * len(first), [first, *rest], False
    if not rest:
        raise ValueError("it lists no edges")
    return first, rest, True


def _names_in_comments(
    comments: list[Line], width: int, dialect: Dialect, reading: Reading
) -> list[str] | None:
    """The columns' names from the comments above the table, as SNAP, STRING and NumPy give them."""
    headers = []
    for line in reversed(comments):
        text = re.sub(
            r"(?i)^(columns|fields|format):", "", line.text.strip().lstrip(reading.comments).strip()
        )
        for delimiter in dialect.delimiter, SPACES:
            names = fields_of(line._replace(text=text), delimiter)
            if len(names) != width or any(map(is_number, names)) or not re.search(r"\w", text):
                continue
            if names_its_ends(names, reading):
                return names
            is_prose = (
                delimiter == SPACES and "\t" not in text and any(map(_PROSE.fullmatch, names[1:]))
            )
            if delimiter == dialect.delimiter and not is_prose:
                headers.append(names)
    return headers[0] if headers else None


def _is_header(first: list[str], rest: Sample, reading: Reading) -> bool:
    """Whether the first row names the columns, judged against the rows below it."""
    wanted = reading.source, reading.target, reading.weight
    if any(isinstance(name, str) and not name.isdecimal() for name in wanted):
        return True
    if rest and rest[0][0] and columns.has_row_numbers(first, rest) and first[1]:
        return True
    pairs = columns.named_ends(first)
    if pairs and pairs[0] != (0, 1):
        return True
    ends = [at for at, word in enumerate(first) if word][:2]
    words = [first[at] for at in ends]
    rest = [row for row in rest if row != first]
    if len(words) < 2 or is_number(words[0]):
        return False
    later = [{row[at] for row in rest} for at in ends]
    recurs = any(word in ids for word in words for ids in later)
    below = list(zip(first, rest[0], strict=True))[ends[1] + 1 :] if rest else []
    for word, value in below:
        if is_number(value) and columns.is_name(word):
            return True
    if recurs or is_number(words[1]):
        return False
    return has_usual_names(words, rest) or any(ids and all(map(is_number, ids)) for ids in later)


def names_its_ends(row: list[str], reading: Reading) -> bool:
    """Whether the row has the names of an edge's ends: those asked for, or usual ones."""
    wanted = [name for name in (reading.source, reading.target) if isinstance(name, str)]
    is_wanted = bool(wanted) and all(columns.matching(row, name) for name in wanted)
    return reading.header is not False and (is_wanted or bool(columns.named_ends(row)))


def has_usual_names(words: list[str], rest: Sample) -> bool:
    """Whether these two words are what people call the ends of an edge, rather than ids."""
    if len(words) < 2:
        return False
    pair = " ".join(map(normalise_name, words))
    if columns.named_ends(words) or pair == "u v":
        return True
    if numbered := _NUMBERED_PAIR.fullmatch(pair):  # user1 and user2 are data, above user3
        alike = re.compile(rf"{numbered[1]}(\d+|\w)")
        is_data = any(alike.fullmatch(normalise_name(field)) for row in rest for field in row[:2])
        return not is_data and bool(_ROLE.fullmatch(numbered[1]) or (rest and pair[-1] == "2"))
    return len(rest) > 1 and all(_ROLE.fullmatch(normalise_name(word)) for word in words)
