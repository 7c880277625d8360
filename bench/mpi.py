"""Search and heat over MPI: speed beside threads, memory and ghosts; prints Markdown."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import row

ROOT = Path(__file__).parents[1]
PROGRAM = os.environ.get("NEARCELL_BENCH_MPI", f"{ROOT}/build/nearcell_bench_mpi")
MILLION = 10**6


def measure(
    ranks: int, count: int, *words: str, threads: int = 1, program: str = PROGRAM
) -> dict[str, float]:
    command = [f"{ROOT}/scripts/mpirun", str(ranks), program, str(count), *words]
    environment = os.environ | {"OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "active"}
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    return dict(json.loads(output))


def head(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" + "|--:" * (len(titles) - 1) + "|")


def speed() -> None:
    head("A million points", "2 threads, ms", "2 ranks, ms", "Ranks' share of the speed")
    for word in ("float", "double", "periodic", "half"):
        turns = [
            (measure(1, MILLION, "serial", word, threads=2), measure(2, MILLION, word))
            for _ in range(9)
        ]
        assert all(a["entries"] == b["entries"] for a, b in turns)
        threads, ranks = np.median([[run["seconds"] for run in turn] for turn in turns], axis=0)
        row(word, 1e3 * threads, 1e3 * ranks, f"{threads / ranks:.0%}")


def memory() -> None:
    head("A million points", "Serial, MB", "The most of 8 ranks, MB", "Share")
    for word in ("float", "periodic", "scattered"):
        serial = measure(1, MILLION, "serial", "once", "scattered", word)["peak"]
        rank = measure(8, MILLION, "once", word)["peak"]
        row(word, serial / 1e6, rank / 1e6, f"{rank / serial:.0%}")


def ghosts() -> None:
    head("Points a rank, periodic", "Ranks", "Ghosts a rank", "Needed", "MB sent", "Bytes a ghost")
    for ranks, each, word in (
        (8, MILLION, "balanced"),
        (8, MILLION // 8, "balanced"),
        (27, MILLION // 8, "balanced"),
        (8, MILLION // 8, "scattered"),
    ):
        run = measure(ranks, ranks * each, "periodic", "once", word)
        counts = (f"{run[name] / ranks:,.0f}" for name in ("ghosts", "needed"))
        sent = run["sent"]
        row(f"{each:,} {word}", ranks, *counts, sent / ranks / 1e6, sent / run["ghosts"])


heat = partial(measure, program=f"{PROGRAM}_heat")


def heat_speed() -> None:
    head("A million particles", "2 threads, ms", "2 ranks, ms", "Ranks' share of the speed")
    for kind in ("euler", "rkl2", "cloud", "steady"):
        turns = [
            (heat(1, 100, kind, threads=2), heat(2, 100, kind))
            for _ in range(3 if kind == "cloud" else 11)
        ]
        assert all(abs(a["mean"] - b["mean"]) < 1e-6 for a, b in turns)
        for key in ("seconds", "setup")[: 2 if kind in ("euler", "cloud") else 1]:
            threads, ranks = np.median([[run[key] for run in turn] for turn in turns], axis=0)
            row(f"{kind}, {key}", 1e3 * threads, 1e3 * ranks, f"{threads / ranks:.0%}")


def heat_memory() -> None:
    head("Kind", "Particles", "Serial, MB", "The most of 8 ranks, MB", "Share")
    for kind, side in ("euler", 100), ("steady", 100), ("cloud", 100), ("steady", 200):
        serial, rank = (heat(ranks, side, kind)["peak"] for ranks in (1, 8))
        row(kind, f"{side**3:,}", serial / 1e6, rank / 1e6, f"{rank / serial:.0%}")


def command_peak(ranks: int, side: int) -> int:
    """Bytes of the largest process in a run with frames, a checkpoint and the report."""
    case = {
        "spacing": 1 / side,
        "materials": {"unit": {"density": 1, "specific_heat": 1, "conductivity": 1}},
        "bodies": [{"box": {"min": [0] * 3, "max": [1] * 3}, "material": "unit", "temperature": 0}],
        "boundaries": [
            {"face": "xmin", "temperature": 50},
            {"convection": {"coefficient": 2, "ambient": 5}},
        ],
        "time": {"end": 0.0004},
        "output": {"every": 0.0002},
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "case.yaml").write_text(json.dumps(case))
        launch = [f"{ROOT}/scripts/mpirun", str(ranks)] if ranks > 1 else []
        timed = ["/usr/bin/time", "-f", "%M", "-a", "-o", "peaks", f"{ROOT}/build/nearcell"]
        command = [*launch, *timed, "heat", "case.yaml", "--output", "out"]
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        return 1024 * max(map(int, Path(folder, "peaks").read_text().split()))


def command_memory() -> None:
    head("The command, particles", "Serial, MB", "The most of 8 ranks, MB", "Share")
    for side in 100, 200:
        serial, rank = (command_peak(ranks, side) - command_peak(ranks, 4) for ranks in (1, 8))
        row(f"{side**3:,}", serial / 1e6, rank / 1e6, f"{rank / serial:.0%}")


def heat_traffic() -> None:
    head("8 ranks of a million", "Ghosts", "MB a sweep", "Messages", "Reductions", "Peak, MB")
    for kind in ("periodic", "steady"):
        run = heat(8, 200, kind)
        ghosts = f"{run['sent'] / 8:,.0f}" if kind == "periodic" else ""
        row(kind, ghosts, run["sent"] / 1e6, run["messages"], run["reductions"], run["peak"] / 1e6)


for table in (speed, memory, ghosts, heat_speed, heat_memory, command_memory, heat_traffic):
    if table.__name__ in (sys.argv[1:] or [table.__name__]):
        table()
