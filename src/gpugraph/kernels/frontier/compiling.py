"""An algorithm's rules, compiled for one kind of thread."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from gpugraph.kernels.frontier import operations
from gpugraph.kernels.frontier.types import Rules
from gpugraph.runtime.jit.closures import CompiledModule


def compiled_rules(rules: Rules, jit: Callable[..., Any], its_operations: ModuleType) -> Any:
    return CompiledModule(rules, jit, {operations.__name__: its_operations})
