"""Private. The two sets of kernels, `cuda` and `cpu`, with the same file and function names."""

import importlib
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

from gpugraph.runtime.device import Device

_JOBS = {
    "oriented": "intersections.{}.oriented",
    "csr": "csr.{}.checks",
    "paths": "paths.{}.search",
    "sync": "mirrors.{}.sync",
    "contract": "communities.{}.contract",
    "band_sweeps": "programs.{}.streamed",
    "moves": "communities.{}.moves",
    "groups": "communities.{}.groups",
    "band_scan": "intersections.{}.streamed_scan",
    "triangles": "intersections.{}.triangles",
    "bc_blocks": "centrality.{}.per_source",
    "bitmap": "intersections.{}.bitmap",
    "merge": "intersections.{}.merge",
    "depth": "locality.{}.depth",
    "trees": "centrality.{}.trees",
    "locality": "locality.{}.propagation",
    "links": "communities.{}.links",
    "steps": "programs.{}.steps",
    "components": "components.{}.afforest",
    "band_pairs": "intersections.{}.streamed",
    "edge_sort": "csr.{}.edge_sort",
    "sorted_moves": "communities.{}.sorted_moves",
    "scan": "intersections.{}.scan",
    "fetch": "communities.{}.fetch",
    "sweeps": "programs.{}.sweeps",
    "band_paths": "paths.{}.streamed",
    "virtual_warps": "programs.{}.virtual_warps",
    "bc_lanes": "centrality.{}.bit_parallel",
    "shards": "programs.{}.shards",
    "bc_tiles": "centrality.{}.tiles",
}


def load(device: Device, job: str) -> Any:
    """The module that does `job` on `device`, imported at first use to keep start-up short."""
    return importlib.import_module(f"{__name__}.{_JOBS[job].format(device.kind)}")


def compiled(module: ModuleType, jit: Callable[..., Any]) -> Any:
    """A copy of `module` for one device, in which its functions can call each other.

    They can also call those that it imports from the modules beside it, if those call no others.
    """
    copy = ModuleType(module.__name__)
    names = vars(copy)
    names.update(vars(module))
    for name, value in vars(module).items():
        if isinstance(value, FunctionType) and value.__module__.startswith(__name__):
            is_own = value.__module__ == module.__name__
            names[name] = jit(FunctionType(value.__code__, names) if is_own else value)
    return copy
