"""Which columns of a table hold the ends and the weights, judged from its names and first rows."""

from __future__ import annotations

import numbers
import re
import warnings
from dataclasses import dataclass, field
from typing import Any

from gpugraph.graph.convert.numbers import is_number

Column = str | int | None  # by name or by position
Sample = list[list[str]]  # rows, each as wide as the names

SAMPLE_LINES, MAX_TITLE_LINES, MAX_ROW_LIKE_TITLE_LINES = 100, 20, 3

_TAIL, _HEAD = "source|src|from|tail|start|origin", "target|dst|dest|destination|to|head|end"
_TAIL_NAME, _HEAD_NAME = (re.compile(rf"({role})(node)?(id)?") for role in (_TAIL, _HEAD))
_NOT_A_PLACE = re.compile(r"time|date|year|lat|lon|lng|type|port$|^(at|x|y)$")
_ROW_NUMBERS = re.compile(r"|unnamed0|id|index|no|row|edge|edgeid")
WEIGHT = re.compile(r"(?i)\W*(edge[\W_]?)?weights?(\W*|[^\w(]*\(.*\))")
_NEVER_WEIGHTS = re.compile(r"unnamed\d+|(edge)?(id|key|index|label|name|type)")
_DATES = re.compile(
    r".*(timestamp|datetime|unix|epoch).*|(start|end)?(date|year)|ts|(creat|updat)ed.*"
)
# Seconds since 1970, from 1985 to 2049, perhaps to the nanosecond; or a date as 20241231.
_TIMESTAMP = re.compile(
    r"([5-9]\d{8}|(1\d|2[0-4])\d{8})(\d{3}){0,3}(\.\d*)?|1\.\d+e\+09"
    r"|(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d"
)
_YEAR = re.compile(r"(19|20)\d\d")
_SAY_WHICH = "name their column with weight= (--weight-column), or pass weight=None (--no-weights)"
_SAY_ENDS = "name the ends with source= and target= (--source-column, --target-column)"


@dataclass(kw_only=True)
class ColumnChoice:
    """The columns that the user named, and the doubts that arise in choosing the others."""

    source: Column = None
    target: Column = None
    weight: Column = True  # True to look for one, None for no weights
    doubts: list[str] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self.weight = None if self.weight is False else self.weight
        for name in ("source", "target") if self.weight is True else ("source", "target", "weight"):
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, str | numbers.Integral | None):
                raise TypeError(f"{name}={value!r} must be a column's name, or its position from 0")

    def warn(self, origin: str = "") -> None:
        for doubt in self.doubts:
            warnings.warn(origin + doubt, stacklevel=4)


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def named_ends(names: list[str]) -> list[tuple[int, int]]:
    """Pairs such as Source and Target, or else such as from_stop and to_stop."""
    words = list(map(plain, names))
    tails, heads = (
        [at for at, word in enumerate(words) if pattern.fullmatch(word)]
        for pattern in (_TAIL_NAME, _HEAD_NAME)
    )
    if tails and heads:
        return [(tails[0], heads[0])]
    tail_of, head_of = (_qualified(names, role) for role in (_TAIL, _HEAD))
    return [(at, head_of[noun]) for noun, at in tail_of.items() if noun in head_of]


def find_ends(names: list[str], sample: Sample, choice: ColumnChoice) -> tuple[int, int]:
    """`names` are blank if the table has no header."""
    chosen = [pick(names, option, getattr(choice, option)) for option in ("source", "target")]
    if chosen[0] is not None and chosen[0] == chosen[1]:
        raise ValueError(f"source= and target= both name {title(names, chosen[0])}")
    pairs = named_ends(names)
    if len(pairs) > 1 and None in chosen:
        choice.doubts.append(
            f"the ends were taken from {' and '.join(title(names, at) for at in pairs[0])}, but "
            f"others could hold them; {_SAY_ENDS}"
        )
    taken = {*chosen, None if choice.weight is True else pick(names, "weight", choice.weight)}
    taken |= {0} if has_row_numbers(names, sample) else set()
    taken |= {
        at
        for at in range(len(names) - 2)
        if sample and not any(row[at] for row in sample) and not names[at]
    }
    free = [at for at, name in enumerate(names) if at not in taken and not WEIGHT.fullmatch(name)]
    for side in (0, 1):
        if chosen[side] is None:
            options = [pair[side] for pair in pairs] + free
            chosen[side] = next((at for at in options if at not in chosen), None)
    if chosen[0] is None or chosen[1] is None:
        raise ValueError(f"an edge needs two columns of ids, but the columns are {names}")
    is_guess = choice.source is None and not pairs and len(free) > 2
    if is_guess and chosen[0] == 0 and names[0] and _counts_rows(names, sample):
        choice.doubts.append(
            f"{title(names, 0)} could number the rows, but was read as ids; {_SAY_ENDS}"
        )
    elif is_guess and choice.target is None and _ends_come_later(sample, *free[:3]):
        choice.doubts.append(
            f"{title(names, free[0])} was read as ids, but the next two share names and could be "
            f"the ends; {_SAY_ENDS}"
        )
    return chosen[0], chosen[1]


def has_row_numbers(names: list[str], sample: Sample) -> bool:
    """pandas and R save theirs as a first column, without a name."""
    if len(names) < 3:
        return False
    if names[1] and plain(names[0]) in ("", "unnamed0"):
        return True
    return _pair_up(sample, 1, 2) and _counts_rows(names, sample)


def find_weight(
    names: list[str], ends: tuple[int, int], sample: Sample, choice: ColumnChoice
) -> int | None:
    if choice.weight is not True:
        return pick(names, "weight", choice.weight)
    others = [at for at in range(has_row_numbers(names, sample), len(names)) if at not in ends]
    if named := [at for at in others if WEIGHT.fullmatch(names[at])]:
        return named[0]
    numeric = [
        at
        for at in others
        if not _NEVER_WEIGHTS.fullmatch(plain(names[at])) and any(is_number(r[at]) for r in sample)
    ]
    if not numeric:
        return None
    dated = [at for at in numeric if _holds_dates(plain(names[at]), [row[at] for row in sample])]
    at, is_next = numeric[0], numeric[0] == others[0] > max(ends)
    column, word, what = [row[at] for row in sample], plain(names[at]), title(names, at)
    if at in dated:
        doubt, is_next = f"{what} looks like timestamps, so it was not read as weights", False
    elif not is_next:
        doubt = f"{what} holds numbers, but was not read as weights"
    elif not word and len(column) > 1 and all(map(_YEAR.fullmatch, column)):
        doubt = f"{what} could hold years, but was read as weights"
    elif word and len(numeric) > 1 and numeric[1] not in dated:
        doubt = f"{what} was read as weights, but {title(names, numeric[1])} holds numbers too"
    else:
        return at
    choice.doubts.append(f"{doubt}; {_SAY_WHICH}")
    return at if is_next else None


def find_direction(names: list[str], sample: Sample) -> int | None:
    """Gephi's column that says of each edge whether it is directed."""
    at = next((at for at, name in enumerate(names) if plain(name) == "type"), None)
    says = set() if at is None else {row[at].lower() for row in sample} - {""}
    return at if says and says <= {"directed", "undirected"} else None


def pick(names: list[str], option: str, wanted: Any) -> int | None:
    """The column with that name, in any letter case, or else at that position."""
    if wanted is None:
        return None
    if isinstance(wanted, str) and (found := matching(names, wanted)):
        if len(found) > 1:
            raise ValueError(f"{option}={wanted!r} names {len(found)} columns; give a position")
        return found[0]
    if str(wanted).isdecimal() and int(wanted) < len(names):
        return int(wanted)
    present = ", ".join(map(repr, names)) if any(names) else "unnamed"
    raise ValueError(
        f"{option}={wanted!r} is not among the columns, which are {present}, at positions 0 to "
        f"{len(names) - 1}"
    )


def matching(names: list[str], wanted: str) -> list[int]:
    alike = [at for at, name in enumerate(names) if name.casefold() == wanted.strip().casefold()]
    return [at for at in alike if names[at] == wanted] or alike


def title(names: list[str], at: int) -> str:
    return f"column {names[at]!r}" if names[at] else f"the column at position {at}"


def _qualified(names: list[str], role: str) -> dict[str, int]:
    """For names such as from_stop or stopFrom: the noun, and where it is."""
    found: dict[str, int] = {}
    for at, name in enumerate(names):
        words = re.split(r"[\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
        noun = [word for word in words if not re.fullmatch(role, word)]
        if len(noun) == len(words) - 1 and not _NOT_A_PLACE.search(" ".join(noun)):
            found.setdefault("".join(noun), at)
    return found


def _holds_dates(word: str, column: list[str]) -> bool:
    may = re.fullmatch(r"\d*|t|when|.*time", word)  # "time" is as often a journey's
    return bool(_DATES.fullmatch(word) or (may and all(map(_TIMESTAMP.fullmatch, column))))


def _pair_up(sample: Sample, *columns: int) -> bool:
    """Two columns of names that share some are the ends, rather than an end and its kind."""
    ones, others = ({row[at] for row in sample} - {""} for at in columns)
    return bool(ones & others) and not all(map(is_number, ones | others))


def _ends_come_later(sample: Sample, first: int, second: int, third: int) -> bool:
    are_apart = {row[first] for row in sample}.isdisjoint(row[second] for row in sample)
    return are_apart and _pair_up(sample, second, third)


def _counts_rows(names: list[str], sample: Sample) -> bool:
    numbers = [row[0] for row in sample]
    counts = any(numbers == [str(k + one) for k in range(len(numbers))] for one in (0, 1))
    return counts and len(sample) > 1 and bool(_ROW_NUMBERS.fullmatch(plain(names[0])))
