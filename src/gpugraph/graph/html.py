"""The small tables that notebooks show for a graph or a result. Every cell is escaped."""

from collections.abc import Sequence
from html import escape

import numpy as np

from gpugraph.runtime.arrays import to_host

MAX_SHOWN = 5  # items of a list
MAX_LETTERS = 40  # of one item


def card(title: str, facts: dict[str, object]) -> str:
    """An HTML table with a row for each fact."""
    rows = "".join(
        f'<tr><th>{escape(name)}</th><td style="text-align: left">{escape(str(value))}</td></tr>'
        for name, value in facts.items()
    )
    # These classes keep Jupyter from typesetting a name between dollar signs.
    opening = '<table class="tex2jax_ignore mathjax_ignore">'
    return f"{opening}<caption>{escape(title)}</caption>{rows}</table>"


def first_few(values: np.ndarray | Sequence[object]) -> str:
    """The first values as one short line of text."""
    texts = map(str, to_host(values[:MAX_SHOWN]))
    shown = [text if len(text) <= MAX_LETTERS else text[:MAX_LETTERS] + "…" for text in texts]
    if len(values) > MAX_SHOWN:
        shown.append("…")
    return ", ".join(shown)


def count_groups(labels: np.ndarray) -> str:
    """How many groups there are, as text, if they are numbered from 0."""
    return f"{to_host(labels).max(initial=-1) + 1:,}"


def largest_groups(labels: np.ndarray) -> str:
    """The sizes of the largest groups, as text. A negative label is no group."""
    labels = to_host(labels)
    sizes = np.sort(np.bincount(labels[labels >= 0]))[::-1]
    return first_few([f"{size:,}" for size in sizes[: MAX_SHOWN + 1]])
