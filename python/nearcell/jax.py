"""`nearcell.spatial` for JAX: eagerly, and under `jit`, `vmap`, `scan` and `grad`.

Capacities and dims are static. Which points are neighbours has no derivative, so gradients flow
only through what is computed from the ids, and through the distances of `knn`. Under `jit`, a bad
value is an error at run time. On a GPU there is only `padded_radius`, which flags a bad value.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from . import _checks, _core
from ._base_layer import Shape
from ._fixed import FixedLayer
from ._gpu import gpu_of
from ._question import Question

_handler = _core.xla_handler()
if _handler is None:
    raise ImportError("nearcell was built without jaxlib; reinstall it now that JAX is there")
jax.ffi.register_ffi_target("nearcell", _handler, platform="cpu")
jax.ffi.register_ffi_target("nearcell", _core.xla_handler(True), platform="CUDA")


def _has_x64() -> bool:
    return bool(jax.dtypes.canonicalize_dtype(np.float64) == np.float64)


def _cell_vectors(question: Question) -> jax.Array:
    """A matrix for each row, or one for all. The vector of an open axis may be anything."""
    dim = question.rows.shape[1]
    question.spell_out_boxes()
    cells: jax.Array = question.boxes.reshape(-1, dim, dim)
    if question.periodic is not None:
        cells = jnp.where(question.periodic[:, :, None], cells, 0)
    return cells[question.labels[0]] if question.box_each else cells


@jax.custom_jvp
def _differentiable(distances: Any, ids: Any, rows: Any, points: Any, moves: Any) -> Any:
    return distances


@_differentiable.defjvp
def _derivative(values: Any, tangents: Any) -> tuple[Any, Any]:
    distances, ids, rows, points, moves = values

    def vectors(rows: Any, points: Any, cells: Any) -> Any:
        plain = jnp.take(points, ids, axis=0, mode="clip") - rows[:, None]
        return plain + moves[1].astype(plain.dtype) @ cells if moves else plain

    cell_change = tangents[4][0] if moves else None
    v, change = jax.jvp(
        vectors, (rows, points, moves[0] if moves else None), (*tangents[2:4], cell_change)
    )
    # A distance of 0 or infinity has no slope.
    lengths = _differentiable(*values)
    usable = (distances > 0) & (distances < jnp.inf)
    units = jnp.where(usable[..., None], v / jnp.where(usable, lengths, 1)[..., None], 0)
    return lengths, (units * change).sum(axis=-1)


class _Jax(FixedLayer[jax.Array]):
    xp = jnp

    def _array(self, values: Any, name: str) -> Any:
        on_host = self._is_known(values) and not isinstance(values, jax.Array)
        return _checks.plain(values, name) if on_host else jnp.asarray(values)

    def _points(self, points: Any, name: str) -> Any:
        array = self._array(points, name)
        if jnp.issubdtype(array.dtype, jnp.complexfloating) or not jnp.issubdtype(
            array.dtype, jnp.number
        ):
            raise TypeError(f"{name} must be real numbers, not {array.dtype}")
        if array.dtype.kind in "iu" and not _has_x64():
            if not self._is_known(array):
                raise TypeError(f"{name} are traced integers, which float32 may round; cast them")
            if np.abs(np.asarray(array, float)).max(initial=0) > 2**24:
                raise ValueError(f"{name} has integers too large for float32; set jax_enable_x64")
        narrow = jnp.issubdtype(array.dtype, jnp.floating) and array.dtype.itemsize <= 4
        return _checks.as_columns(jnp.asarray(array, jnp.float32 if narrow else float), name)

    def _is_known(self, value: Any) -> bool:
        leaves = jax.tree.leaves(value) if isinstance(value, list | tuple) else [value]
        return not any(isinstance(leaf, jax.core.Tracer) for leaf in leaves)

    def _packed(self, array: Any, dtype: Any) -> Any:
        return jnp.array(array, dtype)

    def _lay_out(self, question: Question) -> None:
        """The platform is chosen after tracing, and the CPU takes the GPU's form too."""
        if question.radius is not None:
            with np.errstate(over="ignore"):
                question.radius = question.radius.astype(question.rows.dtype)
        if question.boxes is not None:
            question.spell_out_boxes()

    def _nearest(
        self,
        question: Question,
        k: int,
        max_radius: Any,
        shifts: bool,
        strict: bool,
        threads: int | None,
        index: Any = None,
    ) -> tuple[jax.Array, ...]:
        boxed = question.boxes is not None
        ids, distances, *images = super()._nearest(
            question, k, max_radius, shifts or boxed, strict, threads
        )
        if len(question.points):
            moves = (_cell_vectors(question), images[0]) if boxed else None
            distances = _differentiable(distances, ids, question.rows, question.points, moves)
        return (ids, distances, *images) if shifts else (ids, distances)

    def _run(
        self,
        name: str,
        inputs: Sequence[Any],
        outputs: list[Shape],
        settings: Sequence[int],
        index: Any = None,
    ) -> tuple[jax.Array, ...]:
        shapes = [jax.ShapeDtypeStruct(*output) for output in outputs]
        if name.startswith("morton") and settings[0] > 10 and not _has_x64():
            raise ValueError("Morton codes of more than 10 bits an axis need jax_enable_x64")
        arrays = [
            jax.lax.stop_gradient(a) if a.dtype.kind == "f" and not self._is_known(a) else a
            for a in inputs
        ]
        call = jax.ffi.ffi_call("nearcell", shapes, vmap_method="sequential")
        try:
            results = tuple(call(*arrays, operation=name, settings=np.array(settings, np.int64)))
            if self._is_known(results) and not (name == "search_padded" and gpu_of(results[2])):
                results[0].block_until_ready()
        except (jax.errors.JaxRuntimeError, ValueError) as error:
            # An eager call raises what NumPy's would.
            if "INVALID_ARGUMENT: " not in str(error):
                raise
            raise ValueError(str(error).split("INVALID_ARGUMENT: ")[-1]) from None
        return results


_layer = _Jax()
morton_encode_3d = _layer.morton_encode_3d
morton_decode_3d = _layer.morton_decode_3d
assign_particles_to_bins = _layer.assign_particles_to_bins
assign_to_cells_linear = _layer.assign_to_cells_linear
fill_bins = _layer.fill_bins
fill_bins_exact = _layer.fill_bins_exact
gather_candidates_with_stencil = _layer.gather_candidates_with_stencil
gather_candidates_from_bins = _layer.gather_candidates_from_bins
gather_candidates_two_stencil = _layer.gather_candidates_two_stencil
approx_knn_candidates = _layer.approx_knn_candidates
gather_pairs_within_radius = _layer.gather_pairs_within_radius
padded_radius = _layer.padded_radius
knn = _layer.knn
