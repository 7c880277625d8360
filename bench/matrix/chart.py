"""Draws the matrix that a Markdown file holds. Usage: python -m matrix.chart PAGE PICTURE"""

import re
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

page, picture = sys.argv[1:]
table = "| Case |" + Path(page).read_text().split("| Case |")[1].split("\n\n")[0]
header, _, *rows = (line[2:-2].split(" | ") for line in table.splitlines())
columns = header[1:]

figure = Figure(figsize=(8, 3.2), dpi=110, layout="constrained")
axes = figure.add_subplot(xscale="log")
for k in range(len(columns)):
    ratios = np.array([float(x) for row in rows for x in re.findall(r"([\d.]+)x", row[k + 1])])
    heights = k + np.random.default_rng(k).uniform(-0.25, 0.25, len(ratios))
    axes.scatter(ratios, heights, 14, np.where(ratios < 2, "C3", "C0"), alpha=0.7, linewidths=0)
    axes.vlines(np.median(ratios), k - 0.4, k + 0.4, "k")
axes.axvline(2, c="0.6", ls="--", lw=1)
ticks = [1, 2, 4, 10, 20, 50, 100]
axes.set_xticks(ticks, [f"{tick}x" for tick in ticks])
axes.set_yticks(range(len(columns)), columns)
axes.invert_yaxis()
axes.set_xlabel("Speed over the fastest peer. A dot is a case, and a bar the median")
axes.spines[["top", "right"]].set_visible(False)
figure.savefig(picture, metadata={"Software": None})
