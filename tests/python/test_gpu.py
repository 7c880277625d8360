"""Arrays on a GPU, with none at hand. tests/cuda/check_python.py needs a real one."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import nearcell
from tests.cuda import fake_cupy
from validation.runs import ROOT

BUILD = Path(nearcell.__file__).parents[2]


def python(package, *arguments):
    done = subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | {"PYTHONPATH": str(package), "JAX_PLATFORMS": "cpu"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("case", ["FakeCuPy", "LoopedJax", "Heat"])
def test_the_looped_kernels_give_the_cpus_results(case):
    python(BUILD / "tests/cuda", ROOT / "tests/cuda/looped_python.py", case)


def test_importing_nearcell_imports_no_array_library():
    script = "import sys, nearcell; print({'cupy', 'jax', 'torch'} & set(sys.modules))"
    assert python(BUILD / "python", "-c", script) == "set()\n"


def test_a_build_without_cuda_says_so(monkeypatch):
    if "NEARCELL_CUDA:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text():
        pytest.skip("this build has CUDA")
    monkeypatch.setitem(sys.modules, "cupy", fake_cupy)
    with pytest.raises(RuntimeError, match="built without CUDA"):
        nearcell.radius(fake_cupy.asarray(np.zeros((2, 3))), 1)
    bar = nearcell.heat.Body(box=([0], [9]), material=nearcell.heat.Material(1, 1, 1))
    with pytest.raises(RuntimeError, match="built without CUDA"):
        nearcell.heat.Solver([bar], spacing=1, device="cuda")
