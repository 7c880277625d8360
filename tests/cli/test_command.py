"""The command's options, summary, output files and ways of failing."""

import os
import pty
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader


def brute_force(points, radius):
    vectors = points[None] - points[:, None]
    distances = np.sqrt(sum(vectors[..., axis] ** 2 for axis in range(points.shape[1])))
    return (distances <= radius) & ~np.eye(len(points), dtype=bool), distances, vectors


@pytest.mark.parametrize("output", [[], ["-o", "pairs.csv"]])
@pytest.mark.parametrize("half", [[], ["--half"]])
def test_summary(nearcell, points, half, output):
    np.save("a.npy", points)
    counts = brute_force(points, 1.1)[0].sum(axis=1)
    summary = nearcell.summary("a.npy", "--radius=1.1", *half, *output)
    assert summary["points"] == len(points)
    assert summary["pairs"] == counts.sum() // (2 if half else 1)
    assert summary["neighbors"] == {"min": counts.min(), "mean": counts.mean(), "max": counts.max()}
    bins = summary["histogram"]
    assert sum(b["points"] for b in bins) == len(points)
    for b in bins:
        assert b["points"] == ((b["min"] <= counts) & (counts <= b["max"])).sum()
    text = nearcell.run("neighbors", "a.npy", "-r", 1.1, *half).stdout
    assert f"Pairs       {summary['pairs']} " in text
    assert "#" * 40 in text


@pytest.mark.parametrize(
    ("options", "pairs"), [([], 6), (["--strict"], 2), (["--exclude-coincident"], 4)]
)
def test_the_rule(nearcell, options, pairs):
    assert nearcell.summary("-", "-r", 5, *options, input="0 0\n3 4\n0 0\n")["pairs"] == pairs


@pytest.mark.parametrize("half", [[], ["--half"]])
def test_plain_pairs(nearcell, points, half):
    np.save("a.npy", points)
    near = brute_force(points, 0.6)[0]
    expected = np.argwhere(np.triu(near) if half else near).astype("i4")
    for name in ("pairs.npy", "pairs.CSV"):
        nearcell.summary("a.npy", "-r", 0.6, "--sort", "index", "-o", name, *half)
    np.testing.assert_array_equal(np.load("pairs.npy"), expected, strict=True)
    assert Path("pairs.CSV").read_text() == "i,j\n" + "".join(f"{i},{j}\n" for i, j in expected)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_pairs_with_distances_and_vectors(nearcell, points, dtype):
    points = points[:, :2].astype(dtype)
    np.save("a.npy", points)
    near, distances, vectors = brute_force(points, 0.5)
    for name in ("pairs.npy", "pairs.csv"):
        options = ["--distances", "--vectors", "--sort", "distance"]
        nearcell.summary("a.npy", "-r", 0.5, *options, "-o", name)
    pairs = np.load("pairs.npy")
    i, j = np.nonzero(near)
    order = np.lexsort((j, distances[i, j], i))
    i, j = i[order], j[order]
    expected = [i, j, distances[i, j], vectors[i, j, 0], vectors[i, j, 1]]
    assert pairs.dtype.names == ("i", "j", "distance", "dx", "dy")
    assert pairs.tolist() == list(zip(*expected, strict=True))
    text = np.loadtxt("pairs.csv", pairs.dtype, delimiter=",", skiprows=1)
    assert text.tolist() == pairs.tolist()


@pytest.mark.parametrize(("dtype", "dim"), [("f4", 3), ("f8", 2)])
def test_vtk_reads_the_counts(nearcell, points, dtype, dim):
    points = points.astype(dtype)
    points[:, dim:] = 0
    np.save("a.npy", points[:, :dim])
    nearcell.summary("a.npy", "-r", 0.5, "-o", "out.vtp")
    reader = vtkXMLPolyDataReader()
    reader.SetFileName("out.vtp")
    reader.Update()
    data = reader.GetOutput()
    np.testing.assert_array_equal(vtk_to_numpy(data.GetPoints().GetData()), points, strict=True)
    counts = vtk_to_numpy(data.GetPointData().GetArray("neighbors"))
    np.testing.assert_array_equal(counts, brute_force(points, 0.5)[0].sum(axis=1))
    assert [data.GetCell(k).GetPointId(0) for k in range(len(points))] == list(range(len(points)))


def test_help(nearcell):
    for arguments, word in ((["--help"], "neighbors"), (["neighbors", "-h"], "--radius")):
        result = nearcell.run(*arguments)
        assert (result.returncode, result.stderr) == (0, "")
        assert word in result.stdout
    assert nearcell.run().returncode == nearcell.run("frobnicate").returncode == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *[(f"a.csv -r {r}", "positive number") for r in ("0", "-1", "nan", "inf", "1m", "0,5")],
        ("a.csv", "--radius is missing"),
        ("a.csv -r", "-r needs a value"),
        ("-r 1", "FILE is missing"),
        ("a.csv b.csv -r 1", "one FILE"),
        ("a.csv -r 1 --fast", "'--fast' is not an option"),
        ("a.csv -r 1 --dim 4", "from 1 to 3"),
        ("a.csv -r 1 --threads 0", "from 1 to 1024"),
        ("a.csv -r 1 --columns x,1", "column 1 twice"),
        ("a.csv -r 1 --columns x,y --dim 3", "as many columns"),
        ("a.csv -r 1 --distances", "need an --output"),
        ("a.csv -r 1 -o out.txt", ".csv, .npy or .vtp"),
        ("a.csv -r 1 -o ./a.csv", "is the input file"),
    ],
)
def test_bad_arguments(nearcell, arguments, message):
    Path("a.csv").write_text("x,y\n0,0\n")
    assert message in nearcell.refusal(*arguments.split(), code=2)
    assert Path("a.csv").read_text() == "x,y\n0,0\n"


def test_unusable_paths(nearcell):
    assert "a.csv: cannot read: No such file" in nearcell.refusal("a.csv", "-r", 1)
    assert "Is a directory" in nearcell.refusal(".", "-r", 1)
    assert "no/b.csv: cannot write" in nearcell.refusal("a.csv", "-r", 1, "-o", "no/b.csv")
    with open("/dev/full", "w") as full:
        assert nearcell.run("neighbors", "-", "-r", 1, input="1\n", stdout=full).returncode == 1


def test_counts_past_32_bits_need_no_list(nearcell):
    np.save("a.npy", np.zeros((1_000_000, 3), "f4"))
    assert nearcell.summary("a.npy", "-r", 1)["pairs"] == 1_000_000 * 999_999


@pytest.fixture
def old_output(nearcell):
    """Checks that a failed run leaves the old output, and nothing else, behind."""
    np.save("a.npy", np.random.default_rng(3).random((3000, 3)))
    Path("out.csv").write_text("old")
    yield "out.csv"
    assert Path("out.csv").read_text() == "old"
    assert sorted(os.listdir()) == ["a.npy", "out.csv"]


def test_a_failed_write(nearcell, old_output):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    message = nearcell.refusal("a.npy", "-r", 0.2, "-o", old_output, preexec_fn=limit)
    assert "cannot write: File too large" in message


def test_an_interrupted_write(nearcell, old_output):
    command = [nearcell.program, "neighbors", "a.npy", "-r", "2", "--vectors", "-o", old_output]
    with subprocess.Popen(command) as process:
        while len(os.listdir()) < 3 and process.poll() is None:
            time.sleep(0.001)
        process.terminate()
    assert process.returncode == -signal.SIGTERM


def test_output_through_a_link_keeps_its_mode(nearcell):
    Path("real.csv").touch(0o600)
    Path("link.csv").symlink_to("real.csv")
    nearcell.summary("-", "-r", 1, "-o", "link.csv", input="0\n1\n")
    assert Path("real.csv").read_text() == "i,j\n0,1\n1,0\n"
    assert Path("real.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("on_terminal", [True, False])
def test_progress_shows_only_on_a_terminal(nearcell, on_terminal):
    ours, theirs = pty.openpty() if on_terminal else os.pipe()
    command = [nearcell.program, "neighbors", "-", "-r", "1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=theirs) as process:
        process.stdin.write(b"\n" * 1_000_000)  # returns once the command is reading
        time.sleep(0.6)  # makes the work long
        process.communicate(b"0\n1\n")
    os.write(theirs, b".")
    assert (b"Searching [###" in os.read(ours, 4096)) == on_terminal
    os.close(ours)
    os.close(theirs)
