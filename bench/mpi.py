"""The search over MPI: its speed beside threads, its memory and its ghosts; prints Markdown."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from timing import row

ROOT = Path(__file__).parents[1]
PROGRAM = os.environ.get("NEARCELL_BENCH_MPI", f"{ROOT}/build/nearcell_bench_mpi")
MILLION = 10**6


def measure(ranks: int, count: int, *words: str, threads: int = 1) -> dict[str, float]:
    command = [f"{ROOT}/scripts/mpirun", str(ranks), PROGRAM, str(count), *words]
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
            for _ in range(3)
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


for table in (speed, memory, ghosts):
    if table.__name__ in (sys.argv[1:] or [table.__name__]):
        table()
