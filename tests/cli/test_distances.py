"""The subcommands for distances, routes and trips, and the tables that they read."""

import gzip
from pathlib import Path

import pandas as pd
import pytest

from gpugraph.cli import main

STREETS = "from,to,minutes\na,b,1\nb,c,2\na,c,5\nc,d,4\nx,y,1\n"
NUMBERED = "from,to,minutes\n10,20,1\n20,30,2\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("streets.csv").write_text(STREETS)
    Path("numbered.csv").write_text(NUMBERED)
    Path("places.csv").write_text("id,name,people,jobs\na,Ash,2,0\nc,Cedar,0,10\nd,Dale,1,100\n")
    Path("trips.csv").write_text("origin,destination,trips\na,d,10\nc,b,1\na,d,5\n")


@pytest.fixture
def run(capsys):
    """From a command, the lines of its CSV after the header, and what else it said."""

    def run(command, file="streets.csv", status=0):
        name, *flags = command.split()
        assert main([name, file, *flags, "-o", "-"]) == status
        out, err = capsys.readouterr()
        return out.replace(".0", "").splitlines(), err

    return run


@pytest.mark.quick
@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("bfs --source c --directed --direction in --cutoff 1 --top 9", "id,depth|c,0|a,1|b,1"),
        ("sssp --source c --directed --direction both --cutoff 2 --top 9", "id,distance|c,0|b,2"),
        ("predecessors --source c --directed --direction in --top 9", "id,predecessor|a,b|b,c"),
        (
            "distances --sources d a --targets c x",
            "source,target,distance|d,c,4|d,x,inf|a,c,3|a,x,inf",
        ),
        ("distances --unweighted --top 3", "source,target,distance|a,a,0|a,b,1|a,c,1"),
        (
            "distances-within --cutoff 2 --sources c x",
            "source,target,distance|c,b,2|c,c,0|x,x,0|x,y,1",
        ),
        (
            "routes --origins a a b --destinations d x b",
            "origin,destination,length,route|a,d,7,a > b > c > d|a,x,inf,|b,b,0,b",
        ),
        (
            "routes --pairs trips.csv --unweighted",
            "origin,destination,length,route|a,d,2,a > c > d|c,b,1,c > b|a,d,2,a > c > d",
        ),
        ("eccentricity --weighted --top 3", "id,eccentricity|a,7|d,7|b,6"),
        ("diameter", "diameter|2"),
        ("average-distance --weighted --directed", f"average_distance|{24 / 7}"),
        (
            "accessibility --values places.csv --cutoff 4",
            "id,people,jobs|a,2,10|b,2,10|c,3,110|d,1,110|x,0,0|y,0,0",
        ),
        (
            "accessibility --values places.csv jobs --cutoff 9 --decay 1e9 --top 2",
            "id,jobs|d,100|c,10",
        ),
        ("flows --trips trips.csv", "source,target,flow|a,b,15|a,c,0|b,c,16|c,d,15|x,y,0"),
        ("closeness --sources d b", "id,closeness|b,0.44999999999999996|d,0.36"),
        ("harmonic --sources d", "id,harmonic|d,2"),
        (
            "bc --directed --source-weights places.csv 2 --target-weights places.csv jobs --top 1",
            "id,betweenness|c,200",
        ),
        (
            "edge-bc --directed --target-weights places.csv jobs --top 1",
            "source,target,betweenness|c,d,300",
        ),
    ],
)
def test_answers(command, lines, run, device):
    assert run(f"{command} --device {device}")[0] == lines.split("|")


def test_a_matrix_is_written_in_blocks(run, tune):
    whole, _ = run("distances")
    tune("io.scores.BLOCK_LINES", 5)
    assert run("distances")[0] == whole
    assert len(whole) == 1 + 6 * 6


@pytest.mark.parametrize(
    "text",
    [
        "10,1.5\n30,4\n",
        "\ufeffsep=;\r\nZone;Jobs\r\n10;1,5\r\n30;4\r\n;\r\n",
        "Jobs by corner\n\nosmid\tstreet\tjobs\n10\tAsh Lane\t1.5\n30\t5\t4\n30\tElm\t0\n",
        ",0\n10,1.5\n30,4\n",  # a Series
        ",zone,jobs\n0,10.0,1.5\n1,30.0,4\n",  # row numbers, and ids that were once beside a NaN
        "id,jobs,nearest_node\n1,1,10\n10,0.5,10\n3,4,30\n",
        '"zone","2020"\n"10",1.5\n"30",4\n"99",7\n',
    ],
)
def test_values_as_people_save_them(text, run):
    Path("jobs.csv").write_bytes(text.encode())
    lines, err = run("accessibility --values jobs.csv --cutoff 1", "numbered.csv")
    assert lines[1:] == ["10,1.5", "20,1.5", "30,4"]
    assert ("left out 1 of 3 entries, whose ids the graph lacks; line 4" in err) == ("99" in text)


@pytest.mark.parametrize(
    "text",
    [
        "10 30 2\n20 10 1\n",
        "home,work\n10,30\n20,10\n10,30\n",  # each line is one trip
        "trip_id,to,from,mode,count\n7,30,10,bus,2\n8,10,20,car,1\n",
        ",o,d,n\n0,10,30,2\n1,20,10,1\n",
        "home,work,30\n10,30,2\n20,10,1\n",  # a column's name can also be an id
        ",10,30\n10,,2\n20,1,0\n",
        "zone;10;20;30\n10;0;0;2\n20;1;0;0\n30;0;0;0\n",
    ],
)
def test_trips_as_people_save_them(text, run):
    Path("od.csv.gz").write_bytes(gzip.compress(text.encode()))
    assert run("flows --demand od.csv.gz", "numbered.csv")[0][1:] == ["10,20,3", "20,30,2"]


def test_a_table_in_a_workbook(run):
    pytest.importorskip("openpyxl")
    pd.read_csv("trips.csv").to_excel("trips.xlsx")
    assert run("flows --trips trips.xlsx")[0] == run("flows --trips trips.csv")[0]


def test_tables_are_read_with_the_graphs_options_and_ids(run):
    Path("towns.csv").write_bytes("from;to\nZoë;=x\n".encode("cp1252"))
    Path("jobs.csv").write_bytes("town;=jobs\nZoë;1.250\n'=x;3\n".encode("cp1252"))
    command = "accessibility --values jobs.csv --cutoff 0 --encoding cp1252 --decimal ,"
    lines, err = run(command, "towns.csv")
    assert lines == ["id,'=jobs", "'=x,3", "Zoë,1250"]
    assert "read jobs.csv: ids from column 'town', numbers from column '=jobs'" in err


@pytest.mark.parametrize(
    ("command", "text", "words"),
    [
        ("routes", "", "either --pairs, or both"),
        ("routes --origins a", "", "either --pairs, or both"),
        ("routes --pairs t.csv --destinations a", "a,b", "either --pairs, or both"),
        ("routes --origins a b --destinations c", "", "origins"),
        ("routes --pairs t.csv", "from,to\na,b\nb,zed", "t.csv: line 3 has 'zed', which is not"),
        ("routes --pairs t.csv", "zed,a\na,b", "line 1 has 'zed'"),
        ("routes --pairs t.csv", "from,to", "at least one line"),
        ("routes --pairs t.csv", "", "at least one line"),
        ("flows --trips t.csv", "a,b,3\na,b,-1", "line 2 has -1 in the column at position 2"),
        ("flows --trips t.csv", "a,b,3\nb,c,3\na,b,NaN", "line 3: the weight is 'NaN'"),
        ("flows --trips t.csv", "from,to,bus,car\na,b,1,2", "name one after the file's name"),
        ("flows --trips t.csv walk", "from,to,bus\na,b,1", "'walk' is not among the columns"),
        ("flows --trips t.csv", "from,to\n1,2", "no line has only ids of the graph"),
        ("bc --source-weights t.csv", "id,people\na,inf", "it must be finite"),
        ("bc --source-weights t.csv", "id,people\na,1,5", "line 2 has 3 fields"),
        ("bc --source-weights t.csv", "id,name\na,Ash", "no column of numbers"),
        ("accessibility --cutoff 1 --values t.csv", "id,n\na,1\nb,", "line 3: the weight is miss"),
        ("accessibility --cutoff 1 --values t.csv", "id,n,n\na,1,2", "have one name"),
    ],
)
def test_a_bad_table_is_explained(command, text, words, run):
    Path("t.csv").write_text(text)
    lines, err = run(command, status=1)
    assert (lines, err.count("\n")) == ([], 1)
    assert words in err


@pytest.mark.parametrize("command", ["flows --trips", "routes --pairs"])
def test_a_table_is_not_overwritten(command, capsys):
    assert main([*command.split(), "trips.csv", "-o", "trips.csv", "streets.csv"]) == 1
    assert "is the input file" in capsys.readouterr().err
