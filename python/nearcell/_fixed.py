"""Bins and cells of fixed capacities, for NumPy and JAX. This checks shapes; C does the rest."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._base_layer import Array, Layer, Shape, padded_shapes
from ._checks import MOST, integer, positive

Dims = Sequence[int]


def _bins_per_dim(bins: int) -> int:
    bins = integer(bins, "Nbins_per_dim", 1, 1024)
    if bins & (bins - 1):
        raise ValueError(f"Nbins_per_dim is {bins}; it must be a power of two from 1 to 1024")
    return bins


def _dims(dims: Dims, dim: int) -> list[int]:
    if not isinstance(dims, list | tuple) and np.ndim(dims) != 1:
        raise TypeError(f"dims is {dims!r}; it must have a number for each axis")
    # Under jit, indexing even a constant array would trace it.
    numbers = dims if isinstance(dims, list | tuple) else np.asarray(dims)
    counts = [integer(count, "each of dims", 1, 2**62) for count in numbers]
    if len(counts) not in (dim, 3):
        raise ValueError(f"dims has {len(counts)} numbers, and the points are in {dim}D")
    return counts + [1] * (3 - len(counts))


class FixedLayer(Layer[Array]):
    """A layer that also has the functions of `grid.h`, which a GPU lacks."""

    def _numbers(self, points: Any, place: tuple[str, Any] | None, **lengths: Any) -> Any:
        """A place and some lengths, as one array in the points' precision."""
        values = [*lengths.values(), place and place[1]]
        xp = np if all(map(self._is_known, values)) else self.xp
        for name, value in lengths.items():
            if not self._is_known(value) and np.ndim(value):
                raise TypeError(f"{name} must be one number")
        parts = [
            xp.asarray(
                positive(value, name) if self._is_known(value) else value, points.dtype
            ).reshape(1)
            for name, value in lengths.items()
        ]
        if place:
            at = xp.asarray(place[1], points.dtype)
            if at.shape not in ((), points.shape[1:], (3,)):
                raise ValueError(
                    f"{place[0]} has shape {at.shape}; give one number, or one for each axis"
                )
            parts[:0] = [at, xp.zeros(3 - len(at), at.dtype)] if at.ndim else [xp.full(3, at)]
        return xp.concatenate(parts)

    def _pair_query(
        self,
        points: Any,
        origin: Any,
        cell_size: Any,
        cutoff: Any,
        Bcap: int | None,
        dims: Dims | None,
    ) -> tuple[Any, list[int]]:
        numbers = self._numbers(points, ("origin", origin), cell_size=cell_size, cutoff=cutoff)
        rounded = points.dtype.type
        if self._is_known([cell_size, cutoff]) and rounded(cell_size) < rounded(cutoff):
            raise ValueError(f"cell_size is {cell_size}; it must be at least the cutoff, {cutoff}")
        grid = [0, 0, 0] if dims is None else _dims(dims, points.shape[1])
        return numbers, [*grid, 0 if Bcap is None else integer(Bcap, "Bcap", 1)]

    def morton_encode_3d(self, xyz: Any, bits: int = 10) -> Array:
        """The Morton codes of [N, 3] integers: x takes bits 0, 3, 6 and so on, then y, then z.

        They are int32, or int64 if `bits` is from 11 to 21. A code is an ordering, not a distance.
        """
        bits = integer(bits, "bits", 1, 21)
        cells = self._integers(xyz, "xyz")
        if cells.shape[-1:] != (3,):
            raise ValueError(f"xyz has shape {cells.shape}; it must be (N, 3)")
        outputs: list[Shape] = [((cells.size // 3,), np.int32 if bits <= 10 else np.int64)]
        codes: Any = self._run("morton_encode", [cells.reshape(-1, 3)], outputs, [bits])[0]
        shaped: Array = codes.reshape(cells.shape[:-1])
        return shaped

    def morton_decode_3d(self, code: Any, bits: int = 10) -> tuple[Array, Array, Array]:
        """The x, y and z of Morton codes."""
        bits = integer(bits, "bits", 1, 21)
        codes = self._integers(code, "code", np.int32 if bits <= 10 else np.int64)
        axes: Any = self._run(
            "morton_decode", [codes.reshape(-1)], [((codes.size,), np.int32)] * 3, [bits]
        )
        x, y, z = (axis.reshape(codes.shape) for axis in axes)
        return x, y, z

    def assign_particles_to_bins(
        self, pos: Any, L_box: Any, Nbins_per_dim: int, box_center: Any = 0.0
    ) -> Array:
        """Each point's Morton bin, in a cube of side `L_box` about `box_center`.

        `Nbins_per_dim` is a power of two from 1 to 1024. Points outside go to the boundary bins.
        """
        points = self._points(pos, "pos")
        numbers = self._numbers(points, ("box_center", box_center), L_box=L_box)
        return self._run(
            "assign_to_bins",
            [points, numbers],
            [((len(points),), np.int32)],
            [_bins_per_dim(Nbins_per_dim)],
        )[0]

    def assign_to_cells_linear(self, pos: Any, origin: Any, cell_size: Any, dims: Dims) -> Array:
        """Each point's cell, `ix + nx * (iy + ny * iz)`. Those outside get the nearest cell."""
        points = self._points(pos, "pos")
        numbers = self._numbers(points, ("origin", origin), cell_size=cell_size)
        grid = _dims(dims, points.shape[1])
        integer(grid[0] * grid[1] * grid[2], "the number of cells", 1)
        outputs: list[Shape] = [((len(points),), np.int32)]
        return self._run("assign_to_cells", [points, numbers], outputs, grid)[0]

    def fill_bins_exact(
        self, particle_ids: Any, bin_of: Any, Nbins: int, Bcap: int, sentinel_N: int | None = None
    ) -> tuple[Array, Array, Array]:
        """`fill_bins`, and a flag that is true if any bin had more than `Bcap` members."""
        ids, bins = self._integers(particle_ids, "particle_ids"), self._integers(bin_of, "bin_of")
        if ids.ndim != 1 or ids.shape != bins.shape:
            raise ValueError(
                f"particle_ids and bin_of have shapes {ids.shape} and {bins.shape}, not both (N,)"
            )
        sentinel = len(ids) if sentinel_N is None else integer(sentinel_N, "sentinel_N", -MOST)
        outputs = padded_shapes(integer(Nbins, "Nbins", 1), integer(Bcap, "Bcap", 1))
        members, mask, overflow = self._run("fill_bins", [ids, bins], outputs, [sentinel])
        return members, mask, overflow

    def fill_bins(
        self, particle_ids: Any, bin_of: Any, Nbins: int, Bcap: int, sentinel_N: int | None = None
    ) -> tuple[Array, Array]:
        """The members of each bin and their mask, both [Nbins, Bcap].

        An overfull bin keeps members chosen by a hash of id and bin, whatever the input's order.
        Nothing says that it happened: use `fill_bins_exact` for that.
        """
        return self.fill_bins_exact(particle_ids, bin_of, Nbins, Bcap, sentinel_N)[:2]

    def _candidates(
        self,
        pos: Any,
        bin_members: Any,
        bin_mask: Any,
        bin_of: Any,
        Nbins_per_dim: int,
        stencil: list[int],
        fallback: Sequence[int] = (0, 0, 0, 0),
    ) -> tuple[Array, Array]:
        points, bins = self._points(pos, "pos"), self._integers(bin_of, "bin_of")
        members = self._integers(bin_members, "bin_members")
        mask = self._array(bin_mask, "bin_mask") != 0
        side = _bins_per_dim(Nbins_per_dim)
        if bins.ndim != 1 or len(points) != len(bins) + 1:
            raise ValueError(
                f"pos has {len(points)} rows and bin_of has shape {bins.shape}; "
                "pos needs one row more, for the sentinel"
            )
        if members.ndim != 2 or len(members) != side**3 or mask.shape != members.shape:
            raise ValueError(
                f"bin_members and bin_mask have shapes {members.shape} and {mask.shape}; "
                f"both must be ({side**3}, Bcap)"
            )
        outputs = padded_shapes(len(bins), max(stencil[2], fallback[3]))[:2]
        ids, used = self._run(
            "gather_candidates", [points, members, mask, bins], outputs, [side, *stencil, *fallback]
        )
        return ids, used

    def gather_candidates_with_stencil(
        self,
        pos: Any,
        bin_members: Any,
        bin_mask: Any,
        bin_of: Any,
        r_search: Any,
        Nbins_per_dim: int,
        dx: Any,
        Cand_max: int,
        K_bin: int,
        stencil_width: int = 3,
    ) -> tuple[Array, Array]:
        """Candidates and their mask, both [N, Cand_max], nearest first. They are not exact.

        Keeps the `K_bin` nearest of each bin in a stencil of odd width, then the `Cand_max` nearest
        of those. `pos` has N + 1 rows, the last for the sentinel. `r_search` and `dx` do nothing.
        """
        width = integer(stencil_width, "stencil_width", 1)
        if width % 2 == 0:
            raise ValueError(f"stencil_width is {width}; it must be odd")
        stencil = [width, integer(K_bin, "K_bin", 1), integer(Cand_max, "Cand_max", 1)]
        return self._candidates(pos, bin_members, bin_mask, bin_of, Nbins_per_dim, stencil)

    def gather_candidates_from_bins(
        self,
        pos: Any,
        bin_members: Any,
        bin_mask: Any,
        bin_of: Any,
        r_search: Any,
        Nbins_per_dim: int,
        dx: Any,
        Cand_max: int,
        K_bin: int,
    ) -> tuple[Array, Array]:
        """`gather_candidates_with_stencil`, with a width of 3."""
        return self.gather_candidates_with_stencil(
            pos, bin_members, bin_mask, bin_of, r_search, Nbins_per_dim, dx, Cand_max, K_bin
        )

    def approx_knn_candidates(
        self,
        pos: Any,
        bin_members: Any,
        bin_mask: Any,
        bin_of: Any,
        Nbins_per_dim: int,
        *,
        K_target: int,
        use_two_stencil: bool = True,
        K_bin_coarse: int = 18,
        K_bin_dense: int = 2,
    ) -> tuple[Array, Array]:
        """`gather_candidates_two_stencil`, or its first stage alone. It is a heuristic."""
        coarse = integer(K_bin_coarse, "K_bin_coarse", 1)
        dense = integer(K_bin_dense, "K_bin_dense", 1)
        wider = [2 * integer(K_target, "K_target", 1), 5, dense, min(125 * dense, 512)]
        return self._candidates(
            pos,
            bin_members,
            bin_mask,
            bin_of,
            Nbins_per_dim,
            [3, coarse, min(27 * coarse, 384)],
            wider if use_two_stencil else [0] * 4,
        )

    def gather_candidates_two_stencil(
        self,
        pos: Any,
        bin_members: Any,
        bin_mask: Any,
        bin_of: Any,
        r_search: Any,
        Nbins_per_dim: int,
        dx: Any,
        K_target: int,
        K_bin_coarse: int = 18,
        K_bin_dense: int = 2,
    ) -> tuple[Array, Array]:
        """Up to min(27 `K_bin_coarse`, 384) candidates from a stencil of width 3, and their mask.

        A point that gets fewer than 2 `K_target` uses a width of 5 instead, with up to
        min(125 `K_bin_dense`, 512). The rows are as wide as the larger.
        """
        return self.approx_knn_candidates(
            pos,
            bin_members,
            bin_mask,
            bin_of,
            Nbins_per_dim,
            K_target=K_target,
            K_bin_coarse=K_bin_coarse,
            K_bin_dense=K_bin_dense,
        )

    def gather_pairs_within_radius(
        self,
        pos: Any,
        origin: Any,
        cell_size: Any,
        cutoff: Any,
        k_max: int,
        Bcap: int | None = None,
        dims: Dims | None = None,
    ) -> tuple[Array, Array, Array]:
        """Exactly {j : 0 < distance <= cutoff}, nearest first: ids and mask [N, k_max], and a flag.

        The flag is true if a row needs more than `k_max`, or a cell more than `Bcap`. An overfull
        row keeps its nearest. Without `dims`, the grid reaches from `origin` to the last point.
        """
        points = self._points(pos, "pos")
        numbers, grid = self._pair_query(points, origin, cell_size, cutoff, Bcap, dims)
        ids, mask, overflow = self._run(
            "gather_pairs",
            [points, numbers],
            padded_shapes(len(points), integer(k_max, "k_max", 1)),
            grid,
        )
        return ids, mask, overflow
