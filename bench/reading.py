"""Times the command's reading of text beside numpy.loadtxt; prints Markdown."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from matrix.programs import COMMAND
from timing import medians, row, timed, uniform


def race(name: str, path: Path, style: str, separator: str) -> None:
    np.savetxt(path, uniform(1_000_000, 1)[0], style, separator)

    def all_but_the_search() -> float:
        start = time.perf_counter()
        summary = subprocess.check_output([COMMAND, "neighbors", path, "-r0.01", "--json"])
        return time.perf_counter() - start - float(json.loads(summary)["search_seconds"])

    theirs = timed(lambda: np.loadtxt(path, delimiter=separator.strip() or None))
    ms = 1e3 * medians([all_but_the_search, theirs], 5)
    row(name, *ms, f"{ms[1] / ms[0]:.1f}x")


print("| A million rows | The command | `loadtxt` | Ratio |\n|---|--:|--:|--:|")
with tempfile.TemporaryDirectory() as folder:
    race("CSV, 6 digits", Path(folder, "short.csv"), "%.6f", ",")
    race("Columns, 19 digits", Path(folder, "long.txt"), "%.18e", " ")
