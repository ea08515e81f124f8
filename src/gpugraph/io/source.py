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
ALWAYS_ALLOWED_BYTES = 2**24
MAX_GROWTH = 10_000  # unpacked bytes for each packed one, beyond those
_PIECE_BYTES = 2**20  # unpacked between checks of the growth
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
    if isinstance(data, str):
        data = data.encode(encoding or "utf-8")
    return data, suffix


def check_growth(unpacked_bytes: int, packed_bytes: int) -> None:
    """Raise if a file has grown implausibly in unpacking."""
    if unpacked_bytes > ALWAYS_ALLOWED_BYTES + MAX_GROWTH * packed_bytes:
        raise ValueError(
            f"its {packed_bytes:,} bytes grow to over {MAX_GROWTH:,} times as many; if they "
            "should, unpack them yourself"
        )


def unzipped(archive: zipfile.ZipFile, name: str, packed_bytes: int) -> bytes:
    """The bytes of one member of the archive, whose growth is checked as they come."""
    member = copy.copy(archive.getinfo(name))
    if member.compress_type != zipfile.ZIP_BZIP2:
        return _read_all(archive.open(member), packed_bytes)
    # zipfile would unpack this in one step, however large. It has a checksum of its own.
    member.compress_type = zipfile.ZIP_STORED
    member.file_size = member.compress_size
    del member.CRC
    with archive.open(member) as stream:
        return _read_all(bz2.open(stream), packed_bytes)


def _unpacked(data: bytes, name: str) -> tuple[bytes, str]:
    """The bytes without compression or an archive round them, and their own suffix."""
    path = PurePath(re.sub(r"\.tgz$", ".tar.gz", name.lower()))
    packed_bytes = len(data)
    if path.suffix in _COMPRESSIONS:
        data = _decompressed(data, path.suffix, packed_bytes)
        path = PurePath(path.stem)
    if path.suffix in _ARCHIVES:
        with failing_as(f"this {path.suffix[1:]} file cannot be unpacked"):
            data, member = _ARCHIVES[path.suffix](data, packed_bytes)
        path = PurePath(member.lower() if PurePath(member).suffix else path.stem)
    return data, path.suffix


def _decompressed(data: bytes, suffix: str, packed_bytes: int) -> bytes:
    kind, opener = _COMPRESSIONS[suffix]
    with failing_as(f"this {kind} file cannot be unpacked"):
        return _read_all(opener(io.BytesIO(data)), packed_bytes)


def _read_all(stream: Any, packed_bytes: int) -> bytes:
    """All the stream's bytes, unless they grow too many."""
    whole = io.BytesIO()
    with stream:
        while whole.write(stream.read(_PIECE_BYTES)):
            check_growth(whole.tell(), packed_bytes)
    return whole.getvalue()


def _open_zstd(stream: io.BytesIO) -> Any:
    arrow = optional("pyarrow", "reading .zst")
    return arrow.CompressedInputStream(arrow.BufferReader(stream.getvalue()), "zstd")


def _from_zip(data: bytes, packed_bytes: int) -> tuple[bytes, str]:
    """The bytes and the name of the member that holds the graph."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        name = _graph_member([file.filename for file in archive.infolist() if not file.is_dir()])
        return unzipped(archive, name, packed_bytes), name


def _from_tar(data: bytes, packed_bytes: int) -> tuple[bytes, str]:
    """The bytes and the name of the member that holds the graph."""
    for suffix, signature in _SIGNATURES.items():  # a .tar may be compressed and not say so
        if re.match(signature, data):
            data = _decompressed(data, suffix, packed_bytes)
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        name = _graph_member([file.name for file in _members(archive) if file.isfile()])
        return _read_all(archive.extractfile(name), packed_bytes), name


def _members(archive: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    for member in archive:
        if archive.offset <= member.offset:  # tarfile would go round for ever
            raise ValueError(f"{member.name} has a negative size")
        yield member


def _graph_member(names: list[str]) -> str:
    """The one name in an archive that can be the graph's."""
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
