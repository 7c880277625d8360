"""The peak memory of a search in C, and how far its time is from memory's; prints Markdown."""

import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from matrix import cases, clouds, programs, race
from timing import medians, row, timed


def measure(name: str, shape: clouds.Shape, neighbors: int, folder: Path) -> None:
    p = race.preferred(cases.make(shape, cases.MILLION, neighbors))
    command = programs.timer_command("nearcell", p, folder)
    done = subprocess.run(["time", "-f%M", *command(1)], capture_output=True, check=True)
    entries, peak = int(done.stdout.split()[0]), 1024 * int(done.stderr) - p.points.nbytes
    parts = np.array_split(np.ones(entries, np.int32), programs.THREADS)
    with ThreadPoolExecutor(programs.THREADS) as pool:
        fill = timed(lambda: list(pool.map(lambda part: part.fill(0), parts)), 3, warm_up=True)
        search = programs.runner(command, p)
        ms = 1e3 * medians([lambda: float(np.median(search(3)[1])), fill], 5)
    row(name, neighbors, peak / 1e6, (peak - 4 * entries) / len(p.points), *ms, ms[0] / ms[1])


print("| Cloud | Neighbours | Peak, MB | Bytes a point, besides 4 an entry | Search, ms ", end="")
print("| Writing the entries alone, ms | Ratio |\n|---" + "|--:" * 6 + "|")
for subject in [
    ("Uniform", clouds.uniform, 2),
    ("Uniform", clouds.uniform, 40),
    ("Uniform", clouds.uniform, 500),
    ("Plummer", clouds.plummer, 40),
]:
    with tempfile.TemporaryDirectory() as scratch:
        measure(*subject, Path(scratch, "problem"))
