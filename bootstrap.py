"""Set up gpugraph in .venv, then rank an example graph or run the quick tests.

python3 bootstrap.py example
python3 bootstrap.py test [further arguments for pytest; -m "" selects every test]
"""

import ctypes
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# Each file stays in one process, so that the two seldom compile the same kernel.
QUICK_TIER = ["-m", "quick", "-p", "no:benchmark", "-n", "2", "--dist", "loadfile"]


def cuda_extra() -> list[str]:
    """The extra that suits the NVIDIA driver, if there is one."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return []
    version = ctypes.c_int(0)
    driver.cuDriverGetVersion(ctypes.byref(version))
    if version.value < 12000:
        print("The NVIDIA driver is older than CUDA 12, so gpugraph will use the CPU.")
        return []
    return ["cuda13" if version.value >= 13000 else "cuda12"]


def run(*arguments: str) -> None:
    if status := subprocess.call([str(PYTHON), *arguments], cwd=ROOT):
        sys.exit(status)


def main() -> None:
    task, *rest = sys.argv[1:] or [""]
    if task not in ("example", "test"):
        sys.exit(__doc__)
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("gpugraph needs Python 3.11 or later")
    if not PYTHON.with_name("pip.exe" if os.name == "nt" else "pip").exists():
        venv.create(ROOT / ".venv", with_pip=True, symlinks=os.name != "nt")

    extras, compiler = cuda_extra(), []
    if task == "test":
        if not extras and sys.platform != "darwin":
            compiler = ["numba-cuda[cu13]>=0.30.4,<0.31"]  # compiles the kernels without a GPU
        extras.append("test")
    project = f".[{','.join(extras)}]" if extras else "."
    print(f"Installing {project} into .venv", flush=True)
    run("-m", "pip", "install", "--quiet", "--no-compile", "--editable", project, *compiler)
    if task == "example":
        run("examples/rank_towns.py", *rest)
    else:
        run("-m", "pytest", *QUICK_TIER, *rest)


if __name__ == "__main__":
    main()
