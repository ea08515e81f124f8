"""Look for a fault of NVIDIA's assembler in compiled kernels. It needs `nvdisasm`, but no GPU.

python3 tools/scan_kernels.py [KERNEL.zip ...]

Without arguments, it scans the kernels of the wheel in dist/.

A *uniform* register has one value for a whole warp. In CUDA 12.9 and 13.0, ptxas can move an
update of one, such as `UR1 += UR2`, ahead of the WARPSYNC at which the warp's lanes rejoin. Each
group of lanes then makes the update again, so the kernel goes on with a wrong number or address.
"""

import io
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

DIST = Path(__file__).resolve().parents[1] / "dist"
LINE = re.compile(r"(?m)^(?:(\.L_\w+|\$\S+):|\s*/\*(\w+)\*/\s+(?:@\S+\s+)?(\S+)\s*(.*?)\s*;)")
UNIFORM = re.compile(r"\bU[RP]\d+\b")


def repeated_updates(listing: str) -> Iterator[str]:
    """The instructions that, between a jump's target and a rejoining, overwrite their own input."""
    # A call is a jump too, or one subroutine's end would seem to lead into the next one's start.
    jump_targets = set(re.findall(r"(?:BRA|CALL).*`\((\S+)\)", listing))
    inputs: set[str] = set()
    outputs: set[str] = set()
    suspects: list[str] = []
    may_be_apart = False
    for label, address, operation, operands in LINE.findall(listing):
        rejoins = operation.startswith(("WARPSYNC", "BSYNC")) and "COLLECTIVE" not in operation
        if rejoins and may_be_apart:
            yield from suspects
        if label in jump_targets or rejoins or operation.startswith("BAR"):
            inputs, outputs, suspects, may_be_apart = set(), set(), [], bool(label)
            continue
        first, _, others = operands.partition(",")
        written = {first} if UNIFORM.fullmatch(first) else set()
        inputs |= set(UNIFORM.findall(others if written else operands)) - outputs
        if first.startswith("UR") and written and re.search(r"\.64|WIDE", operation):
            written.add(f"UR{int(first[2:]) + 1}")
        if written & inputs:
            suspects.append(f"{address}: {operation} {operands}")
        outputs |= written


def faults_in(name: str, kernel: bytes) -> list[str]:
    faults = []
    with zipfile.ZipFile(io.BytesIO(kernel)) as archive, tempfile.TemporaryDirectory() as folder:
        for cubin in (one for one in archive.namelist() if one.endswith(".cubin")):
            command = ["nvdisasm", "--print-code", archive.extract(cubin, folder)]
            listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            faults += [f"{name}, {cubin}, at {update}" for update in repeated_updates(listing)]
    return faults


def main() -> None:
    kernels = {path: Path(path).read_bytes() for path in sys.argv[1:]}
    for path in [] if kernels else DIST.glob("*.whl"):
        with zipfile.ZipFile(path) as wheel:
            kernels |= {one: wheel.read(one) for one in wheel.namelist() if one.endswith(".zip")}
    if not kernels:
        sys.exit("there is no kernel to scan; run tools/build_wheel.py first")
    with ProcessPoolExecutor() as pool:
        faults = [one for found in pool.map(faults_in, kernels, kernels.values()) for one in found]
    print(*faults, f"{len(faults)} faults in {len(kernels)} kernels", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
