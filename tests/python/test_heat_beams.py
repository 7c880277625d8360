"""Where a beam's power goes."""

import math

import numpy as np
import pytest

from nearcell.heat import Beam, Body, Boundary, Material, Solver, Source

# Heat stays where it lands.
FELT = Material(1, 1, 1e-9)


def slab(low, high, material=FELT):
    return Body(box=(low, high), material=material, temperature=0)


def shine(beam, bodies=None, time=1, power=1, **settings):
    bodies = bodies or [slab([-16, -16, -3], [16, 16, 0])]
    solver = Solver(bodies, spacing=1, sources=[Source(beam=beam, power=power)], **settings)
    solver.advance(time)
    return solver.positions, solver.temperatures * solver.volumes


@pytest.mark.parametrize("sigma", [0.01, 0.6, 2.5])
def test_the_power_is_exact_at_any_width(sigma):
    positions, joules = shine(Beam(sigma=sigma, center=[0.37, -1.2, 0]))
    assert joules.sum() == pytest.approx(1, rel=1e-12)
    assert joules @ positions[:, :2] == pytest.approx([0.37, -1.2], abs=0.03)


def test_a_slanted_beam_makes_an_ellipse():
    positions, joules = shine(
        Beam(sigma=1.5, center=[-math.sqrt(3), 0, 1], direction=[3**0.5, 0, -1])
    )
    assert joules @ positions[:, :2] == pytest.approx([0, 0], abs=1e-3)
    assert np.sqrt(joules @ positions[:, :2] ** 2) == pytest.approx([3, 1.5], rel=0.025)


def test_an_overhang_casts_a_shadow():
    bodies = [slab([-16, -16, -3], [16, 16, 0]), slab([0, -16, 4], [16, 16, 7])]
    positions, joules = shine(Beam(sigma=2, center=[0, 0, 0]), bodies)
    below = positions[:, 2] < 0
    assert joules[~below].sum() == pytest.approx(0.5, abs=1e-6)
    assert joules[below & (positions[:, 0] > 0)].sum() < 1e-6


@pytest.mark.parametrize("tilt", [0.02, -0.02])
def test_a_wall_that_is_seen_edge_on_casts_next_to_no_shadow(tilt):
    bodies = [slab([-16, -16, -3], [16, 16, 0]), slab([0, -16, 0], [16, 16, 2])]
    beam = Beam(sigma=3, center=[0, 0, 0], direction=[tilt, 0, -1], spills=True)
    assert shine(beam, bodies)[1].sum() == pytest.approx(1, abs=0.02)


def test_a_ball_takes_what_its_outline_catches():
    ball = Body(sphere=([0, 0, 0], 8), material=FELT, temperature=0)
    positions, joules = shine(Beam(sigma=6, center=[0, 0, 0], spills=True), [ball])
    assert joules.sum() == pytest.approx(1 - math.exp(-64 / 72), rel=0.02)
    assert joules[positions[:, 2] < -1.5].sum() < 1e-6


def test_a_fast_beam_leaves_an_even_track_within_one_step():
    beam = Beam(sigma=1, path=[[0.2, -12, 0, 0], [0.3, 12, 0, 0]])
    positions, joules = shine(beam, power=240)
    along = np.bincount((positions[:, 0] + 16).astype(int), joules)
    assert along[9:23] == pytest.approx(1, rel=1e-3)


def test_a_beam_follows_formulas_round_a_circle():
    circle = [lambda t: 9 * math.cos(2 * math.pi * t), lambda t: 9 * math.sin(2 * math.pi * t), 0]
    positions, joules = shine(Beam(sigma=1, center=circle), time=4)
    assert joules.sum() == pytest.approx(4, rel=1e-12)
    assert joules @ positions[:, :2] == pytest.approx([0, 0], abs=0.05)
    assert joules @ positions[:, :2] ** 2 / 4 == pytest.approx(81 / 2 + 1, rel=0.01)


def test_a_beam_wraps_round_a_period():
    _, middle = shine(Beam(sigma=2, center=[0, 0, 0]), periodic="xy")
    _, corner = shine(Beam(sigma=2, center=[48, -16, 0]), periodic="xy")
    moved = np.roll(middle.reshape(3, 32, 32), (16, 16), (1, 2))
    assert corner == pytest.approx(moved.ravel(), abs=1e-12)


def test_a_surface_loses_heat_at_the_temperature_that_the_beam_gives_it():
    solver = Solver(
        [slab([0], [1], Material(1, 1, 1))],
        spacing=0.25,
        boundaries=[Boundary(face="xmin", temperature=0), Boundary(convection=(3, 0), name="air")],
        sources=[Source(beam=Beam(sigma=1, center=[0]), power=8, name="laser")],
        probes={"top": [1]},
    )
    solver.steady()
    assert solver.state.probes["top"] == pytest.approx(2)
    assert solver.state.watts == pytest.approx({"boundary 0": -2, "air": -6, "laser": 8})


def test_a_path_that_leaves_the_part_is_refused_before_the_run():
    beam = Beam(sigma=1, path=[[0, 0, 0, 0], [30, 30, 0, 0]])
    with pytest.raises(ValueError, match=r"misses every body at t = 1[67]\.\d+"):
        shine(beam, time=0)
    assert shine(beam, time=30, power=lambda t: t < 10)[1].sum() == pytest.approx(10)
