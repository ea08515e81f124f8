"""The subcommands that recommend, walk and draw."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gpugraph as gg
from gpugraph.cli import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("kite.csv").write_text("source,target\nann,bo\nann,cy\nbo,cy\ncy,di\ndi,ed\n")
    Path("pairs.csv").write_text("u;v\r\nann;di\r\ned;ann\r\n", encoding="utf-8-sig")


@pytest.fixture
def printed(device, capsys):
    def run(command):
        name, *flags = command.split()
        assert main([name, "kite.csv", *flags, "--device", device]) == 0
        return " ".join(capsys.readouterr().out.split())

    return run


@pytest.mark.parametrize(
    ("command", "table"),
    [
        (
            "personalized-pagerank --seeds ed --top 2 --alpha 0.25 --tol 0 --max-iter 1",
            "source target pagerank ed ed 0.75 ed di 0.25",
        ),
        (
            "most-similar --sources di ann --top 2 --measure common",
            "source target similarity di ann 1 di bo 1 ann di 1",
        ),
        (
            "most-similar --source bo --neighbors --top 2 -o -",
            "source,target,similarity bo,ann,0.3333333333333333 bo,di,0.3333333333333333",
        ),
        (
            "pair-similarity --u cy cy --v ed di",
            "source target similarity cy ed 0.3333333333 cy di 0",
        ),
        (
            "pair-similarity --pairs pairs.csv --measure overlap",
            "source target similarity ann di 0.5 ed ann 0",
        ),
        ("random-walks --directed --starts cy ed --length 3", "start walk cy cy > di > ed ed ed"),
        ("random-walks --starts ed --length 3 -p 1e-9", "start walk ed ed > di > ed > di"),
    ],
)
def test_tables(command, table, printed):
    assert printed(command) == table


def test_every_vertex_is_a_seed_and_a_start_by_default(printed):
    assert printed("personalized-pagerank --top 3 -o ranks.csv") == ""
    assert pd.read_csv("ranks.csv").source.value_counts().tolist() == [3] * 5
    printed("random-walks --length 1 -o walks.csv")
    assert pd.read_csv("walks.csv").start.tolist() == ["ann", "bo", "cy", "di", "ed"]


def test_a_layout_goes_on_from_its_own_file(printed, device):
    printed("layout --iterations 9 --linlog --seed 3 -o places.csv")
    places = pd.read_csv("places.csv", index_col="id")
    expected = gg.layout(gg.read("kite.csv", device=device), iterations=9, linlog=True, seed=3)
    assert np.array_equal(places.astype(np.float32), expected)
    places[::-1].assign(size=1).to_csv("shuffled.csv")
    printed("layout --initial shuffled.csv x y --iterations 0 -o again.csv")
    assert Path("again.csv").read_text() == Path("places.csv").read_text()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("most-similar --top 0", "--top 0 must be at least 1"),
        ("personalized-pagerank --seeds zed", "zed"),
        ("pair-similarity --u ann", "either --pairs, or both --u and --v"),
        ("random-walks --length 3 -q 0", "must be positive"),
        ("layout --initial some.csv", "0 lines for 'bo'"),
        ("layout --initial pairs.csv", "two columns of numbers"),
    ],
)
def test_errors(command, words, capsys):
    Path("some.csv").write_text("id,x,y\nann,1,2\n")
    name, *flags = command.split()
    assert main([name, "kite.csv", *flags, "--device", "cpu"]) != 0
    assert words in capsys.readouterr().err


def test_only_a_layout_takes_initial_positions(capsys):
    with pytest.raises(SystemExit):
        main(["leiden", "kite.csv", "--initial", "pairs.csv"])
    assert "unrecognized arguments: --initial" in capsys.readouterr().err
