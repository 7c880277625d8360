"""What a run writes, and what it leaves alone."""

import base64
import os
import pty
import re
import resource
import signal
import subprocess
import time
from html.parser import HTMLParser

import numpy as np
import pytest
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOImage import vtkPNGReader
from vtkmodules.vtkIOXML import vtkXMLImageDataReader

from validation.runs import PROGRAM, Results, box, example, read_frame, run, unit_case


def test_the_series_has_real_times_and_the_grid_numbers_the_cells(here):
    results = run(example("cube") | {"time": {"end": 0.45}}, here)
    assert [when for when, _ in results.series()] == [0, 0.1, 0.2, 0.3, 0.4, 0.45]
    assert results.table("probes")["time"].tolist() == [0, 0.1, 0.2, 0.3, 0.4, 0.45]
    frame = results.frame(0)
    assert set(frame) == {"position", "temperature", "material", "cell_id"}
    assert (frame["temperature"] == np.where(frame["position"][:, 0] < 0.005, 500, 20)).all()
    reader = vtkXMLImageDataReader()
    reader.SetFileName(str(results.folder / "grid.vti"))
    reader.Update()
    grid = reader.GetOutput()
    assert grid.GetSpacing() == pytest.approx([0.012] * 3, rel=1e-4)
    assert grid.GetBounds() == pytest.approx([0, 0.108] * 3, rel=1e-4)
    cells = (frame["position"] - grid.GetOrigin()) // grid.GetSpacing()
    assert (frame["cell_id"] == cells @ [1, 9, 81]).all()


def test_rows_may_be_closer_than_frames(here):
    results = run(
        unit_case(1, [box([0], [5])], 1, output={"every": 0.5, "probes_every": 0.2}), here
    )
    assert [when for when, _ in results.series()] == [0, 0.5, 1]
    assert results.table("energy")["time"].tolist() == [0, 0.2, 0.4, 0.5, 0.6, 0.8, 1]


def test_the_watts_add_up_to_the_energy(here):
    energy = run(
        example("nafems-t3") | {"spacing": 0.005, "output": {"every": 32, "probes_every": 0.01}},
        here,
    ).table("energy")
    assert list(energy) == ["time", "stored_J", "supplied_J", "imbalance_J", "cold_W", "hot_W"]
    supplied = np.trapezoid(energy["hot_W"] + energy["cold_W"], energy["time"])
    assert energy["stored_J"][-1] == pytest.approx(supplied, rel=5e-3)


def test_the_files_are_the_same_on_any_threads(here):
    def files(threads):
        folder = run(
            example("cube") | {"time": {"end": 0.3}, "boundaries": [{"flux": "1e6*x*t"}]},
            here,
            "-t",
            threads,
        ).folder
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    assert files("1") == files("3")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.texts = set(), [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.sources += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_the_report_shows_the_field_and_the_geometry(here):
    bodies = [
        box([0, 0], [8, 4], temperature="y", name="plate"),
        {"box": {"min": [0, 0], "max": [2, 1]}, "hole": True},
    ]
    case = unit_case(1, bodies, 1e-6, boundaries=[{"name": "top", "face": "ymax", "flux": 1}])
    page = Page(run(case, here).folder / "report.html")
    assert " ".join(page.texts).count("plate unit 30 30") == 1
    assert "top flux 8 8" in " ".join(page.texts)
    assert all(source.startswith("data:image/png;base64,") for source in page.sources)
    (here / "slice.png").write_bytes(base64.b64decode(page.sources[0].split(",")[1], validate=True))
    reader = vtkPNGReader()
    reader.SetFileName("slice.png")
    reader.Update()
    pixels = vtk_to_numpy(reader.GetOutput().GetPointData().GetScalars()).reshape(8, 16, 4)
    assert (pixels[0, 0, 3], pixels[0, -1, 3]) == (0, 255)  # the hole is clear
    assert (np.diff(pixels[::2, -1, :3].sum(axis=1, dtype=int)) > 0).all()  # hotter is lighter


def test_names_stay_text(here):
    names = ["<script>alert(1)</script>", '=1+1,"x"', "a\nb & é"]
    case = unit_case(
        1,
        [box([0], [5], name=names[0])],
        1,
        title=names[0],
        probes=dict.fromkeys(names, 2),
        boundaries=[{"name": "@x", "flux": 1}],
    )
    results = run(case, here)
    assert list(results.summary["probes"]) == names
    assert list(results.table("probes"))[1:] == [names[0], "'" + names[1], names[2]]
    assert "'@x_W" in results.table("energy")
    page = Page(results.folder / "report.html")
    assert "script" not in page.tags
    assert set(names) <= set(page.texts)


def test_a_rerun_replaces_its_own_files_and_no_others(heat, bar, here):
    assert heat(bar).returncode == 0
    theirs = [
        here / "out" / name for name in ("notes.txt", "frame_9999.vtp", "frame_0001 copy.vtp")
    ]
    for path in theirs:
        path.write_text("mine")
    copy = here / "out/frame_0001_2026.vtp"
    copy.write_bytes((here / "out/frame_0001.vtp").read_bytes())
    assert heat(bar.replace("every: 1", "every: 16")).returncode == 0
    assert copy.exists()
    assert [path.read_text() for path in theirs] == ["mine"] * 3
    assert len(list((here / "out").glob("frame_00??.vtp"))) == 3
    before = {path: path.read_bytes() for path in (here / "out").iterdir()}
    assert heat(bar.replace("7200", "0")).returncode == 1
    assert {path: path.read_bytes() for path in (here / "out").iterdir()} == before


def test_a_table_that_was_replaced_is_no_longer_ours(heat, bar, here):
    assert heat(bar).returncode == 0
    (here / "out/probes.csv").write_text("time,measured\n0,1\n")
    assert "out/probes.csv is in the way" in heat(bar).stderr


@pytest.mark.parametrize("name", ["probes.csv", "report.html", "frames.pvd", "frame_0002.vtp"])
def test_anothers_file_is_not_overwritten(heat, bar, here, name):
    (here / "out").mkdir()
    (here / "out" / name).write_text("time,mine")
    assert f"out/{name} is in the way" in heat(bar).stderr
    assert [path.read_text() for path in (here / "out").iterdir()] == ["time,mine"]


def assert_whole(folder):
    results = Results(folder, {})
    assert all(len(read_frame(path)["temperature"]) == 80 for _, path in results.series())
    assert len(results.table("probes")["time"]) >= len(results.series()) > 1


def start_long_run(bar, here, **options):
    (here / "case.yaml").write_text(
        bar.replace("end: 32", "end: 1e9").replace("every: 1", "every: 1e4")
    )
    return subprocess.Popen([PROGRAM, "heat", "case.yaml", "-o", "out"], **options)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_a_series_that_opens(bar, here, number):
    with start_long_run(bar, here) as process:
        while not (here / "out/frame_0003.vtp").exists() and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(number)
    assert process.returncode == -number
    assert_whole(here / "out")
    if number != signal.SIGKILL:
        assert "This run was stopped" in (here / "out/report.html").read_text()
        assert not list((here / "out").glob(".*"))


def test_a_full_disk_is_an_error_that_leaves_whole_files(heat, bar, here):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    result = heat(bar.replace("every: 1", "every: 0.1"), preexec_fn=limit)
    assert (result.returncode, "cannot write" in result.stderr) == (1, True)
    assert_whole(here / "out")
    assert (here / "out/energy.csv").read_text().endswith("\n")


def test_a_terminal_shows_the_time_left(bar, here):
    ours, theirs = pty.openpty()
    with start_long_run(bar, here, stderr=theirs) as process:
        os.close(theirs)
        shown = os.read(ours, 1000)
        while b"left" not in shown:
            shown += os.read(ours, 1000)
        process.kill()
    assert re.search(rb"Solving +\[#* *\] +\d+%  \d\S* (s|min|h) left", shown)


@pytest.mark.parametrize(
    "arguments", [["--threads", "0"], ["--frames"], ["other.yaml"], ["-o", ""]]
)
def test_bad_arguments(heat, bar, arguments):
    assert heat(bar, *arguments).returncode == 2
