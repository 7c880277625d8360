"""Periodic heat models, against models that have no periodic axis."""

import itertools

import numpy as np
import pytest

from nearcell import heat
from validation.runs import lattice

UNIT, GOOD = heat.Material(1, 1, 1), heat.Material(2, 3, 7)
WALLS = (
    heat.Boundary(name="held", face="ymin", temperature=1),
    heat.Boundary(name="rest", convection=(0.5, 2)),
)
STEP = 0.002


def body(material=UNIT, temperature=0.0, **shape):
    return heat.Body(material=material, temperature=temperature, **shape)


def fields(solver, origin=0.0, period=np.inf, keep=slice(None)):
    """Position, volume, temperature and flux, in an order that does not depend on the bodies."""
    positions = solver.positions
    positions[:, 0] = (positions[:, 0] - origin) % period
    table = np.column_stack([positions, solver.volumes, solver.temperatures, solver.heat_flux])[
        keep
    ]
    return table[np.lexsort(np.round(positions[keep], 4).T)]


def advance(solver, time):
    before = solver.state.stored
    state = solver.advance(time)
    assert abs(state.stored - before - state.supplied) < 1e-10 * abs(state.stored)
    return state


CELLS = {
    "inclusion": lambda x: [
        body(box=([x - 20, 0], [x + 20, 9])),
        body(GOOD, 5, sphere=([x + 0.3, 4.2], 2.6)),
    ],
    "hole": lambda x: [
        body(box=([x - 20, 0], [x + 20, 9])),
        heat.Body(sphere=([x + 0.3, 4.2], 2.6), hole=True),
    ],
    "comb": lambda x: [
        body(box=([x - 20, 0], [x + 20, 3])),
        body(GOOD, 5, box=([x, 3], [x + 3.4, 8])),
    ],
    "gap": lambda x: [body(temperature=lambda y: y, box=([x, 0], [x + 11.5, 5]))],
    "contact": lambda x: [
        body(box=([x, 0], [x + 5, 5])),
        body(GOOD, 5, box=([x + 5, 0], [x + 12, 5])),
    ],
    "slanted": lambda x: [
        body(box=([x - 20, 0, 0], [x + 20, 3, 6])),
        body(GOOD, 5, cylinder=([x - 2.1, 2.03, 3.1], [x + 3.2, 7.06, 2.9], 1.7)),
    ],
}


@pytest.mark.parametrize("cell", CELLS)
def test_the_seam_may_be_anywhere(cell):
    def solve(x):
        bodies = CELLS[cell](x)
        depth = [3] * (len(bodies[0].box[0]) - 2)
        probes = {
            f"{k}": [x + at[0], at[1], *depth] for k, at in enumerate([(0, 0), (0, 1), (3, 3)])
        }
        solver = heat.Solver(
            bodies, spacing=1, periodic={"x": (0, 12)}, boundaries=WALLS, probes=probes, step=STEP
        )
        return advance(solver, 1), fields(solver, x, 12)

    state, table = solve(6)
    for x in 0, 1, 9, 11, -26:
        moved, moved_table = solve(x)
        np.testing.assert_allclose(moved_table, table, atol=1e-6)
        for name in "areas", "volumes", "watts", "probes":
            assert getattr(moved, name) == pytest.approx(getattr(state, name), abs=1e-6)


@pytest.mark.parametrize("period", [1, 2, 3, 4, 7])
@pytest.mark.parametrize("corrections", [True, False])
def test_a_cell_is_the_middle_of_its_tiling(period, corrections):
    def solve(tiles, **more):
        def start(x, y):
            return 3 + np.sin(2 * np.pi * x / period + 1) * y

        base = body(temperature=start, box=([0, 0], [tiles * period, 4]))
        ends = [([k * period, 4], [k * period + max(period - 2, 1), 7]) for k in range(tiles)]
        teeth = [body(GOOD, 5, box=corners) for corners in ends]
        solver = heat.Solver(
            [base, *teeth], spacing=1, boundaries=WALLS, step=STEP, corrections=corrections, **more
        )
        advance(solver, 0.2)
        return solver

    tiles = 60 // period
    tiled, origin = solve(tiles), tiles // 2 * period
    middle = (tiled.positions[:, 0] > origin) & (tiled.positions[:, 0] < origin + period)
    cell = fields(solve(1, periodic="x"))
    np.testing.assert_allclose(cell[:, :4], fields(tiled, origin, keep=middle)[:, :4], atol=1e-6)
    # Otherwise the flux shares merged links out by the kernel alone.
    if period < 3 or period > 4:
        np.testing.assert_allclose(cell, fields(tiled, origin, keep=middle), atol=1e-6)


def test_a_symmetric_cell_is_its_insulated_half():
    def solve(length, **more):
        block = body(
            temperature=lambda x, z: np.cos(np.pi * x / 5) * z, box=([0, 0, 0], [length, 4, 3])
        )
        solver = heat.Solver([block], spacing=1, boundaries=WALLS[:1], step=STEP, **more)
        advance(solver, 1)
        return solver.temperatures[solver.positions[:, 0] < 5]

    np.testing.assert_allclose(solve(10, periodic=["x"]), solve(5), atol=1e-6)


def test_areas_and_volumes_leave_out_the_seam():
    def measure(shape):
        solver = heat.Solver(
            [body(**shape)], spacing=1, periodic={"z": (0, 6)}, boundaries=[heat.Boundary()]
        )
        return solver.state.areas["boundary 0"], solver.state.volumes["body 0"]

    assert measure({"box": ([0, 0, 0], [3, 4, 6])}) == pytest.approx((84, 72))
    assert measure({"box": ([0, 0, 0], [3, 4, 5])}) == pytest.approx((94, 60))
    area, volume = measure({"cylinder": ([0, 0, -1.3], [0, 0, 9], 3)})
    assert area == pytest.approx(36 * np.pi)
    assert volume == pytest.approx(54 * np.pi, rel=2e-3)


@pytest.mark.parametrize("hollow", [False, True])
def test_a_disordered_cloud_may_be_shifted(hollow):
    random = np.random.default_rng(1)
    points = lattice(28, 24)
    points = points[np.hypot(*(points - [14, 12]).T) > 6 * hollow]
    points += random.uniform(-0.1, 0.1, points.shape)
    given = {"temperature": random.random(len(points)), "material_of": points[:, 0] // 5 % 2}
    period = 28.1

    def solve(shift):
        moved = np.column_stack([(points[:, 0] + shift) % period, points[:, 1]])
        cloud = heat.Body(points=moved, material=[UNIT, GOOD], **given)
        solver = heat.Solver([cloud], spacing=1, periodic={"x": (0, period)}, boundaries=WALLS[1:])
        return advance(solver, 1).areas["rest"], solver.temperatures

    (area, temperatures), (moved_area, moved) = solve(0), solve(12.3)
    assert area == pytest.approx(2 * period + hollow * 2 * np.pi * 6, rel=0.05 if hollow else 1e-9)
    assert moved_area == pytest.approx(area)
    # A flat wall's patches are cut on the lattice, which does not move with the points.
    np.testing.assert_allclose(moved, temperatures, atol=1e-6 if hollow else 0.05)


@pytest.mark.parametrize(
    ("box", "periodic"),
    [
        (3, None),
        ([3, 0.7, 2], [True, True, False]),
        ([[3, 0, 0], [1, 2, 0], [0.5, -0.4, 0.9]], True),
    ],
)
def test_rates_are_the_sum_over_images(box, periodic):
    random = np.random.default_rng(2)
    points, temperature = random.uniform(-1, 3, (40, 3)), random.random(40)
    mass, k, h = random.uniform(0.4, 0.8, (3, 40))
    cell = np.array(box) if np.ndim(box) == 2 else np.diag(np.broadcast_to(box, 3))
    flags = np.broadcast_to(True if periodic is None else periodic, 3)
    shifts = np.array([*itertools.product(*(range(-8 * f, 8 * f + 1) for f in flags))]) @ cell
    expected = np.empty(40)
    for i in range(40):
        r = np.linalg.norm(points - points[i] + shifts[:, None], axis=2)
        # -W'(r) / r of Wendland's C2, as the mean of both ends.
        slope = sum(
            105 / (32 * np.pi * w**5) * np.maximum(1 - r / w / 2, 0) ** 3 for w in (h, h[i])
        )
        flow = 4 * k * k[i] / (k + k[i]) * mass * slope * (temperature - temperature[i])
        expected[i] = flow.sum()
    found = heat.rates(
        points,
        temperature,
        mass=mass,
        density=1,
        specific_heat=1,
        conductivity=k,
        h=h,
        box=box,
        periodic=periodic,
        kernel="wendland_c2",
        corrections=False,
    )
    np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize(
    ("periodic", "words"),
    [
        (True, "must name axes"),
        ("w", "must be one of 'x'"),
        ("z", "2D model lacks"),
        ({"x": (1, 0)}, r"\(low, high\)"),
        ({"x": (0, np.inf)}, "must be finite"),
        ({"x": (0, 4.5)}, "whole number"),
    ],
)
def test_bad_periods_are_refused(periodic, words):
    with pytest.raises((TypeError, ValueError), match=words):
        heat.Solver([body(box=([0, 0], [4, 4]))], spacing=1, periodic=periodic)


def test_bad_boxes_are_refused():
    given = {"mass": 1, "density": 1, "specific_heat": 1, "conductivity": 1, "h": 1.2}
    for more in {"periodic": True}, {"box": [1, 2, 3]}, {"box": [0, 1]}, {"box": np.nan}:
        with pytest.raises(ValueError, match="box"):
            heat.rates(lattice(3, 3), 0, **given, **more)


def test_points_meet_a_filled_body_across_the_seam():
    def solve(x, y):
        points = (lattice(6, 10) + [x, y]) % [12, 10]
        bodies = [body(points=points), body(GOOD, 5, box=([x + 6, y], [x + 12, y + 10]))]
        solver = heat.Solver(bodies, spacing=1, periodic={"x": (0, 12), "y": (0, 10)}, step=STEP)
        advance(solver, 1)
        return solver.temperatures[:60].reshape(6, 10)

    layers = solve(0, 0)
    assert layers[0, 0] > 2
    np.testing.assert_allclose(layers, np.tile(layers[::-1, :1], 10), atol=1e-6)
    np.testing.assert_allclose(solve(6, 3), layers, atol=1e-6)


def test_a_pore_on_the_corner_is_one_in_the_middle():
    def solve(at, threads):
        bodies = [body(box=([0] * 3, [40, 12, 12])), heat.Body(sphere=([at] * 3, 3.3), hole=True)]
        solver = heat.Solver(
            bodies,
            spacing=1,
            periodic="xyz",
            boundaries=WALLS[1:],
            threads=threads,
            probes={"wall": [at - 3.3, at, at]},
        )
        return advance(solver, 2), solver.temperatures

    (corner, temperatures), (middle, moved) = solve(0, 1), solve(6, 1)
    assert corner.areas["rest"] == pytest.approx(4 * np.pi * 3.3**2)
    assert corner.probes == pytest.approx(middle.probes)
    np.testing.assert_allclose(np.sort(temperatures), np.sort(moved), atol=1e-6)
    np.testing.assert_array_equal(solve(0, 2)[1], temperatures)
