"""Compiled GPU kernels on disk: shipped in a wheel, installed by `gpugraph warm`, or cached.

Each is a ZIP file of cubins and perhaps PTX, named after all that went into it: the source that
it can depend on, the compiling code here, and its signature. So a kernel whose source has
changed is not found, and a damaged file fails its checksum. Either way, it compiles anew.
"""

from __future__ import annotations

import hashlib
import json
import os
import zipfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from gpugraph.runtime.jit import notice
from gpugraph.runtime.jit.cache import PACKAGE, digest
from gpugraph.runtime.jit.cuda import Kernel, compiler
from gpugraph.runtime.jit.signatures import Signature, example_of
from gpugraph.runtime.nvidia import Card

AnyKernel: TypeAlias = Kernel[*tuple[Any, ...]]

SHIPPED = PACKAGE / "kernels" / "shipped"  # only a release wheel has this folder
INSTALLED = PACKAGE / "kernels" / "__pycache__"


class Binary(NamedTuple):
    """One kernel, compiled for one signature. Its code goes by compute capability, such as 75."""

    entry: str  # its name in that code
    cubins: dict[int, bytes]
    ptx: dict[int, bytes]

    def images(self, capability: int) -> list[bytes]:
        """What a card may load, best first. The driver takes up to a second to assemble PTX."""
        cubins = [one for one in sorted(self.cubins, reverse=True) if _runs_on(one, capability)]
        ptx = [code for oldest, code in self.ptx.items() if oldest <= capability]
        return [self.cubins[one] for one in cubins] + ptx


def binary_for(kernel: AnyKernel, signature: Signature, card: Card) -> Binary:
    """The kernel for a card: shipped, cached, or else compiled now."""
    if not kernel.is_cached:
        return compiled(kernel, signature, [card.capability])
    if binary := find(kernel, signature, card):
        return binary
    with notice.compiling():
        binary = compiled(kernel, signature, [card.capability])
    with suppress(OSError):  # if the cache cannot be written, each process compiles anew
        write(binary, _cache_folder(card) / file_name(kernel, signature))
    return binary


def install(kernel: AnyKernel, signature: Signature, card: Card) -> None:
    """Keep the kernel in the package, where it serves every user, or else in this user's cache."""
    name = file_name(kernel, signature)
    if _read_if_fit(SHIPPED / name, card):
        return
    binary = find(kernel, signature, card) or compiled(kernel, signature, [card.capability])
    try:
        write(binary, INSTALLED / _target(card) / name)
    except OSError:
        write(binary, _cache_folder(card) / name)


def find(kernel: AnyKernel, signature: Signature, card: Card) -> Binary | None:
    """The stored kernel, if there is one that the card can run."""
    name = file_name(kernel, signature)
    folders = SHIPPED, INSTALLED / _target(card), _cache_folder(card)
    return next(filter(None, (_read_if_fit(folder / name, card) for folder in folders)), None)


def compiled(
    kernel: AnyKernel, signature: Signature, capabilities: Collection[int], with_ptx: bool = False
) -> Binary:
    """The kernel compiled now. It also has PTX if nvJitLink can make no cubin."""
    oldest = min(capabilities)
    code = compiler().Translation(
        kernel.function, example_of(signature), kernel.max_registers, oldest
    )
    cubins = {one: cubin.code for one in capabilities if (cubin := code.cubin(one))}
    return Binary(code.entry, cubins, {oldest: code.ptx.encode()} if with_ptx or not cubins else {})


def file_name(kernel: AnyKernel, signature: Signature) -> str:
    function = kernel.function
    sources = digest(function.__module__), digest("gpugraph.runtime.jit.ptx")
    key = json.dumps([function.__module__, sources, kernel.max_registers, signature])
    return f"{function.__name__.lstrip('_')}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.zip"


def write(binary: Binary, path: Path, compression: int = zipfile.ZIP_DEFLATED) -> None:
    """Write the file whole or not at all, since other processes may be reading."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.urandom(8).hex()}")
    try:
        with zipfile.ZipFile(draft, "w", compression) as archive:
            archive.writestr("entry", binary.entry)
            for suffix, images in ("cubin", binary.cubins), ("ptx", binary.ptx):
                for capability, image in images.items():
                    archive.writestr(f"{capability}.{suffix}", image)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _read_if_fit(path: Path, card: Card) -> Binary | None:
    with suppress(Exception):  # it is missing, or damaged, which can raise almost anything
        if (binary := _read(path, card.capability)).images(card.capability):
            return binary
    return None


def _read(path: Path, capability: int) -> Binary:
    """The file's PTX, and those of its cubins that the card can run."""
    with zipfile.ZipFile(path) as archive:
        binary = Binary(archive.read("entry").decode(), {}, {})
        for name in archive.namelist():
            number, _, suffix = name.partition(".")
            if suffix == "ptx":
                binary.ptx[int(number)] = archive.read(name)
            elif suffix == "cubin" and _runs_on(int(number), capability):
                binary.cubins[int(number)] = archive.read(name)
    return binary


def _runs_on(cubin: int, card: int) -> bool:
    """A cubin serves the cards of its own major version, from its minor version on."""
    return cubin // 10 == card // 10 and cubin <= card


def _cache_folder(card: Card) -> Path:
    settings = map(os.environ.get, ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "LOCALAPPDATA"))
    root = next(filter(None, settings), os.path.expanduser("~/.cache"))
    return Path(root, "gpugraph", _target(card))


def _target(card: Card) -> str:
    """Machines may share a folder, and a driver for CUDA 12 cannot load what CUDA 13 compiled."""
    return f"sm_{card.capability}-cuda{card.driver_version}"
