"""A contact resistance on a cloud whose conductivity varies with temperature."""

import numpy as np
import pytest

from validation.runs import box, lattice, run, save_points, unit_case


def test_the_drop_across_the_joint_is_not_taken_for_the_material(tmp_path):
    points = lattice(10, 6, 6)
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, points.shape)
    save_points(tmp_path / "cloud.csv", points + jitter)
    case = unit_case(
        1,
        [
            box([0, 0, 0], [10, 6, 6], name="a", points="cloud.csv", material="varied"),
            box([10, 0, 0], [20, 6, 6], name="b", material="good"),
        ],
        contacts=[{"bodies": ["a", "b"], "resistance": 1}],
        boundaries=[
            {"face": "xmin", "temperature": 0},
            {"face": "xmax", "temperature": 100},
        ],
        probes={"middle": [15, 3, 3]},
    )
    case["materials"] = {
        name: {"density": 1, "specific_heat": 1, "conductivity": conductivity}
        for name, conductivity in [("varied", "5+0.3*T"), ("good", 400)]
    }
    # With the cloud's face at T, the flux is both (5 T + 0.15 T^2) / 10 and (100 - T) / 1.025.
    face = np.roots([0.015, 0.5 + 1 / 1.025, -100 / 1.025]).max()
    flux = (100 - run(case, tmp_path).table("probes")["middle"][-1]) * 400 / 5
    assert flux == pytest.approx((100 - face) / 1.025, rel=0.005)
