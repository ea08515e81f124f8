"""The graph's weights, checked for what an algorithm needs of them."""

import math

from gpugraph.algos.call import Call
from gpugraph.graph.caller import warn
from gpugraph.layouts.weights import Weights
from gpugraph.runtime.arrays import to_host


def graph_weights(call: Call, needed_by: str, adds_up: bool = False) -> Weights:
    """The weights, with a warning if they may not be the ones that the user has in mind.

    `adds_up` says that repeated edges would usually count for more than one.
    """
    weights, data = call.weights(), call.graph.data
    if data.unread_weights and not call.comm.rank:
        warn(
            f"every edge weighs 1 in {needed_by}, but the edges came with "
            f"{', '.join(map(repr, data.unread_weights))}; name the weights with weight= "
            "(--weight-column) when building the graph, or pass weight=None (--no-weights) there"
        )
    if adds_up and data.unsettled_repeats and not call.comm.rank:
        warn(
            f"{data.describe_repeats()} without adding up, so {needed_by} counts each edge once; "
            "build the graph with duplicates='sum' (--duplicates) to add them, or 'min' not to"
        )
    return weights


def nonnegative_weights(call: Call, needed_by: str, adds_up: bool = False) -> Weights:
    weights = graph_weights(call, needed_by, adds_up)
    if weights.smallest < 0:
        entry = call.graph.data.describe_entry(int(to_host(weights.values).argmin()))
        raise ValueError(f"{entry}, but {needed_by} cannot use a negative weight; correct it")
    return weights


def finite_weights(call: Call, needed_by: str) -> Weights:
    """Weights that are strengths: finite, and not negative."""
    weights = nonnegative_weights(call, needed_by, adds_up=True)
    if weights.largest == math.inf:
        entry = call.graph.data.describe_entry(int(weights.values.argmax()))
        raise ValueError(f"{entry}, but {needed_by} needs finite weights; correct the infinite one")
    return weights


def unequal_weights(call: Call, needed_by: str) -> Weights | None:
    """`finite_weights`, or None if all are equal. For answers that depend only on ratios."""
    weights = finite_weights(call, needed_by)
    return None if 0 < weights.smallest == weights.largest else weights
