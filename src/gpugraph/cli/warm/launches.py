"""Every GPU kernel, with each signature that it is launched with: what to compile ahead of time.

Nobody writes `launches.jsonl`. It is recorded from the simulated tests, which run every kernel.
"""

from __future__ import annotations

import json
import pkgutil
from pathlib import Path

import numpy as np

from gpugraph.algos.programs.vertex_program import BUILT_IN
from gpugraph.kernels.programs.binding import Inputs
from gpugraph.kernels.programs.cuda import Steps
from gpugraph.runtime.jit import binaries
from gpugraph.runtime.jit.binaries import AnyKernel
from gpugraph.runtime.jit.closures import CompiledModule
from gpugraph.runtime.jit.signatures import Signature
from gpugraph.runtime.nvidia import Card

LIST = Path(__file__).with_suffix(".jsonl")


def listed() -> list[str]:
    """A line of JSON for each launch, in order of the kernels' modules."""
    return LIST.read_text(encoding="utf-8").splitlines()


def line_for(kernel: AnyKernel, signature: Signature) -> str:
    """The launch as it is listed. An engine's kernel goes by the function that makes it."""
    function = kernel.function
    name = function.__code__.co_qualname.partition(".")[0]
    launch = {"kernel": f"{function.__module__}:{name}", "signature": signature}
    for cell in function.__closure__ or ():
        if isinstance(cell.cell_contents, CompiledModule):
            launch["rules"] = cell.cell_contents.source
            continue
        program, inputs = cell.cell_contents.binding.program, cell.cell_contents.binding.inputs
        launch["program"] = program.message.code.co_name
        launch["inputs"] = [{name: dtype.name for name, dtype in columns} for columns in inputs]
    return json.dumps(launch, separators=(",", ":"))


def parsed(line: str) -> tuple[AnyKernel, Signature]:
    launch = json.loads(line)
    kernel = pkgutil.resolve_name(launch["kernel"])
    if "rules" in launch:
        kernel = kernel(pkgutil.resolve_name(launch["rules"]))
    if "program" in launch:
        inputs = (
            tuple((name, np.dtype(dtype)) for name, dtype in columns.items())
            for columns in launch["inputs"]
        )
        kernel = kernel(Steps(BUILT_IN[launch["program"]], Inputs(*inputs)))
    return kernel, launch["signature"]


def install(line: str, card: Card) -> None:
    """Have that launch's kernel ready for the card."""
    binaries.install(*parsed(line), card)
