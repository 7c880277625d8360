import signal
import threading

import numpy as np
import pytest

from nearcell import heat
from validation.runs import example, lattice, run

UNIT = heat.Material(1, 1, 1)
PROPERTIES = {"density": 2, "specific_heat": 3, "conductivity": 6}


def test_the_solver_is_the_commands(tmp_path):
    bar = heat.Body(
        box=([0, 0, 0], [0.1, 0.01, 0.01]), material=heat.Material(7200, 440.5, 35), temperature=0
    )
    ends = [
        heat.Boundary(face="xmin", temperature=0),
        heat.Boundary(name="hot", face="xmax", temperature=lambda t: 100 * np.sin(np.pi * t / 40)),
    ]
    solver = heat.Solver(
        [bar], spacing=0.005, boundaries=ends, probes={"target": [0.08, 0.005, 0.005]}
    )
    state = solver.advance(32)
    results = run(
        example("nafems-t3")
        | {"spacing": 0.005, "output": {"every": 32, "probes_every": 32, "heat_flux": True}},
        tmp_path,
    )
    frame = results.frame()
    assert state.probes == pytest.approx(results.summary["probes"])
    assert state.watts["hot"] == pytest.approx(results.summary["watts"]["hot"])
    assert state.areas == pytest.approx({"boundary 0": 1e-4, "hot": 1e-4})
    for ours, name in (
        (solver.temperatures, "temperature"),
        (solver.positions, "position"),
        (solver.heat_flux, "heat_flux"),
    ):
        np.testing.assert_allclose(ours, frame[name], atol=1e-6)


def test_holes_sources_and_laws():
    disc = heat.Body(sphere=([0, 0], 8), material=UNIT, temperature=lambda x, y: x + y + 20)
    bore = heat.Body(sphere=([0, 0], 3), hole=True)
    walls = [
        heat.Boundary(body=bore, flux=2, name="bore"),
        heat.Boundary(where=lambda y: y > 0, convection=(1, 0), radiation=(0.5, 0)),
    ]
    solver = heat.Solver(
        [disc, bore], spacing=1, boundaries=walls, sources=[heat.Source(power=7, name="heater")]
    )
    before, after = solver.state, solver.advance(2)
    assert solver.volumes.sum() == pytest.approx(55 * np.pi, rel=1e-2)
    assert (after.watts["bore"], after.watts["heater"]) == pytest.approx((12 * np.pi, 7))
    assert after.stored - before.stored == pytest.approx(after.supplied)


def test_arrays_in_and_temperatures_out():
    points = np.random.default_rng(0).permutation(lattice(30, 4))
    wave = np.cos(np.pi * points[:, 0] / 30)
    history = heat.conduct(points, wave, [0, 10, 50], spacing=1, **PROPERTIES)
    decay = np.exp(-((np.pi / 30) ** 2) * np.array([[0], [10], [50]]))
    np.testing.assert_allclose(history, decay * wave, atol=1e-3)


def test_properties_by_point():
    x = lattice(10)[:, 0]
    ends = [heat.Boundary(face="xmin", temperature=0), heat.Boundary(face="xmax", temperature=6)]
    steady = heat.conduct(
        x,
        0,
        500,
        density=1,
        specific_heat=1,
        conductivity=np.where(x < 5, 1, 5),
        mass=1,
        boundaries=ends,
    )
    np.testing.assert_allclose(steady, np.where(x < 5, x, 4 + x / 5), atol=1e-5)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_rates_of_a_parabola(precision):
    points = lattice(7, 7, 7).astype(precision)
    rates = heat.rates(
        points, points[:, 0] ** 2, mass=np.full(343, 2, precision), h=1.2, **PROPERTIES
    )
    assert rates[171] == pytest.approx(2)
    assert rates.sum() == pytest.approx(0, abs=1e-9)


def bar(**options):
    return heat.Solver(
        [heat.Body(box=([0], [9]), material=UNIT, temperature=1)], spacing=1, **options
    )


def test_an_exception_in_a_function_comes_through():
    solver = bar(sources=[heat.Source(power=lambda t: 1 // int(t < 1))])
    with pytest.raises(ZeroDivisionError):
        solver.advance(2)
    assert 0 < solver.state.time < 1


def test_ctrl_c_leaves_a_whole_step():
    solver = bar()
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        solver.advance(1e12)
    assert solver.advance(solver.state.time + 1).stored == 9


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: bar(step=5), ValueError, "largest stable step"),
        (lambda: bar(probes={"far": [10]}), ValueError, "probe 'far' is outside"),
        (lambda: bar(probes={"flat": [1, 1]}), ValueError, "is in 2D"),
        (lambda: bar(boundaries=[heat.Boundary(face="left")]), ValueError, "'xmin'"),
        (lambda: bar(boundaries=[heat.Boundary(flux=lambda time: 1)]), TypeError, "among x, t"),
        (lambda: bar(sources=[heat.Source()]), TypeError, "power_density"),
        (lambda: bar().advance(-1), ValueError, "not before"),
        (lambda: heat.conduct([0, 1], [0, 1, 2], 1, spacing=1, **PROPERTIES), ValueError, "shape"),
        (
            lambda: heat.rates([0, 1], 0, mass=[1, -1], h=1, **PROPERTIES),
            ValueError,
            "mass of particle 1",
        ),
    ],
)
def test_bad_input(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


def test_generators_serve_as_lists():
    solver = heat.Solver(
        iter([heat.Body(box=([0], [4]), material=UNIT, temperature=0)]),
        spacing=1,
        boundaries=(heat.Boundary(name=face, face=face, flux=1) for face in ("xmin", "xmax")),
        sources=iter([heat.Source(name="coil", power=3)]),
    )
    assert solver.state.watts == pytest.approx({"xmin": 1, "xmax": 1, "coil": 3})


@pytest.mark.parametrize("points", [[], np.empty((0, 3))])
def test_a_body_with_no_points_is_refused(points):
    with pytest.raises(ValueError, match="body 0 has no points"):
        heat.Solver([heat.Body(points=points, material=UNIT, temperature=0)], spacing=1)
    with pytest.raises(ValueError, match="has no points"):
        heat.conduct(points, 0, 1, spacing=1, **PROPERTIES)
