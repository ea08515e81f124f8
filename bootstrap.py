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
MAJOR, MINOR = 75, 76  # the driver's numbers for the parts of a compute capability


def ask_driver() -> tuple[int, int] | None:
    """The driver's major version of CUDA, and the oldest GPU's compute capability times 10."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return None

    def ask(function: str, *arguments: int) -> int:
        answer = ctypes.c_int(0)
        getattr(driver, function)(ctypes.byref(answer), *arguments)
        return answer.value

    driver.cuInit(0)
    capabilities = [
        10 * ask("cuDeviceGetAttribute", MAJOR, gpu) + ask("cuDeviceGetAttribute", MINOR, gpu)
        for gpu in range(ask("cuDeviceGetCount"))
    ]
    usable = [capability for capability in capabilities if capability >= 70] or capabilities
    return (ask("cuDriverGetVersion") // 1000, min(usable)) if usable else None


def cuda_extra(driver_version: int, capability: int) -> list[str]:
    """The extra that suits the driver and the card, if any does. CUDA 13 has dropped the V100."""
    if driver_version < 12 or capability < 70:
        print("The GPU needs CUDA 12 and compute capability 7.0, so gpugraph will use the CPU.")
        return []
    return ["cuda13" if driver_version >= 13 and capability >= 75 else "cuda12"]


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

    extras = cuda_extra(*gpu) if (gpu := ask_driver()) else []
    compiler = []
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
