"""Small cases whose answers can be worked out by hand."""

import numpy as np
import pytest

from validation.runs import box, lattice, run, save_points, unit_case

approx = pytest.approx
HOT_TO_COLD = [
    {"name": "in", "face": "xmin", "temperature": 1},
    {"name": "out", "face": "xmax", "temperature": 0},
]


@pytest.mark.parametrize("kernel", ["cubic_spline", "wendland_c2"])
@pytest.mark.parametrize("smoothing", [0.8, 1.2, 2])
@pytest.mark.parametrize("size", [[1], [2], [7], [6, 1], [5, 2, 1], [6, 3, 4]])
def test_a_linear_profile_is_exact_in_any_box(here, size, smoothing, kernel):
    line = f"1 - x/{size[0]}"
    spots = {"wall": [0.0] * len(size), "inside": [0.37 * side for side in size]}
    case = unit_case(
        1,
        [box([0] * len(size), size, temperature=line)],
        30,
        boundaries=HOT_TO_COLD,
        smoothing=smoothing,
        kernel=kernel,
        probes=spots,
    )
    results = run(case | {"output": {"heat_flux": True}}, here)
    frame = results.frame()
    assert frame["temperature"] == approx(1 - frame["position"][:, 0] / size[0], abs=1e-7)
    assert results.summary["probes"] == approx({"wall": 1, "inside": 0.63}, abs=1e-6)
    assert results.summary["watts"]["in"] == approx(np.prod(size[1:]) / size[0], rel=1e-6)
    assert np.abs(frame["heat_flux"] - [1 / size[0], 0, 0]).max() < 1e-6


def test_flux_convection_and_surface_probes(here):
    walls = [
        {"face": "xmin", "flux": 3},
        {"face": "xmax", "convection": {"coefficient": 2, "ambient": 10}},
    ]
    case = unit_case(
        0.25, [box([0, 0], [2, 1])], 60, boundaries=walls, probes={"near": [0, 0.4], "far": [2, 1]}
    )
    assert run(case, here).summary["probes"] == approx({"near": 17.5, "far": 11.5}, abs=1e-5)


def test_the_laws_of_one_boundary_add_up(here):
    laws = {
        "flux": 900,
        "convection": {"coefficient": 5, "ambient": 30},
        "radiation": {"emissivity": 0.7, "ambient": -20},
    }
    case = unit_case(0.25, [box([0], [1])], 30, boundaries=[laws], probes={"skin": [1]})
    skin = run(case, here).summary["probes"]["skin"]
    assert 5 * (skin - 30) + 0.7 * 5.670374419e-8 * ((skin + 273.15) ** 4 - 253.15**4) == approx(
        900
    )


def test_a_uniform_source_makes_a_parabola(here):
    case = unit_case(
        1 / 40,
        [box([0], [1])],
        3,
        boundaries=[{"name": "ends", "temperature": 0}],
        sources=[{"power_density": 8}],
        probes={"middle": [0.5]},
    )
    summary = run(case, here).summary
    assert summary["probes"]["middle"] == approx(1, abs=1e-3)
    assert summary["watts"]["ends"] == approx(-8)


@pytest.mark.parametrize(
    ("formula", "joules"),
    [
        ("5", 50),
        ("t", 50),
        ("t < 1e-4 ? 1e4 : 0", 1),
        ("t > 3.3 and t < 3.33 ? 100 : 0", 3),
        ("sin(20*pi*t)**2", 5),
        ("mod(t - 0.05, 0.1) < 1e-4 ? 100 : 0", 1),
    ],
)
def test_a_source_delivers_its_energy_whatever_the_step(here, formula, joules):
    bodies = [box([0, 0], [4, 4]), box([4, 0], [6, 4], name="chip")]
    sources = [{"name": "heater", "body": "chip", "where": "y > 1", "power": formula}]
    energy = run(unit_case(1, bodies, 10, sources=sources), here).table("energy")
    assert energy["stored_J"][-1] == approx(joules, rel=1e-4)


@pytest.mark.parametrize("gap", [0.01, 0.5, 1])
def test_no_heat_crosses_a_gap(here, gap):
    bodies = [box([0, 0, 0], [4, 4, 4], temperature=100), box([4 + gap, 0, 0], [8, 4, 4])]
    results = run(unit_case(1, bodies, 20, probes={"face": [4 + gap, 2, 2]}), here)
    assert set(results.frame()["temperature"]) == {0, 100}
    assert results.summary["probes"]["face"] == 0


def test_a_body_may_be_built_from_parts(here):
    start = {"temperature": "x*x + 3*y"}
    whole = [box([0, 0], [0.6, 0.3], **start)]
    parts = [
        box([0, 0], [0.1 + 0.2, 0.3], **start),
        box([0.3, 0], [0.6, 0.3], **start),
        box([0.2, 0], [0.4, 0.1], **start),
    ]
    frames = [
        run(unit_case(0.05, bodies, 0.01, boundaries=[{"flux": 2}]), here).frame()
        for bodies in (whole, parts)
    ]
    first, second = (frame["temperature"][np.lexsort(frame["position"].T)] for frame in frames)
    assert first == approx(second, abs=1e-9)


SLANT = {"start": [0.1, 0.2, 0.3], "end": [1.06, 1.4, 1.58], "radius": 0.5}
BORE = {"cylinder": {"start": [1, 1, -1], "end": [1, 1, 2], "radius": 0.5}, "hole": True}


@pytest.mark.parametrize(
    ("bodies", "volume", "area", "tolerance"),
    [
        (
            [box([0, 0, 0], [1.03, 0.57, 0.25])],
            1.03 * 0.57 * 0.25,
            2 * (1.03 * 0.82 + 0.57 * 0.25),
            1e-8,
        ),
        ([box([0, 0], [2, 0.55]), box([0, 0], [0.33, 1])], 1.1 + 0.33 * 0.45, 6, 1e-8),
        ([{"sphere": {"center": [3, 1, 2], "radius": 1}}], 4 * np.pi / 3, 4 * np.pi, 1e-3),
        ([{"sphere": {"center": [3, 1], "radius": 1}}], np.pi, 2 * np.pi, 1e-3),
        ([{"cylinder": SLANT}], np.pi / 2, 2.5 * np.pi, 1e-3),
        ([box([0, 0, 0], [2, 2, 1]), BORE], 4 - np.pi / 4, 16 + np.pi / 2, 1e-3),
    ],
)
def test_volumes_and_areas_are_the_true_ones(here, bodies, volume, area, tolerance):
    summary = run(
        unit_case(0.1, bodies, 1e-3, boundaries=[{"name": "all", "flux": 1}]), here
    ).summary
    assert sum(summary["volumes"].values()) == approx(volume, rel=tolerance)
    assert summary["areas"]["all"] == approx(area, rel=tolerance)
    assert summary["watts"]["all"] == approx(summary["areas"]["all"])


def test_boundaries_share_the_surface_out(here):
    boundaries = [
        {"name": "rest", "flux": 1},
        {"name": "rest of the lid", "body": "lid", "flux": 1},
        {"name": "spot", "face": "zmax", "where": "x < 0.15", "flux": 1},
        {"name": "top", "where": "z >= 0.7", "insulated": True},
        {"name": "lid's side", "body": "lid", "face": ["xmax"], "flux": 1},
    ]
    bodies = [box([0, 0, 0], [1, 1, 0.3]), box([0, 0, 0.3], [0.5, 1, 0.7], name="lid")]
    areas = run(unit_case(0.1, bodies, 1e-3, boundaries=boundaries), here).summary["areas"]
    assert areas == approx(
        {"spot": 0.15, "top": 0.35, "lid's side": 0.4, "rest of the lid": 0.8, "rest": 2.7}
    )


def test_a_lattice_from_a_file_is_the_box(here):
    order = np.random.default_rng(1).permutation(6 * 5 * 4)
    sites = lattice(4, 5, 6)[:, ::-1] * 0.1
    save_points(here / "points.csv", sites[order].astype(np.float32), mass=np.full(120, 1e-3))
    frames = [
        run(unit_case(0.1, [body], 0.02, boundaries=HOT_TO_COLD), here).frame()
        for body in (box([0, 0, 0], [0.6, 0.5, 0.4]), {"points": "points.csv"})
    ]
    assert frames[1]["position"] == approx(sites[order], abs=1e-7)
    assert frames[1]["temperature"] == approx(frames[0]["temperature"][order], abs=1e-6)


def test_a_cloud_and_a_box_conduct_as_one(here):
    save_points(here / "points.csv", lattice(8, 4) + [8, 0])
    rest = {"name": "sides", "flux": 0}
    case = unit_case(
        1, [box([0, 0], [8, 4]), {"points": "points.csv"}], 400, boundaries=[*HOT_TO_COLD, rest]
    )
    summary = run(case, here).summary
    assert summary["watts"]["in"] == approx(4 / 16, rel=0.01)
    assert summary["areas"]["sides"] == approx(32)


def test_a_gap_within_a_cloud_holds(here):
    sites = lattice(13, 6, 6)
    sites = sites[sites[:, 0] != 6.5]
    save_points(here / "points.csv", sites, temperature=1.0 * (sites[:, 0] < 6))
    assert set(run(unit_case(1, [{"points": "points.csv"}], 5), here).frame()["temperature"]) == {
        0,
        1,
    }


@pytest.mark.parametrize("jitter", [0, 0.25])
@pytest.mark.parametrize("shape", [{}, {"sphere": {"center": [0, 0, 0], "radius": 10}}])
def test_a_round_cloud_has_a_round_area(here, shape, jitter):
    sites = lattice(22, 22, 22) - 11
    sites += np.random.default_rng(2).uniform(-jitter, jitter, sites.shape)
    save_points(here / "points.csv", sites[np.linalg.norm(sites, axis=1) < 10])
    case = unit_case(
        1, [{"points": "points.csv"} | shape], 0.1, boundaries=[{"name": "all", "flux": 1}]
    )
    assert run(case, here).summary["areas"]["all"] == approx(400 * np.pi, rel=0.03)


def test_a_lone_particle_cools_exponentially(here):
    air = [{"convection": {"coefficient": 0.01, "ambient": 0}}]
    mean = run(unit_case(1, [box([0], [1], temperature=1)], 50, boundaries=air), here).summary[
        "mean"
    ]
    assert mean == approx(np.exp(-50 * 2 / 100.5), rel=2e-3)


@pytest.mark.parametrize("width", [0.01, 0.1, 0.45])
def test_a_slit_parts_a_body(here, width):
    bodies = [box([0, 0], [10, 3]), box([5.3, -1e30], [5.3 + width, 1e30], hole=True)]
    wall = [{"where": "x == 5.3", "temperature": 100}]
    probes = {"near": [5.2, 1], "far": [5.3 + width, 1]}
    results = run(unit_case(1, bodies, 300, boundaries=wall, probes=probes), here)
    assert results.summary["probes"] == approx({"near": 100, "far": 0}, abs=1e-3)
    assert results.summary["mean"] == approx(100 * 5.3 / (10 - width))


def test_a_hole_names_its_wall(here):
    ring = [
        {"sphere": {"center": [0, 0], "radius": 8}},
        {"name": "bore", "sphere": {"center": [0, 0], "radius": 6.5}, "hole": True},
    ]
    water = [{"name": "water", "body": "bore", "convection": {"coefficient": 5, "ambient": 100}}]
    results = run(unit_case(1, ring, 1e-4, boundaries=water, probes={"outside": [0, 8]}), here)
    assert results.summary["areas"]["water"] == approx(13 * np.pi)
    assert results.table("probes")["outside"][0] == 0


def test_probes_read_the_faces_of_a_thin_layer(here):
    case = unit_case(
        1, [box([0], [9]), box([4], [5], material="foam")], 2000, boundaries=HOT_TO_COLD
    )
    case["materials"]["foam"] = {"density": 1, "specific_heat": 1, "conductivity": 0.05}
    probes = run(case | {"probes": {"a": 4, "b": 4.25, "c": 5}}, here).summary["probes"]
    assert probes == approx({"a": 24 / 28, "b": 19 / 28, "c": 4 / 28}, abs=1e-5)


@pytest.mark.parametrize(
    ("heating", "watts"),
    [
        (
            {"boundaries": [{"face": "zmax", "flux": "exp(-((x-2)^2 + (y-2)^2) / 0.05)"}]},
            0.05 * np.pi,
        ),
        ({"sources": [{"power_density": "exp(-5*x)"}]}, 16 / 5),
        ({"sources": [{"power_density": 1, "where": "x < 1.375"}]}, 22),
    ],
)
def test_heat_finer_than_the_spacing_is_all_delivered(here, heating, watts):
    energy = run(unit_case(1, [box([0, 0, 0], [4, 4, 4])], 1, **heating), here).table("energy")
    assert energy["stored_J"][-1] == approx(watts, rel=0.02)


@pytest.mark.parametrize(("spacing", "mass"), [(0.8, None), (1.1, None), (1, 1.3), (1, 0.6)])
def test_a_cloud_conducts_by_the_room_that_its_points_have(here, spacing, mass):
    save_points(
        here / "points.csv", lattice(12, 8, 8), **({"mass": np.full(768, mass)} if mass else {})
    )
    results = run(
        unit_case(
            spacing, [{"points": "points.csv", "temperature": 1}], 400, boundaries=HOT_TO_COLD
        ),
        here,
    )
    assert results.summary["watts"]["in"] == approx(64 / 12, rel=0.04)
    assert results.table("energy")["stored_J"][0] == approx(768 * (mass or 1), rel=0.04)


def test_a_cloud_may_have_a_thin_insulator_and_coarser_points(here):
    x = np.r_[np.arange(21) + 0.5, np.arange(22, 40, 2)]
    save_points(
        here / "points.csv", np.c_[x, 0 * x], mass=1.0 + (x > 21), material=1.0 * (x == 10.5)
    )
    case = unit_case(1, [{"points": "points.csv"}], 1e5, boundaries=HOT_TO_COLD)
    case["materials"]["foam"] = {"density": 1, "specific_heat": 1, "conductivity": 0.001}
    assert run(case, here).summary["watts"]["in"] == approx(1 / 1038, rel=0.01)


def test_a_fin_one_point_thick_has_two_faces(here):
    save_points(here / "points.csv", np.r_[lattice(10, 10), lattice(10, 1) + [10, 4]])
    case = unit_case(
        1,
        [{"points": "points.csv"}],
        1,
        boundaries=[{"name": "fin", "where": "x > 10.2", "flux": 1}],
    )
    assert run(case, here).summary["areas"]["fin"] == approx(21, rel=0.2)
