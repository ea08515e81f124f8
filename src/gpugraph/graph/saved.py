"""A graph saved as plain NumPy arrays and a JSON header, which can be mapped without loading.

Each save gives its arrays new names, and then replaces the header in one step. So whenever it is
cut short, the header still names a whole graph, and files that are mapped are never written to.
"""

from __future__ import annotations

import json
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

import numpy as np

from gpugraph.graph.convert.matrices import MAX_VERTICES
from gpugraph.graph.data import GraphData
from gpugraph.graph.ids import Ids, as_ids
from gpugraph.kernels.primitives.types import WeightedCsr
from gpugraph.runtime.arrays import to_host
from gpugraph.runtime.libraries import failing_as, writing_to

HEADER = "graph.json"
FORMAT = "gpugraph"
VERSION = 2  # which adds `notes` to the header; a graph without any is still saved as version 1
_OWN_FILE = re.compile(r"(indptr|indices|weights|ids|header)-[0-9a-f]{12}\.(npy|tmp)")


def save(graph: GraphData, folder: Path) -> None:
    """Write the graph into the folder, replacing any that was saved there."""
    arrays = dict(zip(WeightedCsr._fields, map(to_host, graph.csr), strict=True))
    ids = None if graph.given_ids is None else graph.given_ids.values
    token = secrets.token_hex(6)
    if ids is not None and ids.dtype == object:
        arrays["ids"] = np.frombuffer(
            json.dumps(ids.tolist(), default=_json_number).encode(), np.uint8
        )
    elif ids is not None:
        arrays["ids"] = ids
    files = {name: f"{name}-{token}.npy" for name in arrays}
    header = {
        "format": FORMAT,
        "version": 1,
        "vertices": graph.n_vertices,
        "entries": graph.n_entries,
        "directed": graph.directed,
        "loops": graph.loops,
        "conflict": graph.conflict,
        "ids_are_json": ids is not None and ids.dtype == object,
        "files": files,
    }
    if graph.unsettled_repeats or graph.unread_weights:
        notes = {"repeats": graph.unsettled_repeats, "unread_weights": graph.unread_weights}
        header |= {"version": VERSION, "notes": notes}
    if (folder / HEADER).exists():
        _read_header(folder)  # anything else by that name is not ours to replace
    is_new = not folder.exists()
    draft = folder / f"header-{token}.tmp"
    folder.mkdir(parents=True, exist_ok=True)
    with writing_to(folder), _locked(folder):
        try:
            for name, array in arrays.items():
                with _durable(folder / files[name]) as file:
                    # Given the file itself, NumPy would not say why a write falls short.
                    np.save(SimpleNamespace(write=file.write), array, allow_pickle=False)
            with _durable(draft) as file:
                file.write(json.dumps(header, indent=1).encode() + b"\n")
            draft.replace(folder / HEADER)
        finally:
            _remove_stale_files(folder, is_new)


def load(folder: Path) -> GraphData:
    """The graph, mapped. Only the arrays' sizes are checked here: see `PlacedGraph.verify`."""
    header = _read_header(folder)
    with failing_as(f"{folder} is damaged", "save the graph again", unless=OSError):
        n, m = int(header["vertices"]), int(header["entries"])
        files = header["files"]
        arrays = {name: _mapped(folder, file) for name, file in files.items()}
        for name, length, kinds in (
            ("indptr", n + 1, "iu"),
            ("indices", m, "iu"),
            ("weights", m, "biuf"),
        ):
            if arrays[name].shape != (length,) or arrays[name].dtype.kind not in kinds:
                raise ValueError(
                    f"{files[name]} does not hold the {length:,} numbers that it should"
                )
        ids = arrays.get("ids")
        if header["ids_are_json"]:
            ids = as_ids(map(_lists_to_tuples, json.loads(arrays["ids"].tobytes())), "ids")
        if not 0 <= n <= MAX_VERTICES or (ids is not None and ids.shape != (n,)):
            raise ValueError(f"it does not have {n:,} vertices")
        if ids is not None and not _are_distinct(ids):
            raise ValueError("its ids are not distinct numbers, strings or tuples")
        # `index` raises for anything that is not a row.
        conflict = header["conflict"] and tuple(map(range(n).index, header["conflict"]))
        directed = bool(header["directed"])
        loops = int(header["loops"])
        notes = header.get("notes", {})
        repeats = int(notes.get("repeats", 0))
        unread = tuple(map(str, notes.get("unread_weights", ())))
    csr = WeightedCsr(*(arrays[name] for name in WeightedCsr._fields))
    names = None if ids is None else Ids(ids)
    return GraphData(csr, names, directed, loops, conflict, repeats, unread_weights=unread)


def _read_header(folder: Path) -> dict[str, Any]:
    path = folder / HEADER
    if not path.exists():
        raise ValueError(f"{folder} is a folder without a {HEADER}; name a file, or a saved graph")
    header = None
    with suppress(ValueError, RecursionError):
        header = json.loads(path.read_bytes())
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise ValueError(f"{path} is not the header of a saved graph; use another folder")
    if header.get("version") != (VERSION if "notes" in header else 1):
        raise ValueError(
            f"{path} has format version {header.get('version')!r}, but this gpugraph reads version "
            f"1, and version {VERSION} with notes; upgrade it"
        )
    return header


def _mapped(folder: Path, name: str) -> np.ndarray:
    if not (_OWN_FILE.fullmatch(name) and (folder / name).is_file()):
        raise ValueError(f"its file {name} is missing")
    with failing_as(f"{name} cannot be mapped", unless=OSError):
        return np.lib.format.open_memmap(folder / name, "r")


def _are_distinct(ids: np.ndarray) -> bool:
    if ids.dtype == object:
        return len(set(ids)) == len(ids)
    ordered = ids if (ids[:-1] < ids[1:]).all() else np.sort(ids)
    return ids.dtype.kind in "iuf" and bool((ordered[:-1] < ordered[1:]).all())


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Lock the folder, where the system can, since each save removes the files of others."""
    with ExitStack() as held:
        with suppress(ImportError, OSError):
            import fcntl

            handle = os.open(folder, os.O_RDONLY)
            held.callback(os.close, handle)
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield


@contextmanager
def _durable(path: Path) -> Iterator[IO[bytes]]:
    """A file to write, which is on the disk once the context ends."""
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _remove_stale_files(folder: Path, is_new: bool) -> None:
    """Remove our files that the header does not name: an older graph's, or a failed save's."""
    named = _read_header(folder).get("files", {}).values() if (folder / HEADER).exists() else ()
    for path in folder.iterdir():
        if _OWN_FILE.fullmatch(path.name) and path.name not in named:
            with suppress(PermissionError):  # Windows keeps a file while it is mapped
                path.unlink()
    if is_new and not any(folder.iterdir()):
        folder.rmdir()


def _json_number(value: Any) -> Any:
    """A NumPy number as Python's, for an id that `json` cannot write by itself."""
    if isinstance(value, np.number | np.bool_):
        return value.item()
    raise TypeError(
        f"the id {value!r} cannot be saved; use numbers, strings or tuples of those as ids"
    )


def _lists_to_tuples(value: Any) -> Any:
    return tuple(map(_lists_to_tuples, value)) if isinstance(value, list) else value
