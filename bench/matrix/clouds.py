"""The benchmark's clouds, from a fixed seed, in float64 and in any order."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator

from .problem import Array
from .programs import COMMAND

Shape = Callable[[Generator, int], Array]


def uniform(random: Generator, count: int) -> Array:
    return random.random((count, 3))


def square(random: Generator, count: int) -> Array:
    return random.random((count, 2))


def exact_lattice(_: Generator, count: int) -> Array:
    side = int(np.ceil(count ** (1 / 3) - 1e-9))
    return np.indices((side,) * 3).reshape(3, -1).T[:count].astype(float)


def lattice(random: Generator, count: int) -> Array:
    """Each coordinate moves by up to a quarter of the spacing."""
    return exact_lattice(random, count) + random.uniform(-0.25, 0.25, (count, 3))


def sphere(random: Generator, count: int) -> Array:
    directions = random.normal(size=(count, 3))
    return np.asarray(directions / np.linalg.norm(directions, axis=1)[:, None])


def plummer(random: Generator, count: int) -> Array:
    """With its halo, out to 120 scale radii."""
    mass = 0.9999 * random.random((count, 1))
    return np.asarray(sphere(random, count) / np.sqrt(mass ** (-2 / 3) - 1))


def sheet(random: Generator, count: int) -> Array:
    """About one radius thick."""
    return np.asarray(uniform(random, count) * [1, 1, 4 / count**0.5])


def tilted_plane(random: Generator, count: int) -> Array:
    return np.asarray(square(random, count) @ np.linalg.qr(random.normal(size=(3, 2)))[0].T)


def shells(random: Generator, count: int) -> Array:
    return sphere(random, count) * random.integers(1, 5, (count, 1))


def filaments(random: Generator, count: int) -> Array:
    """Fifty straight threads, each thinner than the radius."""
    ends = random.random((2, 50, 3))[:, random.integers(50, size=count)]
    along = ends[0] + random.random((count, 1)) * (ends[1] - ends[0])
    return np.asarray(along + random.normal(0, 50 / count, (count, 3)))


def clumps(random: Generator, count: int) -> Array:
    """Two, a thousand of their widths apart."""
    return random.normal(size=(count, 3)) + 1000 * random.integers(2, size=(count, 1))


def duplicates(random: Generator, count: int) -> Array:
    """Twenty copies of each position, on average."""
    return uniform(random, count // 20)[random.integers(count // 20, size=count)]


def outliers(random: Generator, count: int) -> Array:
    points = uniform(random, count)
    points[:10] = (points[:10] - 0.5) * 1e15
    return points


def diamond() -> tuple[Array, Array]:
    """Its cubic cell, in ångström."""
    faces = np.array([[0, 0, 0], [0, 2, 2], [2, 0, 2], [2, 2, 0]])
    return np.vstack([faces, faces + 1]) * 3.567 / 4, 3.567 * np.eye(3)


def from_file(name: str) -> tuple[Array, Array | None]:
    """A file in NEARCELL_CLOUDS and its box. The points are their vectors from the origin."""
    path = Path(os.environ["NEARCELL_CLOUDS"]) / name
    summary = json.loads(subprocess.check_output([COMMAND, "knn", path, "-k1", "--json"]))
    with tempfile.TemporaryDirectory() as folder:
        origin, found = Path(folder, "origin.npy"), Path(folder, "found.npy")
        np.save(origin, np.zeros((1, 3)))
        options = "--open", "--vectors", f"-k{summary['points']}", "-q", origin, "-o", found
        subprocess.check_output([COMMAND, "knn", path, *options])
        points = np.column_stack([np.load(found)[axis] for axis in ("dx", "dy", "dz")])
    return points, summary["box"] and np.array(summary["box"]["vectors"])


def tiled(points: Array, box: Array | None, count: int) -> tuple[Array, Array | None]:
    """To about `count` points. With no box, the tiles' bounds lie a twentieth apart."""
    side = max(round((count / len(points)) ** (1 / 3)), 1)
    steps = np.diag(1.05 * np.ptp(points, axis=0)) if box is None else box
    corners = np.indices((side,) * 3).reshape(3, -1).T @ steps
    return (corners[:, None] + points).reshape(-1, 3), None if box is None else side * box
