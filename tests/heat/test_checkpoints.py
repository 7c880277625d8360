"""Runs that are stopped, killed or out of room, and then resumed."""

import fcntl
import os
import shutil
import signal
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest

from validation.runs import Results, lattice, save_points

TESTS = Path(__file__).parent
CHECKPOINT = Path("out/checkpoint.nearcell")
FACES = ["021", "013", "032", "123"]

# It checkpoints whenever it can, also between outputs.
CASE = """
spacing: 0.1
materials:
  wax: {density: 1, specific_heat: 1, conductivity: "1 + T/50", latent_heat: 3, solidus: 21,
        liquidus: 22}
bodies:
  - {name: block, box: {min: [0, 0, 0], max: [1.3, 1, 1]}, material: wax, temperature: 20}
boundaries:
  - {name: hot, face: xmin, flux: "y < 0.5 ? 90 + t : 0"}
  - {name: air, radiation: {emissivity: 0.5, ambient: 20}}
sources:
  - {name: coil, power: 2}
time: {end: 0.1}
probes: {middle: [0.5, 0.5, 0.5]}
output: {every: 0.05, probes_every: 0.03, checkpoint_every: 1e-9}
"""
BAR = (
    (TESTS / "checkpoint-v1/case.yaml").read_text().replace("0.25}", "0.5, checkpoint_every: 1e-9}")
)
CALM = CASE.replace(", checkpoint_every: 1e-9", "")


@pytest.fixture(scope="session")
def faults(tmp_path_factory):
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    subprocess.run(["cc", "-shared", "-fPIC", TESTS / "faults.c", "-o", library], check=True)
    return str(library)


@pytest.fixture
def attempt(heat, faults):
    """Runs a case, with a fault at the given change to its files, and lists those changes."""

    def run(text, *arguments, fault=0, at=0, threads=1):
        Path("log").write_text("")
        settings = {"LD_PRELOAD": faults, "FAULT": fault, "FAULT_AT": at, "FAULT_LOG": "log"}
        settings["ASAN_OPTIONS"] = "verify_asan_link_order=0"
        env = os.environ | {name: str(value) for name, value in settings.items()}
        result = heat(text, "-t", str(threads), *arguments, env=env)
        result.changes = Path("log").read_text().splitlines()
        return result

    return run


def files():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


def unbroken(attempt, text):
    """A whole run's files, and its changes to them. It leaves no folder."""
    result = attempt(text)
    assert result.returncode == 0, result.stderr
    whole = files()
    shutil.rmtree("out")
    return whole, result.changes


def stop_midway(attempt, text=CALM):
    result = attempt(text, fault=signal.SIGTERM, at=15)
    assert result.returncode == -signal.SIGTERM, result.stderr
    return result


def checkpoint_time():
    return struct.unpack_from("<d", CHECKPOINT.read_bytes(), 176)[0]


def assert_refused(heat, text, cause, *arguments):
    before = files()
    result = heat(text, *arguments)
    assert (result.returncode, cause in result.stderr) == (1, True), result.stderr
    assert files() == before
    return result.stderr


def test_a_kill_at_any_change_to_the_files_is_made_good(attempt):
    whole, changes = unbroken(attempt, BAR)
    for at, change in enumerate(changes, 1):
        if not change.startswith("fsync"):
            assert attempt(BAR, fault=signal.SIGKILL, at=at).returncode == -signal.SIGKILL
            attempt(BAR, "--resume", fault=signal.SIGKILL, at=1 + at % 7)
            assert attempt(BAR, "--resume").stderr == ""
            assert files() == whole, (at, change)
            shutil.rmtree("out")


def test_a_kill_while_a_finished_run_is_replaced_is_made_good(attempt):
    attempt(BAR)
    whole = files()
    for at in range(1, 17):
        assert attempt(BAR, fault=signal.SIGKILL, at=at).returncode == -signal.SIGKILL
        assert attempt(BAR, "--resume").stderr == ""
        assert files() == whole, at


@pytest.mark.parametrize("steps", ["", ", method: euler", ", step: 0.002, method: rkl2"])
def test_checkpoints_between_outputs_change_nothing(attempt, steps):
    calm, case = (text.replace("end: 0.1", "end: 0.1" + steps) for text in (CALM, CASE))
    whole, _ = unbroken(attempt, calm)
    times = set()
    for turn in range(4):
        attempt(case, "--resume", fault=signal.SIGKILL, at=29, threads=1 + turn % 2)
        times.add(checkpoint_time())
    assert len(times - {0, 0.03, 0.05, 0.06, 0.09, 0.1}) > 0
    assert attempt(calm, "--resume").stderr == ""
    assert files() == whole


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_writes_a_checkpoint_and_says_how_to_go_on(attempt, number):
    whole, _ = unbroken(attempt, CALM)
    stopped = attempt(CALM, fault=number, at=15)
    assert stopped.returncode == -number
    assert "nearcell heat case.yaml --output out --resume" in stopped.stderr
    assert 0 < checkpoint_time() < 0.1
    resumed = attempt(CALM, "--resume", threads=3)
    assert not any(line.startswith("rename") and "_0000" in line for line in resumed.changes)
    assert files() == whole
    again = attempt(CALM, "--resume")
    assert "Steps" in again.stdout
    assert not any(change.startswith("rename") and ".vtp" in change for change in again.changes)
    assert files() == whole


def test_the_results_reach_the_disk_before_the_checkpoint_and_that_before_its_name(attempt):
    changes = [Path(line.replace(" ", "/")) for line in stop_midway(attempt).changes]
    calls = [(change.parts[0], change.name) for change in changes]
    at = calls.index(("rename", CHECKPOINT.name))
    synced = {name for call, name in calls[:at] if call == "fsync"}
    assert synced > {"out", "frames.pvd", "probes.csv", "energy.csv", "frame_0000.vtp", "grid.vti"}
    assert (calls[at - 1][0], calls[at - 1][1][-5:]) == ("fsync", ".part")
    assert calls[at + 1] == ("fsync", "out")


def test_a_full_disk_keeps_the_last_checkpoint(attempt):
    whole, changes = unbroken(attempt, BAR)
    first = next(at for at, change in enumerate(changes, 1) if CHECKPOINT.name in change)
    for at in range(first + 1, len(changes) + 1):
        result = attempt(BAR, at=at)
        assert (result.returncode, "No space left" in result.stderr) == (1, True)
        assert CHECKPOINT.exists()
        assert not list(Path("out").glob(".*"))
        assert attempt(BAR, "--resume").stderr == ""
        assert files() == whole, at
        shutil.rmtree("out")


def test_an_unfinished_run_is_replaced_only_on_request(attempt, heat):
    whole, _ = unbroken(attempt, CALM)
    stop_midway(attempt)
    assert "--restart" in assert_refused(heat, CALM, "--resume")
    assert heat(CALM, "--resume", "--restart").returncode == 2
    assert heat(CALM, "--restart").returncode == 0
    assert files() == whole


def test_two_runs_cannot_share_a_folder(attempt, heat):
    stop_midway(attempt)
    folder = os.open("out", os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    for arguments in ([], ["--resume"], ["--restart"]):
        assert_refused(heat, CALM, "in use by another run", *arguments)
    os.close(folder)


def test_a_changed_case_is_refused_with_what_changed(attempt, heat):
    stop_midway(attempt)
    for old, new, cause in [
        ("spacing: 0.1", "spacing: 0.05", "particles"),
        ("spacing: 0.1", "spacing: 0.1\nsmoothing: 1.3", "settings"),
        ("density: 1,", "density: 1.000001,", "materials"),
        ("T/50", "T/51", "materials"),
        ("temperature: 20", "temperature: 20.5", "bodies"),
        ("emissivity: 0.5", "emissivity: 0.6", "boundaries"),
        ("y < 0.5", "y < 0.49", "boundaries"),
        ("power: 2", "power: 3", "sources"),
        ("[0.5, 0.5, 0.5]", "[0.5, 0.6, 0.5]", "probes"),
        ("middle", "centre", "columns"),
        ("every: 0.05", "every: 0.02", "every: 0.05, probes_every: 0.03"),
        ("output: {", "output: {heat_flux: true, ", "heat_flux"),
        ("end: 0.1", "end: 1e-5", "now ends at 1e-05 s"),
    ]:
        assert_refused(heat, CALM.replace(old, new), cause, "--resume")
    same = CALM.replace("90 + t", "90+t").replace("power: 2", "power: 2.0") + "# A note.\n"
    assert heat(same, "--resume").stderr == ""


def test_a_points_file_counts_by_its_contents_but_not_their_last_bits(heat):
    case = CALM.replace("box: {min: [0, 0, 0], max: [1.3, 1, 1]}", "points: a.csv")
    points, start = lattice(8, 8, 8) / 10, np.full(512, 20.0)
    save_points(Path("a.csv"), points, temperature=start)
    assert heat(case).stderr == ""
    save_points(Path("a.csv"), points, temperature=start + 1e-4 * (np.arange(512) == 77))
    assert_refused(heat, case, "bodies", "--resume")
    save_points(Path("a.csv"), points[::-1], temperature=start)
    assert_refused(heat, case, "particles", "--resume")
    save_points(Path("b.csv"), np.nextafter(points, 9), temperature=np.nextafter(start, 0))
    assert heat(case.replace("a.csv", "b.csv"), "--resume").stderr == ""


def test_a_mesh_with_one_corner_moved_by_a_millionth_is_refused(heat):
    def write(apex):
        corners = ["0 0 0", "1 0 0", "0 1 0", f"0 {apex} 0.99"]
        loops = ["".join(f"vertex {corners[int(k)]}\n" for k in face) for face in FACES]
        facets = [f"facet normal 0 0 0\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops]
        Path("part.stl").write_text(f"solid\n{''.join(facets)}endsolid\n")

    case = CALM.replace(
        "box: {min: [0, 0, 0], max: [1.3, 1, 1]}", "stl: {file: part.stl, scale: 1.3}"
    )
    case = case.replace("0.5, 0.5, 0.5", "0.2, 0.2, 0.2").replace("end: 0.1", "end: 0.001")
    write(0.123)
    assert "4 triangles" in heat(case).stdout
    assert heat(case, "--resume").stderr == ""
    write(0.123001)
    assert_refused(heat, case, "another case", "--resume")


def test_a_later_end_goes_on(attempt):
    case = BAR.replace("30 + t", "3")
    later = case.replace("end: 1", "end: 12")
    whole, _ = unbroken(attempt, later)
    attempt(case)
    changes = attempt(later, "--resume").changes
    assert not any(line.startswith("rename") and "frame_0001" in line for line in changes)
    assert files() == whole


def test_an_end_between_outputs_keeps_its_frame_when_the_run_goes_on(heat):
    heat(CALM.replace("end: 0.1", "end: 0.07"))
    assert heat(CALM, "--resume").stderr == ""
    results = Results(Path("out"), {})
    assert [when for when, _ in results.series()] == [0, 0.05, 0.07, 0.1]
    assert results.table("probes")["time"].tolist() == [0, 0.03, 0.05, 0.06, 0.07, 0.09, 0.1]


def sealed(body):
    return body + struct.pack("<Q", zlib.crc32(body))


def test_a_bad_checkpoint_is_refused_with_the_cause(attempt, heat):
    stop_midway(attempt)
    good = CHECKPOINT.read_bytes()
    assert good == sealed(good[:-8])
    assert struct.unpack_from("<16s3q", good) == (b"nearcell chkpnt\n", 1, len(good), 1300)
    for bad, cause in [
        (b"", "truncated"),
        (good[:20], "truncated"),
        (good[:-1], "truncated"),
        (good + b"\0", "damaged"),
        (good[:999] + bytes([good[999] ^ 1]) + good[1000:], "damaged"),
        (good[:16] + b"\2" + good[17:], "damaged"),
        (sealed(good[:16] + b"\2" + good[17:-8]), "newer nearcell"),
        (sealed(good[:32] + struct.pack("<q", 2**50) + good[40:-8]), "damaged"),
        (b"time,x\n" * 9, "not a checkpoint"),
    ]:
        CHECKPOINT.write_bytes(bad)
        assert_refused(heat, CALM, cause, "--resume")
    assert_refused(heat, CALM, "--restart")
    CHECKPOINT.write_bytes(good)
    table = Path("out/probes.csv")
    table.write_text(table.read_text().replace("\n0,", "\n1,"))
    assert_refused(heat, CALM, "probes.csv has changed", "--resume")
    CHECKPOINT.write_bytes(b"")
    assert heat(CALM, "--restart").returncode == 0


def test_a_checkpoint_of_version_1_is_resumed(heat):
    case = (TESTS / "checkpoint-v1/case.yaml").read_text()
    shutil.copytree(TESTS / "checkpoint-v1/out", "out")
    assert 0 < checkpoint_time() < 1
    rows = Path("out/energy.csv").read_text()
    assert heat(case, "--resume").stderr == ""
    assert Path("out/energy.csv").read_text().startswith(rows)
    energy = Results(Path("out"), {}).table("energy")
    assert energy["time"].tolist() == [0, 0.25, 0.5, 0.75, 1]
    assert energy["stored_J"][-1] == pytest.approx(20.5 + 30.5 + 2, rel=1e-9)
