"""Whether a table's ends, which were taken from its first columns, could be in others."""

from __future__ import annotations

import re
from itertools import combinations

import numpy as np

from gpugraph.graph.convert import columns
from gpugraph.graph.convert.columns import MISSING, ColumnChoice, Sample, normalise_name, title
from gpugraph.graph.convert.listing import Listing
from gpugraph.graph.convert.numbers import is_number
from gpugraph.graph.ids import PLAIN_INTEGER

MAX_COLUMNS = 64  # of which every pair is compared
MIN_NUMERIC_OVERLAP = 0.25  # small integers of any meaning have a few values in common
MAX_LOOP_SHARE = 0.2  # columns that agree more often are copies or categories, not ends
LONG_COUNT = 10  # rows; few graphs list their sources as 1, 2, 3 and so on for longer
_DATE = re.compile(r"\d+[-/.:]\d+[-/.:]\d+.*|\d+:\d\d")


def check(
    names: list[str], sample: Sample, ends: tuple[int, int], listing: Listing, choice: ColumnChoice
) -> None:
    """Add a doubt if other columns look more like the ends than those that were guessed."""
    if choice.source is not None or len(names) < 3 or ends in columns.end_columns(names):
        return
    if ends == (0, 1) and _could_number_rows(names, sample):
        doubt, rivals = f"{title(names, 0)} could number the rows, but was read as ids", (1, 2)
    elif choice.target is None and (found := _likelier_ends(names, sample, ends, listing)):
        rivals = found
        taken, others = (" and ".join(title(names, at) for at in pair) for pair in (ends, rivals))
        doubt = f"{taken} were read as ids, but {others} could be the ends"
    else:
        return
    source, target = (columns.option_for(names, at) for at in rivals)
    choice.doubts.insert(
        0, f"{doubt}; {columns.SAY_ENDS}, such as source={source!r}, target={target!r}"
    )


def _could_number_rows(names: list[str], sample: Sample) -> bool:
    """Whether the first column counts up, and the next two could be the ends."""
    if names[0] and columns.is_named_count(names, sample):
        return True
    if not columns.counts_up([row[0] for row in sample]):
        return False
    first, second, third = ([row[at] for row in sample] for at in range(3))
    if _kind_of(second) is None or _kind_of(second) != _kind_of(third):
        return False
    if second[:-1] == first[1:] or second[1:] == first[:-1]:  # a path or a ring
        return False
    if len(sample) >= LONG_COUNT:
        return True
    overlap = _overlap(second, third)
    is_likelier = overlap > _overlap(first, second) or _loops(first, second) > 0
    return overlap > 0 and is_likelier and not _loops(second, third)


def _likelier_ends(
    names: list[str], sample: Sample, ends: tuple[int, int], listing: Listing
) -> tuple[int, int] | None:
    """The two columns that share far more values than the ends do, or that are named as a pair."""
    values = {
        at: [row[at] for row in sample]
        for at, name in enumerate(names[:MAX_COLUMNS])
        if not columns.WEIGHT.fullmatch(name) and not columns.is_no_place(name)
    }
    kinds = {at: kind for at, column in values.items() if (kind := _kind_of(column))}
    scores = {}
    for one, other in combinations(kinds, 2):
        if {one, other} != set(ends) and kinds[one] == kinds[other]:
            is_pair = _is_named_pair(names[one], names[other])
            scores[one, other] = _score(values[one], values[other], kinds[one], is_pair)
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None or not scores[best] or _is_named_pair(*(names[at] for at in ends)):
        return None
    return best if 2 * _overlap_of_ends(listing) < scores[best] else None


def _score(ones: list[str], others: list[str], kind: str, is_named_pair: bool) -> float:
    """From 0 to 1, how much two columns look like the ends of edges."""
    if _loops(ones, others) > MAX_LOOP_SHARE * len(ones):
        return 0
    overlap = _overlap(ones, others)
    if is_named_pair:
        return max(overlap, MIN_NUMERIC_OVERLAP)
    is_varied = min(len(set(ones)), len(set(others))) > 2
    return overlap if kind == "names" or (is_varied and overlap >= MIN_NUMERIC_OVERLAP) else 0


def _kind_of(column: list[str]) -> str | None:
    """The kind of ids that a column could hold: "integers", "names" or none."""
    fields = [field for field in column if not MISSING.fullmatch(field)]
    if not fields or all(map(_DATE.fullmatch, fields)):
        return None
    if all(map(PLAIN_INTEGER.fullmatch, fields)):
        return "integers"
    return None if all(map(is_number, fields)) else "names"


def _is_named_pair(one: str, other: str) -> bool:
    """Whether the names are like node1 and node2, or Interactor A and Interactor B."""
    one, other = normalise_name(one), normalise_name(other)
    return one[:-1] == other[:-1] and (one[-1:], other[-1:]) in (("1", "2"), ("a", "b"))


def _overlap(ones: list[str], others: list[str]) -> float:
    """The share of two columns' values that is in both."""
    first, second = ({one for one in ids if not MISSING.fullmatch(one)} for ids in (ones, others))
    return len(first & second) / len(first | second)


def _overlap_of_ends(listing: Listing) -> float:
    """The same for the ends, over all the rows, since the first ones often have one source."""
    is_tail, is_head = np.zeros((2, len(listing.ids)), bool)
    is_tail[listing.tails] = is_head[listing.heads] = True
    return np.count_nonzero(is_tail & is_head) / np.count_nonzero(is_tail | is_head)


def _loops(ones: list[str], others: list[str]) -> int:
    return sum(one == other for one, other in zip(ones, others, strict=True))
