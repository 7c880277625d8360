"""The peers that Python can call. Each takes a problem, solves it and returns its entries.

Where a peer has no such option, it may do less: a full list passes for a half one, and a half one
for a full one. As a program, this is the script that a user would write in place of the command.
"""

import pickle
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .problem import Array, Problem

Result = tuple[int, list[Array]]
Peer = Callable[[Problem], Result]
HAIR = 1 + 1e-9  # for those that leave out pairs on the radius


def nearest_result(p: Problem, distances: Array, ids: Array) -> Result:
    return ids.size - p.selves, [ids, distances]


def scipy(p: Problem) -> Result:
    from scipy.spatial import cKDTree

    period = None if p.box is None else p.box.diagonal()
    build: Any = lambda x: cKDTree(x, balanced_tree=False, boxsize=period)  # noqa: E731
    tree = build(p.points)
    if p.nearest:
        return nearest_result(p, *tree.query(p.rows, p.nearest + bool(p.selves), workers=-1))
    if p.queries is not None:
        found = build(p.queries).sparse_distance_matrix(tree, p.radius, output_type="ndarray")
        return len(found), [found]
    if p.radii is not None:
        rows = tree.query_ball_point(p.points, p.radii, workers=-1, return_sorted=False)
        return sum(map(len, rows)) - p.selves, [rows]
    pairs = tree.query_pairs(p.radius, output_type="ndarray")
    if p.sort:
        from scipy.sparse import csr_array

        upper = csr_array((np.ones(len(pairs), bool), pairs.T), (len(p.points),) * 2)
        both = upper + upper.T
        return both.nnz, [both.indptr, both.indices]
    return len(pairs) * (2 - p.half), [pairs]


def pykdtree(p: Problem) -> Result:
    from pykdtree.kdtree import KDTree

    tree = KDTree(p.points)
    if p.nearest:
        return nearest_result(p, *tree.query(p.rows, p.nearest + bool(p.selves)))
    ids = tree.query(p.rows, p.width + 1, distance_upper_bound=p.radius)[1]
    return int(np.count_nonzero(ids < len(p.points))) - p.selves, [ids]


def letters(p: Problem) -> str:
    return "ij" + "S" * (p.box is not None) + {"distances": "d", "vectors": "D"}.get(p.want, "")


def in_3d(points: Array) -> Array:
    return points if points.shape[1] == 3 else np.pad(points, ((0, 0), (0, 1)))


def vesin(p: Problem) -> Result:
    from vesin import NeighborList

    box = np.asarray(np.zeros((3, 3)) if p.box is None else p.box, p.points.dtype)
    if p.radii is not None:
        peer = NeighborList(cutoff=p.radii.max(), full_list=False)
        i, j, d = peer.compute(p.points, box, False, "ijd", copy=False)
        kept = d <= np.maximum(p.radii[i], p.radii[j])
        return 2 * int(kept.sum()), [i[kept], j[kept]]
    # A half list is its faster mode, but with a box or measures, users want both directions.
    full = not p.half and bool(p.features - {"batch"})
    peer = NeighborList(cutoff=HAIR * p.radius, full_list=full)
    parts = [p.points]
    if p.batch is not None:
        parts = np.split(p.points[np.argsort(p.batch)], np.bincount(p.batch).cumsum()[:-1])
    found = [peer.compute(in_3d(part), box, p.box is not None, letters(p)) for part in parts]
    return sum(len(f[0]) for f in found) * (1 if full or p.half else 2), found[0]


def matscipy(p: Problem) -> Result:
    from matscipy_neighbours import neighbour_list

    cutoff: Any = HAIR * p.radius if p.radii is None else p.radii.astype(float)
    if p.cutoffs is not None:
        cutoff = {(a + 1, b + 1): r for (a, b), r in np.ndenumerate(p.cutoffs)}
    found = neighbour_list(
        letters(p),
        positions=in_3d(p.points),
        cutoff=cutoff,
        numbers=None if p.types is None else p.types + 1,
        **{} if p.box is None else {"cell": p.box, "pbc": [True] * 3},
    )
    return len(found[0]) // (1 + p.half), list(found)


def able(p: Problem) -> list[Peer]:
    """Those that can answer. Dense grids of cells cannot take a cloud that is mostly void."""
    features = p.features
    cells = bool(
        (np.ptp(p.points, axis=0).astype(float) / p.radius).prod() < 100 * len(p.points) + 1e4
    )
    wraps = p.box is None or (
        not np.triu(p.box, 1).any() and not np.tril(p.box, -1).any() and p.nearest > 0
    )
    measures = {"box", "distances", "vectors"}
    options: list[tuple[Peer, bool]] = [
        (scipy, wraps and features <= {"nearest", "queries", "box", "rule query", "sort index"}),
        (pykdtree, p.box is None and (p.nearest > 0 or p.sort == "distance")),
        (vesin, cells and features <= measures | {"batch", "rule max"}),
        (matscipy, cells and features <= measures | {"types", "rule sum"}),
    ]
    return [peer for peer, can in options if can]


if __name__ == "__main__":
    name, settings, source, target, *second = sys.argv[1:]
    with open(settings, "rb") as file:
        problem: Problem = pickle.load(file)
    table, *others = (np.loadtxt(path, delimiter=",", skiprows=1) for path in [source, *second])
    dim = problem.points.shape[1]
    problem = replace(
        problem,
        points=np.ascontiguousarray(table[:, :dim]),
        radii=table[:, dim] if table.shape[1] > dim else None,
        queries=others[0] if others else None,
    )
    entries, arrays = globals()[name](problem)
    with open(target, "wb") as output:
        for array in arrays if problem.want != "counts" else ():
            np.save(output, np.concatenate(array) if array.dtype == object else array)
    print(entries)
