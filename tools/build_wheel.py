"""Build the release wheel, with its GPU kernels compiled, into dist/. It needs no GPU.

python3 tools/build_wheel.py [--listed]

It first records which kernels there are, by running the simulated tests. With --listed, it trusts
the committed list, which CI keeps complete. Kernels whose source has not changed since the last
build are reused from build/.
"""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / "build" / "wheel-tools"
COMPILED = ROOT / "build" / "kernels"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# What CUDA 12 compiles, drivers for both CUDA 12 and 13 load. Version 12.9 knows every card here.
TOOLS = ["numba-cuda[cu12]>=0.30.4,<0.31", "cuda-toolkit==12.9.*", "nvidia-nvjitlink-cu12==12.9.*"]
FOR_TESTS = ["greenlet", "hypothesis", "igraph", "networkx", "pytest"]
CAPABILITIES = 75, 80, 86, 90, 100, 120  # a cubin also serves the later minor versions


def run(*arguments: str | Path) -> None:
    subprocess.run([PYTHON, *arguments], cwd=ROOT, check=True)


def compile_one(line: str, path: Path) -> None:
    from gpugraph.cli.warm import launches
    from gpugraph.runtime.jit import binaries

    binary = binaries.compiled(*launches.parsed(line), CAPABILITIES, with_ptx=True)
    if missing := set(CAPABILITIES) - set(binary.cubins):
        raise RuntimeError(f"this nvJitLink cannot assemble for {sorted(missing)}")
    # LZMA is 30% smaller than deflate, and takes about a millisecond more to load a kernel.
    binaries.write(binary, path, zipfile.ZIP_LZMA)


def compile_all() -> list[Path]:
    """The file of each listed kernel."""
    from gpugraph.cli.warm import launches
    from gpugraph.cli.warm.command import on_all_cores
    from gpugraph.runtime.jit import binaries

    paths = {
        line: COMPILED / binaries.file_name(*launches.parsed(line)) for line in launches.listed()
    }
    missing = [(line, path) for line, path in paths.items() if not path.exists()]
    on_all_cores([functools.partial(compile_one, *task) for task in missing], "compiling")
    return list(paths.values())


def pack(kernels: list[Path]) -> None:
    """Build from a copy, so that no compiled kernel ever lies among the sources."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        shutil.copytree(
            ROOT / "src", copy / "src", ignore=shutil.ignore_patterns("*.egg-info", "__pycache__")
        )
        for name in "pyproject.toml", "README.md", "LICENSE":
            shutil.copy(ROOT / name, copy)
        (shipped := copy / "src/gpugraph/kernels/shipped").mkdir()
        for kernel in kernels:
            shutil.copy(kernel, shipped)
        run("-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "dist", copy)


def main() -> None:
    if set(sys.argv[1:]) - {"--listed"}:
        sys.exit(__doc__)
    if Path(sys.prefix).resolve() != ENVIRONMENT.resolve():
        if not PYTHON.exists():
            venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        run("-m", "pip", "install", "--quiet", "--editable", ".", *TOOLS, *FOR_TESTS)
        run(__file__, *sys.argv[1:])
        return
    if "--listed" not in sys.argv:
        run("-m", "tests.kernels.simulated.record")
    pack(compile_all())
    for wheel in (ROOT / "dist").glob("*.whl"):
        print(f"{wheel.relative_to(ROOT)}: {wheel.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
