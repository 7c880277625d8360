"""The methods in time, the steady state, and materials that change."""

import itertools
import math

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import brentq

from nearcell.heat import Body, Boundary, Contact, Material, Solver, Source

UNIT = Material(1, 1, 1)


def block(*high, material=UNIT, temperature=0, low=None, **more):
    return Body(
        box=(low or [0] * len(high), high), material=material, temperature=temperature, **more
    )


def assembly(seed, **settings):
    """Three bodies, with every law that makes the problem nonlinear."""
    random = np.random.default_rng(seed)
    rising, falling, jump = random.uniform(100, 400, 3)
    materials = [
        Material(1, lambda T: 1 + T / 500, lambda T: 1 + T / rising),
        Material(1, 1, lambda T: 5 / (1 + T / falling), latent_heat=50, solidus=200, liquidus=260),
        Material(1, 2, [(jump, 2), (jump, 0.7)], latent_heat=80, melting_point=jump),
    ]
    bodies = [
        block(13.4, 8, material=materials[0]),
        block(20, 8, low=[13.4, 0], material=materials[1]),
        Body(sphere=(random.uniform(3, 5, 2), 2.6), material=materials[2], temperature=0),
    ]
    return Solver(
        bodies,
        spacing=1,
        contacts=[Contact(bodies=(bodies[0], bodies[1]), resistance=random.uniform(0.1, 5))],
        boundaries=[
            Boundary(face="xmin", temperature=lambda y: 500 + 20 * y),
            Boundary(convection=(0.01, 20), radiation=(0.01, 20)),
        ],
        sources=[Source(body=bodies[1], power_density=2)],
        **settings,
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_steady_state_is_where_time_leads(seed):
    steady, marched = assembly(seed), assembly(seed)
    steady.steady()
    first = marched.state.stored
    marched.advance(8000)
    assert np.ptp(steady.temperatures) > 200
    assert steady.temperatures == pytest.approx(marched.temperatures, abs=1e-3)
    assert steady.liquid_fraction == pytest.approx(marched.liquid_fraction, abs=1e-4)
    assert marched.state.stored - first == pytest.approx(marched.state.supplied, rel=1e-9)


def test_rkl2_follows_small_euler_steps():
    chosen = assembly(0)
    small = assembly(0, step=chosen.state.stable_step / 30)
    for time in 2, 10:
        chosen.advance(time)
        small.advance(time)
        assert chosen.state.time == time
        assert chosen.temperatures == pytest.approx(small.temperatures, abs=1)


def test_the_threads_change_no_bit():
    results = set()
    for threads in 1, 2, 3:
        metal = Material(1, 1, lambda T: 3 + T / 50, latent_heat=5, melting_point=40)
        solver = Solver(
            [block(150, 90), block(90, 60, low=[30, 20], material=metal)],
            spacing=1,
            boundaries=[Boundary(face="xmin", temperature=100), Boundary(radiation=(0.01, 0))],
            threads=threads,
        )
        solver.advance(10)
        early = solver.temperatures.tobytes()
        solver.steady()
        results.add((early, solver.temperatures.tobytes(), solver.state.supplied))
    assert len(results) == 1


def wave(**settings):
    """A cosine is a mode of the lattice, so all its error is that of the steps."""
    bar = block(40, temperature=lambda x: math.cos(math.pi * x / 40))
    solver = Solver([bar], spacing=1, **settings)
    first = solver.temperatures[0]
    solver.advance(160)
    return solver.temperatures[0] / first, solver.state


def test_fixed_rkl2_steps_are_of_second_order():
    coarse, middle, fine = (wave(method="rkl2", step=step)[0] for step in (40, 20, 10))
    assert (coarse - middle) / (middle - fine) == pytest.approx(4, rel=0.15)


def test_the_error_follows_the_tolerance():
    exact = wave(method="rkl2", step=0.05)[0]
    for tolerance in 1e-4, 1e-6, 1e-8:
        found, state = wave(tolerance=tolerance)
        assert 0.01 < abs(found - exact) / (2 * tolerance * state.steps) < 1


def test_a_long_run_takes_far_fewer_sweeps_than_euler_would():
    air = Boundary(convection=(1e-4, lambda t: 20 + 10 * math.sin(t / 1e5)))
    solver = Solver([block(20, temperature=100)], spacing=1, boundaries=[air])
    solver.advance(3e5)
    assert solver.state.sweeps < 3e5 / solver.state.stable_step / 20


@pytest.mark.parametrize("settings", [{}, {"method": "rkl2", "step": 500}])
@pytest.mark.parametrize(
    "flux", [lambda t: 3 * (700.2 < t < 701.2), lambda x, t: 3 * (700.2 < t < 701.2)]
)
def test_a_pulse_after_a_long_calm_delivers_its_energy(flux, settings):
    solver = Solver(
        [block(20)], spacing=1, boundaries=[Boundary(face="xmin", flux=flux)], **settings
    )
    solver.advance(1000)
    assert solver.state.stored == pytest.approx(3, rel=1e-6)


def test_a_conductivity_that_grows_a_thousandfold_stays_stable():
    metal = Material(1, 1, lambda T: math.exp(T / 14.5))
    heated = {"spacing": 1, "sources": [Source(power_density=lambda x: x)]}
    solver = Solver([block(10, material=metal)], **heated)
    solver.advance(20)
    assert solver.temperatures == pytest.approx(100, abs=0.1)
    assert (np.diff(solver.temperatures) > 0).all()
    with pytest.raises(ValueError, match=r"step 0\.1 is unstable at the temperatures of t = "):
        Solver([block(10, material=metal)], step=0.1, **heated).advance(20)


def test_a_narrow_peak_of_specific_heat_is_not_missed():
    def specific_heat(T):
        return 1 + 300 * math.exp(-(((T - 57.3) / 0.1) ** 2))

    wax = Material(1, specific_heat, 1)
    solver = Solver([block(4, material=wax)], spacing=1, sources=[Source(power_density=1)])
    solver.advance(quad(specific_heat, 0, 100, points=[57, 57.6])[0])
    assert solver.temperatures == pytest.approx(100, abs=1e-3)


@pytest.mark.parametrize("run", [Solver.steady, lambda solver: solver.advance(1000)])
def test_a_formula_is_not_followed_past_its_range(run):
    metal = Material(1, 1, lambda T: 1 - T / 80, "odd")
    ends = [Boundary(face="xmin", flux=20), Boundary(face="xmax", temperature=0)]
    solver = Solver([block(10, material=metal)], spacing=1, boundaries=ends)
    with pytest.raises(ValueError, match=r"'odd'.*above 80, where its conductivity"):
        run(solver)
    assert solver.temperatures.max() <= 80


def test_two_layers_follow_their_own_transforms():
    layers = [
        block(1, material=Material(1, 1, lambda T: 1 + T / 50)),
        block(2, low=[1], material=Material(1, 1, lambda T: 8 - T / 25)),
    ]
    solver = Solver(
        layers,
        spacing=1 / 40,
        boundaries=[Boundary(face="xmin", temperature=200), Boundary(face="xmax", temperature=0)],
        probes={"between": [1]},
    )
    solver.steady()
    between = brentq(lambda T: 600 - T - T * T / 100 - (8 * T - T * T / 50), 0, 200)
    watts = 8 * between - between**2 / 50
    assert solver.state.probes["between"] == pytest.approx(between, abs=0.05)
    assert solver.state.watts["boundary 0"] == pytest.approx(watts, rel=3e-4)
    assert solver.heat_flux[:, 0] == pytest.approx(watts, rel=2e-3)


@pytest.mark.parametrize("thickness", [1, 5])
def test_the_flux_beside_a_contact_is_that_through_it(thickness):
    bodies = [
        block(6, 4),
        block(6 + thickness, 4, low=[6, 0]),
        block(20, 4, low=[6 + thickness, 0]),
    ]
    solver = Solver(
        bodies,
        spacing=1,
        contacts=[Contact(bodies=pair, resistance=30) for pair in itertools.pairwise(bodies)],
        boundaries=[Boundary(face="xmin", flux=2), Boundary(face="xmax", temperature=0)],
    )
    solver.steady()
    inner = np.abs(solver.positions[:, 1] - 2) < 1
    assert solver.heat_flux[inner, 0] == pytest.approx(2, rel=0.05 if thickness == 1 else 1e-3)


def test_radiation_settles_from_absolute_zero():
    ends = [Boundary(face="xmin", flux=5670.374419), Boundary(face="xmax", radiation=(0.1, 0))]
    solver = Solver(
        [block(1, material=Material(1, 1, 100))],
        spacing=0.1,
        boundaries=ends,
        kelvin=True,
        probes={"end": [1]},
    )
    solver.steady()
    assert solver.state.probes["end"] == pytest.approx(1000, abs=1e-5)


@pytest.mark.parametrize("coefficient", [1e-9, 1e-3, 1e3])
def test_the_iterations_grow_with_neither_size_nor_contrast(coefficient):
    for side in 30, 240:
        inlay = block(side * 0.7, side / 2, low=[side / 5] * 2, material=Material(1, 1, 1e4))
        solver = Solver(
            [block(side, side), inlay],
            spacing=1,
            boundaries=[Boundary(face="xmin", convection=(coefficient, 0))],
            sources=[Source(power=coefficient)],
        )
        solver.steady()
        assert solver.state.watts["boundary 0"] == pytest.approx(-coefficient, rel=1e-6)
        assert solver.state.sweeps < 100


@pytest.mark.parametrize(
    ("boundaries", "words"),
    [
        ([], r"body 'held' has no steady state: nothing fixes"),
        ([Boundary(face="xmin", temperature=1)], r"body 'apart' has no .* at \(5\.5, 0, 0\)"),
        ([Boundary(convection=(0, 20))], "nothing fixes"),
        ([Boundary(convection=(1, 20), flux=-1000)], "above absolute zero"),
        ([Boundary(radiation=(1, 20), flux=-1000)], "no steady state"),
    ],
)
def test_a_missing_steady_state_is_refused(boundaries, words):
    bodies = [block(4, name="held", temperature=7), block(9, low=[5], name="apart", temperature=7)]
    solver = Solver(bodies, spacing=1, boundaries=boundaries)
    with pytest.raises(ValueError, match=words):
        solver.steady()
    assert (solver.temperatures == 7).all()


@pytest.mark.parametrize("film", ["convection", "radiation"])
def test_a_surface_is_solved_through_a_steep_conductivity(film):
    def law(T):
        return 3000 * (T - 4) if film == "convection" else 5.670374419e-8 * (T**4 - 4**4)

    cube = 1e-6 if film == "convection" else 1e-13
    solver = Solver(
        [block(0.01, material=Material(1, 1, lambda T: cube * T**3), temperature=300)],
        spacing=0.001,
        kelvin=True,
        boundaries=[
            Boundary(face="xmin", temperature=300),
            Boundary(**{film: (3000 if film == "convection" else 1, 4)}),
        ],
        probes={"surface": [0.01]},
    )
    exact = brentq(lambda T: cube * (300**4 - T**4) / 4 / 0.01 - law(T), 4, 300)
    assert solver.steady().probes["surface"] == pytest.approx(exact, rel=1e-4)


@pytest.mark.parametrize("hot", [{"temperature": 2000}, {"flux": 2550}])
def test_a_surface_may_not_leave_a_formulas_range(hot):
    metal = Material(1, 1, lambda T: 50 - 0.05 * T)
    ends = [Boundary(face="xmin", temperature=0), Boundary(face="xmax", **hot)]
    with pytest.raises(ValueError, match="above 1000, where its conductivity"):
        Solver([block(10, material=metal)], spacing=1, boundaries=ends).steady()


def test_a_first_round_that_overshoots_a_formula_is_reined_in():
    wool = Material(1, 1, lambda T: 0.03 + 2e-4 * T)
    steel = Material(1, 1, lambda T: 54 - 0.0333 * T)
    layers = [Body(box=([0], [0.05]), material=wool), Body(box=([0.05], [0.06]), material=steel)]
    ends = [Boundary(face="xmax", flux=1500), Boundary(face="xmin", temperature=20)]
    state = Solver(layers, spacing=0.001, boundaries=ends, probes={"in": [0.05]}).steady()
    exact = brentq(lambda T: 0.03 * (T - 20) + 1e-4 * (T * T - 400) - 75, 20, 2000)
    assert state.probes["in"] == pytest.approx(exact, abs=0.1)


def test_steep_tables_side_by_side_settle():
    tables = [
        [(300, 0.2), (1650, 0.3), (1700, 30), (3000, 40)],
        [(4, 230), (30, 20000), (100, 450), (300, 40), (1000, 10)],
        [(100, 6), (273, 2.2), (273, 0.56), (373, 0.68)],
    ]
    for order in itertools.permutations(tables):
        layers = [
            Body(box=([20 * k], [20 * k + 20]), material=Material(1, 1, table))
            for k, table in enumerate(order)
        ]
        ends = [Boundary(face="xmin", temperature=77), Boundary(face="xmax", temperature=2000)]
        watts = Solver(layers, spacing=1, kelvin=True, boundaries=ends).steady().watts
        assert watts["boundary 1"] == pytest.approx(-watts["boundary 0"], rel=1e-5)


def is_on(t):
    return t % 0.04 < 0.01


@pytest.mark.parametrize(
    ("cyclic", "mean"),
    [
        ({"radiation": (1, lambda t: 300 + 300 * is_on(t))}, {"radiation": (1, 300 * 4.75**0.25)}),
        (
            {"convection": (lambda t: 1 + 4 * is_on(t), lambda t: 300 + 800 * is_on(t))},
            {"convection": (2, 800)},
        ),
    ],
)
def test_cycles_within_a_step_act_as_their_mean(cyclic, mean):
    ends = []
    for law in cyclic, mean:
        wall = block(10, material=Material(1000, 1, 1000), temperature=300)
        solver = Solver([wall], spacing=1, kelvin=True, boundaries=[Boundary(**law)], step=0.2)
        solver.advance(4)
        ends.append(solver.temperatures - 300)
    assert ends[0] == pytest.approx(ends[1], rel=1e-3)


def test_a_function_shows_a_pulse_far_shorter_than_the_stable_step():
    pulses = Source(power=lambda t: 0.5 < t % 1 < 0.501)
    assert Solver([block(4)], spacing=1, sources=[pulses]).advance(20).stored == pytest.approx(0.02)
