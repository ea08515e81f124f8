"""Whether two runs of an analysis found the same."""

import math
from collections.abc import Iterator
from typing import Any


def differences(found: Any, expected: Any, place: str = "") -> Iterator[str]:
    """Where the results differ. Floats may do so by rounding, and dicts in their order."""
    if isinstance(expected, dict) and found.keys() == expected.keys():
        for key in expected:
            yield from differences(found[key], expected[key], f"{place}[{key!r}]")
    elif isinstance(expected, list | tuple) and len(found) == len(expected):
        for index, pair in enumerate(zip(found, expected, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif found != expected and not (
        isinstance(expected, float) and math.isclose(found, expected, rel_tol=1e-6, abs_tol=1e-8)
    ):
        yield f"{place} is {found!r:.80}, not {expected!r:.80}"
