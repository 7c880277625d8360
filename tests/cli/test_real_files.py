"""Files from other projects, kept outside this repository. NEARCELL_CLOUDS names their folder."""

import os
from pathlib import Path

import pytest

CLOUDS = Path(os.environ.get("NEARCELL_CLOUDS", "no folder")).resolve()
pytestmark = pytest.mark.skipif(not CLOUDS.is_dir(), reason="NEARCELL_CLOUDS is not set")


# The pairs were counted by SciPy.
@pytest.mark.parametrize(
    ("name", "radius", "count", "pairs"),
    [
        ("double_dam_break_frame_26_4732_particles.vtk", 0.1, 4732, 73272),  # splashsurf
        ("cube_8_particles.vtk", 0.6, 8, 24),  # splashsurf
        ("bunny.ply", 0.0071, 8171, 192318),  # trimesh, from the Stanford 3D Scanning Repository
        ("points_bin.ply", 0.001, 5, 4),  # trimesh
        ("points_agisoft.xyz", 3, 100, 3104),  # trimesh
        ("spaces.xyz", 0.3, 64, 792),  # chemfiles
    ],
)
def test_pairs(nearcell, name, radius, count, pairs):
    summary = nearcell.summary(CLOUDS / name, "-r", radius)
    assert (summary["points"], summary["pairs"]) == (count, pairs)


# In their own boxes. The pairs were counted by ASE.
@pytest.mark.parametrize(
    ("name", "count", "pairs"),
    [
        ("extended.xyz", 192, 10316),  # chemfiles
        ("nacl.lammpstrj", 512, 13312),  # chemfiles
        ("carbon.xyz", 4, 262),  # vesin
        ("Cd2I4O12.xyz", 18, 436),  # vesin
    ],
)
def test_periodic_files(nearcell, name, count, pairs):
    summary = nearcell.summary(CLOUDS / name, "-r", 5)
    assert (summary["points"], summary["pairs"]) == (count, pairs)


def test_the_last_frame(nearcell):
    assert nearcell.summary(CLOUDS / "nacl.lammpstrj", "-r", 5, "--frame", -1)["frame"] == 5
