"""From a path or an open file to its bytes, unpacked."""

from __future__ import annotations

import bz2
import copy
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import Any

from gpugraph.runtime.libraries import failing_as, optional

# A few bytes can unpack to gigabytes. Only what is nearly all repeats comes near these.
FREE_BYTES, MAX_GROWTH = 2**24, 10_000
_PIECE_BYTES = 2**20
# What systems and data collections pack beside a graph. The last two are KONECT's.
_CLUTTER = re.compile(r"(?i)(^|/)(__MACOSX/|\.[^./]|readme|licen[cs]e|meta\.|ent\.)")
_SIGNATURES = {".gz": rb"\x1f\x8b", ".bz2": rb"BZh\d1AY", ".xz": rb"\xfd7zXZ|\]\0\0\x80"}


def contents(file: Any, encoding: str | None) -> tuple[bytes, str]:
    """The bytes, and the suffix that is left once those of compression are gone."""
    name = str(getattr(file, "name", ""))
    if isinstance(file, Path | io.BufferedReader):
        return _unpacked(file.read_bytes() if isinstance(file, Path) else file.read(), name)
    # Any other kind of stream does its own unpacking.
    with failing_as("it cannot be read", unless=OSError):
        data = file.read()
    suffix = PurePath(re.sub(r"\.(gz|bz2|xz|zst)$", "", name.lower())).suffix
    return data.encode(encoding or "utf-8") if isinstance(data, str) else data, suffix


def check_growth(size: int, packed: int) -> None:
    if size > FREE_BYTES + MAX_GROWTH * packed:
        raise ValueError(
            f"its {packed:,} bytes grow to over {MAX_GROWTH:,} times as many; if they should, "
            "unpack them yourself"
        )


def unzipped(archive: zipfile.ZipFile, name: str, packed: int) -> bytes:
    member = copy.copy(archive.getinfo(name))
    if member.compress_type != zipfile.ZIP_BZIP2:
        return _drained(archive.open(member), packed)
    # zipfile would unpack this in one step, however large. It has a checksum of its own.
    member.compress_type, member.file_size = zipfile.ZIP_STORED, member.compress_size
    del member.CRC
    with archive.open(member) as stream:
        return _drained(bz2.open(stream), packed)


def _unpacked(data: bytes, name: str) -> tuple[bytes, str]:
    path, packed = PurePath(re.sub(r"\.tgz$", ".tar.gz", name.lower())), len(data)
    if path.suffix in _COMPRESSIONS:
        data, path = _decompressed(data, path.suffix, packed), PurePath(path.stem)
    if path.suffix in _ARCHIVES:
        with failing_as(f"this {path.suffix[1:]} file cannot be unpacked"):
            data, member = _ARCHIVES[path.suffix](data, packed)
        path = PurePath(member.lower() if PurePath(member).suffix else path.stem)
    return data, path.suffix


def _decompressed(data: bytes, suffix: str, packed: int) -> bytes:
    kind, opener = _COMPRESSIONS[suffix]
    with failing_as(f"this {kind} file cannot be unpacked"):
        return _drained(opener(io.BytesIO(data)), packed)


def _drained(stream: Any, packed: int) -> bytes:
    whole = io.BytesIO()
    with stream:
        while whole.write(stream.read(_PIECE_BYTES)):
            check_growth(whole.tell(), packed)
    return whole.getvalue()


def _open_zstd(stream: io.BytesIO) -> Any:
    arrow = optional("pyarrow", "reading .zst")
    return arrow.CompressedInputStream(arrow.BufferReader(stream.getvalue()), "zstd")


def _from_zip(data: bytes, packed: int) -> tuple[bytes, str]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        name = _the_graph([file.filename for file in archive.infolist() if not file.is_dir()])
        return unzipped(archive, name, packed), name


def _from_tar(data: bytes, packed: int) -> tuple[bytes, str]:
    for suffix, signature in _SIGNATURES.items():  # a .tar may be compressed and not say so
        if re.match(signature, data):
            data = _decompressed(data, suffix, packed)
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        name = _the_graph([file.name for file in _members(archive) if file.isfile()])
        return _drained(archive.extractfile(name), packed), name


def _members(archive: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    for member in archive:
        if archive.offset <= member.offset:  # tarfile would go round for ever
            raise ValueError(f"{member.name} has a negative size")
        yield member


def _the_graph(names: list[str]) -> str:
    names = [name for name in names if not _CLUTTER.search(name)] or names
    if len(names) != 1:
        raise ValueError(f"it holds {len(names)} files {names[:5]}; unpack the one with the graph")
    return names[0]


_COMPRESSIONS: dict[str, tuple[str, Callable[[io.BytesIO], Any]]] = {
    ".gz": ("gzip", gzip.open),
    ".bz2": ("bzip2", bz2.open),
    ".xz": ("xz", lzma.open),
    ".zst": ("Zstandard", _open_zstd),
}
_ARCHIVES = {".zip": _from_zip, ".tar": _from_tar}
