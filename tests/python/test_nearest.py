"""The ways to the nearest that depend on where the queries lie, against a brute force."""

import brute
import numpy as np
import pytest

import nearcell
from nearcell import spatial


def shell(random, count):
    directions = random.normal(size=(count, 3))
    return directions / np.linalg.norm(directions, axis=1)[:, None]


SCENES = {
    "far outside": lambda r: (r.random((6000, 3)), 30 * shell(r, 300)),
    "in a void": lambda r: (shell(r, 6000), 0.3 * r.random((300, 3))),
    "few and scattered": lambda r: (r.random((12000, 3)), r.random((100, 3))),
    "near and far": lambda r: (r.random((6000, 3)), r.standard_cauchy((400, 3))),
    "far from a lattice": lambda r: (
        np.indices((18,) * 3).reshape(3, -1).T,
        r.integers(-60, 80, (300, 3)) / 2,
    ),
    "far from copies": lambda r: (np.repeat(r.random((100, 3)), 50, 0), 9 * shell(r, 300)),
    "a far bunch": lambda r: (r.random((6000, 3)), [4, 0.5, 0.5] + r.normal(0, 0.3, (300, 3))),
    "a bunch far from a lattice": lambda r: (
        np.indices((18,) * 3).reshape(3, -1).T,
        [60, 0, 20] + r.integers(12, size=(300, 3)) / 2,
    ),
    "a bunch far from a shell": lambda r: (shell(r, 6000), 0.01 * r.random((300, 3))),
    "few points": lambda r: (r.random((100, 3)), r.standard_cauchy((300, 3))),
    "few points with ties": lambda r: (
        r.integers(4, size=(120, 3)),
        r.integers(8, size=(65, 3)) / 2,
    ),
}


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_nearest_of_queries(scene, dtype):
    points, queries = (a.astype(dtype) for a in SCENES[scene](np.random.default_rng(1)))
    distances = brute.distances(points, queries)
    order = np.argsort(distances, kind="stable")
    for k in 1, 7, 16, 32, 33:
        expected = np.take_along_axis(distances, order[:, :k], 1)
        ids, found = nearcell.knn(points, k, queries)
        np.testing.assert_array_equal(ids, order[:, :k])
        np.testing.assert_array_equal(found, expected)
        limit = np.sort(expected, axis=None)[expected.size // 2]
        ids, _ = nearcell.knn(points, k, queries, max_radius=limit, strict=True)
        np.testing.assert_array_equal(ids, np.where(expected < limit, order[:, :k], len(points)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("k", [1, 8, 16])
def test_the_nearest_in_small_systems(dtype, k):
    random = np.random.default_rng(k)
    sizes = [k + 1, k + 2, 32, 33, 65, 127, 128, 129, 40, 40]
    batch = np.repeat(np.arange(len(sizes)), sizes)
    points = random.random((len(batch), 3)).astype(dtype)
    points[-80:-40] = 0.5
    points[-1] = 1e5
    distances = brute.distances(points)
    distances[(batch != batch[:, None]) | np.eye(len(batch), dtype=bool)] = np.inf
    order = np.argsort(distances, kind="stable")[:, :k]
    ids, found = nearcell.knn(points, k, batch=batch)
    np.testing.assert_array_equal(ids, order)
    np.testing.assert_array_equal(found, np.take_along_axis(distances, order, 1))


@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize("seed", range(20))
def test_the_nearest_near_the_largest_double(seed, count):
    random = np.random.default_rng(seed)
    points = 0.2 * random.random((5, 2)) * 10.0 ** -random.integers(8)
    queries = random.uniform(-1, 1, (count, 2)) * random.choice([0.3, 1.2])
    ids, distances = nearcell.knn(points, 16, queries)
    assert (ids[:, :5] < 5).all()
    vast = nearcell.knn(points * 2.0**1023, 16, queries * 2.0**1023)
    np.testing.assert_array_equal(vast[0], ids)
    np.testing.assert_array_equal(vast[1], distances * 2.0**1023)


@pytest.mark.parametrize("sort", ["index", None])
def test_padded_rows_far_longer_than_their_width(sort):
    points = np.random.default_rng(2).random((12000, 3))
    ids, mask, overflow = spatial.padded_radius(points, 2.0, 4, sort=sort)
    assert overflow
    assert mask.all()
    assert (np.diff(np.sort(np.column_stack([ids, np.arange(len(ids))]))) > 0).all()
    assert sort is None or (ids[4:] == range(4)).all()
