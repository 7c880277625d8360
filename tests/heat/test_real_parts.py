"""Parts from trimesh's models, kept outside this repository. NEARCELL_PARTS names their folder."""

import os
from pathlib import Path

import pytest

from validation.runs import run, unit_case

PARTS = Path(os.environ.get("NEARCELL_PARTS", "no folder")).resolve()
pytestmark = pytest.mark.skipif(not PARTS.is_dir(), reason="NEARCELL_PARTS is not set")


def fill(name, spacing, folder):
    air = {"name": "air", "convection": {"coefficient": 1, "ambient": 0}}
    body = {"name": "part", "stl": str(PARTS / name)}
    return run(unit_case(spacing, [body], boundaries=[air]), folder).summary


@pytest.mark.parametrize(
    ("name", "spacing", "volume", "area"),
    [
        ("featuretype.STL", 0.07, 11.6277, 53.8274),
        ("plate_holes.STL", 3, 767362, 133343),
        ("unit_sphere.STL", 0.08, 4.15274, 12.5065),
        # Its triangles are wound both ways. This is the volume of its two solids' convex hulls.
        ("multibody.stl", 0.01, 0.007424, 0.367239),
    ],
)
def test_a_part_fills_to_its_volume_and_area(here, name, spacing, volume, area):
    summary = fill(name, spacing, here)
    assert summary["volumes"]["part"] == pytest.approx(volume, rel=0.01)
    assert summary["areas"]["air"] == pytest.approx(area, rel=0.01)


def test_an_open_mesh_is_refused(here):
    with pytest.raises(RuntimeError, match=r"64 .*edges"):
        fill("teapot.stl", 1, here)
