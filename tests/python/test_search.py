import copy
import gc
import multiprocessing
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import brute
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import cKDTree

import nearcell

flags = st.fixed_dictionaries(
    dict.fromkeys(["half", "strict", "exclude_coincident"], st.booleans())
)


def uniform(count, seed=0):
    return np.random.default_rng(seed).random((count, 3))


@given(brute.clouds(), brute.radii, flags, st.sampled_from([None, "index", "distance"]))
def test_radius_is_the_brute_force(points, r, options, sort):
    expected = brute.rows(points, r, **options)
    nl = nearcell.radius(points, r, sort=sort, **options)
    found = [list(row) if sort else sorted(row) for row in nl]
    assert found == [row if sort == "distance" else sorted(row) for row in expected]
    assert list(nl.counts) == list(nearcell.count(points, r, **options)) == list(map(len, expected))
    i, j = nl.pairs()
    np.testing.assert_array_equal(nl.vectors, points[j] - points[i], strict=True)
    np.testing.assert_array_equal(nl.distances, brute.distances(points)[i, j], strict=True)


def test_a_large_list_is_scipys():
    points = uniform(30000)
    tree = cKDTree(points)
    expected = tree.sparse_distance_matrix(tree, 0.05).tocsr()
    nl = nearcell.radius(points, 0.05)
    indices = nl.indices.copy()
    assert abs(nl.to_scipy(nl.distances) - expected).max() < 1e-15
    assert nl.to_scipy().sum() == expected.count_nonzero()
    assert (nl.indices == indices).all()


def unaligned(points):
    records = np.zeros(len(points), [("tag", "u1"), ("xyz", points.dtype, 3)])
    records["xyz"] = points
    return records["xyz"]


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        unaligned,
        np.ma.array,
        lambda p: p.astype(np.uint8),
        lambda p: p.astype(">f4"),
        lambda p: p.astype(np.float16),
        lambda p: p[::-1, ::-1].copy()[::-1, ::-1],
        lambda p: np.repeat(p, 2, axis=1)[:, ::2],
    ],
)
def test_any_layout_and_type(convert):
    points = np.floor(8 * uniform(200))
    expected = brute.rows(points, 2)
    assert [list(row) for row in nearcell.radius(convert(points), 2, sort="distance")] == expected
    assert list(nearcell.count(convert(points), 2)) == list(map(len, expected))


def test_edges_of_the_input():
    assert len(nearcell.radius([], 1)) == len(nearcell.radius(np.zeros((0, 3)), 1).vectors) == 0
    assert list(nearcell.radius([0, 5, 1], 1)[-1]) == [0]
    assert list(nearcell.count(np.broadcast_to([1.0, 2.0], (4, 2)), 1)) == [3] * 4
    pair = np.float32([[0, 0, 0], [3e21, 0, 0]])
    assert list(nearcell.radius(pair, 4e21).distances) == [pair[1, 0]] * 2
    with pytest.raises(IndexError, match="no point 2"):
        nearcell.radius(pair, 1)[2]


@pytest.mark.parametrize(
    ("points", "options", "kind", "words"),
    [
        ([[0, 0], [0, np.nan]], {}, ValueError, "point 1"),
        (np.zeros((3, 10)), {}, ValueError, "transpose"),
        (np.zeros((2, 2, 2)), {}, ValueError, "shape"),
        ([[1j]], {}, TypeError, "complex"),
        ([["1"]], {}, TypeError, "float32, float64 or integers"),
        ([[2**60]], {}, ValueError, "too large"),
        (np.ma.masked_equal([[1.0], [2.0]], 2), {}, ValueError, "masked"),
        ([[0]], {"r": 0}, ValueError, "positive"),
        ([[0]], {"r": np.nan}, ValueError, "positive"),
        ([[0]], {"r": "1"}, TypeError, "number"),
        ([[0]], {"sort": True}, ValueError, "'index', 'distance'"),
        ([[0]], {"threads": 0}, ValueError, "threads is 0"),
        (np.zeros((10**6, 1)), {}, MemoryError, "entries and needs"),
    ],
)
def test_bad_input(points, options, kind, words):
    with pytest.raises(kind, match=words):
        nearcell.radius(points, **{"r": 1} | options)


def test_a_result_outlives_its_points_and_its_search():
    points, search = uniform(5000), nearcell.Search(0.15)
    first = search.update(points)
    row = search.update(points + 1e-3 * uniform(5000, 1))[7]
    kept, expected = row.copy(), nearcell.radius(points, 0.15)
    for step in range(4):
        points[:] = uniform(5000, step + 2)
        assert np.array_equal(search.update(points).indices, nearcell.radius(points, 0.15).indices)
    del search
    gc.collect()
    assert np.array_equal(row, kept)
    assert np.array_equal(first.indices, expected.indices)
    assert np.array_equal(first.distances, expected.distances)
    assert first.distances.max() <= 0.15


def test_a_time_loop_reuses_its_memory():
    search, addresses, ballast = nearcell.Search(0.15), set(), []
    for step in range(8):
        nl = search.update(uniform(5000, step))
        addresses.add(nl.indices.ctypes.data)
        ballast.append(nl.indices.copy())  # would take the place of memory that was freed
    assert len(addresses) == 2


def test_results_and_searches_can_be_pickled():
    search = nearcell.Search(0.3)
    nl = search.update(uniform(100))
    assert np.array_equal(
        pickle.loads(pickle.dumps(nl)).distances,
        copy.deepcopy(search).update(uniform(100)).distances,
    )


def test_tampered_rows_are_refused():
    nl = nearcell.radius(uniform(100), 0.3)
    nl.indices[5] = 10**9
    with pytest.raises(ValueError, match="not one of the points"):
        _ = nl.distances


def entries(seed):
    return len(nearcell.radius(uniform(20000, seed), 0.05).indices)


def test_from_several_threads():
    search = nearcell.Search(0.05)
    with ThreadPoolExecutor(4) as pool:
        shared = pool.map(lambda seed: len(search.update(uniform(20000, seed)).indices), range(12))
        assert list(pool.map(entries, range(12))) == list(shared) == list(map(entries, range(12)))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_in_a_forked_child():
    expected = entries(1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(entries, [1]).get(60) == expected


def test_ctrl_c_from_another_thread_interrupts():
    """The call would take hours, and the other thread runs only if the GIL is free."""
    points = uniform(2 * 10**6)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        nearcell.count(points, 2)
    assert list(nearcell.count([0, 1], 2)) == [1, 1]
