"""The fixed-capacity layer against brute force, in NumPy. test_jax.py holds JAX against that."""

import brute
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearcell
from nearcell import spatial

WORKED = [[0, 0, 0], [0.25, 0, 0], [0.5, 0, 0], [1.25, 0, 0], [0, 0.5, 0], [0, 0, 0]]


def test_the_worked_example():
    ids, mask, overflow = spatial.gather_pairs_within_radius(
        WORKED, [0, 0, 0], 0.5, 0.5, k_max=5, Bcap=6, dims=(4, 2, 2)
    )
    assert (ids[0].tolist(), mask[0].sum(), overflow) == ([1, 2, 4, 6, 6], 3, False)
    assert spatial.morton_encode_3d([3, 5, 7]) == 431


@given(st.integers(1, 21), st.integers(0, 99))
def test_morton_codes(bits, seed):
    xyz = np.random.default_rng(seed).integers(0, 2**bits, (20, 3))
    xyz[0] = 2**bits - 1
    codes = spatial.morton_encode_3d(xyz, bits)
    assert codes.tolist() == [brute.morton(*cell) for cell in xyz]
    assert (np.transpose(spatial.morton_decode_3d(codes, bits)) == xyz).all()


def cells_of(points, origin, size, dims):
    kind = points.dtype.type
    return np.floor((points - kind(origin)) / kind(size)).clip(0, np.subtract(dims, 1)).astype(int)


@given(brute.clouds([3]), st.sampled_from([1, 4, 1024]), st.sampled_from([0.1, 0.125, 0.7]))
def test_assignment(points, side, size):
    bins = spatial.assign_particles_to_bins(points, 1, side, box_center=[0.5] * 3)
    assert bins.tolist() == [brute.morton(*cell) for cell in cells_of(points, 0, 1 / side, side)]
    cells = spatial.assign_to_cells_linear(points, 0.1, size, (7, 3, 5))
    assert cells.tolist() == (cells_of(points, 0.1, size, (7, 3, 5)) @ [1, 7, 21]).tolist()


@given(st.integers(0, 200), st.integers(1, 12), st.integers(1, 30), st.integers(0, 99))
def test_filling_bins(count, bins, capacity, seed):
    random = np.random.default_rng(seed)
    ids, bin_of, order = (
        1000 * random.permutation(count) - 5000,
        random.integers(0, bins, count),
        random.permutation(count),
    )
    members, mask, overflow = spatial.fill_bins_exact(ids, bin_of, bins, capacity, -1)
    sizes = np.bincount(bin_of, minlength=bins)
    assert overflow == (sizes.max() > capacity)
    for k, row in enumerate(brute.unpad(members, mask, -1)):
        assert len(set(row) & set(ids[bin_of == k])) == len(row) == min(sizes[k], capacity)
    assert (spatial.fill_bins(ids[order], bin_of[order], bins, capacity, -1)[0] == members).all()


def test_an_overfull_bin_favours_no_id():
    members, _ = spatial.fill_bins(
        np.tile(np.arange(20), 4000), np.repeat(np.arange(4000), 20), 4000, 5
    )
    assert np.abs(np.bincount(members.ravel()) - 1000).max() < 4 * np.sqrt(4000 * 0.25 * 0.75)


def binned(points, side, capacity):
    bin_of = spatial.assign_particles_to_bins(points, 1, side, 0.5)
    members, mask = spatial.fill_bins(np.arange(len(points)), bin_of, side**3, capacity)
    by_cell = {
        cell: members[brute.morton(*cell)][mask[brute.morton(*cell)]]
        for cell in np.ndindex(side, side, side)
    }
    with_sentinel = np.vstack([points, np.full((1, 3), np.inf, points.dtype)])
    return (with_sentinel, members, mask, bin_of), (
        points,
        {c: ids for c, ids in by_cell.items() if len(ids)},
        cells_of(points, 0, 1 / side, side),
    )


@given(
    brute.clouds([3], 80),
    st.sampled_from([1, 2, 4]),
    st.integers(1, 40),
    st.sampled_from([1, 3, 5, 9]),
    st.integers(1, 50),
    st.integers(1, 90),
)
def test_candidates(points, side, capacity, width, per_bin, most):
    arrays, scene = binned(points, side, capacity)
    found = spatial.gather_candidates_with_stencil(*arrays, None, side, 0, most, per_bin, width)
    assert found[0].shape == (len(points), most)
    assert brute.unpad(*found, len(points)) == brute.candidates(*scene, width, per_bin, most)
    found = spatial.gather_candidates_from_bins(*arrays, None, side, 0, most, per_bin)
    assert brute.unpad(*found, len(points)) == brute.candidates(*scene, 3, per_bin, most)


@given(brute.clouds([3], 80), st.integers(1, 15), st.sampled_from([1, 18]), st.sampled_from([2, 5]))
def test_two_stencils(points, target, coarse, dense):
    arrays, scene = binned(points, 4, 30)
    widths = min(27 * coarse, 384), min(125 * dense, 512)
    first, second = (
        brute.candidates(*scene, 3, coarse, widths[0]),
        brute.candidates(*scene, 5, dense, widths[1]),
    )
    found = spatial.gather_candidates_two_stencil(*arrays, None, 4, 0, target, coarse, dense)
    assert found[0].shape[1] == max(widths)
    assert brute.unpad(*found, len(points)) == [
        a if len(a) >= 2 * target else b for a, b in zip(first, second, strict=True)
    ]
    found = spatial.approx_knn_candidates(
        *arrays, 4, K_target=target, use_two_stencil=False, K_bin_coarse=coarse
    )
    assert (found[0].shape[1], brute.unpad(*found, len(points))) == (widths[0], first)


def test_a_long_pool_of_candidates():
    arrays, scene = binned(np.random.default_rng(0).integers(0, 20, (700, 3)) / 20, 2, 200)
    found = spatial.gather_candidates_from_bins(*arrays, None, 2, 0, 600, 200)
    assert brute.unpad(*found, 700) == brute.candidates(*scene, 3, 200, 600)


@given(
    brute.clouds(),
    brute.radii,
    st.sampled_from([1, 1.5]),
    st.integers(-1, 1),
    st.sampled_from([None, -1, 0]),
    st.booleans(),
)
def test_pairs_and_their_flag(points, cutoff, widen, spare_width, spare_room, bounded):
    exact = brute.rows(points, cutoff, exclude_coincident=True)
    longest = max(map(len, exact), default=0)
    dims = (3, 2, 4)[: points.shape[1]] if bounded else None
    cells = cells_of(points, 0, cutoff * widen, dims or 10**6)
    fullest = np.unique(cells, axis=0, return_counts=True)[1].max(initial=0)
    k_max, capacity = (
        max(longest + spare_width, 1),
        None if spare_room is None else max(fullest + spare_room, 1),
    )
    ids, mask, overflow = spatial.gather_pairs_within_radius(
        points, 0, cutoff * widen, cutoff, k_max, capacity, dims
    )
    assert brute.unpad(ids, mask, len(points)) == [row[:k_max] for row in exact]
    assert overflow == (longest > k_max or fullest > (capacity or fullest))

    report = nearcell.audit(
        points, cutoff, k_max=k_max, Bcap=capacity, origin=0, cell_size=cutoff * widen, dims=dims
    )
    assert (report.overflow, report.k_max_needed, report.Bcap_needed) == (
        overflow,
        longest,
        fullest,
    )
    assert report.missing == sum(map(len, exact)) - mask.sum()


@given(brute.clouds(), brute.radii, st.booleans(), st.booleans())
def test_padded_radius(points, r, half, strict):
    exact = brute.rows(points, r, half=half, strict=strict)
    ids, mask, overflow = spatial.padded_radius(points, r, 12, half=half, strict=strict)
    assert brute.unpad(ids, mask, len(points)) == [row[:12] for row in exact]
    assert overflow == any(len(row) > 12 for row in exact)
    ids, mask, _ = spatial.padded_radius(points, r, 12, half=half, strict=strict, sort="index")
    assert brute.unpad(ids, mask, len(points)) == [sorted(row)[:12] for row in exact]


def test_rounding_and_range():
    straddling = np.float32([[0.49999997, 0, 0], [1, 0, 0]])
    assert spatial.gather_pairs_within_radius(straddling, 0, 0.5, 0.5, 1)[1].all()
    assert spatial.gather_pairs_within_radius(
        np.float32([[0, 0, 0], [3e21, 0, 0]]), 0, 4e21, 4e21, 1, 2
    )[1].all()


@given(brute.clouds(most=40), brute.radii, st.integers(0, 99), st.booleans())
def test_the_audit_of_any_rows(points, r, seed, include_coincident):
    random, count = np.random.default_rng(seed), len(points)
    ids, mask = random.integers(-1, count + 2, (count, 9)), random.random((count, 9)) < 0.8
    listed = {(i, j) for i in range(count) for j in ids[i][mask[i]]}
    rows = brute.rows(points, r, exclude_coincident=not include_coincident)
    exact = {(i, j) for i, row in enumerate(rows) for j in row}
    d = brute.distances(points)[np.triu_indices(count, 1)]
    report = nearcell.audit(
        points, r, ids, mask, include_coincident=include_coincident, threads=1 + seed % 3
    )
    assert report.recall == pytest.approx(len(exact & listed) / len(exact) if exact else 1)
    assert (report.false_positives, report.duplicates) == (
        len(listed - exact),
        mask.sum() - len(listed),
    )
    assert report.asymmetric_pairs == sum(
        0 <= j < count and (j, i) not in listed for i, j in listed
    )
    assert (report.pairs_on_cutoff, report.coincident_pairs) == (
        (d == d.dtype.type(r)).sum(),
        (d == 0).sum(),
    )
    assert report.overfull_rows == sum(len(row) > 9 for row in rows)


BAD = [
    (lambda s: s.morton_encode_3d([[1, 1024, 0]]), "more than 10 bits"),
    (lambda s: s.morton_encode_3d([[1, 2**32, 0]]), r"xyz\[0, 1\] does not fit 32 bits"),
    (lambda s: s.morton_decode_3d([-1]), "negative"),
    (lambda s: s.assign_particles_to_bins(WORKED, 1, 12), "power of two"),
    (lambda s: s.assign_particles_to_bins(WORKED, 1, 2048), "1 to 1024"),
    (lambda s: s.assign_particles_to_bins(WORKED, -1, 4), "L_box is -1"),
    (lambda s: s.assign_particles_to_bins([[0, 0, np.nan]], 1, 4), "point 0"),
    (lambda s: s.assign_to_cells_linear(WORKED, [0, 0], 1, (2, 2, 2)), "origin has shape"),
    (lambda s: s.assign_to_cells_linear(WORKED, 0, 1, (2000,) * 3), "number of cells"),
    (lambda s: s.fill_bins([0, 1], [0, 4], 4, 2), r"bin_of\[1\] is 4"),
    (lambda s: s.fill_bins([0, 1], [0, 2**32], 4, 2), r"bin_of\[1\]"),
    (lambda s: s.fill_bins([0, 2**40], [0, 0], 4, 2), "32 bits"),
    (lambda s: s.fill_bins([0, 1], [0], 4, 2), "shapes"),
    (lambda s: s.gather_pairs_within_radius(WORKED, 0, 0.4, 0.5, 5), "at least the cutoff"),
    (lambda s: s.gather_pairs_within_radius(WORKED, 0, 1, 1, 5, 0), "Bcap is 0"),
    (
        lambda s: s.gather_candidates_from_bins(WORKED, [[0]], [[True]], [0] * 6, 0, 1, 0, 4, 4),
        "sentinel",
    ),
    (
        lambda s: s.gather_candidates_from_bins(WORKED, [[5]], [[True]], [0] * 5, 0, 1, 0, 4, 4),
        "holds id 5",
    ),
    (
        lambda s: s.gather_candidates_with_stencil(
            WORKED, [[0]], [[True]], [0] * 5, 0, 1, 0, 4, 4, 2
        ),
        "odd",
    ),
]


@pytest.mark.parametrize("layer", ["nearcell.spatial", "nearcell.jax"])
@pytest.mark.parametrize(("call", "words"), BAD)
def test_bad_input(layer, call, words):
    with pytest.raises(ValueError, match=words):
        call(__import__(layer, fromlist=["_"]))


def test_a_mask_may_hold_any_bytes():
    mask = np.array([[255], [2]], np.uint8).view(bool)
    assert nearcell.audit([0, 1], 1, [[1], [0]], mask) == nearcell.audit([0, 1], 1, [[1], [0]])
