"""How many lines of a title stand above a list of edges."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from gpugraph.graph.convert.columns import Sample
from gpugraph.graph.convert.numbers import is_number
from gpugraph.io.reading import Reading
from gpugraph.io.tables.headers import has_usual_names, names_its_ends
from gpugraph.io.tables.records import SPACES
from gpugraph.io.tables.survey import SAY_HOW_MANY, Line, delimiter_of, fields_of

MAX_TITLE_LINES = 20
MAX_ROW_LIKE_TITLE_LINES = 3  # more lines that look like rows are taken for rows
_BODY_LINES = 5  # the last of the first lines, from which the look of a row is judged


class _Body(NamedTuple):
    """What the rows look like, judged from the last of the first lines."""

    rows: Sample
    is_spaced: bool  # whether runs of spaces separate the fields
    width: int
    numeric: list[int]  # the columns that hold numbers

    @classmethod
    def of(cls, head: list[Line], reading: Reading) -> _Body:
        votes = Counter(delimiter_of([line]) for line in head[::-1][:_BODY_LINES])
        delimiter = reading.delimiter or votes.most_common(1)[0][0]
        is_spaced = delimiter == SPACES
        rows = [
            fields_of(one, "\t" if is_spaced and "\t" in one.text else delimiter) for one in head
        ]
        width = Counter(map(len, rows[::-1][:_BODY_LINES])).most_common(1)[0][0]
        later = rows[max(len(rows) // 2, len(rows) - _BODY_LINES) :]
        later = [row for row in later if len(row) == width and not names_its_ends(row, reading)]
        numeric = [at for at in range(width) if later and all(is_number(row[at]) for row in later)]
        return cls(rows, is_spaced, width, numeric)

    def could_hold(self, row: list[str]) -> bool:
        """Whether this row looks like one of the table's."""
        is_wide = sum(map(bool, row)) > 1 and (not self.is_spaced or len(row) == self.width)
        has_number = any(is_number(row[at]) for at in self.numeric if at < len(row))
        return is_wide and (has_number or not self.numeric)


def title_length(head: list[Line], reading: Reading) -> int:
    """How many of these lines stand above the table."""
    body = _Body.of(head, reading)
    candidates = list(enumerate(body.rows[: MAX_TITLE_LINES + 1]))
    for at, row in candidates:
        is_usual = 0 in body.numeric and has_usual_names(row[:2], body.rows[at + 1 :])
        if len(row) <= body.width + 1 and (is_usual or names_its_ends(row, reading)):
            return _above_named_header(at, head, body, reading) if at else 0
    start = next((at for at, row in candidates if body.could_hold(row)), 0)
    return _above_first_edge(start, head, body, reading) if start else 0


def _above_named_header(start: int, head: list[Line], body: _Body, reading: Reading) -> int:
    """The title's length, where the line `start` has names such as a header has."""
    alike = [row for row in body.rows[:start] if body.could_hold(row)]
    if not alike or _follows_a_gap(start, head):
        return start
    ids = {field for row in body.rows[start + 1 :] for field in row[:2]}
    are_edges = len(alike) > MAX_ROW_LIKE_TITLE_LINES or any(ids & {*row[:2]} for row in alike)
    verdict = (
        "could be a header but was read as an edge" if are_edges else "was taken for the header"
    )
    reading.doubts.append(f"line {head[start].number} {verdict}; {SAY_HOW_MANY}")
    return 0 if are_edges else start


def _above_first_edge(start: int, head: list[Line], body: _Body, reading: Reading) -> int:
    """The title's length, where the line `start` is the first that looks like a row.

    A line that may be a broken row is no title, and is left to be reported.
    """
    rows = body.rows
    has_header = len(rows[start - 1]) == body.width and any(rows[start - 1][1:2])
    is_sure = has_header or 0 in body.numeric or has_usual_names(rows[start][:2], rows[start + 1 :])
    start -= has_header
    ids = {field for row in rows[start:] for field in row[:2] if not is_number(field)} - {""}
    for line, row in zip(head[:start], rows, strict=False):
        word = re.split(r"[\s,;|]", line.text.strip())[0]
        if is_number(word) or {word, *row[:2]} & ids or (not is_sure and any(row[1:])):
            return 0
    is_like_a_row = any(len(row) == body.width and any(row[1:]) for row in rows[:start])
    if is_like_a_row and body.numeric in ([0], [1]):  # some ids are numbers, and some are not
        return 0
    if start and not _follows_a_gap(start, head) and (is_like_a_row or not is_sure):
        reading.doubts.append(
            f"all above line {head[start].number} was taken for a title; {SAY_HOW_MANY}"
        )
    return start


def _follows_a_gap(start: int, head: list[Line]) -> bool:
    """Whether a blank line or a comment stands just above this line."""
    return head[start].number > head[start - 1].number + 1
