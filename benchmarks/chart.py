"""Draws docs/speed.svg from the rows of docs/performance.md that name a peer.

python -m benchmarks.chart
"""

from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
OURS, THEIRS = "#0b6bcb", "#b4540a"


def compared_rows() -> list[list[str]]:
    """The cells of each row of the table "On the GPU" that has a lead."""
    page = (DOCS / "performance.md").read_text(encoding="utf-8")
    section = page.split("\n## On the GPU\n")[1].split("\n#")[0]
    lines = (line.replace("`", "") for line in section.splitlines() if line.startswith("| `"))
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return [row for row in rows if row[-1]]


def draw() -> Figure:
    columns = zip(*compared_rows(), strict=True)
    calls, names, on_graph, _, on_matrix, _, peers, peer_times, leads = columns
    resident, from_matrix, theirs = (
        [float(time.replace(",", "")) for time in column]
        for column in (on_graph, on_matrix, peer_times)
    )
    plt.rcParams.update({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "gpugraph"})
    figure, axes = plt.subplots(figsize=(8.5, 9.5), layout="constrained")
    places = range(len(calls))
    axes.hlines(places, resident, theirs, color="0.8", zorder=1)
    # Our dot is drawn over the peer's larger square, so that both show in a tie.
    axes.scatter(resident, places, color=OURS, s=26, zorder=3, label="gpugraph, on a Graph")
    axes.scatter(
        from_matrix, places, color=OURS, marker="|", zorder=3, label="from the SciPy matrix"
    )
    axes.scatter(theirs, places, color=THEIRS, marker="s", s=44, label="fastest peer, loaded")
    axes.set_yticks(places, map(" · ".join, zip(calls, names, strict=True)))
    notes = [f"{lead}× {peer}" for lead, peer in zip(leads, peers, strict=True)]  # noqa: RUF001
    lead_axis = axes.secondary_yaxis("right")
    lead_axis.set_ticks(places, notes)
    lead_axis.set_ylabel("the peer's time divided by gpugraph's; in bold, gpugraph ties or loses")
    for label, lead in zip(lead_axis.get_yticklabels(), leads, strict=True):
        if float(lead) <= 1:
            label.set(color=THEIRS, fontweight="bold")
    axes.set(xscale="log", xlabel="milliseconds on one H100 and its 16 cores")
    axes.set_xlim(left=0.1)
    axes.set_ylim(len(calls), -1)
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.grid(axis="x", color="0.92")
    axes.set_axisbelow(True)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def main() -> None:
    draw().savefig(DOCS / "speed.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
