"""Periodic axes in case files."""

import numpy as np
import pytest

from validation.runs import box, example, lattice, run, save_points, unit_case


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_a_wave_decays_at_its_rate_to_second_order(here, dim):
    errors = []
    for cells in 32, 64, 128:
        # The other periods are shorter than the kernel's reach.
        high = [1, 1 / cells, 2 / cells][:dim]
        bar = box([0] * dim, high, temperature="2 + sin(2*pi*x + 0.7)")
        output = {"every": 0.02, "heat_flux": True}
        probes = {"seam": [0] * dim, "before": [0.99, *high[1:]], "beyond": [2.01, *high[1:]]}
        case = unit_case(1 / cells, [bar], 0.02, periodic=list("xyz"[:dim]), probes=probes)
        results = run(case | {"output": output}, here)
        frame, height = results.frame(), np.exp(-4 * np.pi**2 * 0.02)
        phase = 2 * np.pi * frame["position"][:, 0] + 0.7
        flux = np.outer(-2 * np.pi * height * np.cos(phase), [1, 0, 0])
        read = [results.summary["probes"][name] for name in probes]
        exact = 2 + height * np.sin(2 * np.pi * np.array([0, 0.99, 0.01]) + 0.7)
        errors.append(
            [
                np.abs(frame["temperature"] - 2 - height * np.sin(phase)).max(),
                np.abs(frame["heat_flux"] - flux).max() / (2 * np.pi),
                np.abs(read - exact).max(),
            ]
        )
        assert results.imbalance() < 1e-10
    assert np.max(errors[-1]) < 5e-4
    assert np.log2(np.divide(errors[0], errors[2])).min() / 2 > 1.9


def test_points_with_a_range_act_as_the_filled_box(here):
    points = lattice(8, 10)
    save_points(here / "cell.csv", points)
    start = {"temperature": "sin(pi*x/4)"}
    more = {"periodic": {"x": [0, 8]}, "boundaries": [{"face": "ymin", "temperature": 1}]}
    filled = run(unit_case(1, [box([0, 0], [8, 10], **start)], 2, **more), here).frame()
    cloud = run(unit_case(1, [{"points": "cell.csv"} | start], 2, **more), here).frame()
    np.testing.assert_allclose(
        cloud["temperature"].reshape(8, 10), filled["temperature"].reshape(10, 8).T, atol=1e-6
    )


def test_the_example_conducts_as_rayleigh_found(here):
    watts = run(example("fibres"), here).summary["watts"]
    share, contrast = np.pi * 0.25**2, (10 - 1) / (10 + 1)
    exact = 1 + 2 * share / (1 / contrast - share - 0.3058 * contrast * share**4)
    assert watts["hot"] == pytest.approx(exact, rel=0.01)


CASE = """spacing: 0.25
materials: {m: {density: 1, specific_heat: 1, conductivity: 1}}
bodies:
  - {box: {min: [0, 0], max: [2, 1]}, material: m, temperature: 0}
periodic: [x]
boundaries:
  - {face: ymin, temperature: 1}
time: {end: 0.01}
"""


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("ymin", "xmax", 7, "x is periodic, so there is no wall"),
        ("face: ymin", "where: x < 0.001", 7, "A periodic face is not a surface"),
        ("[x]", "[z]", 5, "names z, which a 2D model lacks"),
        ("[x]", "[w]", 5, "x y z"),
        ("[x]", "true", 5, "x y z"),
        ("[x]", "{x: 2}", 5, "must be a range"),
        ("[x]", "{x: [0, 0]}", 5, "must end above its start"),
        ("[x]", "{x: [0, .inf]}", 5, ".inf"),
        ("[x]", "{x: [0, 2.1]}", 5, "a spacing of 0.2625 would fit"),
        ("[x]", "{x: [0, 1e-9]}", 5, "whole number"),
        ("[x]", "{x: [0, 1e30]}", 1, "too fine"),
        ("box: {min: [0, 0], max: [2, 1]}", "points: cell.csv", 5, "give x a range"),
        (
            "box: {min: [0, 0], max: [2, 1]}, material: m, temperature: 0}\nperiodic: [x]",
            "points: cell.csv, material: m, temperature: 0}\nperiodic: {x: [0, 1]}",
            4,
            "point 16 has x = 1.125",
        ),
    ],
)
def test_faults_are_refused_with_their_line(heat, here, old, new, line, words):
    save_points(here / "cell.csv", lattice(8, 4) / 4)
    result = heat(CASE.replace(old, new))
    assert result.returncode != 0
    assert f"case.yaml:{line}:" in result.stderr
    assert words in result.stderr
