"""The rows of the matrix. Each changes a thing or two about a base case."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import nearcell

from . import clouds
from .entrants import arguments
from .problem import Array, Problem

Case = tuple[str, Callable[[], Problem]]
BASE, MILLION = 200_000, 1_000_000


def scaled(p: Problem, factor: float) -> Problem:
    radii = None if p.radii is None else p.radii * p.radii.dtype.type(factor)
    cutoffs = None if p.cutoffs is None else p.cutoffs * factor
    return replace(p, radius=float(np.float32(p.radius * factor)), radii=radii, cutoffs=cutoffs)


def counts_of(p: Problem) -> Array:
    r, geometry = arguments(replace(p, half=False, sort=None))
    return nearcell.count(p.points, r, **geometry)


def with_width(p: Problem) -> Problem:
    return replace(p, width=int(counts_of(p).max()))


def fitted(p: Problem, neighbors: float) -> Problem:
    """With radii that give these neighbours on average."""
    for _ in range(100):
        shortfall = neighbors / (counts_of(p).mean() + 1e-3)
        if abs(shortfall - 1) < 0.005:
            break
        p = scaled(p, min(shortfall, 8) ** (1 / p.points.shape[1]))
    return p


def make(
    shape: clouds.Shape = clouds.uniform,
    count: int = BASE,
    neighbors: float = 40,
    dtype: type = np.float32,
    labels: Callable[[np.random.Generator, Array], dict[str, Any]] = lambda *_: {},
    **options: Any,
) -> Problem:
    random = np.random.default_rng(1)
    points: Array = shape(random, count).astype(dtype)
    p = Problem(points, **options | labels(random, points))
    if p.nearest:
        return replace(p, width=p.nearest)
    return with_width(p if p.radius < np.inf else fitted(bounded(p), neighbors))


def bounded(p: Problem) -> Problem:
    """With a first radius that is too small. Radii and cutoffs come as shares of it."""
    return scaled(replace(p, radius=1), 0.5 / len(p.points) ** 0.5)


def second_set(share: float, random: np.random.Generator, points: Array) -> dict[str, Any]:
    return {"queries": random.random((int(share * len(points)), 3), points.dtype)}


def far_set(random: np.random.Generator, points: Array) -> dict[str, Any]:
    return {"queries": 3 * clouds.sphere(random, len(points) // 10).astype(points.dtype)}


def random_radii(span: float, random: np.random.Generator, points: Array) -> dict[str, Any]:
    return {"radii": span ** -random.random(len(points), points.dtype)}


def graded_radii(_: np.random.Generator, points: Array) -> dict[str, Any]:
    """For a Plummer sphere, as adaptive SPH has them, up to a tenfold span."""
    return {"radii": np.minimum((1 + (points**2).sum(axis=1)) ** (5 / 6), 10) / 10}


def three_types(random: np.random.Generator, points: Array) -> dict[str, Any]:
    sizes = np.array([0.3, 0.4, 0.5])
    return {"types": random.integers(3, size=len(points)), "cutoffs": sizes + sizes[:, None]}


def molecules(_: np.random.Generator, points: Array) -> dict[str, Any]:
    return {"batch": np.arange(len(points)) // 50}


def tiling(read: Callable[[], tuple[Array, Array | None]], count: int, radius: float) -> Problem:
    points, box = clouds.tiled(*read(), count)
    return with_width(Problem(points, radius, box=box))


def case(name: str, *values: Any, **options: Any) -> Case:
    return name, partial(make, *values, **options)


def headline() -> Iterator[Case]:
    yield case("Uniform, a million", clouds.uniform, MILLION)
    yield case("Jittered lattice, a million", clouds.lattice, MILLION)
    yield case("Plummer sphere, a million", clouds.plummer, MILLION)
    yield case("Thin sheet, a million", clouds.sheet, MILLION)


def sizes() -> Iterator[Case]:
    for count in 100, 1000, 10_000, BASE:
        yield case(f"{count:,} points", count=count)
    yield case("Ten million, 12 neighbours", count=10 * MILLION, neighbors=12)
    for neighbors in 2, 10, 150, 500:
        yield case(f"{neighbors} neighbours", neighbors=neighbors)
    for count in 100, 3000:
        yield case(f"{count:,} points, 2 neighbours", count=count, neighbors=2)
    yield case("2D, 20 neighbours", clouds.square, neighbors=20)
    yield case("2D, 2 neighbours", clouds.square, neighbors=2)
    yield case("Double", dtype=np.float64)
    yield case("First call", first_call=True)
    yield case("First call, 1,000 points", count=1000, first_call=True)


def shapes() -> Iterator[Case]:
    yield case("Filaments", clouds.filaments)
    yield case("Shells", clouds.shells)
    yield case("Two clumps far apart", clouds.clumps)
    yield case("Tilted plane", clouds.tilted_plane)
    yield case("Heavy duplicates", clouds.duplicates)
    yield case("Far outliers", clouds.outliers)
    yield case("Exact lattice, pairs on the radius", clouds.exact_lattice, radius=2.0)
    for count in 64, 4096:
        yield f"Diamond, {count:,} atoms", partial(tiling, clouds.diamond, count, 5.0)
    files = {
        "Dam break": ("double_dam_break_frame_26_4732_particles.vtk", 0.1),
        "Bunny": ("bunny.ply", 0.0071),
        "Salt": ("nacl.lammpstrj", 5.0),
        "Triclinic molecules": ("extended.xyz", 5.0),
    }
    for name, (file, radius) in files.items() if "NEARCELL_CLOUDS" in os.environ else ():
        yield f"{name}, tiled", partial(tiling, partial(clouds.from_file, file), BASE, radius)


def options() -> Iterator[Case]:
    for want in "counts", "visits", "distances", "vectors":
        yield case(want.capitalize(), want=want)
    yield case("Padded rows", want="padded", sort="distance")
    yield case("Half list", half=True)
    yield case("Without coincident points", exclude_coincident=True)
    yield case("Sorted by index", sort="index")
    yield case("Sorted by distance", sort="distance")


def geometry() -> Iterator[Case]:
    yield case("Periodic", box=np.eye(3))
    yield case("Periodic, vectors", box=np.eye(3), want="vectors")
    yield case("Two sets", labels=partial(second_set, 1))
    yield case("Two sets, few queries", labels=partial(second_set, 0.01))
    for rule, span in ("max", 3), ("max", 10), ("sum", 3), ("query", 3):
        yield case(f"Radii 1:{span}, {rule}", labels=partial(random_radii, span), rule=rule)
    yield case("Graded radii, max", clouds.plummer, labels=graded_radii, rule="max")
    yield case("Three types", labels=three_types)
    yield case("Batch of molecules", neighbors=20, labels=molecules)


def nearest() -> Iterator[Case]:
    for k in 1, 16, 100:
        yield case(f"Nearest {k}", nearest=k)
    yield case("Nearest 8, 100 points", count=100, nearest=8)
    yield case("Nearest 8, 2D", clouds.square, nearest=8)
    yield case("Nearest 16, Plummer", clouds.plummer, nearest=16)
    yield case("Nearest 16, filaments", clouds.filaments, nearest=16)
    yield case("Nearest 16, periodic", nearest=16, box=np.eye(3))
    yield case("Nearest 1, two sets", nearest=1, labels=partial(second_set, 1))
    yield case("Nearest 16, few queries", nearest=16, labels=partial(second_set, 0.01))
    yield case("Nearest 16, far queries", nearest=16, labels=far_set)


GROUPS = headline, sizes, shapes, options, geometry, nearest
