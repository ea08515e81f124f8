"""Compiling one module of scalar logic for either device."""

from collections.abc import Callable, Mapping
from types import FunctionType, ModuleType
from typing import Any


def compiled(
    module: ModuleType, jit: Callable[..., Any], replacing: Mapping[str, ModuleType] | None = None
) -> Any:
    """A copy of `module` for one device, in which its functions can call each other.

    They can also call the functions that it imports by name from other modules of this package.
    `replacing` gives the device's own versions of some of those modules, by name.
    """
    copies = dict(replacing or {})

    def copy_of(names: dict[str, Any]) -> ModuleType:
        title = names["__name__"]
        if title not in copies:
            copies[title] = ModuleType(title)
            own = vars(copies[title])
            own.update(names)
            for name, value in names.items():
                if not isinstance(value, FunctionType):
                    continue
                if value.__module__ == title:
                    own[name] = jit(FunctionType(value.__code__, own))
                elif value.__module__.startswith("gpugraph."):
                    own[name] = getattr(copy_of(value.__globals__), value.__name__)
        return copies[title]

    return copy_of(vars(module))
