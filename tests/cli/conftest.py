"""Runs the command in a folder of its own, and holds its results against NumPy."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

PROGRAM = Path(os.environ.get("NEARCELL", Path(__file__).parents[2] / "build/nearcell")).resolve()


class Command:
    program = PROGRAM

    def run(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120} | options
        return subprocess.run([PROGRAM, *map(str, arguments)], errors="replace", **options)

    def summary(self, path, *arguments, command="neighbors", **options):
        result = self.run(command, path, "--json", *arguments, **options)
        assert (result.returncode, result.stderr) == (0, "")
        return json.loads(result.stdout)

    def refusal(self, *arguments, code=1, command="neighbors", **options):
        """The one line that the command fails with."""
        result = self.run(command, *arguments, **options)
        assert (result.returncode, result.stdout) == (code, ""), result.stderr
        assert result.stderr.startswith("nearcell: ")
        assert result.stderr.count("\n") == 1
        return result.stderr

    def assert_reads(self, path, points, *arguments):
        """With a radius that takes in all the points, the vectors show exactly what was read."""
        options = ["-r", 1e30, "--vectors", "--sort", "index", "-o", "read.npy"]
        assert self.summary(path, *options, *arguments)["points"] == len(points)
        pairs = np.load("read.npy")
        vectors = np.column_stack([pairs[name] for name in pairs.dtype.names[2:]])
        np.testing.assert_array_equal(
            vectors[: len(points) - 1], points[1:] - points[0], strict=True
        )


@pytest.fixture
def nearcell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command()


@pytest.fixture
def points():
    return np.random.default_rng(1).uniform(-1, 1, (60, 3))
