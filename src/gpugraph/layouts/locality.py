"""Orders of the vertices in which neighbours tend to share cache lines.

Each `by_` function returns the vertices in their new order, found by a few rounds of label
propagation.
"""

import numpy as np

from gpugraph.kernels.locality import locality_kernels
from gpugraph.kernels.primitives.hashing import GOLDEN
from gpugraph.layouts.depth_sample import depth_sample
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.sorting import stable_order
from gpugraph.runtime.arrays import Array, itemsize

VOTING_ROUNDS = 8  # enough for communities to form; each more is a pass over the edges
HUB_FACTOR = 4  # a hub has this many times the mean degree
PATCH_ROUNDS = (1, 2, 3, 5, 8, 16)  # a mesh is cut into nested patches of about these radii
CACHED_VERTICES = 1 << 15  # about how many values stay in a multiprocessor's cache
RENUMBER_ENTRIES = 1 << 22  # below this, a pass over the edges is too short to gain
SAMPLE = 4096  # how many evenly spaced edges stand for all of them

# What a caller allocates to renumber the edges, and a margin for the call that follows.
RENUMBER_MARGIN_BYTES_PER_ENTRY = 16
RENUMBER_BYTES_PER_ENTRY = (
    itemsize(np.int32)  # the tails
    + itemsize(np.int32, np.int32)  # both ends, renumbered
    + itemsize(np.int64, np.int64)  # their keys, and the sort's buffer
    + itemsize(np.int32)  # the new indices
    + RENUMBER_MARGIN_BYTES_PER_ENTRY
)


def gains_by_renumbering(graph: DeviceGraph) -> bool:
    """Whether most edges of a large graph join distant rows, and there is memory to renumber it."""
    if graph.m < RENUMBER_ENTRIES:
        return False
    xp = graph.device.xp
    indptr, indices = graph.outgoing
    entries = xp.arange(0, graph.m, graph.m // SAMPLE + 1).astype(np.uint32)
    offsets = xp.searchsorted(indptr, entries, side="right") - indices[entries]
    is_distant = (offsets > CACHED_VERTICES) | (offsets < -CACHED_VERTICES)
    is_scattered = int(is_distant.sum()) > len(entries) // 2
    return is_scattered and graph.m * RENUMBER_BYTES_PER_ENTRY <= graph.device.spare_bytes()


def by_shape(graph: DeviceGraph) -> Array:
    """The order that suits the graph: by community if it is shallow, and otherwise by patch."""
    return by_community(graph) if depth_sample(graph).is_shallow else by_patch(graph)


def by_community(graph: DeviceGraph) -> Array:
    """An order for shallow graphs: community by community, and in each the hubs first."""
    (labels,) = _labels_after(graph, (VOTING_ROUNDS,), by_vote=True)
    # Communities go by their first vertex, which keeps any locality of the given order.
    by_label = stable_order(graph.device, labels)
    first = by_label[graph.device.xp.searchsorted(labels[by_label], labels)]
    return _sorted_by(graph, [-graph.degrees(), first])


def by_patch(graph: DeviceGraph) -> Array:
    """An order for meshes, where votes stall: a patch's vertices see the same largest label."""
    return _sorted_by(graph, _labels_after(graph, PATCH_ROUNDS, by_vote=False))


def by_nearest_hub(graph: DeviceGraph) -> Array:
    """An order for sources: those beside the same hub reach most vertices at the same levels."""
    device = graph.device
    hub_degrees = graph.degrees()
    hub_degrees[hub_degrees < HUB_FACTOR * graph.m // graph.n] = 0
    kernels = locality_kernels(device)
    largest_hub = kernels.propagate_labels(device, graph.outgoing, hub_degrees, by_vote=False)
    return _sorted_by(graph, [largest_hub])


def _labels_after(graph: DeviceGraph, rounds: tuple[int, ...], by_vote: bool) -> list[Array]:
    """The labels as they stand after each of these rounds, which must be in ascending order."""
    device = graph.device
    kernels = locality_kernels(device)
    # Distinct labels in no relation to the given order, or every patch would drift the same way.
    labels = device.xp.arange(graph.n, dtype=np.uint32)
    for _ in range(2):
        labels = labels * np.uint32(GOLDEN)
        labels ^= labels >> np.uint32(15)
    labels = labels.view(np.int32)
    snapshots = []
    for round_number in range(1, rounds[-1] + 1):
        labels = kernels.propagate_labels(device, graph.outgoing, labels, by_vote)
        if round_number in rounds:
            snapshots.append(labels)
    return snapshots


def _sorted_by(graph: DeviceGraph, keys: list[Array]) -> Array:
    """The vertices sorted by several int32 keys, of which the last is the most significant."""
    xp = graph.device.xp
    order = xp.arange(graph.n)
    for key in keys:
        order = order[stable_order(graph.device, key[order])]
    return order
