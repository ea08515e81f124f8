"""TNTP road networks: metadata in angle brackets, names after a tilde, and a link on each line."""

import re

import numpy as np

from gpugraph.graph.convert import columns
from gpugraph.graph.convert.listing import Listing
from gpugraph.io.limits import check_declared_vertices
from gpugraph.io.reading import Reading
from gpugraph.io.tables.records import SPACES, Dialect
from gpugraph.io.tables.rows import Rows, read_rows
from gpugraph.io.tables.table import Table
from gpugraph.io.text import line_at, with_line_feeds

_USUAL_NAMES = "init_node term_node capacity length free_flow_time b power speed toll link_type"


def parse(data: bytes, reading: Reading) -> Listing:
    data = with_line_feeds(data).replace(b";", b" ")
    first = re.search(rb"(?m)^[ \t]*+[^<~\s].*", data)
    above = data[: first.start() if first else None].decode()
    n, m = _declared("NODES", above), _declared("LINKS", above)
    if first is None or n is None or m is None:
        raise ValueError(
            "it is not a TNTP network, which gives <NUMBER OF NODES>, <NUMBER OF LINKS> and then "
            "the links; that is the file whose name ends in _net.tntp"
        )
    names = _names(above, width=max(len(first[0].split()), 2))  # the ends need a column each
    weight = _weight(names, reading)
    table = Table(
        start=first.start(),
        first_line=line_at(data, first.start()),
        dialect=Dialect(SPACES, comments="~"),
        width=len(names),
        ends=(0, 1),
        weight=weight,
        decimal=".",
        likely_decimals=set(),
        has_integer_ids=True,
    )
    rows = read_rows(data, table)
    _check_rows(rows, m, reading)
    ids, tails, heads, weights, _ = rows
    if ids[0] >= 1 and ids[-1] <= n:  # the others are isolated
        check_declared_vertices(n, len(tails))
        ids, tails, heads = np.arange(1, n + 1), ids[tails] - 1, ids[heads] - 1
    elif len(ids) != n:
        reading.doubts.append(
            f"it declares {n:,} nodes, but its links have {len(ids):,}, from {ids[0]} to {ids[-1]}"
        )
    listing = Listing("TNTP", "directed", ids, tails, heads, weights, duplicates="min")
    return columns.described(listing, names, table.ends, weight)


def _declared(what: str, above: str) -> int | None:
    found = re.search(rf"(?i)<NUMBER OF {what}>\s*(\d{{1,18}})", above)
    return int(found[1]) if found else None


def _check_rows(rows: Rows, m: int, reading: Reading) -> None:
    """Raise unless there are links between numbers, and add a doubt if any may be missing."""
    if not len(rows.tails):
        raise ValueError("it lists no links")
    if rows.ids.dtype == object:
        odd = next((name for name in rows.ids if not columns.is_count(name)), rows.ids[0])
        raise ValueError(
            f"a link has the end {odd!r}, but TNTP numbers its nodes 1, 2, 3 and so on"
        )
    if len(rows.tails) != m:
        reading.doubts.append(f"it declares {m} links, but has {len(rows.tails)}; is it cut short?")
    if short := rows.remarks.short_lines:
        reading.doubts.append(
            f"line {short[0]} has fewer fields than the first link; is one missing?"
        )


def _names(above: str, width: int) -> list[str]:
    """The columns' names: from a comment if it has one for each, and else the standard ones."""
    for comment in reversed(re.findall(r"(?m)^[ \t]*+~(.*)", above)):
        for separator in "\t", None:
            names = [name.strip() for name in comment.split(separator) if name.strip()]
            if len(names) == width:
                return names
    return (_USUAL_NAMES.split() + [""] * width)[:width]


def _weight(names: list[str], reading: Reading) -> int | None:
    if reading.weight is not True:
        return columns.pick(names, "weight", reading.weight)
    at = next((at for at, name in enumerate(names) if name.lower().startswith("length")), None)
    if at is None and len(names) > 2:
        reading.doubts.append(f"it has no lengths, so no weights were read; {columns.SAY_WEIGHT}")
    return at
