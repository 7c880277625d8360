"""Times one problem: nearcell through each interface, and the peers that could take its place."""

import subprocess
import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import matscipy_neighbours  # noqa: F401 - or a first try would time its import
import numpy as np
import pykdtree.kdtree  # noqa: F401
import vesin  # noqa: F401
from scipy.spatial import cKDTree
from timing import timed

import nearcell

from . import entrants, peers, programs
from .entrants import Call
from .problem import Array, Problem
from .programs import Runner

SECONDS_A_ROUND = 0.1
HOPELESS = 3  # a peer that takes this many times the best on a first try runs no more
SLOW = 0.02  # seconds. A first try that takes longer needs no warming up
NANOFLANN = {"nearest", "queries", "distances", "sort distance", "sort index", "rule query"}


@dataclass
class Contestant:
    name: str
    run: Runner
    entries: int = 0
    first: float = np.inf
    seconds: list[float] = field(default_factory=list)

    def tried(self) -> "Contestant":
        self.entries, (self.first,) = self.run(0)
        return self

    @property
    def median(self) -> float:
        return float(np.median(self.seconds))


@dataclass(frozen=True)
class Cell:
    seconds: float
    peer: str
    ratio: float


def in_process(name: str, call: Call) -> Contestant:
    """A result is dropped before the next call, and on the clock."""

    def once() -> tuple[int, float]:
        start = time.perf_counter()
        count = call()
        counting = time.perf_counter()
        entries, counted = int(count()), time.perf_counter()
        del count
        return entries, time.perf_counter() - counted + counting - start

    def run(repeats: int) -> tuple[int, list[float]]:
        entries, cold = once()
        if cold > SLOW and not repeats or cold > 10 * SLOW:
            return entries, [cold]
        return entries, [timed(call)() for _ in range(max(repeats, 1))]

    return Contestant(name, run).tried()


def call_of(peer: peers.Peer, p: Problem) -> Call:
    return lambda: partial(int, peer(p)[0])


def hopeful(rivals: list[Contestant]) -> list[Contestant]:
    return [c for c in rivals if c.first <= HOPELESS * min(c.first for c in rivals)]


def arranged(p: Problem, ordered: bool) -> Problem:
    """Shuffled, or in the order of a k-d tree's leaves."""

    def order(points: Array) -> Array:
        if ordered:
            return np.asarray(cKDTree(points, balanced_tree=False).indices)
        return np.random.default_rng(2).permutation(len(points))

    p = p.reordered(order(p.points), None if p.queries is None else order(p.queries))
    return p if p.batch is None else p.reordered(np.argsort(p.batch, kind="stable"))


def preferred(p: Problem) -> Problem:
    """In the order that a C caller gets from a list."""
    if p.nearest or p.queries is not None:
        return p
    r, options = entrants.arguments(p)
    return p.reordered(nearcell.radius(p.points, r, **options)._order)


def native_peers(p: Problem, ordered: bool, outside: list[str], folder: Path) -> list[Contestant]:
    found = []
    if p.features <= NANOFLANN:
        found.append(Contestant("nanoflann", programs.compiled("nanoflann", p, folder / "tree")))
    for k, given in enumerate(outside if p.features <= {"queries", "rule max"} else ()):
        name, command = given.split("=", 1)
        found.append(Contestant(name, programs.outside(command, p, folder / str(k), ordered)))
    for contestant in found:
        try:
            contestant.tried()
        except subprocess.CalledProcessError:
            # An outside peer may refuse a cloud.
            if contestant.name == "nanoflann":
                raise
    return [c for c in found if c.first < np.inf]


def line_up(
    p: Problem, ordered: bool, interfaces: set[str], outside: list[str], folder: Path
) -> dict[str, list[Contestant]]:
    """For each interface that can ask this, nearcell and then its rivals."""
    able = {peer.__name__: peer for peer in peers.able(p)}
    callable_ = hopeful([in_process(name, call_of(peer, p)) for name, peer in able.items()])
    best = able[min(callable_, key=lambda c: c.first).name] if able else None
    lanes = {}
    if "C" in interfaces:
        ours = programs.compiled("nearcell", preferred(p) if ordered else p, folder / "ours")
        rivals = hopeful(native_peers(p, ordered, outside, folder) + callable_ * (not p.first_call))
        lanes["C"] = [Contestant("nearcell", ours).tried(), *rivals]
    if best is None or p.want == "visits":
        return lanes
    if "NumPy" in interfaces:
        lanes["NumPy"] = [in_process("nearcell", entrants.through_numpy(p)), *callable_]
    if p.first_call:
        return lanes
    if "JAX" in interfaces and p.want in ("indices", "padded"):
        calls = {"nearcell": entrants.through_jax(p), best.__name__: entrants.callback(best, p)}
        if len(p.points) <= 1000 and p.features <= {"nearest"}:
            calls["plain JAX"] = entrants.all_pairs(p)
        lanes["JAX"] = [in_process(name, call) for name, call in calls.items()]
    if "Command" in interfaces and p.want != "padded" and not p.features & {"types", "batch"}:
        lanes["Command"] = [
            in_process("nearcell", entrants.through_command(p, folder)),
            in_process(best.__name__, entrants.script(best, p, folder)),
        ]
    return lanes


def race(
    p: Problem, ordered: bool, interfaces: set[str], outside: list[str], folder: Path, rounds: int
) -> dict[str, Cell]:
    """The contestants take turns, so that a noisy spell hits them all."""
    lanes = line_up(arranged(p, ordered), ordered, interfaces, outside, folder)
    everyone = list({id(c): c for lane in lanes.values() for c in lane}.values())
    for c in everyone:
        # Peers round differently at the radius, but by no more than this.
        if abs(c.entries - everyone[0].entries) > 1e-3 * c.entries:
            raise RuntimeError(f"{c.name} found {c.entries} entries, not {everyone[0].entries}")
    for _ in range(rounds):
        for c in everyone:
            pace = c.median if c.seconds else c.first
            c.seconds += c.run(int(np.clip(SECONDS_A_ROUND / pace, 1, 2000)))[1]
    cells = {}
    for interface, (ours, *rivals) in lanes.items():
        fastest = min(rivals, key=lambda c: c.median)
        cells[interface] = Cell(ours.median, fastest.name, fastest.median / ours.median)
    return cells
