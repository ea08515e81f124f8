"""Private. The two sets of kernels, `cuda` and `cpu`, with the same file and function names."""

import importlib
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

from gpugraph.device import Device


def load(device: Device, job: str) -> Any:
    """The module that does `job` on `device`, imported at first use to keep start-up short."""
    return importlib.import_module(f"{__name__}.{device.kind}.{job}")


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
