"""The other end of heat_solver.c."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).parents[1]
BUILD = Path(os.environ.get("NEARCELL_BUILD", ROOT / "build"))


class Answer(NamedTuple):
    seconds: float
    sweeps: int  #: or for the set-up, the particles


class Process:
    def __init__(self, folder: Path, case: dict[str, Any]):
        self.folder = folder
        (folder / "case.yaml").write_text(json.dumps(case))
        self.child = subprocess.Popen(
            [BUILD / "nearcell_bench_heat", folder / "case.yaml"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.setup = self.listen()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.child.communicate()

    def listen(self) -> Answer:
        assert self.child.stdout
        seconds, sweeps = self.child.stdout.readline().split()
        return Answer(float(seconds), int(sweeps))

    def ask(self, line: str) -> Answer:
        print(line, file=self.child.stdin, flush=True)
        return self.listen()

    def time_a_sweep(self) -> float:
        answer = self.ask("step")
        return answer.seconds / answer.sweeps

    def time_a_solve(self) -> float:
        return self.ask("solve").seconds

    def temperatures(self) -> NDArray[np.float64]:
        self.ask(f"write {self.folder / 'temperatures'}")
        return np.fromfile(self.folder / "temperatures")
