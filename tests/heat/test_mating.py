"""Parts that mate on a curved face, each with facets of its own."""

import numpy as np
import pytest

from validation.meshes import ball, brick, inside_out, prism, quads, rod, stl, turned
from validation.runs import box, run, unit_case

approx = pytest.approx
HEIGHT = 3


def sleeve(bore, sides):
    angles = np.arange(sides) * 2 * np.pi / sides
    rings = [
        np.column_stack([r * np.cos(angles), r * np.sin(angles), np.full(sides, z)])
        for r, z in [(12, 0), (12, HEIGHT), (bore, HEIGHT), (bore, 0)]
    ]
    return np.concatenate(
        [
            quads(a, np.roll(a, -1, 0), np.roll(b, -1, 0), b)
            for a, b in zip(rings, rings[1:] + rings[:1], strict=True)
        ]
    )


def cylinder(radius, **more):
    return {"cylinder": {"start": [0, 0, 0], "end": [0, 0, HEIGHT], "radius": radius}} | more


def pin_in_sleeve(here, bore, pin, radius=6, turn=0):
    """A part with 0 sides is made of cylinders."""
    outer = (
        [stl(here / "sleeve.stl", sleeve(6, bore), name="outer")]
        if bore
        else [cylinder(12, name="outer"), cylinder(6, hole=True)]
    )
    if not pin:
        return [*outer, cylinder(radius, name="inner")]
    soup = turned(rod(radius, HEIGHT, pin), turn, 0, 0)
    return [*outer, stl(here / "pin.stl", soup, name="inner")]


def centre(here, bodies, resistance=None, middle=(0, 0, HEIGHT / 2), outside="x^2+y^2>11.7^2"):
    """With 1 W within a radius of 6, or in the inner body."""
    heated = {"body": "inner"} if len(bodies) > 1 else {"where": "x^2+y^2<36"}
    case = unit_case(
        1,
        bodies,
        sources=[heated | {"power": 1}],
        boundaries=[{"where": outside, "temperature": 0}],
        probes={"centre": list(middle)},
    )
    if resistance is not None:
        case["contacts"] = [{"bodies": ["outer", "inner"], "resistance": resistance}]
    return run(case, here).table("probes")["centre"][-1]


def exact_centre(resistance):
    return (0.5 + np.log(2) + resistance / 6) / (2 * np.pi * HEIGHT)


def exposed(here, bodies, spacing=1):
    case = unit_case(spacing, bodies, 1e-6, boundaries=[{"name": "skin", "flux": 0}])
    return run(case, here).summary["areas"]["skin"]


@pytest.mark.parametrize("resistance", [0, 10])
@pytest.mark.parametrize(
    ("bore", "pin", "turn"),
    [(48, 48, 3.75), (48, 36, 0), (96, 72, 0), (64, 24, 0), (0, 36, 1), (48, 0, 0)],
)
def test_a_pin_conducts_to_its_bore(tmp_path, bore, pin, turn, resistance):
    found = centre(tmp_path, pin_in_sleeve(tmp_path, bore, pin, turn=turn), resistance)
    assert found == approx(exact_centre(resistance), rel=0.02)


def test_shells_of_one_file_mate(tmp_path):
    both = stl(tmp_path / "both.stl", sleeve(6, 96), rod(6, HEIGHT, 72))
    assert centre(tmp_path, [both]) == approx(exact_centre(0), rel=0.02)


@pytest.mark.parametrize("resistance", [0, 10])
def test_a_ball_conducts_to_its_socket(tmp_path, resistance):
    socket = stl(tmp_path / "a.stl", ball(10, 2000), inside_out(ball(6, 900)), name="outer")
    inner = stl(tmp_path / "b.stl", turned(ball(6, 600), 10, 20, 30), name="inner")
    found = centre(tmp_path, [socket, inner], resistance, (0, 0, 0), "x^2+y^2+z^2>81")
    assert found == approx((1 / 12 + 1 / 6 - 1 / 10 + resistance / 36) / (4 * np.pi), rel=0.02)


@pytest.mark.parametrize(("radius", "walls"), [(6, 12), (5.98, 12 + 6 + 5.98)])
def test_only_a_real_clearance_is_surface(tmp_path, radius, walls):
    ends = 2 * np.pi * (12**2 - 6**2 + radius**2)
    found = exposed(tmp_path, pin_in_sleeve(tmp_path, 96, 72, radius))
    assert found == approx(ends + 2 * np.pi * walls * HEIGHT, rel=0.003)


def test_a_real_clearance_insulates(tmp_path):
    with pytest.raises(RuntimeError, match="do not touch"):
        centre(tmp_path, pin_in_sleeve(tmp_path, 96, 72, 5.98), 0)


def test_a_hexagon_is_meant(tmp_path):
    ends = 2 * (np.pi * (12**2 - 6**2) + 1.5 * 3**0.5 * 36)
    found = exposed(tmp_path, pin_in_sleeve(tmp_path, 0, 6))
    assert found == approx(ends + (2 * np.pi * 18 + 36) * HEIGHT, rel=0.005)


def test_flat_faces_between_fillets_keep_their_gap(tmp_path):
    def block(gap, low, high):
        angles = np.radians(90 * np.arange(4)[:, None] + np.linspace(0, 90, 7))
        corners = (4 + 4j) * 1j ** np.arange(4)[:, None]
        outline = (corners + (2 - gap) * np.exp(1j * angles)).ravel()
        return prism(np.column_stack([outline.real, outline.imag]), low, high)

    bodies = [
        box([-9, -9, 0], [9, 9, HEIGHT]),
        stl(tmp_path / "pocket.stl", block(0, -1, 4), hole=True),
        stl(tmp_path / "block.stl", block(0.002, 0, HEIGHT)),
    ]
    flats = 2 * 4 * 8 * HEIGHT
    assert exposed(tmp_path, bodies) == approx(2 * 18**2 + 4 * 18 * HEIGHT + flats, rel=0.005)


@pytest.mark.parametrize("other", [brick([6, -6, 0], [9, 6, 3]), rod(6, 3, 24) + [12, 0, 0]])
def test_tangent_parts_keep_their_surface(tmp_path, other):
    parts = [stl(tmp_path / "a.stl", rod(6, HEIGHT, 24)), stl(tmp_path / "b.stl", other)]
    ring = stl(tmp_path / "c.stl", sleeve(6, 48) + [0, 0, 5])  # so that something is concave
    apart = sum(exposed(tmp_path, [part]) for part in [*parts, ring])
    assert exposed(tmp_path, [*parts, ring]) == approx(apart, abs=0.1)


@pytest.mark.parametrize("sides", [10, 16])
def test_facets_too_coarse_to_close_are_refused(tmp_path, sides):
    with pytest.raises(RuntimeError, match=r"seems to mate with .* at \(.*export finer facets"):
        centre(tmp_path, pin_in_sleeve(tmp_path, 96, sides))
