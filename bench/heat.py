"""Times the heat solver beside the same operator as a SciPy CSR matrix; prints Markdown."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from heat_process import BUILD, ROOT, Process
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array
from scipy.spatial import cKDTree
from timing import medians, row

SPACING = 0.005
MATERIAL = {"density": 2830, "specific_heat": 850, "conductivity": 157}
STEP = 0.01
TURNS = 9

Array = NDArray[np.float64]


def lattice(side: int, jitter: float = 0) -> Array:
    """In spacings, with x running fastest."""
    sites = np.indices((side,) * 3).reshape(3, -1).T[:, ::-1] + 0.5
    return np.asarray(sites + np.random.default_rng(1).uniform(-jitter, jitter, sites.shape))


def baseline(points: Array) -> Any:
    """The matrix of one Euler step with the cubic spline, and 32-bit indices."""
    h = 1.2
    i, j = cKDTree(points).query_pairs(2 * h, output_type="ndarray").astype(np.int32).T
    q = np.linalg.norm(points[i] - points[j], axis=1) / h
    slope = np.where(q < 1, 3 - 2.25 * q, 0.75 * (2 - q) ** 2 / q) / (np.pi * h**5)
    diffusivity = MATERIAL["conductivity"] / (MATERIAL["density"] * MATERIAL["specific_heat"])
    links = csr_array((2 * slope * diffusivity * STEP / SPACING**2, (i, j)), (len(points),) * 2)
    links = links + links.T
    return (links + diags_array(1 - links.sum(axis=1))).tocsr()


def time_baseline(matrix: Any, steps: int) -> float:
    temperature = np.linspace(20, 500, matrix.shape[0])
    start = time.perf_counter()
    for _ in range(steps):
        temperature = matrix @ temperature
    return time.perf_counter() - start


def run_command(case: Path, output: Path) -> float:
    start = time.perf_counter()
    subprocess.run(
        [BUILD / "nearcell", "heat", case, "-o", output], check=True, stdout=subprocess.DEVNULL
    )
    return time.perf_counter() - start


def race(label: str, ours: Callable[[], float], theirs: Callable[[], float]) -> None:
    times = 1e3 * medians([ours, theirs], TURNS)
    row(label, *times, f"{times[1] / times[0]:.1f}x")


def race_steps(label: str, folder: Path, body: dict[str, Any], points: Array) -> str:
    """Returns a row of the table of set-up costs."""
    body = body | {"material": "metal", "temperature": "x < 0.005 ? 500 : 20"}
    case = {"spacing": SPACING, "materials": {"metal": MATERIAL}, "bodies": [body]}
    case |= {"time": {"end": 10 * STEP}, "output": {"every": 1}}
    matrix = baseline(points)
    with Process(folder, case | {"time": {"end": 1, "method": "euler"}}) as solver:
        race(f"A step, {label}", solver.time_a_sweep, lambda: time_baseline(matrix, 3) / 3)
    (folder / "case.yaml").write_text(json.dumps(case))
    # GNU time, since a child of this large process would inherit its peak.
    command = [
        "time",
        "-f",
        "%M",
        str(BUILD / "nearcell"),
        "heat",
        str(folder / "case.yaml"),
        "-o",
        str(folder / "out"),
    ]
    peak = 1024 * int(subprocess.run(command, check=True, capture_output=True).stderr)
    return f"| {label} | {solver.setup.seconds:.2f} | {peak / len(points):.0f} |"


def main(folder: Path) -> None:
    print("| | nearcell, ms | SciPy CSR, ms | Ratio |\n|---|--:|--:|--:|")
    cube = baseline(lattice(20))
    outputs = (folder / f"cube{turn}" for turn in range(TURNS))
    race(
        "The cube: our whole run, and SciPy's steps",
        lambda: run_command(ROOT / "examples/cube.yaml", next(outputs)),
        lambda: time_baseline(cube, 1000),
    )
    os.sync()

    box = {"box": {"min": [0, 0, 0], "max": [100 * SPACING] * 3}}
    rows = [race_steps("100³ on a lattice", folder, box, lattice(100))]
    sites = lattice(124)
    sphere = {"sphere": {"center": [62 * SPACING] * 3, "radius": 62 * SPACING}}
    inside = sites[np.linalg.norm(sites - 62, axis=1) < 62]
    rows.append(race_steps("a sphere of a million", folder, sphere, inside))
    for label, jitter in ("100³, jittered by 0.25", 0.25), ("100³, jittered by 1", 1):
        points = lattice(100, jitter)
        np.save(folder / "points.npy", points * SPACING)
        rows.append(race_steps(label, folder, {"points": "points.npy"}, points))
    print("\n| | Set-up, s | Peak bytes a particle |\n|---|--:|--:|", *rows, sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
