"""How much memory this process may use on the host."""

import ctypes
import functools
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")


@functools.cache
def host_bytes() -> int:
    """The machine's memory, or the limit of the container or batch job if that is lower."""
    if sys.platform == "win32":
        return _windows_bytes()
    return min([os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *_cgroup_limits()])


def _cgroup_limits() -> Iterator[int]:
    """The limits of this process's control groups, and of those that contain them."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers:  # version 2
            root, name = CGROUP_ROOT, "memory.max"
        elif "memory" in controllers.split(","):
            root, name = CGROUP_ROOT / "memory", "memory.limit_in_bytes"
        else:
            continue
        group = Path(path.lstrip("/"))
        for folder in group, *group.parents:  # a container may see its own group as the root
            with suppress(OSError, ValueError):  # there is no such file, or it says "max"
                yield int((root / folder / name).read_text())


def _windows_bytes() -> int:
    # MEMORYSTATUSEX has 64 bytes. It begins with that size, and its second word is the total.
    status = (ctypes.c_uint64 * 8)(64)
    vars(ctypes)["windll"].kernel32.GlobalMemoryStatusEx(status)
    return status[1]
