"""Meshes, curves, melting, contacts, beams and steady states: from Python and from a case file."""

import math
import signal
import struct
import threading

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from nearcell import heat
from validation.runs import box, lattice, run, save_points, unit_case

UNIT = heat.Material(1, 1, 1)
ENDS = [{"face": "xmin", "temperature": 0}, {"face": "xmax", "temperature": 100}]


def slab(material=UNIT, spacing=0.025, ends=ENDS, temperature=None, **options):
    body = heat.Body(box=([0], [1]), material=material, temperature=temperature)
    boundaries = [heat.Boundary(**end) for end in ends]
    return heat.Solver([body], spacing=spacing, boundaries=boundaries, **options)


def slab_case(spacing=0.025, time="steady", ends=ENDS, temperature=None, **properties):
    start = {} if temperature is None else {"temperature": temperature}
    return {
        "spacing": spacing,
        "materials": {"m": {"density": 1, "specific_heat": 1, "conductivity": 1} | properties},
        "bodies": [box([0], [1], material="m", **start)],
        "boundaries": ends,
        "time": time,
    }


def assert_same(solver, case, folder, atol=1e-4):
    results = run(case, folder)
    np.testing.assert_allclose(solver.temperatures, results.frame()["temperature"], atol=atol)
    return results


def once(end):
    """With one record, the command takes the steps that one call of advance does."""
    return {"output": {"every": end, "probes_every": end}}


# ---- Meshes ----


def cube(side):
    vertices = (lattice(2, 2, 2) - 0.5) * side
    faces = ConvexHull(vertices).simplices
    inward = np.linalg.det(vertices[faces] - side / 2) < 0
    faces[inward] = faces[inward, ::-1]
    return vertices, faces


def save_cube(path, side):
    vertices, faces = cube(side)
    records = [struct.pack("<12fH", 0, 0, 0, *corners.ravel(), 0) for corners in vertices[faces]]
    path.write_bytes(bytes(80) + struct.pack("<I", 12) + b"".join(records))


@pytest.mark.parametrize("form", ["stl", "indexed", "triangles"])
def test_a_mesh_conducts_as_its_box(tmp_path, form):
    save_cube(tmp_path / "cube.stl", 1000)
    vertices, faces = cube(1000)
    shape = {
        "stl": {"stl": tmp_path / "cube.stl"},
        "indexed": {"mesh": (vertices, faces)},
        "triangles": {"mesh": np.asfortranarray(vertices[faces], np.float32)},
    }[form]
    body = heat.Body(**shape, scale=0.001, translate=[2, 0, 0], material=UNIT)
    solver = heat.Solver([body], spacing=0.125, boundaries=[heat.Boundary(**end) for end in ENDS])
    assert solver.steady().watts["boundary 1"] == pytest.approx(100, rel=1e-3)
    np.testing.assert_allclose(solver.temperatures, 100 * (solver.positions[:, 0] - 2), atol=0.05)
    stl = {"file": "cube.stl", "scale": 0.001, "translate": [2, 0, 0]}
    case = slab_case(0.125) | {"bodies": [{"stl": stl, "material": "m"}]}
    assert_same(solver, case, tmp_path)


def test_a_mesh_as_a_hole_and_as_the_surface_of_points(tmp_path):
    save_cube(tmp_path / "cube.stl", 4)
    save_points(tmp_path / "points.csv", lattice(4, 4, 4))
    hole = {"name": "bore", "stl": {"file": "cube.stl", "translate": [3, 3, 3]}, "hole": True}
    for bodies, selection in (
        ([box([0, 0, 0], [10, 10, 10]), hole], {"body": "bore"}),
        ([{"points": "points.csv", "stl": "cube.stl"}], {}),
    ):
        case = unit_case(1, bodies, 1, boundaries=[{"name": "in", "flux": 1} | selection])
        assert run(case, tmp_path).summary["watts"]["in"] == pytest.approx(6 * 16, rel=1e-3)


# ---- Materials ----


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (lambda T: 1 + T / 50, "1 + T/50"),
        (np.poly1d([0.02, 1]), "SQRT((1 + T/50)**2)"),
        ([[0, 1], [100, 3]], [[0, 1], [100, 3]]),
        ({100: 3, 0: 1}, {0: 1, 100: 3}),
    ],
)
def test_conductivity_follows_the_kirchhoff_transform(tmp_path, ours, theirs):
    solver = slab(heat.Material(1, 1, ours))
    assert solver.steady().watts["boundary 1"] == pytest.approx(200, rel=1e-3)
    exact = 50 * (np.sqrt(1 + 8 * solver.positions[:, 0]) - 1)
    np.testing.assert_allclose(solver.temperatures, exact, atol=0.2)
    assert_same(solver, slab_case(conductivity=theirs), tmp_path)


@pytest.mark.parametrize(
    ("ours", "theirs"), [(lambda T: 1 + T, "1 + T"), ([[0, 1], [9, 10]], {0: 1, 9: 10})]
)
def test_specific_heat_is_integrated(tmp_path, ours, theirs):
    solver = slab(heat.Material(1, ours, 1), 0.1, [], 0, sources=[heat.Source(power=12)])
    assert solver.advance(1).supplied == pytest.approx(4 + 4**2 / 2)
    np.testing.assert_allclose(solver.temperatures, 4, rtol=1e-4)
    case = slab_case(0.1, {"end": 1}, [], 0, specific_heat=theirs) | {"sources": [{"power": 12}]}
    assert_same(solver, case, tmp_path)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "conductivity",
    [
        lambda T: math.sqrt(150 - T),
        lambda T: (150 - T) ** 0.5,
        lambda T: np.sqrt(150 - T),
        lambda T: math.exp(T / 100) / (T < 150),
        lambda T: math.exp(T / 100 + 1e4 * (T > 150)),
    ],
)
def test_a_function_that_fails_only_ends_its_range(conductivity):
    material = heat.Material(1, 1, conductivity)
    assert slab(material).steady().watts["boundary 1"] > 0
    solver = slab(material, ends=[], temperature=0, sources=[heat.Source(power=100)])
    with pytest.raises(ValueError, match="conductivity"):
        solver.advance(2)


def test_another_exception_comes_through():
    with pytest.raises(KeyError):
        slab(heat.Material(1, 1, lambda T: {True: math.exp(T / 100)}[T < 150]))


def test_a_front_melts_as_stefan_found(tmp_path):
    melting = {"latent_heat": 1, "melting_point": 0}
    ends = [{"face": "xmin", "temperature": 1}]
    solver = slab(heat.Material(1, 1, 1, **melting), 0.01, ends, 0)
    molten = solver.advance(0.25).molten
    assert molten == pytest.approx(0.620063, rel=0.01)
    assert solver.liquid_fraction @ solver.volumes == pytest.approx(molten)
    case = slab_case(0.01, {"end": 0.25}, ends, 0, **melting) | once(0.25)
    frame = assert_same(solver, case, tmp_path).frame()
    np.testing.assert_allclose(solver.liquid_fraction, frame["liquid_fraction"], atol=1e-4)


def test_an_alloy_melts_over_its_range(tmp_path):
    melting = {"latent_heat": 8, "solidus": 1, "liquidus": 3}
    solver = slab(heat.Material(1, 1, 1, **melting), 0.1, [], 0, sources=[heat.Source(power=6)])
    assert solver.advance(1).molten == pytest.approx(0.5)
    np.testing.assert_allclose(solver.temperatures, 2)
    case = slab_case(0.1, {"end": 1}, [], 0, **melting) | {"sources": [{"power": 6}]}
    assert_same(solver, case, tmp_path)


# ---- Contacts and beams ----


@pytest.mark.parametrize("law", [{"resistance": 2}, {"conductance": 0.5}])
def test_a_contact_is_a_resistance_in_series(tmp_path, law):
    pair = [heat.Body(box=([k], [k + 1]), material=UNIT) for k in range(2)]
    solver = heat.Solver(
        pair,
        spacing=0.05,
        contacts=[heat.Contact(bodies=tuple(pair), **law)],
        boundaries=[heat.Boundary(**end) for end in ENDS],
    )
    assert solver.steady().watts["boundary 1"] == pytest.approx(100 / (1 + 2 + 1), rel=2e-3)
    bodies = [box([k], [k + 1], material="m", name="ab"[k]) for k in range(2)]
    case = slab_case(0.05) | {"bodies": bodies, "contacts": [{"bodies": ["a", "b"]} | law]}
    assert_same(solver, case, tmp_path)


TIMED = {"sigma": 1, "path": [[0.5, 8, 8], [1.5, 16, 8]]}
PACED = {"radius": 2, "path": [[8, 8], [10, 8], [16, 8]], "speed": 8, "start": 0.5}
BELOW = {"sigma": 1, "direction": [0, 1]}


@pytest.mark.parametrize(
    ("ours", "theirs", "joules", "depth"),
    [
        (TIMED, TIMED, 3, 7.5),
        (PACED, PACED, 3, 7.5),
        (BELOW | {"center": [lambda t: 8 + 4 * t, 0]}, BELOW | {"center": ["8 + 4*t", 0]}, 6, 0.5),
    ],
)
def test_a_beam_leaves_its_energy_along_its_path(tmp_path, ours, theirs, joules, depth):
    plate = heat.Body(box=([0, 0], [24, 8]), material=heat.Material(1, 1, 1e-9), temperature=0)
    source = heat.Source(beam=heat.Beam(**ours), power=3)
    solver = heat.Solver([plate], spacing=1, sources=[source])
    assert solver.advance(2).stored == pytest.approx(joules)
    x, y = solver.positions.T
    share = solver.temperatures / joules
    assert (share @ x, share @ y) == pytest.approx((12, depth), abs=0.05)
    assert share @ (x - 12) ** 2 == pytest.approx(1 + 8**2 / 12, abs=0.2)
    case = unit_case(1, [box([0, 0], [24, 8])], 2, sources=[{"beam": theirs, "power": 3}])
    case["materials"]["unit"]["conductivity"] = 1e-9
    assert_same(solver, case, tmp_path, atol=2e-3)


@pytest.mark.parametrize(("spills", "joules"), [(False, 1), (True, 0.841345)])
def test_a_beam_by_an_edge_may_spill(tmp_path, spills, joules):
    beam = {"sigma": 2, "center": [2, 4], "spills": spills}
    plate = heat.Body(box=([0, 0], [24, 4]), material=UNIT, temperature=0)
    source = heat.Source(beam=heat.Beam(**beam), power=lambda t: 2 * t)
    solver = heat.Solver([plate], spacing=0.5, sources=[source])
    assert solver.advance(1).stored == pytest.approx(joules, rel=2e-3)
    case = unit_case(0.5, [box([0, 0], [24, 4])], 1, sources=[{"beam": beam, "power": "2*t"}])
    assert_same(solver, case, tmp_path)


def test_a_beam_in_one_dimension_is_a_flux(tmp_path):
    beam = {"sigma": 1, "center": [1]}
    solver = slab(ends=ENDS[:1], sources=[heat.Source(beam=heat.Beam(**beam), power=7)])
    solver.steady()
    np.testing.assert_allclose(solver.temperatures, 7 * solver.positions[:, 0], atol=0.02)
    case = slab_case(ends=ENDS[:1]) | {"sources": [{"beam": beam, "power": 7}]}
    assert_same(solver, case, tmp_path)


# ---- Time ----


def test_the_method_the_step_and_the_tolerance(tmp_path):
    ends = [{"face": ["xmin", "xmax"], "temperature": 0}]
    counts = []
    for options in (
        {"method": "euler"},
        {"method": "rkl2", "step": 0.005},
        {"tolerance": 1e-4},
        {"tolerance": 1e-7},
    ):
        solver = slab(ends=ends, temperature=lambda x: math.sin(math.pi * x), **options)
        state = solver.advance(0.1)
        exact = np.sin(np.pi * solver.positions[:, 0]) * np.exp(-0.1 * np.pi**2)
        np.testing.assert_allclose(solver.temperatures, exact, atol=2e-3)
        case = slab_case(0.025, {"end": 0.1} | options, ends, "sin(pi*x)") | once(0.1)
        assert assert_same(solver, case, tmp_path, 1e-6).summary["steps"] == state.steps
        counts.append(state)
    euler, fixed, loose, tight = counts
    assert euler.sweeps == euler.steps
    assert fixed.sweeps > fixed.steps == 20
    assert tight.steps > 2 * loose.steps


def test_a_steady_state_needs_no_first_temperature(tmp_path):
    ends = [
        {"face": "xmin", "flux": 1000},
        {"face": "xmax", "radiation": {"emissivity": 1, "ambient": 0}},
    ]
    solver = slab(ends=[ends[0], {"face": "xmax", "radiation": (1, 0)}], kelvin=True)
    with pytest.raises(ValueError, match="no temperature to start from"):
        solver.advance(1)
    solver.steady()
    exact = (1000 / 5.670374e-8) ** 0.25 + 1000 * (1 - solver.positions[:, 0])
    np.testing.assert_allclose(solver.temperatures, exact, rtol=3e-3)
    assert_same(solver, slab_case(ends=ends) | {"temperature_unit": "kelvin"}, tmp_path, 1e-3)
    assert solver.advance(1).watts["boundary 1"] == pytest.approx(-1000)


def test_ctrl_c_leaves_the_first_guess():
    def interrupt(x, t):
        if armed.is_set():
            armed.clear()
            signal.raise_signal(signal.SIGINT)
        return 1

    armed = threading.Event()
    solver = slab(temperature=3, sources=[heat.Source(power_density=interrupt)])
    solver.advance(1e-3)
    before = solver.temperatures
    armed.set()
    with pytest.raises(KeyboardInterrupt):
        solver.steady()
    np.testing.assert_array_equal(solver.temperatures, before)


def test_a_checkpoint_goes_on_bit_for_bit(tmp_path):
    wax = heat.Material(1, 1, [[0, 1], [100, 3]], latent_heat=30, melting_point=50)
    first, second = slab(wax, temperature=0), slab(wax, temperature=0)
    saved = first.advance(0.01)
    first.save(tmp_path / "state")
    assert second.load(tmp_path / "state") == saved
    assert second.advance(0.02) == first.advance(0.02)
    assert second.temperatures.tobytes() == first.temperatures.tobytes()
    with pytest.raises(ValueError, match="state"):
        slab(temperature=0).load(tmp_path / "state")
    with pytest.raises(OSError, match="nowhere"):
        first.save(tmp_path / "nowhere/state")


def beamed(**beam):
    return slab(sources=[heat.Source(beam=heat.Beam(**beam), power=1)])


def meshed(mesh):
    return heat.Solver([heat.Body(mesh=mesh, material=UNIT)], spacing=0.25)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: slab(ends=[]).steady(), ValueError, "temperature"),
        (lambda: slab(method="rk4"), ValueError, "'rkl2'"),
        (lambda: slab(tolerance=1e-3, step=1e-5), TypeError, "cannot go with"),
        (lambda: slab(heat.Material(1, 1, [1, 2])), ValueError, "a table's rows"),
        (lambda: slab(heat.Material(1, 1, [[9, 1], [0, 2]])), ValueError, "conductivity"),
        (lambda: slab(heat.Material(1, [[0, -1]], 1)), ValueError, "specific.heat"),
        (lambda: slab(heat.Material(1, 1, 1, latent_heat=1)), TypeError, "melting_point"),
        (lambda: slab(contacts=[heat.Contact(bodies=())]), TypeError, "resistance"),
        (lambda: beamed(center=[1]), TypeError, "sigma"),
        (lambda: beamed(sigma=-1, center=[1]), ValueError, "sigma"),
        (lambda: beamed(sigma=1), TypeError, "path or a center"),
        (lambda: beamed(sigma=1, center=[lambda x: x]), TypeError, "among t"),
        (lambda: beamed(sigma=1, path=[[0], [1]]), ValueError, r"of \(t, x\)"),
        (lambda: beamed(sigma=1, path=[[1, 1], [0, 1]]), ValueError, "earlier"),
        (lambda: meshed(np.zeros((4, 3))), ValueError, "vertices, faces"),
        (lambda: meshed((cube(1)[0], cube(1)[1] - 1)), ValueError, "from 0 to 7"),
        (lambda: meshed((cube(1)[0], cube(1)[1][1:])), ValueError, "closed"),
    ],
)
def test_bad_input(call, kind, words):
    with pytest.raises(kind, match=words):
        call()
