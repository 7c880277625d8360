"""Times gather_pairs_within_radius under jit, beside the same in plain JAX; prints Markdown."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from timing import medians, row, timed, uniform

import nearcell
import nearcell.jax

K_MAX = 96


def plain_gather(
    pos: jax.Array, cutoff: float, side: int, capacity: int
) -> tuple[jax.Array, jax.Array]:
    """Fills a padded table of cells, gathers 27 of them for each point, and takes the nearest."""
    count, strides = len(pos), jnp.array([1, side + 2, (side + 2) ** 2])
    cell = (jnp.clip((pos / cutoff).astype(jnp.int32), 0, side - 1) + 1) @ strides
    order = jnp.argsort(cell)
    place = jnp.arange(count) - jnp.searchsorted(cell[order], cell[order])
    table = jnp.full(((side + 2) ** 3, capacity), count).at[cell[order], place].set(order)
    stencil = (np.indices((3, 3, 3)).reshape(3, -1).T - 1) @ strides
    others = table[cell[:, None] + stencil].reshape(count, -1)
    squares = ((pos[others] - pos[:, None]) ** 2).sum(axis=-1)
    near = (others < count) & (squares > 0) & (squares <= cutoff**2)
    scores, best = jax.lax.top_k(jnp.where(near, -squares, -jnp.inf), K_MAX)
    mask = scores > -jnp.inf
    return jnp.where(mask, jnp.take_along_axis(others, best, axis=1), count), mask


def race(count: int) -> None:
    points, r = uniform(count, 50)
    pos, side = jnp.asarray(points, jnp.float32), int(1 / r) + 1
    capacity = nearcell.audit(pos, r, origin=0).Bcap_needed  # the least, which suits the baseline
    ours = jax.jit(
        lambda x: nearcell.jax.gather_pairs_within_radius(x, 0, r, r, K_MAX, capacity, (side,) * 3)
    )
    theirs = jax.jit(partial(plain_gather, cutoff=r, side=side, capacity=capacity))
    _, mask, overflow = ours(pos)
    assert not overflow
    assert abs(theirs(pos)[1].sum() / mask.sum() - 1) < 1e-4
    # XLA frees the baseline's gigabyte after it has returned, and would do so on our clock.
    ms = 1e3 * medians(
        [
            timed(lambda: jax.block_until_ready(ours(pos)), 3, warm_up=True),
            timed(lambda: jax.block_until_ready(theirs(pos))),
        ],
        9,
    )
    row(f"{count:,}", f"{mask.sum() / count:.0f}", ms[0], ms[1], f"{ms[1] / ms[0]:.0f}x")


print("| Points | Neighbours | `nearcell.jax` | Plain JAX | Ratio |\n" + "|--:" * 5 + "|")
for size in 1000, 100_000:
    race(size)
