"""Bodies given as triangles, spacings that are too coarse, and contacts between bodies."""

import re

import numpy as np
import pytest

from validation.meshes import (
    area,
    ball,
    blocks,
    brick,
    hull,
    inside_out,
    prism,
    quads,
    rod,
    rotation,
    stl,
    torus,
    turned,
    volume,
)
from validation.runs import box, lattice, run, save_points, unit_case

approx = pytest.approx
CUBE = brick([0, 0, 0], [6, 6, 6])
SKIN = [{"name": "skin", "flux": 0}]


def instant(spacing, bodies, **more):
    return unit_case(spacing, bodies, 1e-6, **more) | {"time": {"end": 1e-6, "step": 1e-6}}


def steady(spacing, bodies, **more):
    return unit_case(spacing, bodies, 0, **more) | {"time": "steady", "output": {}}


def measures(here, bodies, spacing=1, **more):
    summary = run(instant(spacing, bodies, boundaries=SKIN, **more), here).summary
    return sum(summary["volumes"].values()), summary["areas"]["skin"]


def refusal(here, case):
    with pytest.raises(RuntimeError) as caught:
        run(case, here)
    return str(caught.value)


@pytest.mark.parametrize(
    "soup",
    [
        ball(6),
        turned(torus(7, 2.5), 10, 20, 30),
        turned(brick([0, 0, 0], [14, 12, 2.1]), 45, 0, 90),
        turned(brick([0, 0, 0], [14, 12, 2.1]), 0, 1, 2),
        turned(rod(4, 8, 600), 0, 30, 10),
        hull(6 * np.vstack([np.eye(3), -np.eye(3)])),  # edges and vertices on the lattice
        hull(6 * np.vstack([np.eye(3), -np.eye(3)]) + 0.5),
        turned(prism([(0, 0), (30, 0), (30, 8)], 0, 12), 7, 19, 33),  # a sharp edge
    ],
    ids=["ball", "torus", "diagonal", "tilted", "slivers", "diamond", "diamond on sites", "wedge"],
)
def test_volume_and_area_are_the_true_ones(here, soup):
    filled, skin = measures(here, [stl(here / "a.stl", soup)])
    assert filled == approx(volume(soup), rel=3e-3)
    assert skin == approx(area(soup), rel=1e-4)


def split_top(pieces):
    """The cube, with a top of strips whose corners lie on the sides' edges."""
    x = np.linspace(0, 6, pieces + 1)
    near, far = (np.column_stack([x, np.full_like(x, y), np.full_like(x, 6)]) for y in (0, 6))
    rest = CUBE[CUBE[:, :, 2].min(axis=1) < 6]
    return np.concatenate([rest, quads(near[:-1], near[1:], far[1:], far[:-1])])


def scrambled(soup):
    return np.where(np.arange(len(soup))[:, None, None] % 3 == 0, inside_out(soup), soup)


NOISE = np.random.default_rng(1).uniform(-2e-6, 2e-6, CUBE.shape)
CORE = brick([2, 2, 2], [4, 4, 4])
NEXT = CUBE + np.array([6, 0, 0])


@pytest.mark.parametrize(
    ("soups", "filled", "skin"),
    [
        pytest.param([inside_out(CUBE)], 216, 216, id="inside out"),
        pytest.param([scrambled(CUBE)], 216, 216, id="mixed windings"),
        pytest.param([CUBE, CUBE[:3]], 216, 216, id="repeats"),
        pytest.param([CUBE, inside_out(CUBE[:1])], 216, 216, id="a reversed repeat"),
        pytest.param([CUBE, CUBE], 216, 216, id="all twice"),
        pytest.param([CUBE, CUBE[:, [0, 0, 1]]], 216, 216, id="degenerate"),
        pytest.param([CUBE[:5], np.where(CUBE[5:] == 0, -0.0, CUBE[5:])], 216, 216, id="-0"),
        pytest.param([CUBE + NOISE], 216, 216, id="noise"),
        pytest.param([split_top(7)], 216, 216, id="T-junctions"),
        pytest.param([turned(split_top(7), 10, 20, 30)], 216, 216, id="slanted T-junctions"),
        pytest.param([CUBE, NEXT], 432, 360, id="touching"),
        pytest.param([CUBE, inside_out(NEXT)], 432, 360, id="touching, one inside out"),
        pytest.param([CUBE, CUBE + 6], 432, 432, id="at a corner"),
        pytest.param([CUBE, CUBE + np.array([3.3, 0, 0])], 334.8, 295.2, id="flush overlap"),
        pytest.param([CUBE, inside_out(CUBE + 3)], 405, 378, id="overlap, one inside out"),
        pytest.param([CUBE, inside_out(CORE)], 208, 240, id="cavity"),
        pytest.param([inside_out(CUBE), CORE], 208, 240, id="cavity, all inside out"),
        pytest.param([3 * CUBE, inside_out(3 * CORE), CORE + 6], 5624, 2184, id="island"),
    ],
)
def test_shells_as_exports_have_them(here, soups, filled, skin):
    assert measures(here, [stl(here / "a.stl", *soups)]) == approx((filled, skin), rel=1e-3)


@pytest.mark.parametrize(
    ("soups", "words"),
    [
        ([CUBE[:-1]], r"not closed: it has 3 open edges, such as from \(\d, \d, 0\) to"),
        ([CUBE, CORE], r"shell at \(2, 2, 2\) lies within another"),
        ([CUBE[:1], inside_out(CUBE[:1])], "encloses no volume"),
        ([CUBE[:, [0, 0, 1]]], "encloses nothing"),
        ([CUBE * 1e5], "GB"),
    ],
)
def test_bad_meshes_are_refused(here, soups, words):
    assert re.search(words, refusal(here, instant(1, [stl(here / "a.stl", *soups)])))


@pytest.mark.parametrize("size", [[0.011, 0.007, 0.004], [0.0113, 0.0066, 0.0013]])
def test_a_box_of_triangles_is_a_box(here, size):
    low = np.array([0.1, -0.3, 0.07])
    walls = [
        {"name": "hot", "face": "xmin", "temperature": 1},
        {"name": "top", "face": "zmax", "flux": 30},
        {"name": "air", "convection": {"coefficient": 100, "ambient": 0}},
    ]
    probes = {"corner": (low + size).tolist(), "inside": (low + 0.001).tolist()}
    plain, mesh = (
        run(steady(0.001, [body], boundaries=walls, probes=probes), here).summary
        for body in (
            box(low.tolist(), (low + size).tolist()),
            stl(here / "a.stl", brick(low, low + size)),
        )
    )
    assert mesh["particles"] == plain["particles"]
    for key in ("areas", "watts", "probes"):
        assert mesh[key] == approx(plain[key], rel=1e-4)


def test_the_lattice_lines_up_with_flat_faces(here):
    body = stl(here / "a.stl", CUBE, ball(2, 100) + np.array([5.3, 3, 3]))
    x = run(instant(1, [body]), here).frame()["position"][:, 0]
    assert set(x[x < 5]) == {0.5, 1.5, 2.5, 3.5, 4.5}


def test_a_heated_ball(here):
    air = [{"convection": {"coefficient": 1, "ambient": 0}}]
    case = steady(1, [stl(here / "a.stl", ball(8, 3000))], boundaries=air)
    frame = run(case | {"sources": [{"power_density": 1}]}, here).frame()
    exact = 8 / 3 + (64 - np.sum(frame["position"] ** 2, axis=1)) / 6
    assert frame["temperature"] == approx(exact, abs=0.015 * exact.max())


def ends(direction, length):
    along = " + ".join(f"({part})*{axis}" for part, axis in zip(direction, "xyz", strict=True))
    return [
        {"name": "in", "where": f"{along} < 1e-3", "flux": 1},
        {"name": "out", "where": f"{along} > {length - 1e-3}", "temperature": 0},
    ]


@pytest.mark.parametrize("thickness", [1.1, 1.5, 6])
def test_a_slanted_bar_conducts(here, thickness):
    turn = rotation(10, 15, 0)
    body = stl(here / "a.stl", brick([0, 0, 0], [24, 6, thickness]) @ turn.T)
    probes = {"in": (turn @ [0, 3, thickness / 2]).tolist()}
    summary = run(steady(1, [body], boundaries=ends(turn[:, 0], 24), probes=probes), here).summary
    assert summary["areas"]["in"] == approx(6 * thickness, rel=1e-4)
    assert summary["probes"]["in"] == approx(24, rel=0.02)


@pytest.mark.parametrize("degrees", [(0, 0, 0), (45, 0, 0), (12, 34, 56)])
@pytest.mark.parametrize("gap", [0.002, 0.4])
def test_no_heat_jumps_a_gap(here, degrees, gap):
    """Two combs whose teeth interlock."""
    x = [0, 2, 2 + gap, 6, 6 + gap, 9]
    y = [0, 3, 3 + gap, 6, 6 + gap, 9]
    left, right = np.zeros((2, 5, 5, 1), bool)
    left[0] = left[:3, 0] = left[:3, 4] = right[4] = right[2:, 2] = True
    soups = [turned(blocks(comb, x, y, [0, 4]), *degrees) for comb in (left, right)]
    turn = rotation(*degrees)
    spots = {"left": (turn @ [5, 2.5, 2]).tolist(), "right": (turn @ [5, 4, 2]).tolist()}
    hot = [ends(turn[:, 0], 9)[0]]
    case = unit_case(1, [stl(here / "a.stl", *soups)], 50, boundaries=hot, probes=spots)
    summary = run(case, here).summary
    assert summary["probes"]["left"] > 1
    assert summary["probes"]["right"] == summary["coldest"] == 0


def test_meshes_mix_with_other_shapes(here):
    bore = rod(2, 10, 40) + np.array([3, 3, -2])
    drilled = [box([0, 0, 0], [6, 6, 6]), stl(here / "a.stl", bore * [0.9, 0.9, 1], hole=True)]
    assert measures(here, drilled, 0.5)[0] == approx(216 - 0.81 * 0.6 * volume(bore), rel=2e-3)
    notched = [stl(here / "a.stl", CUBE), box([4.3, -1, 3.6], [7, 7, 7], hole=True)]
    assert measures(here, notched) == approx((216 - 6 * 1.7 * 2.4, 216 - 2 * 1.7 * 2.4), rel=1e-6)


def test_a_mesh_wraps_round_a_period(here):
    shape = ball(3) + np.array([1, 0, 0])
    wrapped = measures(here, [stl(here / "a.stl", shape)], 0.5, periodic={"x": [0, 8]})
    assert wrapped == approx((volume(shape), area(shape)), rel=2e-3)
    assert measures(here, [stl(here / "a.stl", CUBE)], periodic=["x"]) == approx((216, 144))


def test_a_mesh_is_the_surface_of_a_cloud(here):
    save_points(here / "points.csv", lattice(6, 6, 6) @ rotation(30, 0, 0).T)
    body = stl(here / "a.stl", turned(CUBE, 30, 0, 0), points="points.csv")
    assert measures(here, [body]) == approx((216, 216), rel=1e-2)


def test_threads_do_not_change_the_bytes(here):
    body = stl(here / "a.stl", turned(torus(10, 4.5), 10, 20, 30), temperature="x + y")
    case = unit_case(1, [body], 0.2, boundaries=[{"temperature": 0}])
    one, three = (run(case, here, "--threads", count).frame() for count in "13")
    assert all(np.array_equal(one[key], three[key]) for key in one)


def disc(x, y, radius, **more):
    return {"sphere": {"center": [x, y], "radius": radius}} | more


COARSE = {
    "plate": lambda path: [stl(path, turned(brick([0, 0, 0], [8, 8, 0.3]), 5, 10, 15))],
    "patchy plate": lambda path: [stl(path, turned(brick([0, 0, 0], [9, 9, 0.7]), 10, 15, 0))],
    "plate between sites": lambda path: [stl(path, CUBE, brick([8, 0, 2.8], [14, 6, 3.2]))],
    "fin": lambda path: [stl(path, 2 * CUBE, brick([11, 5.85, 5], [16, 6.15, 8]))],
    "pin": lambda path: [stl(path, CUBE, rod(0.3, 8, 12) + 3, CUBE + np.array([0, 0, 10]))],
    "crumb": lambda path: [stl(path, 2 * CUBE, ball(0.6, 40) + np.array([15, 6, 6]))],
    "web between boxes": lambda _: [
        box([0, 0], [60, 60]),
        box([20, 20], [29.9, 24], hole=True),
        box([30.1, 20], [40, 24], hole=True),
    ],
    "web between discs": lambda _: [
        box([0, 0], [40, 40]),
        disc(14.9, 20, 5, hole=True),
        disc(25.1, 20, 5, hole=True),
    ],
    "diagonal neck": lambda _: [box([0, 0], [10.3, 10]), box([10.25, 9.95], [20, 20])],
}


@pytest.mark.parametrize("name", COARSE)
def test_a_coarse_spacing_is_refused_with_one_that_works(here, name):
    case = instant(1, COARSE[name](here / "a.stl"))
    needed = re.search(r"; it needs a spacing of (\S+)\n", refusal(here, case))
    assert needed
    assert 0.1 < float(needed[1]) < 1
    run(case | {"spacing": float(needed[1])}, here)


def test_what_no_spacing_would_fill_is_not_refused(here):
    tangent = [box([0, 0], [40, 40]), disc(20, 10, 10, hole=True)]
    kissing = [disc(0, 0, 10), disc(16, 12, 10)]
    for bodies, exact in (tangent, 1600 - 100 * np.pi), (kissing, 200 * np.pi):
        volumes = run(instant(1, bodies), here).summary["volumes"]
        assert sum(volumes.values()) == approx(exact, rel=5e-3)


def test_solids_that_share_only_an_edge_are_not_broken(here):
    pair = turned(np.concatenate([CUBE, CUBE + np.array([6, 6, 0])]), 45, 0, 0)
    assert measures(here, [stl(here / "a.stl", pair)]) == approx((432, 432), rel=1e-3)


def test_a_thin_wall_beside_a_small_pocket_is_let_pass(here):
    pocket = {"cylinder": {"start": [2.3, 5, 4], "end": [2.3, 5, 7], "radius": 2.1}, "hole": True}
    filled, _ = measures(here, [box([0, 0, 0], [10, 10, 6]), pocket])
    assert filled == approx(600 - 2 * np.pi * 2.1**2, rel=1e-3)


def joined(bodies, resistance, **more):
    named = [body | {"name": name} for body, name in zip(bodies, "ab", strict=True)]
    case = steady(1, named, contacts=[{"bodies": ["a", "b"], "resistance": resistance}], **more)
    case["materials"]["good"] = case["materials"]["unit"] | {"conductivity": 10}
    return case


@pytest.mark.parametrize("resistance", [0, 1e-3, 0.7, 300])
@pytest.mark.parametrize("joint", [6, 6.3])
def test_a_contact_drops_q_r(here, resistance, joint):
    bodies = [box([0, 0, 0], [joint, 3, 4]), box([joint, 0, 0], [12, 3, 4], material="good")]
    walls = [{"face": "xmin", "flux": 1}, {"face": "xmax", "temperature": 0}]
    rises = [
        run(joined(bodies, r, boundaries=walls, probes={"in": [0, 1, 2]}), here).summary["probes"]
        for r in (0, resistance)
    ]
    assert rises[0]["in"] == approx(joint + (12 - joint) / 10, abs=0.02)
    assert rises[1]["in"] - rises[0]["in"] == approx(resistance, rel=1e-3)


@pytest.mark.parametrize("resistance", [0.5, 30])
@pytest.mark.parametrize("offset", [0, 3000])
def test_a_slanted_contact_between_meshes_drops_q_r(here, resistance, offset):
    """Far from the origin, floats part the two faces by more than they do near it."""
    turn = rotation(30, 20, 10)
    parts = brick([0, 0, 0], [8, 8, 8]), brick([8, -1e-3, -1e-3], [16, 8.001, 8.001])
    bodies = [stl(here / f"{k}.stl", part @ turn.T + offset) for k, part in enumerate(parts)]
    bodies[1]["temperature"] = 0
    source = [{"body": "a", "power": 64}]
    walls = [{"body": "b", "convection": {"coefficient": 1, "ambient": 0}}]
    means = []
    for r in (0, resistance):
        frame = run(joined(bodies, r, boundaries=walls, sources=source), here).frame()
        means.append(frame["temperature"][((frame["position"] - offset) @ turn)[:, 0] < 8].mean())
    assert means[1] - means[0] == approx(resistance, rel=0.01, abs=0.03)


@pytest.mark.parametrize("resistance", [0.01, 1, 1e9])
def test_a_contact_does_not_hinder_conduction_along_it(here, resistance):
    bodies = [box([0, 0], [10, 3]), box([0, 3], [10, 6], material="good")]
    walls = [{"name": "in", "face": "xmin", "temperature": 1}, {"face": "xmax", "temperature": 0}]
    watts = run(joined(bodies, resistance, boundaries=walls), here).summary["watts"]["in"]
    assert watts == approx(3.3, rel=1e-5 if resistance > 1 else 3e-3)


def test_bad_contacts_are_refused(here):
    apart = joined([box([0], [5]), box([5.1], [10])], 1, boundaries=[{"temperature": 0}])
    assert "body 'a' and body 'b' do not touch" in refusal(here, apart)
    twice = joined([box([0], [5]), box([5], [10])], 1, boundaries=[{"temperature": 0}])
    twice["contacts"].append({"bodies": ["b", "a"], "resistance": 2})
    assert "already have a contact" in refusal(here, twice)
