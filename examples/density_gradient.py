"""Differentiates an SPH density with jax.grad, and descends until the density is even."""

import jax
import jax.numpy as jnp
import numpy as np

import nearcell.jax

COUNT, H, K_MAX = 1000, 0.04, 64


def unevenness(positions: jax.Array) -> tuple[jax.Array, jax.Array]:
    # The rows are discrete, and have no gradient. The distances along them do.
    ids, mask, overflow = nearcell.jax.gather_pairs_within_radius(positions, 0, 2 * H, 2 * H, K_MAX)
    # An unused slot is given a harmless vector, as the root of 0 would make the gradient NaN.
    vectors = jnp.where(mask[..., None], positions[ids] - positions[:, None], 2 * H)
    q = jnp.linalg.norm(vectors, axis=-1) / H
    wendland = jnp.where(mask, (1 - q / 2) ** 4 * (2 * q + 1), 0)
    density = (1 + wendland.sum(axis=1)) * 7 / (4 * jnp.pi * H**2) / COUNT
    return jnp.mean((density - 1) ** 2), overflow


slope = jax.jit(jax.value_and_grad(unevenness, has_aux=True))
positions = jnp.asarray(np.random.default_rng(0).random((COUNT, 2)))
for step in range(61):
    (error, overflow), gradient = slope(positions)
    if overflow:
        raise SystemExit("a row is incomplete; raise K_MAX")
    if step % 20 == 0:
        print(f"step {step}: the density is off by {jnp.sqrt(error):.3f}")
    positions -= 0.3 * gradient
