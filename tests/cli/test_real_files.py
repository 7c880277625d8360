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


# From chemfiles and vesin.
@pytest.mark.parametrize("name", ["extended.xyz", "nacl.lammpstrj", "carbon.xyz", "Cd2I4O12.xyz"])
def test_periodic_files_are_refused(nearcell, name):
    assert "periodic box" in nearcell.refusal(CLOUDS / name, "-r", 5)
