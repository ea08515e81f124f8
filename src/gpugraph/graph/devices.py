"""Choosing devices from the arguments `device=` and `memory=`."""

from __future__ import annotations

import functools
import numbers
import os
import re
import warnings
from collections.abc import Sequence
from typing import Any, TypeAlias

from gpugraph.runtime import nvidia
from gpugraph.runtime.device import Device

Devices: TypeAlias = str | Sequence[str] | None  # the argument `device=`
INSTALL_HINT = (
    "a GPU needs an NVIDIA driver and pip install 'gpugraph[cuda13]' "
    "('gpugraph[cuda12]' if nvidia-smi shows CUDA 12)"
)


def choose_all(requested: Any, memory: float | None, local_rank: int = 0) -> list[Device]:
    """The device that `requested` names, or one for each name in a list."""
    if not isinstance(requested, list | tuple):
        return [choose(requested, memory, local_rank)]
    return [choose(name, memory) for name in canonical_names(requested, local_rank)]


def choose(requested: str | None, memory: float | None = None, local_rank: int = 0) -> Device:
    """The device that `device=` and `memory=` ask for. Ranks on a machine take its GPUs in turn."""
    budget = _checked_budget(memory)
    origin = "device"
    if requested is None:
        requested, origin = os.environ.get("GPUGRAPH_DEVICE") or None, "GPUGRAPH_DEVICE"
    if requested is None:
        requested = _default_name()
    name = canonical_name(requested, origin, local_rank)
    if name == "cpu":
        return Device(budget)
    nvidia.check_not_inherited()
    index = int(name.removeprefix("cuda:"))
    if problem := gpu_problem(index):
        raise ValueError(f"{origin}={requested!r} cannot be used: {problem}")
    from gpugraph.runtime.gpu import Gpu

    return Gpu(index, budget)


def canonical_names(requested: Any, local_rank: int) -> list[str]:
    listed = requested if isinstance(requested, list | tuple) else [requested]
    names = [canonical_name(name, "device", local_rank) for name in listed]
    if len({name == "cpu" for name in names}) != 1:
        raise ValueError(f"device={requested!r} must list one or more GPUs, or else only 'cpu'")
    return names


def canonical_name(requested: str, origin: str = "device", local_rank: int = 0) -> str:
    match = re.fullmatch(r"cpu|cuda(?::(\d+))?", requested) if isinstance(requested, str) else None
    if not match:
        error = ValueError if isinstance(requested, str) else TypeError
        raise error(f"{origin}={requested!r} is not a device; use 'cpu', 'cuda' or 'cuda:N'")
    if requested == "cpu":
        return "cpu"
    return f"cuda:{int(match[1] or (local_rank and local_rank % max(nvidia.count_gpus(), 1)))}"


def explain_choice() -> str:
    """Which device `device=None` gives, and why."""
    device = choose(None)
    if os.environ.get("GPUGRAPH_DEVICE"):
        reason = "GPUGRAPH_DEVICE asks for it"
    else:
        reason = gpu_problem(0) or "it is the first GPU, and it is usable"
    return f"device: {device.name} ({device.describe()})\nreason: {reason}"


@functools.cache
def gpu_problem(index: int) -> str | None:
    """Why this GPU cannot be used and what to do about it, or None if it can."""
    count = nvidia.count_gpus()
    if nvidia.refuses_to_start():
        return f"the driver does not start, perhaps because {nvidia.INHERITED}"
    if count == 0:
        return f"no NVIDIA GPU was found; {INSTALL_HINT}"
    if index >= count:
        return f"the last GPU here is 'cuda:{count - 1}'"
    try:
        # Where warnings are errors, one from loading the compiler must not cost the GPU.
        with warnings.catch_warnings(action="ignore"):
            from gpugraph.runtime.gpu import try_out

            try_out(index)
    except Exception as error:  # a broken CUDA install can raise almost anything
        cause = " ".join(str(error).split())
        return f"{type(error).__name__}: {cause}; {INSTALL_HINT}"
    return None


@functools.cache  # which also makes it warn only once
def _default_name() -> str:
    problem = gpu_problem(0)
    if problem and (nvidia.count_gpus() or nvidia.refuses_to_start()):
        warnings.warn(
            f"using the CPU, because the GPU cannot be used: {problem}",
            RuntimeWarning,
            stacklevel=2,
        )
    return "cpu" if problem else "cuda"


def _checked_budget(memory: float | None) -> int | None:
    if memory is None:
        return None
    if isinstance(memory, bool) or not isinstance(memory, numbers.Real):
        raise TypeError(f"memory={memory!r} must be a number of bytes, such as 2 * 1024**3")
    if not 1 <= memory < 2**63:
        raise ValueError(f"memory={memory!r} must be a positive, finite number of bytes")
    return int(memory)
