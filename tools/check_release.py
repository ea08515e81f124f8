"""Install the last commit in each way that a user might, and run the README's example on it.

python3 tools/check_release.py [contents wheel git oldest colab read-only homeless bootstrap]

It needs a POSIX system and a package index. Under root, which permissions do not bind, `read-only`
and `homeless` run as nobody, so use a Python that nobody may run.
"""

import functools
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import venv
import zipfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
EXTRAS = ["networkx", "parquet", "plot"]
MAX_WHEEL_BYTES = 25_000_000
# What Colab has installed. The last is PyTorch's, and is older than the compiler of `[cuda12]`.
COLAB = [
    *("numpy==2.1.3", "scipy==1.16.3", "numba==0.61.2", "pandas==2.2.3"),
    *("cupy-cuda12x==14.0.1", "nvidia-nvjitlink-cu12==12.8.93"),
]
FRIENDS = "source,target\n" + "".join(f"ann,friend{k}\n" for k in range(300))
USE_OF_EXTRAS = """
import networkx, pandas
pandas.read_csv("friends.csv").to_parquet("friends.parquet")
assert gg.read("friends.parquet").ids.tolist() == graph.ids.tolist()
assert networkx.betweenness_centrality(networkx.path_graph(3), backend="gpugraph")[1] == 1
"""
UNSHIPPED = """
from gpugraph.cli.warm import launches
from gpugraph.runtime.jit.binaries import SHIPPED, file_name
names = [file_name(*launches.parsed(line)) for line in launches.listed()]
print([name for name in names if not (SHIPPED / name).exists()])
"""
# Each of these could lead Python or Numba away from the installation under test.
_SETTINGS = re.compile(r"PYTHON(PATH|HOME)|NUMBA_.*|XDG_CACHE_HOME|MPLCONFIGDIR")
ENVIRONMENT = {name: value for name, value in os.environ.items() if not _SETTINGS.fullmatch(name)}


def run(*command: str | Path, env: dict[str, str] = ENVIRONMENT, **options: Any) -> str:
    return subprocess.check_output(command, text=True, env=env, **options)


def expect(found: object, expected: object) -> None:
    if found != expected:
        raise AssertionError(f"expected {expected!r}, but found {found!r}")


def installed(folder: Path, *requirements: str) -> Path:
    """The folder of programs in a new virtual environment."""
    venv.create(folder, with_pip=True, symlinks=True)
    run(folder / "bin/pip", "install", "--quiet", *requirements)
    return folder / "bin"


@functools.cache
def clone(work: Path) -> Path:
    run("git", "clone", "--quiet", ROOT, work / "clone")
    return work / "clone"


@functools.cache
def wheel(work: Path) -> Path:
    """The release wheel. It reuses the kernels that an earlier build here has compiled."""
    if (compiled := ROOT / "build/kernels").exists():
        shutil.copytree(compiled, clone(work) / "build/kernels")
    run(sys.executable, "tools/build_wheel.py", "--listed", cwd=clone(work))
    return next(clone(work).glob("dist/*.whl"))


def requirements(work: Path) -> list[str]:
    """Those of the package and of its `EXTRAS`."""
    project = tomllib.loads((clone(work) / "pyproject.toml").read_text())["project"]
    optional = [one for extra in EXTRAS for one in project["optional-dependencies"][extra]]
    return project["dependencies"] + optional


def wheel_with_extras(work: Path) -> str:
    return f"{wheel(work)}[{','.join(EXTRAS)}]"


def use(programs: Path, work: Path, **options: Any) -> None:
    """Run the README's example and the command, from a folder that holds only their input."""
    folder = Path(tempfile.mkdtemp(dir=work))
    folder.chmod(0o777)
    (folder / "friends.csv").write_text(FRIENDS)
    example = re.findall(r"(?s)```python\n(.*?)```", (clone(work) / "README.md").read_text())[0]
    (folder / "example.py").write_text(example + USE_OF_EXTRAS)
    expect(run(programs / "python", "example.py", cwd=folder, **options), "ann\n")
    table = run(programs / "gpugraph", "bc", "friends.csv", "--top", "1", cwd=folder, **options)
    expect(table.split(), ["id", "betweenness", "ann", str(300 * 299 // 2)])


def use_read_only(work: Path, home: Path) -> None:
    folder = work / f"read-only-{home.name}"
    programs = installed(folder, wheel_with_extras(work))
    user = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
    run("chmod", "-R", "a+rX,a-w", folder)
    use(programs, work, env={**ENVIRONMENT, "HOME": str(home)}, **user)
    expect(list(folder.rglob("*.nbi")), [])


def check_contents(work: Path) -> None:
    """The wheel holds the sources and a file for each launch, and the sdist the sources."""
    sources = set(run("git", "ls-files", "src", cwd=clone(work)).split())
    with zipfile.ZipFile(wheel(work)) as archive:
        packed = {f"src/{name}" for name in archive.namelist() if ".dist-info/" not in name}
    shipped = {name for name in packed if "/kernels/shipped/" in name}
    expect((packed - shipped) ^ sources, set())
    launches = (clone(work) / "src/gpugraph/cli/warm/launches.jsonl").read_text().splitlines()
    expect(len(shipped), len(launches))
    expect(wheel(work).stat().st_size < MAX_WHEEL_BYTES, True)
    builder = installed(work / "builder", "build") / "python"
    run(builder, "-m", "build", "--quiet", "--sdist", "--outdir", work / "dist", clone(work))
    with tarfile.open(next(work.glob("dist/*.tar.gz"))) as archive:
        names = [file.name.partition("/")[2] for file in archive if file.isfile()]
    metadata = {"LICENSE", "MANIFEST.in", "PKG-INFO", "README.md", "pyproject.toml", "setup.cfg"}
    expect(({name for name in names if ".egg-info/" not in name} - metadata) ^ sources, set())


def check_wheel(work: Path) -> None:
    use(programs := installed(work / "wheel", wheel_with_extras(work)), work)
    expect(run(programs / "python", "-c", UNSHIPPED), "[]\n")


def check_git(work: Path) -> None:
    use(installed(work / "git", f"git+{clone(work).as_uri()}", *requirements(work)), work)


def check_oldest(work: Path) -> None:
    oldest = [one.partition(",")[0].replace(">=", "==") for one in requirements(work)]
    print(*oldest, flush=True)
    use(installed(work / "oldest", wheel_with_extras(work), *oldest), work)


def check_colab(work: Path) -> None:
    programs = installed(work / "colab", *COLAB)
    run(programs / "pip", "install", "--quiet", f"{wheel(work)}[cuda12,test]")
    expect(set(COLAB) - set(run(programs / "pip", "freeze").split()), set())
    for tests in ("-m", "quick"), ("tests/kernels/test_linking.py", "-k", "links_and_fits"):
        report = run(programs / "pytest", "-q", "-n", "auto", *tests, cwd=clone(work))
        print(report.splitlines()[-1], flush=True)


def check_read_only(work: Path) -> None:
    """Numba's cache goes to the user's home."""
    (home := work / "home").mkdir()
    home.chmod(0o777)
    use_read_only(work, home)
    expect(any(home.rglob("*.nbi")), True)


def check_homeless(work: Path) -> None:
    """Nor can the home be written to."""
    (home := work / "locked").mkdir(0o555)
    use_read_only(work, home)


def check_bootstrap(work: Path) -> None:
    ranking = run(sys.executable, "bootstrap.py", "example", cwd=clone(work))
    expect("gpugraph.Graph" in ranking, True)
    expect(run("git", "status", "--short", cwd=clone(work)), "")


CHECKS = {
    "contents": check_contents,
    "wheel": check_wheel,
    "git": check_git,
    "oldest": check_oldest,
    "colab": check_colab,
    "read-only": check_read_only,
    "homeless": check_homeless,
    "bootstrap": check_bootstrap,
}


def main() -> None:
    names, failed = sys.argv[1:] or list(CHECKS), []
    if set(names) - set(CHECKS):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        (work := Path(folder)).chmod(0o755)
        for name in names:
            try:
                CHECKS[name](work)
                print(f"{name}: passed", flush=True)
            except (AssertionError, subprocess.CalledProcessError) as error:
                print(f"{name}: FAILED: {error}", flush=True)
                failed.append(name)
    sys.exit(f"failed: {' '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
