"""The graph's weights, checked for what an algorithm needs of them."""

import math

from gpugraph.algos.call import Call
from gpugraph.layouts.weights import Weights


def nonnegative_weights(call: Call, needed_by: str) -> Weights:
    weights = call.weights()
    if weights.smallest < 0:
        entry = call.graph.data.describe_entry(int(weights.values.argmin()))
        raise ValueError(f"{entry}, but {needed_by} cannot use a negative weight; correct it")
    return weights


def unequal_weights(call: Call, needed_by: str) -> Weights | None:
    """Finite weights for an answer that depends only on their ratios, or None if all are alike."""
    weights = nonnegative_weights(call, needed_by)
    if weights.largest == math.inf:
        entry = call.graph.data.describe_entry(int(weights.values.argmax()))
        raise ValueError(f"{entry}, but {needed_by} needs finite weights; correct the infinite one")
    return None if 0 < weights.smallest == weights.largest else weights
