"""--device. The command that is built with looped kernels stands in for a GPU."""

import json
import subprocess
from pathlib import Path

import pytest

from validation.runs import PROGRAM, ROOT

BUILD = Path(PROGRAM).parent


def looped(*arguments):
    command = [BUILD / "nearcell_looped_command", "heat", "case.yaml", "-o", "out", "--json"]
    done = subprocess.run([*command, *arguments], capture_output=True, check=True, timeout=120)
    return json.loads(done.stdout)


@pytest.mark.parametrize("devices", [("cuda", "cuda:0"), ("cpu", "cuda"), ("cuda", "cpu")])
def test_a_run_may_go_on_on_either_device(heat, here, bar, devices):
    expected = json.loads(heat(bar, "--json").stdout)
    for end, device, start in zip(("16", "32"), devices, ("--restart", "--resume"), strict=True):
        (here / "case.yaml").write_text(bar.replace("end: 32", f"end: {end}"))
        found = looped("--device", device, start)
        assert found["time"] == float(end)
    assert found["probes"] == pytest.approx(expected["probes"], rel=1e-6)


def test_the_steady_state_is_refused_before_any_work(heat, here):
    done = heat((ROOT / "examples/nafems-t4.yaml").read_text(), "--device", "cuda")
    assert (done.returncode, (here / "out").exists()) == (2, False)
    assert "steady state, which cannot be found on a GPU" in done.stderr


def test_a_name_that_is_no_devices(heat, bar):
    done = heat(bar, "--device", "gpu")
    assert done.returncode == 2
    assert "the device is 'gpu'; it must be cpu, cuda, or cuda:N" in done.stderr


def test_a_gpu_that_cannot_be_had_is_an_error(heat, here, bar):
    done = heat(bar, "--device", "cuda:999")
    has_cuda = "NEARCELL_CUDA:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
    assert (done.returncode, (here / "out").exists()) == (1, False)
    assert ("on GPU 999" if has_cuda else "built without CUDA") in done.stderr
