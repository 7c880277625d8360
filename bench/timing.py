"""What the benchmarks in Python share."""

import time
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Timer = Callable[[], float]


def timed(call: Callable[[], object], repeats: int = 1, warm_up: bool = False) -> Timer:
    """Each result is dropped before the next call, and on the clock."""

    def timer() -> float:
        if warm_up:
            call()
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        return (time.perf_counter() - start) / repeats

    return timer


def medians(timers: Sequence[Timer], turns: int) -> NDArray[np.float64]:
    """In turns, so that a noisy spell hits them all."""
    return np.asarray(np.median([[timer() for timer in timers] for _ in range(turns)], axis=0))


def row(*cells: str | float) -> None:
    """Of a Markdown table, with numbers to three digits."""
    texts = (c if isinstance(c, str) else f"{float(f'{c:.3g}'):g}" for c in cells)
    print("|", " | ".join(texts), "|", flush=True)


def uniform(count: int, neighbors: float) -> tuple[NDArray[np.float64], float]:
    """Shuffled points in the unit cube, and the radius that gives inner ones these neighbours."""
    return np.random.default_rng(1).random((count, 3)), (3 * neighbors / (4 * np.pi * count)) ** (
        1 / 3
    )
