"""Two sets, per-point radii and the nearest, against SciPy."""

from pathlib import Path

import ase.io
import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

RANDOM = np.random.default_rng(4)
QUERIES = RANDOM.uniform(-1, 1, (25, 3))
RADII = RANDOM.uniform(0.1, 0.6, 60)
RULES = {"query": lambda own, _: own, "max": np.maximum, "sum": np.add}


def pairs_of(nearcell, *arguments):
    nearcell.summary(*arguments, "--sort", "index", "-o", "pairs.npy")
    return np.load("pairs.npy").tolist()


def save(path, points, radii):
    np.savetxt(path, np.column_stack([radii, points]), header="r x y z")


@pytest.mark.parametrize("types", ["dd", "fd", "df", "ff"])
def test_two_sets(nearcell, points, types):
    points, queries = points.astype(types[0]), QUERIES.astype(types[1])
    np.save("a.npy", points)
    np.save("q.npy", queries)
    near = np.argwhere(cdist(queries, points) <= 0.7).tolist()
    assert pairs_of(nearcell, "a.npy", "-q", "q.npy", "-r", 0.7) == near
    summary = nearcell.summary("a.npy", "-q", "q.npy", "-r", 0.7)
    assert (summary["points"], summary["queries"]["points"]) == (60, 25)
    assert summary["pairs"] == len(near)
    assert summary["precision"] == ("float" if types == "ff" else "double")


@pytest.mark.parametrize("rule", RULES)
def test_radii(nearcell, points, rule):
    save("a.txt", points, RADII)
    np.save("a.npy", np.column_stack([points, RADII]).astype("f4"))
    atoms = ase.Atoms("C60", positions=points)
    atoms.new_array("size", RADII)
    ase.io.write("a.xyz", atoms)
    near = (cdist(points, points) <= RULES[rule](RADII[:, None], RADII)) & ~np.eye(60, dtype=bool)
    for path, *options in (["a.txt", "R"], ["a.npy", 4, "--dim", 3], ["a.xyz", "size"]):
        found = pairs_of(nearcell, path, "--rule", rule, "--radius-column", *options)
        assert found == np.argwhere(near).tolist()

    save("q.txt", QUERIES, RADII[-25:])
    if rule == "query":
        np.savetxt("a.txt", points)
    near = cdist(QUERIES, points) <= RULES[rule](RADII[-25:, None], RADII)
    found = pairs_of(nearcell, "a.txt", "-q", "q.txt", "--rule", rule, "--radius-column", "r")
    assert found == np.argwhere(near).tolist()


@pytest.mark.parametrize("limit", [None, 0.55])
@pytest.mark.parametrize("box", [None, 2])
@pytest.mark.parametrize("two_sets", [False, True])
def test_nearest(nearcell, points, two_sets, box, limit):
    np.save("a.npy", points + 1)
    np.save("q.npy", QUERIES + 1)
    given = {"--queries": two_sets and "q.npy", "--box": box, "--max-radius": limit}
    options = ["a.npy", "-k", 4, *(f"{name}={value}" for name, value in given.items() if value)]
    distances, indices = KDTree(points + 1, boxsize=box).query(
        (QUERIES if two_sets else points) + 1,
        [k + (not two_sets) for k in (1, 2, 3, 4)],
        distance_upper_bound=limit or np.inf,
    )
    found = np.isfinite(distances)
    last = distances[found[:, -1], -1]
    for output in ([], ["-o", "pairs.npy"]):
        summary = nearcell.summary(*options, *output, command="knn")
        assert (summary["pairs"], summary["short_rows"]) == (found.sum(), len(found) - len(last))
        expected = {"min": last.min(), "mean": last.mean(), "max": last.max()}
        assert summary["kth_distance"] == pytest.approx(expected)
    assert f"max {last.max():.6g} (to neighbour 4)" in nearcell.run("knn", *options).stdout
    pairs = np.load("pairs.npy")
    np.testing.assert_array_equal(pairs["i"], found.nonzero()[0])
    np.testing.assert_array_equal(pairs["j"], indices[found])
    np.testing.assert_allclose(pairs["distance"], distances[found])
    assert ("sx" in pairs.dtype.names) == bool(box)


@pytest.mark.parametrize(("text", "count"), [("x\n", 0), ("x\n0\n1\n", 2)])
def test_too_few_points(nearcell, text, count):
    summary = nearcell.summary("-", "-k", 5, command="knn", input=text)
    assert (summary["pairs"], summary["short_rows"]) == (count, count)
    assert summary["kth_distance"] == {"min": None, "mean": None, "max": None}


def test_frames_and_boxes_of_queries(nearcell):
    frame = '1\nLattice="{} 0 0 0 9 0 0 0 9"\nC {} 0 0\n'.format
    Path("a.xyz").write_text(frame(9, 0.5) + frame(9, 8.5) + frame(8, 0.5))
    options = ["a.xyz", "-q", "a.xyz", "-k", 1, "--query-frame"]
    assert nearcell.summary(*options, 1, command="knn")["kth_distance"]["max"] == 1
    assert "box that is not that of a.xyz" in nearcell.refusal(*options, 2, command="knn")


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("neighbors -r 1 -q q.csv -o ./q.csv", 2, "is the queries file"),
        ("neighbors -r 1 -q q.csv --half", 2, "one set of points"),
        ("neighbors -r 1 -q q.csv", 1, "q.csv is 1D, and a.csv is 2D"),
        ("neighbors -r 1 --query-frame 1", 2, "needs --queries"),
        ("neighbors -r 1 --frame last", 2, "whole number"),
        ("neighbors -r 1 --radius-column r", 2, "not both"),
        ("neighbors -r 1 --rule sum", 2, "needs --radius-column"),
        ("neighbors --radius-column r --half", 2, "symmetric rule"),
        ("neighbors --radius-column h", 1, "a.csv:1: no column is 'h'"),
        ("neighbors --radius-column 2", 1, "both y and the radius"),
        ("neighbors --radius-column r", 1, "a.csv:2: the radius of point 0 is -1"),
        ("neighbors -r 1 --box 1,2,3", 2, "3 numbers, and the points are 2D"),
        ("neighbors -r 1 --box 1x2", 2, "--box is '1x2'"),
        ("neighbors -r 1 --box 1,0", 2, "length of 0 along y"),
        ("neighbors -r 1 --box 1 --open", 2, "cannot be combined"),
        ("neighbors -r 1 --box 1 --periodic z", 2, "the points are 2D"),
        ("neighbors -r 1 --box 1 --periodic TTF", 2, "must name axes"),
        ("neighbors -r 1 --periodic x", 2, "a.csv has no box"),
        ("neighbors -k 1", 2, "an option of 'nearcell knn'"),
        ("knn -k 1 --half", 2, "an option of 'nearcell neighbors'"),
        ("knn -k 1 --distances", 2, "an option of 'nearcell neighbors'"),
        ("knn", 2, "-k is missing"),
        ("knn -k 1 -o out.vtp", 2, ".csv or .npy"),
    ],
)
def test_refusals(nearcell, arguments, code, message):
    Path("a.csv").write_text("x,y,r\n0,0,-1\n")
    Path("q.csv").write_text("x\n0\n")
    command, *options = arguments.split()
    assert message in nearcell.refusal("a.csv", *options, command=command, code=code)
    assert Path("q.csv").read_text() == "x\n0\n"
