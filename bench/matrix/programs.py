"""Contestants that run as programs of their own, and time themselves."""

import os
import shlex
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from .problem import Problem

BUILD = Path(__file__).resolve().parents[2] / "build"
COMMAND = BUILD / "nearcell"
THREADS = int(os.environ.get("OMP_NUM_THREADS", len(os.sched_getaffinity(0))))
WARM_UPS = 2

# Searches some times. Returns the entries of the result, and each search's seconds.
Runner = Callable[[int], tuple[int, list[float]]]


def runner(command: Callable[[int], list[str]], p: Problem) -> Runner:
    """Of a program that prints the entries and then the times. No repeats means a cold call."""

    def once(searches: int) -> tuple[int, list[float]]:
        time.sleep(0.02)  # until the threads of the contestant before have stopped spinning
        done = subprocess.run(command(searches), capture_output=True, text=True, check=True)
        entries, *seconds = done.stdout.split()
        return int(entries), list(map(float, seconds))

    def run(repeats: int) -> tuple[int, list[float]]:
        if p.first_call or not repeats:
            results = [once(1) for _ in range(min(max(repeats, 1), 5))]
            return results[0][0], [seconds[0] for _, seconds in results]
        entries, seconds = once(WARM_UPS + repeats)
        return entries, seconds[WARM_UPS:]

    return run


def timer_command(library: str, p: Problem, folder: Path) -> Callable[[int], list[str]]:
    """nearcell or nanoflann, through timer.c."""
    folder.mkdir()
    real = p.points.dtype
    kinds = {"points": real, "queries": real, "radii": real, "types": np.int32, "batch": np.int32}
    for name, dtype in (kinds | {"box": np.float64, "cutoffs": np.float64}).items():
        if (array := getattr(p, name)) is not None:
            array.astype(dtype).tofile(folder / name)
    words = [real.name, p.want, p.rule, p.sort and f"by_{p.sort}", p.half and "half"]
    words.append(p.exclude_coincident and "exclude_coincident")
    fixed = [p.points.shape[1], repr(p.radius), p.nearest, *filter(None, words)]
    start = BUILD / "nearcell_bench", library, folder
    return lambda searches: list(map(str, [*start, searches, *fixed]))


def compiled(library: str, p: Problem, folder: Path) -> Runner:
    return runner(timer_command(library, p, folder), p)


def outside(command: str, p: Problem, folder: Path, preferred: bool) -> Runner:
    """Another library, by the protocol in docs/performance.md."""
    folder.mkdir()

    def save(name: str, points: np.ndarray, *radii: np.ndarray) -> list[object]:
        flat = np.pad(points, ((0, 0), (0, 3 - points.shape[1]))).ravel()
        np.concatenate([flat, *radii]).astype(np.float32).tofile(folder / name)
        return [folder / name, len(points)]

    start = [
        *shlex.split(command),
        *save("points", p.points, *[] if p.radii is None else [p.radii]),
    ]
    start += [repr(p.radius) if p.radii is None else 0, THREADS]
    start.append("preferred" if preferred and not p.first_call else "given")
    end = [] if p.queries is None else save("queries", p.queries)
    run = runner(lambda searches: list(map(str, [*start, searches, *end])), p)

    def halved(repeats: int) -> tuple[int, list[float]]:
        entries, seconds = run(repeats)
        return entries // (1 + p.half), seconds

    return halved
