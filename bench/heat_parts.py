"""Times steady states, long runs, filling and k(T); prints Markdown."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pyamg
import yaml
from heat_process import ROOT, Process
from scipy.sparse import coo_array, csr_matrix, diags_array
from scipy.sparse.linalg import cg
from timing import medians, row, timed

sys.path.append(str(ROOT))
from validation import meshes  # noqa: E402

TURNS = 3
Case = dict[str, Any]
METAL = {"density": 2700, "specific_heat": 900, "conductivity": 170}


def case_of(spacing: float, body: Case, time: object, **more: Any) -> Case:
    body = body | {"material": "metal", "temperature": 100}
    return {
        "spacing": spacing,
        "materials": {"metal": METAL},
        "bodies": [body],
        "time": time,
    } | more


def steady(folder: Path) -> None:
    """The peers get the solver's own matrix, and stop at the residual that it reached."""
    case = yaml.safe_load((ROOT / "examples/heat-sink.yaml").read_text())
    case["spacing"] = 0.00032
    case["bodies"][0]["stl"]["file"] = str(ROOT / "examples/heat-sink.stl")
    case["materials"]["silicon"]["conductivity"] = 120
    case["boundaries"][0]["convection"]["ambient"] = 0
    with Process(folder, case) as ours:
        sweeps = ours.ask("solve").sweeps
        answer = ours.temperatures()
        ours.ask(f"system {folder / 'system'}")
        entries = np.fromfile(folder / "system", "i4, i4, f8")
        right, entries = entries[entries["f1"] < 0], entries[entries["f1"] >= 0]
        b = np.bincount(right["f0"], right["f2"], len(answer))
        matrix = coo_array((entries["f2"], (entries["f0"], entries["f1"]))).tocsr()
        del entries
        rtol = np.linalg.norm(b - matrix @ answer) / np.linalg.norm(b)
        counts = {"nearcell": sweeps}

        def solve(name: str, preconditioner: Any) -> None:
            calls: list[int] = []
            found, _ = cg(
                matrix, b, rtol=rtol, M=preconditioner, callback=lambda _: calls.append(1)
            )
            assert np.abs(found - answer).max() < 1e-5 * np.ptp(answer)
            counts[name] = len(calls)

        def by_diagonal() -> None:
            solve("SciPy's CG, diagonal", diags_array(1 / matrix.diagonal()))

        def by_pyamg() -> None:
            levels = pyamg.smoothed_aggregation_solver(csr_matrix(matrix))
            solve("SciPy's CG with PyAMG", levels.aspreconditioner())

        timers = [ours.time_a_solve, timed(by_diagonal), timed(by_pyamg)]
        times = medians(timers, TURNS)
    print(
        f"| A steady heat sink of {len(answer)} | Seconds | Iterations | Ratio |\n|---|--:|--:|--:|"
    )
    for (name, count), seconds in zip(counts.items(), times, strict=True):
        row(name, seconds, str(count), f"{seconds / times[0]:.1f}x")


def race_in_time(folder: Path, label: str, coefficient: float, end: float) -> None:
    """RKL2 runs with its default tolerance, and with the loosest that matches Euler's error.

    Errors are those in time alone, from a far finer run on the same particles. Against the true
    answer, Euler's would seem smaller or larger by how it offsets the error in space.
    """

    def process(**time: Any) -> Process:
        bar = {"box": {"min": [0, 0, 0], "max": [0.1, 0.008, 0.008]}}
        air = {"convection": {"coefficient": coefficient, "ambient": 0}}
        return Process(folder, case_of(0.001, bar, {"end": end} | time, boundaries=[air]))

    def result_of(solver: Process) -> Any:
        solver.ask("solve")
        return solver.temperatures()

    with process(tolerance=1e-11) as fine:
        exact = result_of(fine)

    def error_of(solver: Process) -> float:
        return float(np.abs(result_of(solver) - exact).max())

    with process(method="euler") as euler, process() as usual:
        bar = error_of(euler)
        for tolerance in (float(f"{k}e-{n}") for n in range(5, 11) for k in (5, 2, 1)):
            with process(tolerance=tolerance) as matched:
                if error_of(matched) > bar:
                    continue
                solvers = {"default": usual, f"{tolerance:g}": matched}
                *times, theirs = medians([s.time_a_solve for s in (usual, matched, euler)], TURNS)
                for (name, solver), ours in zip(solvers.items(), times, strict=True):
                    errors = f"{error_of(solver):.2g}", f"{bar:.2g}"
                    row(label, name, *errors, ours, theirs, f"{theirs / ours:.1f}x")
                return
    raise RuntimeError("no tolerance matches Euler's error")


def transient(folder: Path) -> None:
    print("| A bar cools from 100 C | Tolerance | Error, K | Euler's | Seconds | Euler's | Ratio |")
    print("|---|---|--:|--:|--:|--:|--:|")
    race_in_time(folder, "for a minute, in a fan's stream", 100, 60)
    race_in_time(folder, "for ten minutes, in still air", 10, 600)


def filling(folder: Path) -> None:
    print("| A torus | Triangles | Particles | Set-up, s | µs a particle |\n|---|--:|--:|--:|--:|")
    for share in 0.25, 1, 2:
        around, across = (round(count * share**0.5) for count in (400, 125))
        soup = meshes.torus(1, 0.37, around, across)
        body = meshes.stl(folder / "torus.stl", soup)
        air = {"convection": {"coefficient": 10, "ambient": 0}}
        spacing = (meshes.volume(soup) / (1e6 * share)) ** (1 / 3)
        runs = []
        for _ in range(TURNS):
            with Process(folder, case_of(spacing, body, "steady", boundaries=[air])) as ours:
                runs.append(ours.setup)
        seconds, count = np.median(runs, axis=0)
        row("", str(len(soup)), f"{count:.0f}", seconds, 1e6 * seconds / count)


def curves(folder: Path) -> None:
    sites = np.indices((100,) * 3).reshape(3, -1).T + 0.5
    np.save(
        folder / "points.npy", sites + np.random.default_rng(1).uniform(-0.25, 0.25, sites.shape)
    )

    def process(**properties: Any) -> Process:
        case = case_of(1, {"points": "points.npy"}, {"end": 1e9, "method": "euler"})
        case["bodies"][0]["temperature"] = "20 + 5*x + 3*y"
        return Process(folder, case | {"materials": {"metal": METAL | properties}})

    print("| A sweep of a million, jittered | ms | With constant k | Ratio |\n|---|--:|--:|--:|")
    with process() as constant:
        for label, conductivity in (
            ("k as a table", [[0, 170], [200, 180], [500, 150], [900, 120]]),
            ("k as a formula", "170*(300/(T + 273))^0.5"),
        ):
            with process(conductivity=conductivity) as varied:
                times = 1e3 * medians([varied.time_a_sweep, constant.time_a_sweep], 7)
            row(label, *times, f"{times[0] / times[1]:.2f}x")


if __name__ == "__main__":
    for table in steady, transient, filling, curves:
        if table.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                table(Path(scratch))
            print(flush=True)
