"""`nearcell.spatial` for JAX: eagerly, and under `jit`, `vmap`, `scan` and `grad`, on the CPU.

Capacities and dims are static. Which points are neighbours has no derivative, so gradients flow
only through what is computed from the ids. Under `jit`, a bad value is an error at run time.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from . import _checks, _core, _fixed

_handler = _core.xla_handler()
if _handler is None:
    raise ImportError("nearcell was built without jaxlib; reinstall it now that JAX is there")
jax.ffi.register_ffi_target("nearcell", _handler, platform="cpu")


class _Jax(_fixed.Layer[jax.Array]):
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
        narrow = jnp.issubdtype(array.dtype, jnp.floating) and array.dtype.itemsize <= 4
        return _checks.as_columns(jnp.asarray(array, jnp.float32 if narrow else float), name)

    def _is_known(self, value: Any) -> bool:
        leaves = jax.tree.leaves(value) if isinstance(value, list | tuple) else [value]
        return not any(isinstance(leaf, jax.core.Tracer) for leaf in leaves)

    def _run(
        self, name: str, inputs: list[Any], outputs: list[_fixed.Shape], settings: list[int]
    ) -> tuple[jax.Array, ...]:
        shapes = [jax.ShapeDtypeStruct(*output) for output in outputs]
        if any(
            array.dtype != jax.dtypes.canonicalize_dtype(array.dtype) for array in inputs + shapes
        ):
            raise ValueError("Morton codes of more than 10 bits an axis need jax_enable_x64")
        arrays = [
            jax.lax.stop_gradient(a) if a.dtype.kind == "f" and not self._is_known(a) else a
            for a in inputs
        ]
        call = jax.ffi.ffi_call("nearcell", shapes, vmap_method="sequential")
        try:
            results = tuple(call(*arrays, operation=name, settings=np.array(settings, np.int64)))
            if self._is_known(results):
                results[0].block_until_ready()
        except jax.errors.JaxRuntimeError as error:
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
