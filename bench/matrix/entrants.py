"""nearcell through NumPy, JAX and the command, and what stands in for it in the last two."""

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import nearcell
import nearcell.jax

from .peers import Peer
from .problem import Array, Problem
from .programs import COMMAND

# Searches once, and returns a function that counts the entries, off the clock.
Call = Callable[[], Callable[[], Any]]

jax.config.update("jax_enable_x64", True)


def arguments(p: Problem) -> tuple[Any, dict[str, Any]]:
    """The radius and the keywords."""
    r = p.radii if p.radii is not None else p.radius if p.cutoffs is None else p.cutoffs
    names = "queries", "box", "types", "batch", "sort"
    given = {name: getattr(p, name) for name in names if getattr(p, name) is not None}
    given |= {name: True for name in ("half", "exclude_coincident") if getattr(p, name)}
    return r, given | ({} if p.radii is None else {"rule": p.rule})


def through_numpy(p: Problem) -> Call:
    r, options = arguments(p)
    if p.nearest:
        return lambda: nearcell.knn(p.points, p.nearest, **options)[0].ravel().__len__
    if p.want == "counts":
        return lambda: nearcell.count(p.points, r, **options).sum
    if p.want == "padded":
        return lambda: nearcell.spatial.padded_radius(p.points, r, p.width, **options)[1].sum
    search = nearcell.Search(r, **options)

    def call() -> Callable[[], int]:
        found = nearcell.radius(p.points, r, **options) if p.first_call else search.update(p.points)
        getattr(found, p.want)
        getattr(found, "indices" if p.box is None else "shifts")
        return found.indices.__len__

    return call


def jitted(function: Callable[[Any], Any], p: Problem, count: Callable[[Any], Any]) -> Call:
    compiled, points = jax.jit(function), jnp.asarray(p.points)

    def call() -> Callable[[], Any]:
        result = jax.block_until_ready(compiled(points))
        return lambda: count(result)

    call()
    return call


def through_jax(p: Problem) -> Call:
    """Rows are as wide as the longest."""
    r, options = arguments(p)
    if p.nearest:
        return jitted(lambda x: nearcell.jax.knn(x, p.nearest, **options), p, lambda f: f[0].size)
    options |= {"sort": p.sort, "shifts": p.box is not None}
    return jitted(
        lambda x: nearcell.jax.padded_radius(x, r, p.width, **options), p, lambda f: f[1].sum()
    )


def callback(peer: Peer, p: Problem) -> Call:
    """A peer under `jit`. It returns rows of the right shape, but is spared filling them."""
    shape = len(p.rows), p.width

    def search(points: Array) -> tuple[Any, Array]:
        entries = peer(replace(p, points=np.asarray(points)))[0]
        return np.int32(entries), np.zeros(shape, np.int32)

    results = np.int32(0), jax.ShapeDtypeStruct(shape, np.int32)
    return jitted(lambda x: jax.pure_callback(search, results, x), p, lambda f: f[0])


def all_pairs(p: Problem) -> Call:
    """Plain JAX, which is at its best on few points."""

    def rows(x: jax.Array) -> Any:
        squares = ((x[:, None] - x) ** 2).sum(axis=-1) + jnp.diag(jnp.full(len(x), jnp.inf))
        scores, ids = jax.lax.top_k(-squares, p.width)
        return ids, -scores <= p.radius**2

    return jitted(rows, p, lambda f: f[1].sum())


def write_tables(p: Problem, folder: Path) -> None:
    for name, columns in ("points", [p.points, p.radii]), ("queries", [p.queries]):
        if columns[0] is not None:
            table = np.column_stack([column for column in columns if column is not None])
            header = ",".join("xyz"[: p.points.shape[1]] + "r" * (p.radii is not None))
            np.savetxt(folder / f"{name}.csv", table, "%.9g", ",", header=header, comments="")


def program(words: list[Any], entries: Callable[[bytes], int]) -> Call:
    def call() -> Callable[[], int]:
        output = subprocess.check_output(list(map(str, words)))
        return lambda: entries(output)

    return call


def through_command(p: Problem, folder: Path) -> Call:
    """From CSV to .npy."""
    write_tables(p, folder)
    words: list[Any] = [COMMAND, "knn" if p.nearest else "neighbors", folder / "points.csv"]
    if p.radii is not None:
        words += ["--radius-column", "r", "--rule", p.rule]
    else:
        words += ["-k", p.nearest] if p.nearest else ["-r", p.radius]
    words += ["--queries", folder / "queries.csv"] * (p.queries is not None)
    words += [] if p.box is None else ["--box=" + ",".join(map(str, p.box.ravel()))]
    words += ["--sort", p.sort] * bool(p.sort) + ["--half"] * p.half
    words += ["--exclude-coincident"] * p.exclude_coincident
    words += [f"--{p.want}"] * (p.want in ("distances", "vectors"))
    words += ["-o", folder / "ours.npy"] * (p.want != "counts")
    return program([*words, "--json"], lambda output: int(json.loads(output)["pairs"]))


def script(peer: Peer, p: Problem, folder: Path) -> Call:
    """Reads the tables that `through_command` has written."""
    settings = folder / "problem.pickle"
    settings.write_bytes(pickle.dumps(replace(p, points=p.points[:0], queries=None, radii=None)))
    files = [settings, folder / "points.csv", folder / "theirs.npy"]
    files += [folder / "queries.csv"] * (p.queries is not None)
    os.environ["PYTHONPATH"] = str(Path(__file__).resolve().parents[1])
    return program([sys.executable, "-m", "matrix.peers", peer.__name__, *files], int)
