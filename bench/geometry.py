"""Times boxes, the nearest and batches from Python, beside their peers; prints Markdown."""

import copy
import sys
from collections.abc import Callable
from typing import Any

import matscipy_neighbours
import numpy as np
import vesin
from ase.build import bulk
from numpy.typing import NDArray
from pykdtree.kdtree import KDTree
from timing import medians, row, timed, uniform

import nearcell

MILLION = 1_000_000


def race(calls: list[Callable[[], Any]], size: int) -> NDArray[np.float64]:
    """Milliseconds."""
    turns = 5 if size > 10**5 else 15
    return 1e3 * medians([timed(call, max(4000 // size, 1)) for call in calls], turns)


def heading(*names: str) -> None:
    print("\n|", " | ".join(names), "|\n" + "|--:" * len(names) + "|")


def triples(points: Any, r: float, **geometry: Any) -> tuple[Any, ...]:
    found = nearcell.radius(points, r, **geometry)
    return *found.pairs(), found.shifts


def crystal(cells: int) -> None:
    atoms = bulk("C", cubic=True) * cells
    points, box, peer = (
        atoms.positions,
        atoms.cell.array,
        vesin.NeighborList(cutoff=5.0, full_list=True),
    )
    calls: list[Callable[[], Any]] = [
        lambda: triples(points, 5.0, box=box),
        lambda: peer.compute(points, box, True, "ijS"),
        lambda: matscipy_neighbours.neighbour_list(
            "ijS", positions=points, cell=box, pbc=atoms.pbc, cutoff=5.0
        ),
    ]
    assert len({len(call()[0]) for call in calls}) == 1
    ms = race(calls, len(points))
    row(f"{len(points):,}", *ms, f"{min(ms[1:]) / ms[0]:.1f}x")


def crystals() -> None:
    heading("Diamond atoms", "nearcell", "vesin", "matscipy-neighbours", "Ratio to the faster")
    for cells in 2, 3, 4, 8, 16, 32:
        crystal(cells)


def nearest(name: str, points: Any, k: int, queries: Any = None) -> None:
    asked, own = (points, 1) if queries is None else (queries, 0)
    calls: list[Callable[[], Any]] = [
        lambda: nearcell.knn(points, k, queries)[1],
        lambda: KDTree(points).query(asked, k + own)[0],
    ]
    np.testing.assert_allclose(calls[0]()[:, -1], calls[1]().reshape(len(asked), -1)[:, -1], 1e-12)
    ms = race(calls, len(points))
    row(name, str(k), *ms, f"{ms[1] / ms[0]:.1f}x")


def knn() -> None:
    heading("Points", "k", "`knn`", "pykdtree", "Ratio")
    random = np.random.default_rng(2)
    points, sphere = uniform(MILLION, 1)[0], random.normal(size=(MILLION, 3))
    sphere /= np.linalg.norm(sphere, axis=1)[:, None]
    plummer = sphere / np.sqrt(random.random((MILLION, 1)) ** (-2 / 3) - 1)
    nearest("uniform, shuffled", points, 16)
    nearest("Plummer, shuffled", plummer, 16)
    nearest("uniform, in Morton order", in_order(points), 16)
    nearest("uniform, two sets", points, 1, random.random((MILLION, 3)))
    nearest("a sphere's surface", sphere, 16)
    nearest("100,000 queries far outside", points, 16, 3 * sphere[:100_000])
    nearest("3,000 uniform", points[:3000], 16)


def in_order(points: Any) -> Any:
    return points[np.argsort(nearcell.spatial.morton_encode_3d((points * 1024).astype(int)))]


def skin(name: str, points: Any, r: float, **geometry: Any) -> None:
    """Measuring a Verlet list's entries is the least that any use of a skin must do."""
    search, verlet = nearcell.Search(r, **geometry), nearcell.radius(points, 1.1 * r, **geometry)
    calls: list[Callable[[], Any]] = [
        lambda: search.update(points),
        lambda: copy.copy(verlet).distances,
    ]
    ms = race(calls, len(points))
    row(f"`update`, {name}", ms[0], "rechecking a skin of 0.1 r", ms[1], f"{ms[1] / ms[0]:.1f}x")


def others() -> None:
    heading("Task", "nearcell", "Beside", "Its time", "Ratio")
    points, r = uniform(MILLION, 49)
    ms = race(
        [lambda: nearcell.radius(points, r, box=1), lambda: nearcell.radius(points, r)], MILLION
    )
    row("a periodic million", ms[0], "the open one", ms[1], f"costs {ms[0] / ms[1]:.2f}x")

    skin("an ordered million", in_order(points), r)
    for cells in 2, 3, 4, 8:
        diamond = bulk("C", cubic=True) * cells
        skin(f"{len(diamond):,} atoms of diamond", diamond.positions, 5.0, box=diamond.cell.array)

    molecules = 8.0 * np.random.default_rng(3).random((1000, 50, 3))
    atoms, batch = molecules.reshape(-1, 3), np.arange(50_000) // 50
    peer, box = vesin.NeighborList(cutoff=5.0, full_list=True), np.zeros((3, 3))
    calls: list[Callable[[], Any]] = [
        lambda: nearcell.radius(atoms, 5.0, batch=batch).pairs(),
        lambda: [peer.compute(molecule, box, False, "ij") for molecule in molecules],
    ]
    assert len(calls[0]()[0]) == sum(len(i) for i, _ in calls[1]())
    ms = race(calls, len(atoms))
    row("1,000 molecules of 50 atoms", ms[0], "a loop over vesin", ms[1], f"{ms[1] / ms[0]:.1f}x")


for table in crystals, knn, others:
    if table.__name__ in sys.argv or len(sys.argv) == 1:
        table()
