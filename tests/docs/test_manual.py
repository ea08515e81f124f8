"""The manual's examples print what it shows, and its links lead somewhere.

Blocks marked `pycon` are run as doctests, and so are the commands in blocks marked `console`. They
run on the default device, so their output must be the same on the CPU and on a GPU.
"""

import doctest
import re
import shlex
import shutil
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import gpugraph as gg
from gpugraph import cli
from tests.paths import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED_BLOCK = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```$")


def text_of(page):
    return page.read_text(encoding="utf-8")


def name_of(page):
    return page.name


def shell(line):
    """Print what the command would show in a terminal. It runs in this process, to save time."""
    match shlex.split(line):
        case ["gpugraph", *arguments]:
            with redirect_stdout(StringIO()) as terminal, redirect_stderr(terminal):
                status = cli.main(arguments)
            print(terminal.getvalue(), end="")
            assert status == 0
        case ["head", "-n", count, file]:
            print(*text_of(Path(file)).splitlines()[: int(count)], sep="\n")
        case _:
            raise ValueError(f"cannot run {line!r}; show it in a block marked sh")


def examples_of(page):
    """The page as a doctest, with each `$ command` as a call of `shell`, line for line."""
    text = re.sub(r"(?m)^\$ (.*)", lambda found: f">>> shell({found[1]!r})", text_of(page))
    text = re.sub(r"(?m)^ *```$", "", text)  # a blank line ends an example's output
    return doctest.DocTestParser().get_doctest(text, {"shell": shell}, page.name, str(page), 0)


def prose_of(page):
    return FENCED_BLOCK.sub("", text_of(page))


def anchors_of(page):
    """The anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """A current folder that holds only the manual's example file."""
    shutil.copy(ROOT / "examples/friends.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize("page", [one for one in PAGES if examples_of(one).examples], ids=name_of)
def test_the_examples_print_what_the_page_shows(page):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    runner = doctest.DocTestRunner(verbose=False, optionflags=flags)
    assert runner.run(examples_of(page)).failed == 0


@pytest.mark.usefixtures("readers_folder")
def test_the_readmes_script_finds_ann(capsys):
    blocks = FENCED_BLOCK.findall(text_of(ROOT / "README.md"))
    exec(next(code for language, code in blocks if language == "python"), {})
    assert capsys.readouterr().out == "ann\n"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_resolve(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose_of(page))
    assert [link for link in links if not resolves(link, page)] == []


def test_the_readme_lists_every_page():
    readme = text_of(ROOT / "README.md")
    assert [page.name for page in PAGES[1:] if f"{page.name}) |" not in readme] == []


@pytest.mark.usefixtures("readers_folder")
def test_the_walks_train_embeddings_on_their_own_device(device, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setenv("GPUGRAPH_DEVICE", device)
    blocks = FENCED_BLOCK.findall(text_of(ROOT / "docs/walks.md"))
    exec(next(code for language, code in blocks if language == "python"), names := {})
    assert names["walks"].device.type == device
    assert names["loss"].item() < 0.5  # by chance, it would be at least log 2


def test_the_scanpy_recipe_puts_the_largest_cluster_first():
    """With a stand-in for scanpy, whose neighbours are 12 cliques of rising size."""
    blocks = FENCED_BLOCK.findall(text_of(ROOT / "docs/communities.md"))
    sizes = range(5, 17)
    cliques = sp.block_diag([1 - np.eye(size) for size in sizes], "csr")
    adata = SimpleNamespace(obs={}, obsp={"connectivities": cliques})
    names = {"sc": Mock(), "adata": adata, "gg": gg, "np": np, "pd": pd}
    exec(next(code for language, code in blocks if language == "python"), names)
    clusters = adata.obs["leiden"]
    assert list(clusters.categories) == [str(number) for number in range(12)]
    assert list(clusters.value_counts()) == list(reversed(sizes))
