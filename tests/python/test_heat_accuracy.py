"""Conduction on disordered particles and at slanted walls, against exact solutions."""

import numpy as np
import pytest

from nearcell.heat import Body, Boundary, Contact, Material, Solver
from validation import exact
from validation.meshes import brick, rotation
from validation.runs import lattice

UNIT = Material(density=1, specific_heat=1, conductivity=1)
METAL = Material(density=1, specific_heat=1, conductivity=10)
SIDES = [(60,), (40, 24), (24, 12, 12)]


def jittered(sides, jitter=0.25, seed=0):
    sites = lattice(*sides)
    return sites + np.random.default_rng(seed).uniform(-jitter, jitter, sites.shape)


def between_ends(bodies, axis="x", **more):
    ends = [
        Boundary(face=f"{axis}min", temperature=1, name="in"),
        Boundary(face=f"{axis}max", temperature=0),
    ]
    return Solver(bodies, spacing=1, boundaries=ends, **more).steady()


def conductance_error(points, sides):
    watts = between_ends([Body(points=points, material=UNIT)]).watts["in"]
    return watts * sides[0] / np.prod(sides[1:]) - 1


@pytest.mark.parametrize("sides", SIDES)
@pytest.mark.parametrize(("jitter", "most"), [(0.25, 0.003), (0.5, 0.015)])
def test_a_jittered_cloud_conducts_as_its_material(sides, jitter, most):
    for seed in range(3):
        assert abs(conductance_error(jittered(sides, jitter, seed), sides)) < most


@pytest.mark.parametrize("sides", SIDES)
def test_a_gaussian_jitter_conducts_too(sides):
    sites = lattice(*sides)
    points = sites + np.random.default_rng(1).normal(0, 0.15, sites.shape)
    assert abs(conductance_error(points, sides)) < 0.005


def test_random_points_conduct_roughly():
    sides = (24, 12, 12)
    points = np.random.default_rng(1).uniform(0, 1, (np.prod(sides), 3)) * sides
    assert abs(conductance_error(points, sides)) < 0.05


@pytest.mark.parametrize("sides", [(60,), (40, 24), (40, 8, 8)])
def test_a_wave_decays_at_its_rate_in_a_periodic_cloud(sides):
    """No wall tells the links the conductivity. Two phases cancel the uneven spread of mass."""
    number = 2 * np.pi / sides[0]
    periodic = {axis: (0, side) for axis, side in zip("xyz", sides, strict=False)}

    def rate(points, phase):
        wave = phase(number * points[:, 0])
        body = Body(points=points, material=UNIT, temperature=wave)
        solver = Solver([body], spacing=1, periodic=periodic)
        assert solver.advance(1 / number**2).stored == pytest.approx(wave.sum(), abs=1e-9)
        return np.log(wave.std() / solver.temperatures.std())

    found = np.mean([rate(jittered(sides), phase) for phase in (np.cos, np.sin)])
    assert found == pytest.approx(1, rel=0.006)
    assert found == pytest.approx(rate(lattice(*sides), np.cos), rel=0.003)


def test_a_bar_that_cuts_cells_conducts_by_its_section():
    watts = between_ends([Body(box=((0, 0, 0), (20.4, 2.4, 3.3)), material=UNIT)]).watts["in"]
    assert watts == pytest.approx(2.4 * 3.3 / 20.4, rel=1e-3)


def test_a_convecting_sphere_follows_its_series():
    ball = Body(sphere=((0, 0, 0), 1), material=UNIT, temperature=1)
    solver = Solver([ball], spacing=0.1, boundaries=[Boundary(convection=(5, 0))])
    solver.advance(0.1)
    series = exact.cooling_sphere(np.linalg.norm(solver.positions, axis=1), 0.1, 5)
    assert np.abs(solver.temperatures - series).max() < 0.006


def test_nafems_t4_may_be_turned():
    turn = rotation(30, 0, 0)
    plate = Body(
        mesh=brick((0, 0, 0), (0.6, 1, 0.025)) @ turn.T,
        material=Material(density=1, specific_heat=1, conductivity=52),
    )
    far = np.array([0.6, 1]) - 1e-5
    edges = [
        Boundary(where=lambda x, y: (x, y) @ turn[:2, 1] < 1e-5, temperature=100),
        Boundary(where=lambda x, y: any((x, y) @ turn[:2, :2] > far), convection=(750, 0)),
    ]
    probes = {"target": tuple(turn @ (0.6, 0.2, 0.0125))}
    state = Solver([plate], spacing=1 / 80, boundaries=edges, probes=probes).steady()
    assert state.probes["target"] == pytest.approx(18.2538, abs=0.05)


@pytest.mark.parametrize("spacing", [1, 1.2])
def test_a_thin_cloud_has_its_volume(spacing):
    solver = Solver([Body(points=lattice(200, 4), material=UNIT)], spacing=spacing)
    assert solver.volumes.sum() == pytest.approx(800, rel=1e-3)


def test_a_small_hole_in_a_cloud_has_its_area():
    hole = Boundary(where=lambda x, y: np.hypot(x, y) < 6, flux=1, name="hole")
    shares = []
    for seed in range(4):
        points = jittered((24, 24), seed=seed) - 12
        points = points[np.linalg.norm(points, axis=1) > 2.5]
        state = Solver([Body(points=points, material=UNIT)], spacing=1, boundaries=[hole]).state
        shares.append(state.areas["hole"] / np.sqrt(4 * np.pi * (24 * 24 - len(points))))
    assert np.mean(shares) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("kinds", ["cloud cloud", "cloud box", "box box"])
@pytest.mark.parametrize("material", [UNIT, METAL])
@pytest.mark.parametrize("resistance", [0, 5, 1000])
@pytest.mark.parametrize(("jitter", "most"), [(0, 5e-4), (0.25, 0.01)])
def test_two_bodies_conduct_across_and_along_their_joint(kinds, material, resistance, jitter, most):
    bodies = [
        Body(points=jittered((10, 12, 8), jitter, seed=k) + [10 * k, 0, 0], material=made_of)
        if kind == "cloud"
        else Body(box=((10 * k, 0, 0), (10 * k + 10, 12, 8)), material=made_of)
        for k, (kind, made_of) in enumerate(zip(kinds.split(), (UNIT, material), strict=True))
    ]
    contacts = [Contact(bodies=tuple(bodies), resistance=resistance)] if resistance else []
    probes = {"before": (9.9, 6, 4), "after": (10.1, 5.3, 4)}
    across = between_ends(bodies, contacts=contacts, probes=probes)
    flux = 1 / (10 + resistance + 10 / material.conductivity)
    assert across.watts["in"] == pytest.approx(96 * flux, rel=most)
    expected = {"before": 1 - 9.9 * flux, "after": 9.9 * flux / material.conductivity}
    assert across.probes == pytest.approx(expected, abs=most)
    along = between_ends(bodies, "y", contacts=contacts).watts["in"]
    assert along == pytest.approx(80 * (1 + material.conductivity) / 12, rel=most)
