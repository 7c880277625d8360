"""The results of steady states, melting and beams, and the picture of a part's surface."""

import base64
import io
import re

import numpy as np
import pytest
from matplotlib.image import imread

from validation.runs import box, run, unit_case


def pictures(results):
    found = re.findall(r"base64,([^']*)'", (results.folder / "report.html").read_text())
    return [imread(io.BytesIO(base64.b64decode(text))) for text in found]


def words(results):
    return " ".join(re.sub("<[^>]*>", " ", (results.folder / "report.html").read_text()).split())


def steady(bodies, **more):
    return unit_case(1, bodies, 1, time="steady", output={}, **more)


def test_a_steady_state_has_one_frame_and_a_balance(here, heat):
    case = steady(
        [box([0, 0], [8, 2])],
        boundaries=[{"name": "sink", "face": "xmin", "temperature": 0}],
        sources=[{"name": "chip", "power": 4}],
        probes={"tip": [8, 1]},
    )
    results = run(case, here)
    summary = results.summary
    assert (len(results.series()), len(results.table("energy")["time"])) == (1, 1)
    assert (summary["steady"], summary["iterations"] > 0) == (True, True)
    assert summary["source_watts"] == pytest.approx({"chip": 4})
    assert summary["watts"] == pytest.approx({"sink": -4})
    assert summary["net_watts"] == pytest.approx(0, abs=1e-6)
    assert results.table("probes")["tip"] == pytest.approx([8], rel=0.02)
    assert "bring in 4 W per m and take out 4," in words(results)
    assert "<svg" not in (results.folder / "report.html").read_text()
    before = {path: path.read_bytes() for path in results.folder.iterdir()}
    text = heat((here / "case.yaml").read_text(), "--resume").stdout
    assert "Source       chip: 4 W/m in" in text
    assert f"after {summary['iterations']} iterations" in text
    assert {path: path.read_bytes() for path in results.folder.iterdir()} == before


def test_a_steady_case_with_no_answer_leaves_no_folder(here):
    with pytest.raises(RuntimeError):
        run(steady([box([0], [8])], sources=[{"power": 4}]), here)
    assert not (here / "out").exists()


def test_the_melt_is_measured_and_outlined(here):
    case = unit_case(1, [box([0, 0], [10, 4], temperature="x < 3 ? 9 : 0")], 1e-6)
    case["materials"]["unit"] |= {"latent_heat": 1, "solidus": 4, "liquidus": 5}
    case["materials"]["unit"]["conductivity"] = "1 + T/10"
    results = run(case, here)
    frame = results.frame()
    assert (frame["liquid_fraction"] == (frame["position"][:, 0] < 3)).all()
    assert results.table("energy")["molten_m3"] == pytest.approx([12, 12])
    assert results.summary["molten"] == pytest.approx(12)
    assert "unit 1 1 a function of T 1 4 to 5" in words(results)
    picture = pictures(results)[-1]
    rim = np.nonzero((picture[..., 0] == 0) & (picture[..., 2] == 1))[1]
    assert len(rim) == len(picture)
    assert (rim + 1) / picture.shape[1] == pytest.approx(0.3)


def test_the_view_has_the_outline_of_the_part_and_hides_what_is_inside(here):
    def view(core):
        bodies = [
            box([0] * 3, [12, 8, 6], temperature="z"),
            box([2] * 3, [4] * 3, temperature=core),
        ]
        return pictures(run(unit_case(1, bodies, 1e-9), here))[0]

    picture = view(1)
    # A box's shadow is the sum of its faces' areas, each by the cosine to the line of sight.
    sight = np.array([0.6, 0.8, 0]) * np.cos(np.pi / 6) + [0, 0, 0.5]
    assert picture[..., 3].sum() == pytest.approx(7**2 * sight @ [48, 72, 96], rel=0.01)
    column = picture[:, picture.shape[1] // 2]
    brightness = column[column[:, 3] > 0, :3].sum(axis=1)
    assert brightness[3] > 2 * brightness[-4]  # the hot face is on top
    assert np.array_equal(picture, view(4))
