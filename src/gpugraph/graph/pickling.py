"""A graph as pickles hold it: its data and where it lay, without caches, locks or MPI ranks."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from gpugraph.graph.data import GraphData
from gpugraph.graph.devices import gpu_problem
from gpugraph.graph.ids import Ids
from gpugraph.graph.placed import PlacedGraph, Placement
from gpugraph.kernels.primitives.types import WeightedCsr
from gpugraph.runtime import nvidia
from gpugraph.runtime.arrays import to_host

VERSION = 2  # version 1 was a Graph's own attributes

State = dict[str, Any]


def pack(graph: PlacedGraph) -> State:
    """The graph in built-in types and NumPy arrays, so that moving a class cannot strand it."""
    data = graph.data
    return {
        "version": VERSION,
        "csr": tuple(np.asarray(to_host(array)) for array in data.csr),
        "ids": data.given_ids and data.given_ids.values,
        "directed": data.directed,
        "loops": data.loops,
        "conflict": data.conflict,
        "repeats": data.unsettled_repeats,
        "unread_weights": data.unread_weights,
        "unverified": graph.unverified,
        "devices": [device.name for device in graph.devices],
        "memory": graph.device.memory,
        "partition": graph.partition,
        "balance": graph.balance,
        "results": graph.results,
    }


def unpack(state: State) -> PlacedGraph:
    if state["version"] != VERSION:
        raise ValueError(
            f"this Graph was pickled in format version {state['version']!r}, but this gpugraph "
            f"reads up to version {VERSION}; upgrade it"
        )
    ids = None if state["ids"] is None else Ids(state["ids"])
    csr = WeightedCsr(*state["csr"])
    notes = {name: state[name] for name in ("repeats", "unread_weights") if name in state}
    data = GraphData(csr, ids, state["directed"], state["loops"], state["conflict"], **notes)
    devices = _usable(state["devices"])
    split = state["partition"], state["balance"]
    placement = Placement(devices, state["memory"], None, *split, state.get("results", "host"))
    return PlacedGraph(data, placement.choose(), state["unverified"])


def take_version_1(attributes: State) -> State:
    """The state that version 1 held in these attributes, which are removed from them.

    Its classes load as the stand-ins of `io.old_pickles`. It could pickle only graphs on the CPU.
    """
    unused = "comm identity device resident resident_weights too_large on_host members"
    for name in unused.split():
        del attributes[f"_{name}"]
    devices = attributes.pop("_devices")
    ids = attributes.pop("_ids")
    same = "csr", "directed", "loops", "conflict", "partition", "balance"
    return {name: attributes.pop(f"_{name}") for name in same} | {
        "version": VERSION,
        "ids": ids and ids.values,
        "unverified": attributes.pop("_unchecked"),
        "devices": ["cpu"] * len(devices),
        "memory": devices[0].memory,
    }


def _usable(names: list[str]) -> list[str] | None:
    """The devices, or None for the default one if this machine lacks any of them."""
    if "cpu" not in names and nvidia.is_inherited():  # an error here would hang a Pool
        message = f"this Graph was pickled on {names[0]}, but opens on the CPU: {nvidia.INHERITED}"
        warnings.warn(message, RuntimeWarning, stacklevel=4)
        return ["cpu"]
    for name in names:
        if name != "cpu" and (problem := gpu_problem(int(name.removeprefix("cuda:")))):
            message = (
                f"this Graph was pickled on {name}, but opens on the default device: {problem}"
            )
            warnings.warn(message, RuntimeWarning, stacklevel=4)
            return None
    return names
