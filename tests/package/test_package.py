"""The library as an outside project meets it: installed, fetched, and in the examples."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build"
NEIGHBORS = (
    "0 -> 1 at 0.3\n0 -> 2 at 0.4\n1 -> 0 at 0.3\n1 -> 2 at 0.5\n2 -> 0 at 0.4\n2 -> 1 at 0.5\n"
)


def run(*command, stdin="", **environment):
    result = subprocess.run(
        command, input=stdin, capture_output=True, text=True, env=os.environ | environment
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build_outside(folder, *options):
    run("cmake", "-S", HERE, "-B", folder, *options)
    run("cmake", "--build", folder, "-j", "2")
    assert run(folder / "neighbors") == run(folder / "neighbors_static") == NEIGHBORS


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    first = tmp_path_factory.mktemp("install") / "first"
    run("cmake", "--install", BUILD, "--prefix", first)
    return first.rename(first.with_name("moved"))


@pytest.fixture(scope="module")
def libraries(prefix):
    return next(prefix.rglob("libnearcell.so")).parent


def test_find_package(prefix, tmp_path):
    build_outside(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON")
    for program in ("count_points", "count_points_static"):
        assert run(tmp_path / program, stdin="1 2\n3 4\n") == "2 points\n"


@pytest.mark.parametrize("static", [[], ["--static"]])
@pytest.mark.parametrize("compiler", [["cc", "-std=c11"], ["c++", "-std=c++11", "-x", "c++"]])
def test_pkg_config(libraries, tmp_path, compiler, static):
    query = ["pkg-config", "--cflags", "--libs", *static, "nearcell-io"]
    flags = run(*query, PKG_CONFIG_PATH=str(libraries / "pkgconfig")).split()
    if static:  # only ours: Debian has no archive of muParser
        flags = [re.sub(r"^-l(nearcell.*)", r"-l:lib\1.a", flag) for flag in flags]
    strict = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
    run(*compiler, *strict, HERE / "count_points.c", *flags, "-o", tmp_path / "program")
    assert run(tmp_path / "program", stdin="1\n", LD_LIBRARY_PATH=str(libraries)) == "1 points\n"


def check_the_ring(program, **environment):
    found = run(ROOT / "scripts/mpirun", "3", program, **environment)
    assert found == f"particle 0: 4 neighbours of mass {998 + 999 + 1 + 2}\n"


def test_find_package_with_mpi(prefix, tmp_path):
    build_outside(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", "-DWITH_MPI=ON")
    check_the_ring(tmp_path / "mpi_neighbors")
    check_the_ring(tmp_path / "mpi_neighbors_static")


def test_pkg_config_with_mpi(libraries, tmp_path):
    query = ["pkg-config", "--cflags", "--libs", "nearcell-mpi"]
    flags = run(*query, PKG_CONFIG_PATH=str(libraries / "pkgconfig")).split()
    run("mpicc", ROOT / "examples/mpi_neighbors.c", *flags, "-o", tmp_path / "program")
    check_the_ring(tmp_path / "program", LD_LIBRARY_PATH=str(libraries))
    (tmp_path / "header.cpp").write_text("#include <nearcell/mpi.h>")
    run("mpicxx", "-fsyntax-only", tmp_path / "header.cpp", *flags)


def test_only_the_mpi_library_links_mpi(libraries):
    linked = [path.name for path in libraries.glob("*.so") if "libmpi" in run("ldd", path)]
    assert linked == ["libnearcell_mpi.so"]


def test_the_mpi_page_shows_its_example():
    assert (ROOT / "examples/mpi_neighbors.c").read_text() in (ROOT / "docs/mpi.md").read_text()


def test_the_installed_command(prefix):
    assert re.fullmatch(r"nearcell \d+\.\d+\.\d+\n", run(prefix / "bin/nearcell", "--version"))


def test_the_exported_symbols_are_the_headers(prefix, libraries):
    headers = "".join(path.read_text() for path in prefix.rglob("*.h"))
    declared = set(re.findall(r"^NEARCELL_API [^(]*\b(\w+)\(", headers, re.MULTILINE))
    listing = run("nm", "-Dj", "--defined-only", *libraries.glob("*.so"))
    assert {word for word in listing.split() if not word.endswith(":")} == declared


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    source = tmp_path_factory.mktemp("git") / "nearcell"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns("build*", ".git"))
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init", "-b", "main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "-m", "Snapshot")
    return source.as_uri()


def test_fetch_content(git_url, tmp_path):
    build_outside(tmp_path, f"-DNEARCELL_URL={git_url}")


def test_a_wheel_from_git_works_in_a_clean_environment(git_url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(sys.executable, "-m", "venv", "clean")
    run("clean/bin/pip", "wheel", "--no-deps", f"git+{git_url}")
    (wheel,) = tmp_path.glob("nearcell-*-cp311-abi3-*.whl")
    run("clean/bin/pip", "install", wheel)
    assert {"nearcell/py.typed", "nearcell/_core.pyi"} <= set(zipfile.ZipFile(wheel).namelist())
    script = "import nearcell as n; print(n.count([0, 1, 2], 1), n._core.xla_handler() is None)"
    assert run("clean/bin/python", "-I", "-c", script) == "[1 2 1] False\n"
    assert "Report" in run("clean/bin/nearcell", "heat", ROOT / "examples/cube.yaml", "-o", "cube")


def test_the_readme_shows_the_first_example():
    assert (ROOT / "examples/neighbors.c").read_text() in (ROOT / "README.md").read_text()


def test_the_cells_example():
    assert run(BUILD / "example_cells").splitlines() == [
        "cell 0: [0, 2) be",
        "cell 2: [2, 4) dg",
        "cell 4: [4, 7) cfh",
        "cell 5: [7, 8) a",
    ]


def test_the_density_example_follows_the_squeeze():
    densities = [float(line.split()[-1]) for line in run(BUILD / "example_density").splitlines()]
    assert densities == pytest.approx([0.9**-step for step in range(4)], rel=0.01)


def test_the_moving_heat_example_follows_its_exact_decay():
    for line in run(BUILD / "example_moving_heat").splitlines():
        found, exact = map(float, re.findall(r"amplitude ([\d.]+), exact ([\d.]+)", line)[0])
        assert found == pytest.approx(exact, rel=0.02)
    assert exact < 0.7


def test_the_fin_example_meets_fin_theory():
    found, theory = map(float, re.findall(r"([\d.]+) W", run(BUILD / "example_fin")))
    assert found == pytest.approx(theory, rel=0.01)


def test_the_fixed_capacity_example_is_the_worked_one():
    assert run(BUILD / "example_fixed_capacity").startswith("row 0: 1 2 4\noverflow: no;")


def test_the_crystal_example_has_the_shells_of_rock_salt():
    shells = [line[:2] + line[-5:] for line in run(BUILD / "example_crystal").splitlines()]
    assert shells == ["Cl 2.82"] * 6 + ["Na 3.99"] * 12
