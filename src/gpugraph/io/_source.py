"""From a path or an open file to its bytes, unpacked, and from those to text."""

from __future__ import annotations

import bz2
import gzip
import importlib
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

# What systems and data collections pack beside a graph. The last two are KONECT's.
_CLUTTER = re.compile(r"(?i)(^|/)(__MACOSX/|\.[^./]|readme|licen[cs]e|meta\.|ent\.)")
_DAMAGE = OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError


def contents(file: Any, encoding: str | None) -> tuple[bytes, str]:
    """The bytes, and the suffix that is left once those of compression are gone."""
    if isinstance(file, Path):
        return _unpacked(file.read_bytes(), file.name)
    data, name = file.read(), str(getattr(file, "name", ""))
    if isinstance(file, io.BufferedReader):
        return _unpacked(data, name)
    # Any other kind of stream has done its own unpacking.
    suffix = PurePath(re.sub(r"\.(gz|bz2|xz|zst)$", "", name.lower())).suffix
    return data.encode(encoding or "utf-8") if isinstance(data, str) else data, suffix


def _unpacked(data: bytes, name: str) -> tuple[bytes, str]:
    path = PurePath(re.sub(r"\.tgz$", ".tar.gz", name.lower()))
    try:
        if path.suffix in _DECOMPRESSORS:
            kind, decompress = _DECOMPRESSORS[path.suffix]
            data, path = decompress(data), PurePath(path.stem)
        if path.suffix in _ARCHIVES:
            kind, extract = _ARCHIVES[path.suffix]
            data, member = extract(io.BytesIO(data))
            path = PurePath(member.lower() if PurePath(member).suffix else path.stem)
    except (*_DAMAGE, ValueError, RuntimeError) as error:  # the last is a zip with a password
        raise ValueError(f"this {kind} file cannot be unpacked: {error}") from None
    return data, path.suffix


def as_utf8(data: bytes, encoding: str | None) -> bytes:
    """Without a byte-order mark, and with a line end after the last line."""
    if encoding or not data.isascii():
        try:
            data = data.decode(encoding or "utf-8").removeprefix("\ufeff").encode()
        except UnicodeError as error:
            raise _not_text(data, getattr(error, "start", 0), encoding) from None
    if b"\0" in data:
        raise _not_text(data, data.index(b"\0"), encoding)
    return data if data.endswith(b"\n") else data + b"\n"


def with_line_feeds(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def line_at(data: bytes, offset: int) -> int:
    return data.count(b"\n", 0, offset) + 1


def optional(module: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f"{purpose} needs {module}: pip install {module}") from error


def _not_text(data: bytes, offset: int, encoding: str | None) -> ValueError:
    return ValueError(
        f"line {line_at(data, offset)} is not {encoding or 'UTF-8'} text, as it holds the byte "
        f"{data[offset : offset + 1]!r}; give the file's encoding= (--encoding), such as 'cp1252' "
        "for Excel's CSV or 'utf-16' for its Unicode Text. A compressed file needs its suffix"
    )


def _unzstd(data: bytes) -> bytes:
    arrow = optional("pyarrow", "reading .zst")
    return arrow.CompressedInputStream(arrow.BufferReader(data), "zstd").read()


def _from_zip(stream: io.BytesIO) -> tuple[bytes, str]:
    with zipfile.ZipFile(stream) as archive:
        name = _the_graph([file.filename for file in archive.infolist() if not file.is_dir()])
        return archive.read(name), name


def _from_tar(stream: io.BytesIO) -> tuple[bytes, str]:
    with tarfile.open(fileobj=stream) as archive:
        name = _the_graph([file.name for file in archive if file.isfile()])
        member: Any = archive.extractfile(name)
        return member.read(), name


def _the_graph(names: list[str]) -> str:
    names = [name for name in names if not _CLUTTER.search(name)] or names
    if len(names) != 1:
        raise ValueError(f"it holds {len(names)} files {names[:5]}; unpack the one with the graph")
    return names[0]


_DECOMPRESSORS: dict[str, tuple[str, Callable[[bytes], bytes]]] = {
    ".gz": ("gzip", gzip.decompress),
    ".bz2": ("bzip2", bz2.decompress),
    ".xz": ("xz", lzma.decompress),
    ".zst": ("Zstandard", _unzstd),
}
_ARCHIVES = {".zip": ("zip", _from_zip), ".tar": ("tar", _from_tar)}
