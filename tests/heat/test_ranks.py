"""The command under mpirun, against the same command alone."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml

from validation import meshes
from validation.runs import PROGRAM, ROOT, Results, box, example, lattice, save_points, unit_case

CASE = """
spacing: 0.1
materials:
  wax: {density: 1, specific_heat: 1, conductivity: "1 + T/50", latent_heat: 3, solidus: 21,
        liquidus: 22}
bodies:
  - {name: block, box: {min: [0, 0, 0], max: [1.3, 1, 2]}, material: wax, temperature: 20}
boundaries:
  - {name: hot, face: xmin, flux: "y < 0.5 ? 90 + t : 0"}
  - {name: air, radiation: {emissivity: 0.5, ambient: 20}}
time: {end: 0.1}
probes: {middle: [0.2, 0.5, 1], corner: [0, 0, 2]}
output: {every: 0.05, probes_every: 0.03, heat_flux: true}
"""


def launch(ranks, *words):
    # Open MPI would add words of its own to a failure.
    command = [ROOT / "scripts/mpirun", str(ranks), "--quiet", *words]
    settings = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}  # it would report MPI's own
    return subprocess.run(command, capture_output=True, text=True, timeout=200, env=settings)


def attempt(ranks, case, folder, *options):
    Path("case.yaml").write_text(case if isinstance(case, str) else yaml.safe_dump(case))
    words = [PROGRAM, "heat", "case.yaml", "-o", folder, "--json", *options]
    return launch(ranks, *words) if ranks else subprocess.run(words, capture_output=True, text=True)


def run(ranks, case, folder, *options):
    result = attempt(ranks, case, folder, *options)
    assert (result.returncode, result.stderr) == (0, "")
    return Results(Path(folder), json.loads(result.stdout))


def in_order(frame):
    numbers = frame.pop("number", np.arange(len(frame["position"])))
    assert np.array_equal(np.sort(numbers), np.arange(len(numbers)))
    return {name: values[np.argsort(numbers)] for name, values in frame.items()}


def assert_alike(found, expected, tolerance=1e-10):
    assert [time for time, _ in found.series()] == [time for time, _ in expected.series()]
    for index in range(len(expected.series())):
        ours, theirs = in_order(found.frame(index)), in_order(expected.frame(index))
        assert ours.keys() == theirs.keys()
        for name, values in theirs.items():
            scale = 100 if name == "heat_flux" else 1
            np.testing.assert_allclose(ours[name], values, 0, scale * tolerance, err_msg=name)
    for name, values in expected.table("probes").items():
        np.testing.assert_allclose(found.table("probes")[name], values, 0, tolerance)
    for key in "areas", "volumes", "watts":
        assert found.summary[key] == pytest.approx(expected.summary[key], abs=1e3 * tolerance)


def pictures(folder):
    return re.findall(r"data:image/png[^\"']*", Path(folder, "report.html").read_text())


@pytest.mark.parametrize("ranks", [1, 2, 3, 7])
def test_the_results_are_one_series_with_the_serial_values(ranks):
    assert_alike(run(ranks, CASE, "shared"), run(0, CASE, "alone"))
    assert len(pictures("shared")) == len(pictures("alone")) > 0
    assert pictures("shared")[0] == pictures("alone")[0]


def test_a_steady_part_from_a_mesh_beside_points():
    points = lattice(6, 6, 6) + np.random.default_rng(1).uniform(-0.2, 0.2, (216, 3)) + 30
    save_points(Path("points.csv"), points)
    bodies = [meshes.stl(Path("ring.stl"), meshes.torus(14, 3.2)), {"points": "points.csv"}]
    air = {"convection": {"coefficient": 0.1, "ambient": "x + 2*y"}}
    case = unit_case(1, bodies, boundaries=[air], probes={"rim": [14, 0, 1]})
    assert_alike(run(4, case, "shared"), run(0, case, "alone"), 1e-6)


@pytest.mark.parametrize("name", ["points.csv", "points.npy"])
def test_a_cloud_with_columns_is_read_in_turns_and_resumes(name):
    random = np.random.default_rng(2)
    points = lattice(9, 8, 40)[random.permutation(2880)] + random.uniform(-0.25, 0.25, (2880, 3))
    columns = {
        "mass": random.uniform(0.9, 1.1, 2880),
        "h": random.uniform(1.1, 1.4, 2880),
        "temperature": 100 * random.random(2880),
    }
    save_points(Path("points.csv"), points, **columns)
    np.save("points.npy", np.genfromtxt("points.csv", delimiter=",", names=True))
    case = unit_case(1, [{"points": name}], 0.5, probes={"middle": [4, 4, 20]})
    del case["spacing"], case["bodies"][0]["temperature"]
    run(3, case, "shared")
    case["time"]["end"] = 1
    assert_alike(run(2, case, "shared", "--resume"), run(0, case, "alone"))


def test_a_fine_lattice_beside_a_coarse_one():
    # Its surface has exact ties, which the order of a sum must not settle.
    points = np.vstack([lattice(40, 32) / 4, lattice(10, 40) + [0, 8]]) * 0.001
    mass = np.repeat([0.00025**2, 0.001**2], [1280, 400])
    save_points(Path("points.csv"), points, mass=mass)
    air = {"convection": {"coefficient": 500, "ambient": "2000*y"}}
    case = unit_case(1, [{"points": "points.csv"}], 1e-6, boundaries=[air])
    del case["spacing"]
    expected = run(0, case, "alone")
    for ranks in 2, 7:
        assert_alike(run(ranks, case, "shared"), expected)


def test_ranks_can_each_run_their_own_case(monkeypatch):
    monkeypatch.setenv("NEARCELL_ALONE", "1")
    Path("case.yaml").write_text(CASE)
    start = [PROGRAM, "heat", "case.yaml", "-o"]
    assert launch(1, *start, "a", ":", "-n", "1", *start, "b").returncode == 0
    assert Path("a/frame_0002.vtp").read_bytes() == Path("b/frame_0002.vtp").read_bytes()


def test_ranks_with_no_particles_write_frames_that_open():
    case = unit_case(1, [box([0], [2], temperature="x")], 0.1)
    assert_alike(run(5, case, "shared"), run(0, case, "alone"))


def test_a_checkpoint_resumes_on_any_number_of_ranks():
    # The first steps of each leg are those of the unbroken run, as they land on its frames.
    case = CASE.replace("end: 0.1", "end: END")
    for leg, ranks in enumerate([3, 0, 2, 7], 1):
        found = run(ranks, case.replace("END", f"{leg / 20}"), "shared", "--resume")
    assert_alike(found, run(0, case.replace("END", "0.2"), "alone"))
    run(2, CASE, "shared")
    frames = {
        f"frame_000{k}{end}" for k in range(3) for end in (".pvtp", "_rank0.vtp", "_rank1.vtp")
    }
    assert {path.name for path in Path("shared").glob("frame_*")} == frames


def test_a_released_checkpoint_resumes():
    shutil.copytree(Path(__file__).parent / "checkpoint-v1", ".", dirs_exist_ok=True)
    shutil.copytree("out", "alone")
    case = Path("case.yaml").read_text()
    assert_alike(run(3, case, "out", "--resume"), run(0, case, "alone", "--resume"))


def test_a_signal_to_one_rank_stops_all_at_a_checkpoint():
    Path("case.yaml").write_text(
        CASE.replace("end: 0.1", "end: 1e4, method: euler").replace(
            "every: 0.05, probes_every: 0.03", "every: 1e4"
        )
    )
    words = f"{PROGRAM} heat case.yaml -o out"
    wait = "until [ -e out/frames.pvd ]; do sleep 0.05; done"
    victim = f"({wait}; kill -{signal.SIGTERM.value} $$) & exec {words}"
    result = launch(2, "sh", "-c", f"exec {words}", ":", "-n", "1", "sh", "-c", victim)
    assert result.returncode != 0
    assert result.stderr.count("nearcell: stopped at") == 1
    assert "stopped at" in attempt(0, Path("case.yaml").read_text(), "out").stderr


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("90 + t", "z > 1.9 ? sqrt(0.02 - t) : 1"), "the flux is nan"),
        (("corner: [0, 0, 2]", "corner: [0, 0, 2.2]"), "outside every body"),
        (("spacing: 0.1", "spacing: [0.1"), "case.yaml"),
    ],
)
def test_a_fault_gets_one_message(change, cause):
    result = attempt(3, CASE.replace(*change), "out")
    assert result.returncode == 1
    assert (result.stderr.count("nearcell:"), result.stdout) == (1, "")
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (["missing.yaml"], "missing.yaml"),
        (["other.yaml"], "differ in its spacing"),
        (["denser.yaml"], "differ in its materials"),
        (["hotter.yaml"], "differ in its boundaries"),
        (["--help"], "ask for help"),
        (["case.yaml", "--resume"], "the same case"),
        (["case.yaml", "--nonsense"], "bad arguments"),
        (["case.yaml", "-o", "elsewhere"], "cannot write"),
    ],
)
def test_a_fault_of_one_rank_stops_all(other, cause):
    Path("case.yaml").write_text(CASE)
    Path("other.yaml").write_text(CASE.replace("spacing: 0.1", "spacing: 0.05"))
    Path("denser.yaml").write_text(CASE.replace("density: 1", "density: 2"))
    Path("hotter.yaml").write_text(CASE.replace("90 + t", "91 + t"))
    start = [PROGRAM, "heat", "-o", "out"]
    result = launch(2, *start, "case.yaml", ":", "-n", "1", *start, *other)
    assert result.returncode in (1, 2)
    assert result.stderr.count("nearcell:") == 1
    assert cause in result.stderr


def test_a_folder_that_only_the_first_rank_sees_a_fault_in():
    Path("out").mkdir()
    Path("out/report.html").write_text("mine")
    result = attempt(3, example("nafems-t4"), "out")
    assert (result.returncode, result.stderr.count("is in the way")) == (1, 1)
    assert [path.name for path in Path("out").iterdir()] == ["report.html"]
