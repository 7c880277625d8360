import brute
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from test_fixed import WORKED

import nearcell.jax as nj
from nearcell import spatial


@pytest.fixture(autouse=True, params=[False, True])
def real(request):
    jax.config.update("jax_enable_x64", request.param)
    yield np.float64 if request.param else np.float32
    jax.config.update("jax_enable_x64", False)


def everything(layer, points, cutoff):
    """`points` has a last row for the sentinel."""
    bin_of = layer.assign_particles_to_bins(points[:-1], 1.0, 4, 0.5)
    xyz = layer.morton_decode_3d(bin_of)
    members, mask, overflow = layer.fill_bins_exact(np.arange(len(bin_of)), bin_of, 64, 4)
    bins = points, members, mask, bin_of
    return (
        xyz,
        members,
        overflow,
        layer.morton_encode_3d(jnp.stack(xyz, axis=1)),
        layer.assign_to_cells_linear(points, [0, 0.1, cutoff], cutoff, (3, 4, 5)),
        layer.gather_candidates_from_bins(*bins, cutoff, 4, 0.25, 20, 3),
        layer.approx_knn_candidates(*bins, 4, K_target=12),
        layer.gather_pairs_within_radius(points, 0, cutoff, cutoff, 16, 9, (4, 4, 4)),
        layer.padded_radius(points, cutoff, 16, half=True),
    )


@pytest.mark.parametrize(
    "transform",
    [
        lambda f, batch: jax.tree.map(lambda *parts: jnp.stack(parts), *map(f, *batch)),
        lambda f, batch: jax.tree.map(lambda *parts: jnp.stack(parts), *map(jax.jit(f), *batch)),
        lambda f, batch: jax.vmap(f)(*batch),
        lambda f, batch: jax.jit(jax.vmap(f))(*batch),
        lambda f, batch: jax.lax.scan(lambda _, item: (None, f(*item)), None, batch)[1],
    ],
    ids=["eager", "jit", "vmap", "jit of vmap", "scan"],
)
def test_every_function_is_numpys(real, transform):
    batch = np.random.default_rng(0).random((3, 150, 3)).astype(real), real([0.1, 0.25, 0.4])
    found = jax.tree.leaves(
        transform(lambda *item: everything(nj, *item), jax.tree.map(jnp.asarray, batch))
    )
    for k, item in enumerate(zip(*batch, strict=True)):
        for ours, theirs in zip(found, jax.tree.leaves(everything(spatial, *item)), strict=True):
            np.testing.assert_array_equal(np.asarray(ours[k]), theirs, strict=True)


@pytest.mark.parametrize(
    ("k_max", "capacity", "expected"), [(5, 6, False), (3, 3, False), (2, 6, True), (5, 2, True)]
)
def test_the_worked_example_and_its_flag_under_jit(k_max, capacity, expected):
    gather = jax.jit(nj.gather_pairs_within_radius, static_argnames=["k_max", "Bcap", "dims"])
    ids, mask, overflow = gather(
        jnp.array(WORKED), jnp.zeros(3), 0.5, 0.5, k_max=k_max, Bcap=capacity, dims=(4, 2, 2)
    )
    assert (ids[0][mask[0]].tolist(), overflow) == ([1, 2, 4][:k_max], expected)


def test_there_is_no_callback_into_python():
    program = (
        jax.jit(lambda x: nj.gather_pairs_within_radius(x, 0, 1, 1, 4))
        .lower(jnp.zeros((5, 3)))
        .as_text()
    )
    assert ("@nearcell" in program, "callback" in program) == (True, False)


def test_gradients_flow_around_the_search(real):
    points = np.random.default_rng(1).random((80, 3)).astype(real)

    def energy(x, cutoff):
        ids, mask, _ = nj.gather_pairs_within_radius(x, x.min(axis=0), cutoff, cutoff, 60)
        return jnp.sum(mask * ((x[ids] - x[:, None]) ** 2).sum(axis=-1))

    expected = [
        4 * (points[i] - points[row]).sum(axis=0) for i, row in enumerate(brute.rows(points, 0.3))
    ]
    for differentiate in jax.grad(energy), jax.jit(jax.grad(energy)), jax.jacfwd(energy):
        np.testing.assert_allclose(differentiate(points, 0.3), expected, atol=1e-4)


def test_errors_under_jit():
    with pytest.raises(ValueError, match="at least the cutoff"):
        jax.jit(lambda x: nj.gather_pairs_within_radius(x, x[0], 0.4, 0.5, 4)).lower(
            jnp.zeros((2, 3))
        )
    with pytest.raises(TypeError, match="static"):
        jax.jit(nj.padded_radius)(jnp.zeros((2, 3)), 1, 4)
    with pytest.raises((ValueError, jax.errors.JaxRuntimeError), match="point 1"):
        jax.block_until_ready(jax.jit(lambda x: nj.padded_radius(x, 1, 4))(jnp.array([0, np.nan])))
    with pytest.raises((ValueError, jax.errors.JaxRuntimeError), match="is 9"):
        jax.block_until_ready(jax.jit(lambda b: nj.fill_bins(b, b, 4, 2))(jnp.array([0, 9])))


def test_wide_codes_need_x64(real):
    if real == np.float32:
        with pytest.raises(ValueError, match="x64"):
            nj.morton_encode_3d([[0, 0, 2**20]], 21)
    else:
        assert nj.morton_encode_3d([[0, 0, 2**20]], 21).tolist() == [2**62]


def test_no_points():
    ids, _, overflow = jax.jit(lambda x: nj.gather_pairs_within_radius(x, 0, 1, 1, 4, 2))(
        jnp.zeros((0, 3))
    )
    assert (ids.shape, overflow) == ((0, 4), False)


def test_subnormal_distances_are_not_flushed_to_zero():
    points = np.array([0, 1e-41, 3e-41], np.float32)
    assert nj.knn(points, 1)[0].tolist() == [[1], [0], [1]]


def test_constants_of_jax_may_be_closed_over():
    r, dims = jnp.bfloat16(0.5), jnp.array([2])
    find = jax.jit(lambda x: nj.gather_pairs_within_radius(x, 0, r, r, 1, dims=dims)[0])
    assert find(np.array([0, 0.5, 2.0])).tolist() == [[1], [0], [3]]


def test_integers_that_float32_would_round_are_refused():
    with jax.enable_x64(False), pytest.raises(ValueError, match="too large for float32"):
        nj.padded_radius(np.array([2**24, 2**24 + 1]), 0.5, 1)


@pytest.mark.parametrize("layer", [spatial, nj])
def test_the_padded_searches_take_strict_and_threads(layer):
    line = [0.0, 1.0, 3.0]
    assert layer.knn(line, 1, max_radius=2)[0].tolist() == [[1], [0], [1]]
    assert layer.knn(line, 1, max_radius=2, strict=True)[0].tolist() == [[1], [0], [3]]
    assert layer.knn(line, 1, strict=True)[0].tolist() == [[1], [0], [1]]
    assert layer.padded_radius(line, 2, 1, strict=True, threads=1)[0].tolist() == [[1], [0], [3]]
