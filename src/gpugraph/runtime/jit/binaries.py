"""Compiled GPU kernels on disk: those that a wheel ships, and those in the user's cache.

Each is a ZIP file of the kernel's PTX and its cubins, named after all that went into it: the source
that it can depend on, the compiling code here, and its signature. So a kernel whose source has
changed is not found, and a damaged file fails its checksum. Either way, it compiles anew.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from gpugraph.runtime.jit import notice
from gpugraph.runtime.jit.cache import PACKAGE, digest
from gpugraph.runtime.jit.cuda import Kernel, compiler
from gpugraph.runtime.jit.signatures import Signature, example_of

AnyKernel: TypeAlias = Kernel[*tuple[Any, ...]]

SHIPPED = PACKAGE / "kernels" / "shipped"  # only a release wheel has this folder
_PTX = "kernel.ptx"


class Binary(NamedTuple):
    """One kernel, compiled for one signature."""

    ptx: str
    cubins: dict[int, bytes]  # by compute capability, such as 75

    @property
    def entry(self) -> str:
        """The kernel's name in its code."""
        return re.findall(r"\.entry (\S+)\(", self.ptx)[0]

    def images(self, capability: int) -> list[bytes]:
        """What a card may load, best first. The driver takes up to a second to assemble PTX."""
        cubins = sorted(filter(lambda one: _runs_on(one, capability), self.cubins), reverse=True)
        is_ptx_fit = int(re.findall(r"\.target sm_(\d+)", self.ptx)[0]) <= capability
        return [self.cubins[one] for one in cubins] + [self.ptx.encode()] * is_ptx_fit


def binary_for(kernel: AnyKernel, signature: Signature, capability: int) -> Binary:
    """The kernel for a card: shipped, cached, or else compiled now."""
    if not kernel.is_cached:
        return compiled(kernel, signature, [capability])
    if binary := find(kernel, signature, capability):
        return binary
    with notice.compiling():
        binary = compiled(kernel, signature, [capability])
    with suppress(OSError):  # if the cache cannot be written, each process compiles anew
        write(binary, cache_folder(capability) / file_name(kernel, signature))
    return binary


def find(kernel: AnyKernel, signature: Signature, capability: int) -> Binary | None:
    """The shipped or cached kernel, if there is one that the card can run."""
    name = file_name(kernel, signature)
    for folder in SHIPPED, cache_folder(capability):
        with suppress(Exception):  # it is missing, or damaged, which can raise almost anything
            if (binary := _read(folder / name, capability)).images(capability):
                return binary
    return None


def compiled(kernel: AnyKernel, signature: Signature, capabilities: Iterable[int]) -> Binary:
    """The kernel compiled now, with a cubin for each capability that nvJitLink knows."""
    ptx = compiler().compile_kernel(
        kernel.function, example_of(signature), kernel.max_registers, min(capabilities)
    )
    cubins = {capability: compiler().assemble(ptx, capability) for capability in capabilities}
    return Binary(ptx, {capability: cubin.code for capability, cubin in cubins.items() if cubin})


def file_name(kernel: AnyKernel, signature: Signature) -> str:
    function = kernel.function
    sources = digest(function.__module__), digest("gpugraph.runtime.jit.ptx")
    key = json.dumps([function.__module__, sources, kernel.max_registers, signature])
    return f"{function.__name__.lstrip('_')}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.zip"


def write(binary: Binary, path: Path) -> None:
    """Write the file whole or not at all, since other processes may be reading."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.urandom(8).hex()}")
    try:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(_PTX, binary.ptx)
            for capability, cubin in binary.cubins.items():
                archive.writestr(f"sm_{capability}.cubin", cubin)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _read(path: Path, capability: int) -> Binary:
    """The file's PTX, and those of its cubins that the card can run."""
    with zipfile.ZipFile(path) as archive:
        names = {int(name[3:-6]): name for name in archive.namelist() if name != _PTX}
        cubins = {
            one: archive.read(name) for one, name in names.items() if _runs_on(one, capability)
        }
        return Binary(archive.read(_PTX).decode(), cubins)


def _runs_on(cubin: int, card: int) -> bool:
    """A cubin serves the cards of its own major version, from its minor version on."""
    return cubin // 10 == card // 10 and cubin <= card


def cache_folder(capability: int) -> Path:
    settings = map(os.environ.get, ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "LOCALAPPDATA"))
    root = next(filter(None, settings), os.path.expanduser("~/.cache"))
    return Path(root, "gpugraph", f"sm_{capability}")
