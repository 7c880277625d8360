"""What a study yields."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .runs import Results


class Finding(NamedTuple):
    what: str
    value: float
    most: float | None = None
    least: float | None = None
    cells: int | None = None  #: across the part, for a point of the convergence plot

    @property
    def passed(self) -> bool:
        below = self.most is None or abs(self.value) <= self.most
        return below and (self.least is None or self.value >= self.least)


Findings = Iterator[Finding]


def worst(errors: object) -> float:
    return float(np.abs(np.asarray(errors)).max())


def refined(what: str, errors: dict[int, float], bars: dict[int, float]) -> Findings:
    """`what` has a place for the number of cells."""
    for cells, error in errors.items():
        yield Finding(what.format(cells), error, bars.get(cells), cells=cells)


def orders(errors: dict[int, float]) -> Findings:
    """Each resolution is twice the one before."""
    for cells in list(errors)[1:]:
        order = np.log2(abs(errors[cells // 2] / errors[cells]))
        yield Finding(f"order from {cells // 2} to {cells} cells", order, least=1.9)


def target(results: Results) -> float:
    return float(results.summary["probes"]["target"])


def unbalanced_watts(results: Results) -> float:
    watts = list(results.summary["watts"].values())
    return float(abs(sum(watts)) / max(watts))
