"""The gpugraph command."""

import csv
import io
import os
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

from gpugraph.algos import catalog
from gpugraph.cli import main
from gpugraph.cli.options import OPTIONS

WITH_COMMANDS = [row for row in catalog.ALGORITHMS if row.command]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "path.csv").write_text("ann,bo\nbo,cy\ncy,di\n")
    return tmp_path


def rows_of(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_prints_the_top_by_id_and_says_how_it_read(device, capsys):
    assert main(["bc", "path.csv", "--top", "3", "--device", device]) == 0
    out, err = capsys.readouterr()
    assert out.split() == ["id", "betweenness", "bo", "2", "cy", "2", "ann", "0"]
    assert "without a header, undirected: 4 vertices, 3 edges" in err


@pytest.mark.quick
@pytest.mark.parametrize(
    ("arguments", "table"),
    [
        ("bc --weighted", "id betweenness c 2 b 1 a 0 d 0"),
        ("bc --weighted --cutoff 0.3", "id betweenness b 0.5 a 0 c 0 d 0"),
        ("bc --weighted --cutoff 0.3 --tie-tol 0", "id betweenness a 0 b 0 c 0 d 0"),
        ("edge-bc --weighted", "source target betweenness b c 3 c d 3 a b 2 a c 1"),
        ("edge-bc --directed --sources b", "source target betweenness b c 2 c d 1 a b 0 a c 0"),
        ("closeness --cutoff 1 --no-wf-improved", "id closeness a 1 b 1 c 1 d 1"),
        ("closeness --top 2", "id closeness c 1 a 0.75"),
        (
            "harmonic --weighted --directed --direction out --cutoff 0.2 --top 2",
            "id harmonic a 10 b 5",
        ),
    ],
)
def test_centralities_by_length(folder, arguments, table, device, capsys):
    (folder / "streets.csv").write_text("from,to,length\na,b,0.1\nb,c,0.2\na,c,0.3\nc,d,1\n")
    assert main([*arguments.split(), "--device", device, "streets.csv"]) == 0
    assert capsys.readouterr().out.split() == table.split()


def rounded(number):
    return f"{round(float(number[0]), 5):g}"


@pytest.mark.parametrize(
    ("arguments", "table"),
    [
        ("strong-components --directed", "id component size a 0 3 d 1 1 x 2 1 y 3 1"),
        ("core-number --top 4", "id core_number a 2 b 2 c 2 d 1"),
        ("truss-number --top 4", "source target truss_number a b 3 a c 3 b c 3 c d 2"),
        ("spanning-forest --largest-component", "source target weight c d 4 b c 2 a b 1"),
        ("spanning-forest --maximum --top 3", "source target weight x y 5 c d 4 a c 3"),
        ("degree --weighted --top 1", "id degree c 9"),
        ("degree --directed --largest-strong-component", "id degree a 2 b 2 c 2"),
        ("clustering --directed --top 1", "id clustering a 0.5"),
        (
            "katz --directed --unweighted --alpha 0.5 --beta 2 --no-normalized --top 1",
            "id katz a 4",
        ),
        ("hits --directed --unweighted --largest-component --top 1", "id authority hub a 0.5 0"),
        ("eigenvector --unweighted --top 1", "id eigenvector c 0.61163"),
    ],
)
def test_structure_and_spectra(folder, arguments, table, capsys):
    (folder / "arcs.csv").write_text("from,to,weight\na,b,1\nb,c,2\nc,a,3\nc,d,4\nx,y,5\n")
    assert main([*arguments.split(), "arcs.csv"]) == 0
    found = re.sub(r"\d\.\d+(e-\d+)?", rounded, capsys.readouterr().out)
    assert found.split()[: len(table.split())] == table.split()


def test_every_command_takes_the_largest_component(folder, capsys):
    (folder / "two.csv").write_text("ann,bo\nbo,cy\nx,y\n")
    assert main(["bfs", "two.csv", "--source", "cy", "--largest-component", "-o", "-"]) == 0
    out, err = capsys.readouterr()
    assert out == "id,depth\nann,2\nbo,1\ncy,0\n"
    assert "kept the largest component: 3 of 5 vertices" in err
    assert main(["info", "two.csv", "--largest-component"]) == 0
    assert "vertices: 3" in capsys.readouterr().out


def test_writes_each_edge_once():
    assert main(["edge-bc", "path.csv", "-o", "edges.csv"]) == 0
    assert rows_of("edges.csv") == [
        ["source", "target", "betweenness"],
        ["ann", "bo", "3.0"],
        ["bo", "cy", "4.0"],
        ["cy", "di", "3.0"],
    ]


@pytest.mark.parametrize(
    ("flags", "scores"),
    [
        ([], [0, 2, 2, 0]),
        (["--normalized"], [0, 2 / 3, 2 / 3, 0]),
        (["--endpoints", "--method", "hybrid"], [3, 5, 5, 3]),
        (["--directed", "--sources", "ann"], [0, 2, 1, 0]),
        (["--error", "0.01", "--confidence", "0.99"], [0, 2, 2, 0]),
        (["-k", "4", "--seed", "3", "--memory", "1e6"], [0, 2, 2, 0]),
    ],
)
def test_writes_every_score(flags, scores):
    assert main(["bc", "path.csv", "-o", "scores.csv", *flags]) == 0
    header, *rows = rows_of("scores.csv")
    assert header == ["id", "betweenness"]
    assert [name for name, _ in rows] == ["ann", "bo", "cy", "di"]
    assert [float(score) for _, score in rows] == pytest.approx(scores)


def test_ids_stay_text(folder, capsys):
    (folder / "odd.csv").write_text('=1+1,@a\n@a,-5\n-5,"x,y"\n-5,\x1b[2J\n')
    assert main(["bc", "odd.csv", "-o", "scores.csv", "--top", "9"]) == 0
    names = {row[0] for row in rows_of("scores.csv")[1:]}
    assert names == {"'=1+1", "'@a", "-5", "x,y", "\x1b[2J"}
    assert "\x1b" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing.csv"], "missing.csv: No such file"),
        (["bad.csv"], "line 2"),
        (["path.csv", "-k", "9"], "k=9"),
        (["path.csv", "--sources", "zed"], "'zed'"),
        (["path.csv", "--device", "cuda:99"], "cuda:99"),
        (["path.csv", "--memory", "9"], "bytes"),
        (["path.csv", "--top", "0"], "--top 0"),
        (["path.csv", "-o", "nowhere/scores.csv"], "nowhere does not exist"),
        (["path.csv", "-o", "path.csv"], "is the input file"),
    ],
)
def test_a_failure_is_one_line_and_changes_no_file(folder, arguments, words, capsys):
    (folder / "bad.csv").write_text("1,2\n3\n")
    (folder / "old.csv").write_text("keep me")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main(["bc", "-o", "old.csv", *arguments]) == 1
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert words in err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_failed_write_leaves_nothing(folder, monkeypatch):
    def fail(_):
        raise OSError("No space left on device")

    monkeypatch.setattr("gpugraph.io.scores.as_text", fail)
    assert main(["bc", "path.csv", "-o", "scores.csv"]) == 1
    assert [path.name for path in folder.iterdir()] == ["path.csv"]


def test_info_says_why(capsys, monkeypatch):
    assert main(["info"]) == 0
    out = capsys.readouterr().out
    assert "device: cuda:0" in out or "gpugraph[cuda13]" in out
    monkeypatch.setenv("GPUGRAPH_DEVICE", "cpu")
    assert main(["info"]) == 0
    assert "GPUGRAPH_DEVICE" in capsys.readouterr().out


def test_runs_as_a_module_and_reports_usage_in_one_line(monkeypatch):
    monkeypatch.undo()  # back to the folder that a relative PYTHONPATH is meant for
    result = subprocess.run(
        [sys.executable, "-m", "gpugraph", "bc"], capture_output=True, text=True
    )
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "file" in result.stderr


@pytest.mark.parametrize(
    ("command", "printed", "written"),
    [
        ("bfs --source c", "id depth c 0 b 1 =a 2", "2 1 0 -1 -1"),
        ("bfs --directed --source b y --method cw", "id depth b 0 y 0 c 1", "-1 0 1 -1 0"),
        ("sssp --source =a", "id distance =a 0 b 1.5 c 3.5", "0.0 1.5 3.5 inf inf"),
        ("predecessors --source =a", "id predecessor b =a c b", " '=a b  "),
        ("components", "id component size =a 0 3 x 1 2", "0 0 0 1 1"),
        ("connected-components --method gs", "id component size =a 0 3 x 1 2", "0 0 0 1 1"),
        (
            "pagerank --alpha 0 --personalization y c --unweighted",
            "id pagerank c 0.5 y 0.5 =a 0",
            "0.0 0.0 0.5 0.0 0.5",
        ),
    ],
)
def test_traversals(command, printed, written, folder, capsys, device):
    (folder / "roads.csv").write_text("from,to,weight\n=a,b,1.5\nb,c,2\nx,y,1\n")
    name, *flags = command.split()
    assert main([name, "roads.csv", *flags, "--top", "3", "-o", "out.csv", "--device", device]) == 0
    assert capsys.readouterr().out.split() == printed.split()
    assert [value for _, value in rows_of("out.csv")[1:]] == written.split(" ")


def test_parallel_streets_need_an_option(folder, capsys):
    (folder / "streets.txt").write_text("1 2 5\n1 2 1\n")
    assert main(["sssp", "streets.txt", "--source", "1"]) == 1
    assert "--duplicates" in capsys.readouterr().err
    assert main(["sssp", "streets.txt", "--source", "1", "--duplicates", "min"]) == 0
    assert capsys.readouterr().out.split()[-2:] == ["2", "1"]


TWO_TRIANGLES = "a,b\na,c\nb,c\nc,hub\nhub,x\nx,y\nx,z\ny,z\nhub,=lone\n"


def test_triangles(folder, device, capsys):
    (folder / "two.csv").write_text(TWO_TRIANGLES)
    assert main(["triangles", "two.csv", "-o", "all.csv", "--top", "2", "--device", device]) == 0
    out, err = capsys.readouterr()
    assert out.split() == ["id", "triangles", "a", "1", "b", "1"]
    assert "found 2 triangles" in err
    assert rows_of("all.csv")[:3] == [["id", "triangles"], ["'=lone", "0"], ["a", "1"]]


@pytest.mark.parametrize("method", ["auto", "merge", "bitmap"])
def test_scan(folder, method, device, capsys):
    (folder / "two.csv").write_text(TWO_TRIANGLES)
    options = ["--eps", "0.75", "--mu", "3", "--method", method, "--device", device]
    assert main(["scan", "two.csv", "-o", "all.csv", "--top", "9", *options]) == 0
    out, err = capsys.readouterr()
    assert " ".join(out.split()) == "id cluster role size a 0 core 3 x 1 core 3"
    assert "found 2 clusters, 1 hub and 1 outlier" in err
    header, *rows = rows_of("all.csv")
    assert header == ["id", "cluster", "role"]
    assert [rows[0], rows[4]] == [["'=lone", "-1", "outlier"], ["hub", "-1", "hub"]]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["triangles", "--directed"], "edge ('ann', 'bo') but not ('bo', 'ann')"),
        (["scan", "--eps", "0.5", "--mu", "2", "--directed"], "--undirected"),
        (["scan", "--eps", "2", "--mu", "2"], "eps=2.0 must be above 0 and at most 1"),
    ],
)
def test_scan_and_triangles_say_what_is_wrong(arguments, words, capsys):
    assert main([*arguments, "path.csv"]) == 1
    assert words in capsys.readouterr().err


def test_the_constant_potts_model(folder, capsys):
    (folder / "sizes.csv").write_text("id,size\nann,1\nbo,1\ncy,1\ndi,9\n")
    arguments = ["leiden", "path.csv", "--directed", "--objective", "cpm", "--resolution", "0.1"]
    assert main([*arguments, "--node-weights", "sizes.csv", "-o", "-"]) == 0
    out, err = capsys.readouterr()
    assert out.split() == ["id,community", "ann,0", "bo,0", "cy,0", "di,1"]
    assert "and quality -5.8" in err


@pytest.mark.parametrize(("weights", "labels"), [("9 1", "001122"), ("1 9", "000011")])
def test_layers_are_matched_by_id(folder, weights, labels, capsys):
    (folder / "calls.txt").write_text("1 2\n3 4\n")
    (folder / "texts.txt").write_text("5 x\n3 2\n")
    arguments = ["leiden-multiplex", "calls.txt", "--layers", "texts.txt", "-o", "all.csv"]
    assert main([*arguments, "--layer-weights", *weights.split()]) == 0
    assert rows_of("all.csv")[1:] == [list(row) for row in zip("12345x", labels, strict=True)]
    assert "read texts.txt as" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("known", "labels"),
    [
        ("id,team\nd,red\na,=blue\nb,\n", "'=blue '=blue red red  "),
        ("a 7\nd 0\nx -1\n", "7 7 0 0 -1 -1"),
        ("a;7;\nd;0;\n", "7 7 0 0 -1 -1"),
        (",id,team\n0,a,7.0\n1,b,\n2,d,0.0\n", "7 7 0 0 -1 -1"),
    ],
)
def test_known_labels_spread(folder, known, labels, capsys):
    (folder / "links.txt").write_text("a b 3\nb c 1\nc d 3\nx y 1\n")
    (folder / "known.csv").write_text(known)
    arguments = ["label-propagation", "links.txt", "--fixed", "known.csv"]
    assert main([*arguments, "-o", "all.csv", "--top", "5"]) == 0
    assert " ".join(label for _, label in rows_of("all.csv")[1:]) == labels
    assert len(capsys.readouterr().out.splitlines()) == 3


@pytest.mark.parametrize(
    ("known", "words"),
    [
        ("ann,\nbo,\n", "it has no labels beside the ids"),
        ("ann,1\nann,2\n", "line 2 gives 'ann' a second label"),
        ("id,a,b\nann,1,2\n", "could hold labels; name one"),
    ],
)
def test_unclear_known_labels_are_refused(folder, known, words, capsys):
    (folder / "known.csv").write_text(known)
    assert main(["label-propagation", "path.csv", "--fixed", "known.csv"]) == 1
    assert words in capsys.readouterr().err


@pytest.mark.parametrize("name", ["louvain", "leiden"])
def test_communities(folder, name, device, capsys):
    (folder / "two.txt").write_text("a b 1\nb c 1\na c 1\nc x 9\nx y 1\ny z 1\nx z 1\n")
    arguments = [name, "two.txt", "--device", device, "-o", "all.csv"]

    def labels(*options):
        assert main([*arguments, *options]) == 0
        header, *rows = rows_of("all.csv")
        assert header == ["id", "community"]
        return "".join(label for _, label in rows)

    assert labels("--unweighted", "--seed", "3", "--top", "5") == "000111"
    out, err = capsys.readouterr()
    assert " ".join(out.split()) == "id community size a 0 3 x 1 3"
    assert "found 2 communities, with modularity 0.357143" in err
    assert labels("--method", "sort", "--batches", "3", "--max-levels", "4") == "001122"
    assert labels("--resolution", "0", "--tol", "0") == "000000"
    assert "found 1 community," in capsys.readouterr().err
    assert main([*arguments, "--resolution", "-1"]) == 1
    assert "resolution=-1.0 must be finite and at least 0" in capsys.readouterr().err


@pytest.mark.parametrize("name", [row.command.name for row in WITH_COMMANDS])
def test_the_example_in_each_help_runs_by_the_same_conventions(folder, name, capsys, monkeypatch):
    with pytest.raises(SystemExit):
        main([name, "--help"])
    _, command, file, *flags = shlex.split(capsys.readouterr().out.splitlines()[-1])
    text = "from,to\n=1+1,ann\nann,bo\nbo,=1+1\nbo,cy\n"
    (folder / file).write_text(text)
    (folder / "labels.csv").write_text("id,group\n'=1+1,0\nann,0\nbo,0\ncy,1\n")
    (folder / "jobs.csv").write_text("id,=jobs\n'=1+1,3\ncy,1\n")
    (folder / "trips.csv").write_text("from,to,trips\n'=1+1,cy,3\n")
    assert main([command, file, *flags, "-o", "all.csv"]) == 0
    assert capsys.readouterr().out == "" or "--top" in flags
    header, *rows = rows_of("all.csv")
    assert not any(cell.startswith("=") for row in [header, *rows] for cell in row)

    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert main([command, "-", *flags, "-o", "-", "--top", "1"]) == 0
    out, err = capsys.readouterr()
    piped_header, best, *others = csv.reader(out.splitlines())
    has_own_top = name in ("personalized-pagerank", "most-similar")  # which counts for each source
    assert len(others) == has_own_top * len({line[0] for line in others} - {best[0]})
    assert piped_header == header
    assert best in rows
    assert "read standard input as an edge list with a header" in err


@pytest.mark.parametrize(
    ("arguments", "table"),
    [
        ("clustering --top 3", "id clustering a 1 b 1 y 1"),
        ("common-neighbors --top 1", "source target common_neighbors a b 1"),
        ("similarity --measure overlap --top 1", "source target similarity a b 0.5"),
        (
            "scan-sweep --eps 1 0.75 --mu 3 --top 1",
            "eps modularity clusters hubs outliers 0.75 0.3333333333 2 1 1",
        ),
        ("modularity --labels labels.txt", "modularity 0.3333333333"),
    ],
)
def test_other_measures(folder, arguments, table, device, capsys):
    (folder / "two.csv").write_text(TWO_TRIANGLES)
    (folder / "labels.txt").write_text("a 0\nb 0\nc 0\nx 1\ny 1\nz 1\nhub -1\n=lone -1\n")
    name, *flags = arguments.split()
    assert main([name, "two.csv", *flags, "--device", device]) == 0
    assert capsys.readouterr().out.split() == table.split()


def test_a_missing_label_is_named(folder, capsys):
    (folder / "labels.csv").write_text("ann,x\nbo,x\ncy,\ndi,y\n")
    assert main(["modularity", "path.csv", "--labels", "labels.csv"]) == 1
    assert "labels.csv: it has no label for 'cy'" in capsys.readouterr().err


def test_labels_are_read_in_the_encoding_that_is_given(folder, capsys):
    (folder / "labels.csv").write_text("ann,thé\nbo,thé\ncy,café\ndi,café\n", "cp1252")
    (folder / "pairs.csv").write_text("from,to\nann,bo\ncy,di\n")
    assert main(["modularity", "pairs.csv", "--labels", "labels.csv", "--encoding", "cp1252"]) == 0
    assert capsys.readouterr().out.split() == ["modularity", "0.5"]


def test_reading_options_and_progress(folder, capsys):
    (folder / "trips.txt").write_bytes("x\nwhen:km:a:b\n1:1.250:Zoë:007\n".encode("cp1252"))
    flags = "--encoding cp1252 --skip-rows 1 --delimiter : --source-column A --target-column 3"
    start = ["sssp", "trips.txt", "--source", "007", "-o", "-", *flags.split()]
    assert main([*start, "--weight-column", "km", "--decimal", ",", "--progress"]) == 0
    out, err = capsys.readouterr()
    assert out == "id,distance\n007,0.0\nZoë,1250.0\n"
    assert "weights from column 'km'" in err
    assert "/s]" in err
    assert main([*start, "--no-weights"]) == 0
    assert capsys.readouterr().out.endswith("Zoë,1.0\n")
    assert main(start) == 0
    assert "warning: column 'when' holds numbers" in capsys.readouterr().err


def test_no_part_of_an_id_becomes_a_formula(folder, capsys):
    (folder / "odd.csv").write_text('from,to\n"a;=1+1",-inf\n')
    assert main(["components", "odd.csv", "-o", "-"]) == 0
    assert capsys.readouterr().out.split()[1:] == ['"\'-inf",0', '"a;=1+1",0']


def test_a_closed_pipe_is_quiet(monkeypatch):
    monkeypatch.undo()
    unread, pipe = os.pipe()
    os.close(unread)
    command = [sys.executable, "-m", "gpugraph", "bc", "-", "-o", "-", "--device", "cpu"]
    result = subprocess.run(command, input=b"a,b\n", stdout=pipe, stderr=subprocess.PIPE)
    os.close(pipe)
    assert (result.returncode, result.stderr) == (141, b"")


def test_every_argument_has_a_flag_unless_it_is_only_for_python():
    common = {"graph", "graphs", "directed", "device", "progress"}
    only_for_python = {"block_size", "shard_size", "virtual_warp"}
    arguments = {name for row in WITH_COMMANDS for name in row.parameters}
    assert arguments - common - only_for_python == set(OPTIONS)


def test_one_row_in_the_catalog_makes_a_subcommand(capsys, monkeypatch):
    def degree(graph, *, direction="both", normalized=True, progress=None):
        matrix = graph.to_scipy()
        degrees = {"out": matrix.sum(axis=1), "in": matrix.sum(axis=0)}
        degrees["both"] = degrees["out"] + degrees["in"]
        return degrees[direction] / (np.max(degrees[direction]) if normalized else 1)

    command = catalog.Command("degree", "count edges", "--top 2", catalog.Kind.PER_VERTEX, "degree")
    row = catalog.Algorithm(degree, command, choices={"direction": ("out", "in", "both")})
    monkeypatch.setattr(catalog, "ALGORITHMS", (row,))

    def printed(flags):
        assert main(["degree", "path.csv", "--directed", "--top", "1", *flags.split()]) == 0
        return " ".join(capsys.readouterr().out.split())

    assert printed("") == "id degree bo 1"
    assert printed("--no-normalized") == "id degree bo 2"
    assert printed("--direction out") == "id degree ann 1"
    with pytest.raises(SystemExit):
        printed("--direction up")
    assert "invalid choice: 'up'" in capsys.readouterr().err


@pytest.mark.quick
def test_info_says_how_a_file_would_be_read(folder, capsys):
    (folder / "pay.csv").write_text("source,target,amount\na,b,100\na,b,100\na,c,7\n")
    assert main(["info", "pay.csv"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "format: an edge list with a header",
        "columns: source, target, amount",
        "ends: column 'source' and column 'target'",
        "direction: undirected",
        "weights: 7 to 100, from column 'amount'",
        "vertices: 3",
        "edges: 2",
        "self-loops: 0",
        "merged rows: 1, not added up; see --duplicates",
    ]
    assert main(["info", "pay.csv", "--directed", "--duplicates", "sum"]) == 0
    out = capsys.readouterr().out
    assert all(line in out for line in (": directed", "7 to 200", "merged rows: 1, by sum"))
    assert main(["info", "missing.csv"]) == 1


def test_the_command_says_how_many_rows_merged(folder, capsys):
    (folder / "pay.csv").write_text("source,target,amount\na,b,100\na,b,100\na,c,100\n")
    assert main(["pagerank", "pay.csv"]) == 0
    err = capsys.readouterr().err
    assert "2 edges, 1 repeated row merged; ran" in err
    assert "warning: 1 repeated row merged without adding up" in err
    assert main(["pagerank", "pay.csv", "--duplicates", "sum"]) == 0
    assert "warning" not in capsys.readouterr().err
