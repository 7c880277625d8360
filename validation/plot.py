"""Draws how the errors fall with the spacing."""

from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from .findings import Finding


def draw(studies: dict[str, list[Finding]], path: Path) -> None:
    series = {name: [f for f in found if f.cells] for name, found in studies.items()}
    series = {name: found for name, found in series.items() if found}
    figure = Figure(figsize=(9, 2.4 * -(-len(series) // 3)), layout="constrained")
    for number, (name, found) in enumerate(series.items(), 1):
        axes = figure.add_subplot(-(-len(series) // 3), 3, number)
        cells, errors = np.array([(f.cells, abs(f.value)) for f in found]).T
        axes.loglog(cells, errors[0] * (cells[0] / cells) ** 2, "--", c="0.6", label="second order")
        axes.loglog(cells, errors, "o-", label="error")
        bars = [(f.cells, f.most) for f in found if f.most]
        axes.plot(*zip(*bars, strict=True), "_", c="C3", ms=16, mew=2, label="bar")
        axes.set_xticks(cells, [f"{count:.0f}" for count in cells])
        axes.set_xticks([], minor=True)
        low, high = np.log10(axes.get_ylim())
        axes.set_ylim(10 ** np.floor(low), 10 ** np.ceil(high))  # so that it has labels
        axes.tick_params(axis="y", which="minor", labelleft=False)
        axes.set(
            title=name, xlabel="cells", ylabel="K" if found[0].what.endswith("K") else "relative"
        )
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "nearcell"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
