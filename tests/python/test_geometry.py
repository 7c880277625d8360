"""Boxes, second sets, radii, batches and the nearest."""

import itertools
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import brute
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import vesin
from ase import Atoms
from ase.build import bulk, fcc111, molecule
from ase.neighborlist import natural_cutoffs, neighbor_list
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import cKDTree

import nearcell
import nearcell.jax

CASES = [json.loads(line) for line in (Path(__file__).parent / "search-cases.jsonl").open()]


def triples(i, j, shifts):
    return sorted(zip(i.tolist(), j.tolist(), map(tuple, shifts.tolist()), strict=True))


def entries(nl):
    return triples(*nl.pairs(), nl.shifts)


def padded_entries(ids, mask, shifts):
    ids, mask, shifts = map(np.asarray, (ids, mask, shifts))
    return triples(mask.nonzero()[0], ids[mask], shifts[mask])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_cases_that_broke_other_libraries(case):
    arguments = {"box": case.get("box"), "periodic": case.get("periodic")}
    half = [(i, j, tuple(s)) for i, j, s in case["half_list"]]
    full = sorted(half + [(j, i, tuple(-x for x in s)) for i, j, s in half])
    assert entries(nearcell.radius(case["points"], case["radius"], half=True, **arguments)) == half
    assert entries(nearcell.radius(case["points"], case["radius"], **arguments)) == full


@st.composite
def scenes(draw):
    """Arguments of `radius`, and the distance and radius of every image within two cells."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    dim, n, systems = draw(st.integers(1, 3)), draw(st.integers(0, 25)), draw(st.integers(1, 3))
    two_sets, boxed = draw(st.booleans()), draw(st.booleans())
    m = draw(st.integers(0, 9)) if two_sets else n
    points = random.uniform(-0.2, 1.2, (n, dim))
    rows = random.uniform(-0.2, 1.2, (m, dim)) if two_sets else points
    given = {"points": points} | ({"queries": rows} if two_sets else {})

    def labels(name, count):
        given[name] = own = random.integers(0, count, n)
        if two_sets:
            given["query_" + name] = own = random.integers(0, count, m)
        return own, given[name]

    own, theirs = labels("batch", systems) if systems > 1 else (np.zeros(m, int), np.zeros(n, int))
    cells = np.eye(dim) * 1.3 + random.uniform(-0.1, 0.1, (systems, dim, dim))
    periodic = random.random((systems, dim)) < 0.7 * boxed
    if boxed:
        given["box"], given["periodic"] = (cells, periodic) if systems > 1 else (*cells, *periodic)
    kind, size = draw(st.sampled_from(["one", "query", "max", "sum", "types"])), random.random()
    given["r"] = limits = size + 0.01
    if kind == "types":
        given["r"] = size * random.random((3, 3))
        limits = given["r"][np.ix_(*labels("types", 3))]
    elif kind != "one":
        given["r"], given["rule"] = size * random.random(m) / 2, kind
        other = given.setdefault("point_r", random.random(n) / 2) if two_sets else given["r"]
        combine = {"query": lambda a, _: a, "max": np.maximum, "sum": np.add}[kind]
        limits = combine(given["r"][:, None], other)
    shifts = np.array(list(itertools.product(range(-2, 3), repeat=dim)))
    vectors = (points - rows[:, None])[:, :, None] + (shifts @ cells[own])[:, None]
    exists = (own[:, None] == theirs)[..., None] & (periodic[own, None] | (shifts == 0)).all(-1)[
        :, None
    ]
    if not two_sets:
        exists[range(n), range(n), len(shifts) // 2] = False
    distances = np.where(exists, np.linalg.norm(vectors, axis=-1), np.inf)
    return given, shifts, distances, np.broadcast_to(limits, (m, n))[..., None]


@given(scenes())
def test_every_interface_gives_the_brute_force_over_images(scene):
    given, shifts, distances, limits = scene
    i, j, image = (distances <= limits).nonzero()
    expected = triples(i, j, shifts[image])
    nl = nearcell.radius(**given)
    assert entries(nl) == expected
    np.testing.assert_allclose(np.sort(nl.distances), np.sort(distances[i, j, image]), 1e-12, 1e-15)
    np.testing.assert_allclose(np.linalg.norm(nl.vectors, axis=1), nl.distances, 1e-14)
    assert list(nearcell.count(**given)) == list(nl.counts)
    rest = dict(given)
    search = nearcell.Search(rest.pop("r"), rule=rest.pop("rule", "query"), skin=0.1)
    assert entries(search.update(**rest)) == expected
    width = int(nl.counts.max(initial=1))
    ids, mask, overflow, images = nearcell.spatial.padded_radius(**given, k_max=width, shifts=True)
    assert padded_entries(ids, mask, images) == expected
    assert not overflow
    assert (ids[~mask] == len(given["points"])).all()
    if "queries" in given:
        index = nearcell.Index(
            given["points"],
            r=given.get("point_r"),
            **{name: given.get(name) for name in ("box", "periodic", "types", "batch")},
        )
        asked = {name: given.get("query_" + name) for name in ("types", "batch")}
        asked |= {"queries": given["queries"], "r": given["r"], "rule": given.get("rule", "query")}
        assert entries(index.radius(**asked)) == expected
        assert list(index.count(**asked)) == list(nl.counts)


@given(scenes(), st.integers(1, 12))
def test_knn_is_the_brute_force_over_images(scene, k):
    given, shifts, distances, _ = scene
    given = {
        key: given.get(key)
        for key in ["points", "queries", "box", "periodic", "batch", "query_batch"]
    }
    ids, found, images = nearcell.knn(k=k, max_radius=1, shifts=True, **given)
    for row, table in enumerate(distances):
        nearest = np.sort(np.append(table[table <= 1], [np.inf] * k))[:k]
        np.testing.assert_allclose(found[row], nearest, 1e-12, 1e-15)
        used = nearest < np.inf
        assert (ids[row, ~used] == len(table)).all()
        numbers = np.ravel_multi_index((images[row, used] + 2).T, [5] * shifts.shape[1])
        np.testing.assert_allclose(table[ids[row, used], numbers], nearest[used], 1e-12, 1e-15)


def clouds(count):
    random = np.random.default_rng(3)
    ball = random.normal(size=(count, 3))
    sphere = ball / np.linalg.norm(ball, axis=1)[:, None]
    return {
        "uniform": random.random((count, 3)),
        "cluster": sphere / np.sqrt(random.random((count, 1)) ** (-2 / 3) - 1),
        "surface": sphere,
        "copies": random.random((50, 3))[random.integers(0, 50, count)],
    }


@pytest.mark.parametrize("name", clouds(1))
@pytest.mark.parametrize("k", [1, 16, 200])
def test_knn_is_scipys(name, k):
    points = clouds(6000)[name]
    tree, far = cKDTree(points), np.concatenate([points[:300] + 0.01, points[:300] * 50 + 1000])
    ids, distances = nearcell.knn(points, k)
    np.testing.assert_allclose(distances, tree.query(points, k + 1)[0][:, 1:], 1e-14)
    np.testing.assert_allclose(
        np.linalg.norm(points[ids] - points[:, None], axis=2), distances, 1e-14
    )
    assert (ids != np.arange(6000)[:, None]).all()
    assert ((np.diff(distances) > 0) | (np.diff(ids) > 0)).all()
    np.testing.assert_allclose(
        nearcell.knn(points, k, far)[1], tree.query(far, list(range(1, k + 1)))[0], 1e-14
    )


def test_a_periodic_cloud_is_scipys():
    points, box = clouds(20000)["uniform"] * [1, 2, 3], [1, 2, 3]
    tree = cKDTree(points, boxsize=box)
    i, j = nearcell.radius(points, 0.1, box=box, half=True).pairs()
    assert set(zip(i.tolist(), j.tolist(), strict=True)) == tree.query_pairs(0.1)
    np.testing.assert_array_equal(
        nearcell.knn(points, 5, box=box)[0], tree.query(points, 6)[1][:, 1:]
    )


def structures():
    skewed = bulk("Si", cubic=True) * 2
    skewed.set_cell([[1, 0, 0], [3, 1, 0], [-2, 2, -1]] @ skewed.cell.array)
    large = bulk("NaCl", "rocksalt", a=5.64) * 6
    large.positions += np.random.default_rng(0).integers(-3, 4, (len(large), 3)) @ large.cell.array
    slab = fcc111("Al", (2, 2, 3))  # its third vector is zero
    found = [bulk("C"), skewed, large, slab, molecule("CH3CH2OH"), Atoms()]
    for atoms in found:
        atoms.rattle(0.05, seed=1)
    return found


@pytest.mark.parametrize("atoms", structures(), ids=lambda atoms: atoms.get_chemical_formula())
@pytest.mark.parametrize("own", [False, True])
def test_ase_agrees(atoms, own):
    by_pair = {("Na", "Cl"): 3.0, (11, 11): 4.2, ("C", "H"): 1.2, ("Si", 14): 4, ("C", "C"): 3}
    for cutoff in 0, 4.5, natural_cutoffs(atoms, 1.3), by_pair:
        results = []
        for function in nearcell.ase.neighbor_list, neighbor_list:
            i, j, shifts, d, vectors = function("ijSdD", atoms, cutoff, self_interaction=own)
            assert (np.diff(i) >= 0).all()
            order = np.lexsort((*shifts.T, j, i))
            results.append([values[order] for values in (i, j, shifts, d, vectors)])
        for ours, theirs in zip(*results, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-12, strict=True)


@pytest.mark.parametrize("atoms", structures()[:3], ids=["small", "skewed", "large"])
def test_vesin_agrees(atoms):
    theirs = vesin.NeighborList(cutoff=5.0, full_list=True).compute(
        atoms.positions, atoms.cell.array, True, "ijS"
    )
    assert entries(nearcell.radius(atoms.positions, 5, box=atoms.cell.array)) == triples(*theirs)


def test_a_very_skewed_box_is_the_square_one():
    points, skew = clouds(2000)["uniform"], np.array([[1, 0, 0], [900, 1, 0], [-70, 5000, -1]])
    nl = nearcell.radius(points, 0.1, box=skew)
    assert triples(*nl.pairs(), nl.shifts @ skew) == entries(nearcell.radius(points, 0.1, box=1))


def test_an_index_serves_threads_and_either_precision():
    points = clouds(5000)["uniform"].astype(np.float32)
    original, queries = points.copy(), clouds(40)["surface"] / 2
    index = nearcell.Index(points, box=1)
    points += 5
    index = pickle.loads(pickle.dumps(index))
    with ThreadPoolExecutor(4) as pool:
        for batch in queries, queries.astype(np.float32):
            alone = np.concatenate([d for _, d in pool.map(lambda q: index.knn(q, 3), batch)])
            np.testing.assert_array_equal(
                alone, nearcell.knn(original, 3, batch, 1)[1], strict=True
            )
    nl = index.radius(queries[0], 0.1, sort="distance")
    np.testing.assert_array_equal(nl.distances[:3], index.knn(queries[0], 3)[1][0])
    assert nl.to_scipy().shape == (1, 5000)


@pytest.mark.parametrize("periodic", [(1, 1, 0), (0, 1, 0)], ids=["slab", "wire"])
@pytest.mark.parametrize("rotated", [False, True])
@pytest.mark.parametrize("far", [3, 300, 100_000])
def test_the_nearest_far_from_a_slab(periodic, rotated, far):
    random = np.random.default_rng(4)
    box = np.linalg.qr(random.normal(size=(3, 3)))[0] if rotated else np.eye(3)
    # The points are level, so that the nearest are those straight across.
    points = (random.random((20, 3)) * periodic) @ box
    queries = (random.random((70, 3)) + np.outer(random.uniform(-far, far, 70), [0, 0, 1])) @ box
    steps = np.array(list(itertools.product(*(range(-3 * p, 3 * p + 1) for p in periodic))))
    vectors = (points - queries[:, None])[:, :, None] + steps @ box
    expected = np.sort(np.linalg.norm(vectors, axis=3).reshape(70, -1))[:, :5]
    found = nearcell.knn(points, 5, queries, box, np.array(periodic))[1]
    np.testing.assert_allclose(found, expected, 1e-15)
    counts = nearcell.count(
        points, found[:, -1], queries=queries, box=box, periodic=np.array(periodic)
    )
    assert (counts >= 5).all()


@pytest.mark.parametrize("box", [None, 4])
def test_an_index_has_nothing_in_a_system_beyond_its_last(box):
    index = nearcell.Index([0, 1], batch=[0, 1], box=box)
    ids, distances = index.knn([0.25] * 3, 1, batch=[1, 2, 900])
    assert (ids.tolist(), distances.tolist()) == ([[1], [2], [2]], [[0.75], [np.inf], [np.inf]])
    nl = index.radius([0.25] * 3, 1, batch=[7, 0, 2])
    assert (nl.counts.tolist(), nl.distances.tolist()) == ([0, 1, 0], [0.25])


@pytest.mark.parametrize(("rule", "counts"), [("max", [1, 1, 0]), ("sum", [1, 2, 1])])
def test_one_radius_stands_for_every_points(rule, counts):
    points = [0.0, 1, 3]
    assert nearcell.radius(points, 1.0, rule=rule).counts.tolist() == counts
    assert nearcell.count(points, 1, rule=rule).tolist() == counts
    assert nearcell.Search(1, rule=rule).update(points).counts.tolist() == counts
    assert nearcell.jax.padded_radius(points, 1.0, 2, rule=rule)[1].sum(1).tolist() == counts


@pytest.mark.parametrize("count", [3000, 40_000])
def test_shifts_are_right_in_memory_that_is_reused_or_mapped(count):
    points, r = clouds(count)["uniform"], (5 / count) ** (1 / 3)
    kept = nearcell.radius(points, r, box=1).shifts
    copy = kept.copy()
    for moved in points[::-1], points + 0.5, (points + 0.5) % 1:
        nl = nearcell.radius(moved, r, box=1)
        i, j = nl.pairs()
        np.testing.assert_array_equal(nl.shifts, np.rint(moved[i] - moved[j]))
    np.testing.assert_array_equal(kept, copy)


def test_a_search_follows_the_box_and_the_number_of_points():
    side, points = np.ones(3), clouds(400)["uniform"]
    search = nearcell.Search(0.2, skin=0.05, box=side)
    side *= 2
    for count, box in (400, {}), (300, {"box": [1, 0.3, 2]}), (400, {}):
        points = (points + 0.02) % 1
        expected = nearcell.radius(points[:count], 0.2, **{"box": 1} | box)
        assert entries(search.update(points[:count], **box)) == entries(expected)


def test_jax_traces_boxes_radii_and_batches():
    points = clouds(200)["uniform"].astype(np.float32)
    given = {"r": 0.3 * points[:, 0], "batch": np.arange(200) % 2}
    given["box"] = np.stack([np.eye(3), [[1, 0, 0], [0.3, 1, 0], [0, 0, 0.5]]])
    nl = nearcell.radius(points, rule="max", **given)
    for spare in 0, -1:
        options = {"k_max": int(nl.counts.max()) + spare, "shifts": True, "rule": "max"}
        find = jax.jit(lambda *x, o=options, **g: nearcell.jax.padded_radius(*x, **g, **o))
        ids, mask, overflow, shifts = find(points, **given)
        assert overflow == bool(spare)
        assert (padded_entries(ids, mask, shifts) == entries(nl)) == (not spare)


@pytest.mark.parametrize("box", [None, [1.0, 0.9, 1.1], [[1, 0, 0], [0.3, 1, 0], [0, 0.1, 0.5]]])
def test_the_distances_of_knn_have_gradients(box):
    def total(points, box):
        distances = nearcell.jax.knn(points, 3, box=box, max_radius=0.3)[1]
        return jnp.where(distances < jnp.inf, distances, 0).sum()

    with jax.enable_x64():
        at = clouds(40)["uniform"], box and np.array(box)
        step = jax.tree.map(lambda x: 1e-7 * np.random.default_rng(0).normal(size=x.shape), at)
        slopes = jax.jit(jax.grad(total, (0, 1)))(*at)
        change = total(*jax.tree.map(np.add, at, step)) - total(*at)
        expected = sum(jax.tree.leaves(jax.tree.map(np.vdot, slopes, step)))
        assert change == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"box": [[1, 0], [2, 0]]}, "the box is singular"),
        ({"box": [1, 0]}, "the box is singular"),
        ({"box": [1, np.nan]}, "not finite"),
        ({"box": [1, 1, 1]}, r"box has shape \(3,\)"),
        ({"box": 1e-5}, "16 million images"),
        ({"box": 1, "r": 1900}, "16 million images"),
        ({"box": 1e-10, "r": 1e-11}, "too many boxes apart"),
        ({"periodic": True}, "periodic needs a box"),
        ({"box": 1, "periodic": [True]}, "periodic has shape"),
        ({"box": np.eye(2), "batch": [0, 1, 1]}, "a matrix for each system"),
        ({"box": [np.eye(2), np.ones((2, 2))], "batch": [0, 1, 1]}, "box 1 is singular"),
        ({"box": [np.eye(2)], "batch": [0, 0, 1]}, "the system of point 2 is 1"),
        ({"batch": [0, -1, 0]}, "the system of point 1 is -1"),
        ({"batch": [0, 2**30, 0]}, "the system of point 1"),
        ({"batch": [0, 2**40, 0]}, r"batch\[1\] does not fit"),
        ({"batch": [0, 0, 0], "queries": [[0, 0]]}, "query_batch too"),
        ({"r": [1, 1]}, r"r has shape \(2,\)"),
        ({"r": [1, -1, 1]}, "the radius of point 1 is -1"),
        ({"r": [1, 1, 1], "half": True}, "symmetric rule"),
        ({"r": [1], "rule": "sum", "queries": [[0, 0]]}, "of both sets"),
        ({"r": [[1]], "types": [0, 1, 0]}, "the type of point 1 is 1"),
        ({"r": [[1, 2], [3, 1]], "types": [0, 1, 0], "half": True}, "the same both ways"),
        ({"queries": [[0, 0, 0]]}, "queries are in 3D"),
        ({"queries": [[0, np.nan]]}, "query 0"),
    ],
)
def test_bad_geometry_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        nearcell.radius([[0, 0], [0.5, 0], [0, 0.5]], **{"r": 1} | arguments)


@pytest.mark.parametrize("exclude_coincident", [False, True])
@pytest.mark.parametrize("scene", ["barely in reach", "copies"])
def test_two_crowded_sets(scene, exclude_coincident):
    random = np.random.default_rng(3)
    points, queries = 0.1 * random.random((2, 1800, 3))
    if scene == "copies":
        points[:900], queries[:1700] = 0, 0
        queries[1700:] += 0.55
    else:
        queries[:, 1] += 1.06
    distances = brute.distances(points, queries)
    near = (distances <= 1) & ((distances > 0) | (not exclude_coincident))
    found = nearcell.radius(
        points, 1.0, queries=queries, sort="index", exclude_coincident=exclude_coincident
    )
    np.testing.assert_array_equal(found.pairs(), np.nonzero(near))
