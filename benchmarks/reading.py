"""`gpugraph.read`, to a finished graph, beside `pandas.read_csv` alone.

python -m benchmarks.reading [edges]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import gpugraph as gg
from benchmarks.timing import seconds

ROUNDS = 3


def tables(m: int) -> dict[str, dict[str, object]]:
    draw, n = np.random.default_rng(0), m // 10
    tails, heads = draw.integers(0, n, (2, m))

    def between(ids: pa.Array) -> dict[str, object]:
        return {"source": ids.take(tails % len(ids)), "target": ids.take(heads % len(ids))}

    numbers, names = pa.array(np.arange(n)), pa.array([f"user{k}" for k in range(n)])
    return {
        "integers": between(numbers),
        "integers and weights": between(numbers) | {"weight": draw.random(m)},
        "scattered integers": between(pa.array(draw.integers(0, 2**60, n))),
        "few names": between(names[: n // 50]),
        "many names": between(names),
    }


def main(m: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges.csv")
        for name, columns in tables(m).items():
            pyarrow.csv.write_csv(
                pa.table(columns), path, pa.csv.WriteOptions(quoting_style="none")
            )
            laps = [
                [seconds(read, path) for read in (gg.read, pd.read_csv)] for _ in range(ROUNDS + 1)
            ]
            ours, theirs = np.median(laps[1:], axis=0)
            print(f"{name:22} {ours:6.3f} s, pandas {theirs:6.3f} s", flush=True)


if __name__ == "__main__":
    main(int(float(sys.argv[1])) if sys.argv[1:] else 10**7)
