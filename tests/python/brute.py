"""The contract and the fixed-capacity layer, the slow way."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def distances(points, queries=None):
    squares = (points - (points if queries is None else queries)[:, None]) ** 2
    return np.sqrt(sum(squares[..., axis] for axis in range(points.shape[1])))


def rows(points, r, *, half=False, strict=False, exclude_coincident=False):
    """Nearest first, ties by index."""
    d, r = distances(points), points.dtype.type(r)
    near = (d < r if strict else d <= r) & ~np.eye(len(d), dtype=bool)
    near &= d > 0 if exclude_coincident else True
    near = np.triu(near) if half else near
    return [sorted(np.flatnonzero(near[i]), key=lambda j: (d[i, j], j)) for i in range(len(d))]


def unpad(ids, mask, sentinel):
    ids, mask = np.asarray(ids), np.asarray(mask)
    assert (ids.dtype, mask.dtype) == (np.int32, bool)
    assert (ids[~mask] == sentinel).all()
    assert (mask[:, :-1] >= mask[:, 1:]).all()
    return [list(row[used]) for row, used in zip(ids, mask, strict=True)]


def morton(x, y, z):
    return sum(
        (int(v) >> bit & 1) << 3 * bit + axis
        for axis, v in enumerate((x, y, z))
        for bit in range(21)
    )


def candidates(points, members, cells, width, per_bin, most):
    """`members` maps each bin's (x, y, z) to its ids, and `cells` has each point's."""
    d, found = distances(points), []
    for i, cell in enumerate(cells):
        pool = []
        for other, ids in members.items():
            if np.abs(np.subtract(other, cell)).max() <= width // 2:
                pool += sorted((d[i, j], j) for j in ids if j != i)[:per_bin]
        found.append([j for _, j in sorted(pool)[:most]])
    return found


@st.composite
def clouds(draw, dims=(1, 2, 3), most=150):
    """In about the unit cube: uniform, clustered, or on a lattice with ties and copies."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(0, most)), draw(st.sampled_from(dims))
    kinds = (
        random.uniform(-0.1, 1.1, shape),
        random.normal(0.5, 0.08, shape),
        random.integers(0, 9, shape) / 8,
    )
    return kinds[draw(st.integers(0, 2))].astype(draw(st.sampled_from([np.float32, np.float64])))


radii = st.sampled_from([0.05, 0.125, 0.25, 0.3, 2])
