"""Profiles the longest kernels of some calls, for "What limits the kernels" in docs/performance.md.

python -m benchmarks.profiles [CASE ...]

It needs Nsight Compute's `ncu`, and the right to read the GPU's counters.
"""

import io
import subprocess
import sys

import cupy
import pandas as pd

import gpugraph as gg
from benchmarks import figures, graphs
from gpugraph.runtime import tuning

# For each case: a call in `figures.CALLS`, a graph, and a pattern for the kernels' names.
CASES = {
    f"{call} {graph}": (call, graph, kernels)
    for call, names, kernels in [
        ("bc", "road18 geo18 social18 kron18", "_brandes"),
        ("bc, exact", "ring17", "_brandes"),
        ("bc, weighted", "road18 social18", "_brandes|lanes|tight_masks"),
        ("pagerank", "kron22 road22", "virtual_warps"),
        ("louvain", "social22", "_run_passes"),
    ]
    for graph in names.split()
}
_STALLED = "smsp__average_warps_issue_stalled_{}_per_issue_active.ratio"
METRICS = {
    "gpu__time_duration.sum": "nanoseconds",
    "lts__throughput.avg.pct_of_peak_sustained_elapsed": "L2 cache",
    "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed": "memory",
    "sm__inst_issued.avg.pct_of_peak_sustained_active": "issue slots",
    "lts__t_sector_hit_rate.pct": "L2 hits",
    "lts__t_sectors_srcunit_tex_op_read.sum": "sectors",
    "dram__bytes_read.sum": "bytes",
    "smsp__average_warp_latency_per_inst_issued.ratio": "cycles",
    _STALLED.format("long_scoreboard"): "loads",
    _STALLED.format("barrier"): "barriers",
}
MAX_LAUNCHES = 6  # of a call, since the profiler repeats each several times
ONE_CALL = "--one-call"


def make_call(case: str) -> None:
    """Make the call twice, and profile the second."""
    tuning.BATCH_SECONDS = 1000  # or slow launches would shrink the batches
    title, name, _ = CASES[case]
    matrix = graphs.build(name, cupy)
    run = figures.CALLS[title].bound_for(matrix)
    cupy.get_default_memory_pool().free_all_blocks()  # the profiler copies all memory that is held
    run(graph := gg.Graph(matrix, device="cuda"))
    cupy.cuda.profiler.start()
    run(graph)
    cupy.cuda.profiler.stop()


def profile(case: str) -> pd.DataFrame:
    """A row for each launch, and a column for each of `METRICS`."""
    command = [
        *("ncu", "--csv", "--print-units=base", "--profile-from-start=off"),
        *("--clock-control=none", "--cache-control=none", f"--metrics={','.join(METRICS)}"),
        *("--kernel-name-base=mangled", f"--kernel-name=regex:{CASES[case][2]}"),
        f"--launch-count={MAX_LAUNCHES}",
        *(sys.executable, "-m", "benchmarks.profiles", ONE_CALL, case),
    ]
    report = io.StringIO(subprocess.check_output(command, text=True))
    rows = pd.read_csv(report, comment="=", thousands=",")  # its own messages start with that sign
    table = rows.set_index(["ID", "Kernel Name", "Metric Name"])["Metric Value"].unstack()
    return table.rename(columns=METRICS)


def describe(launch: pd.Series) -> str:
    uses = ", ".join(
        f"{part} {launch[part]:.0f}%" for part in ("L2 cache", "memory", "issue slots")
    )
    waits = ", ".join(f"{on} {launch[on] / launch['cycles']:.0%}" for on in ("loads", "barriers"))
    return (
        f"{launch['nanoseconds'] / 1e6:.1f} ms; {uses}; waits for {waits}; reads "
        f"{launch['sectors'] / 1e9:.2f} billion sectors of the L2 cache, and "
        f"{launch['bytes'] / 1e9:.1f} GB of memory; {launch['L2 hits']:.0f}% of accesses hit"
    )


def main() -> None:
    if sys.argv[1:2] == [ONE_CALL]:
        make_call(sys.argv[2])
        return
    for case in sys.argv[1:] or CASES:
        print(case)
        for (_, kernel), launch in profile(case).iterrows():
            print(f"  {kernel.partition('[')[0]}: {describe(launch)}", flush=True)


if __name__ == "__main__":
    main()
