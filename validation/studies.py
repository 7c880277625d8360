"""Each study runs some cases, and yields what it found beside the bar that it must meet."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from . import exact, materials
from .findings import Finding, Findings, orders, refined, target, unbalanced_watts, worst
from .meshes import prism, stl
from .runs import Case, box, example, lattice, run, save_points, unit_case


def cube(folder: Path) -> Findings:
    """The cube"""
    profile = np.loadtxt(Path(__file__).parent / "cube-profile.csv", delimiter=",", skiprows=1)
    plain = run(example("cube") | {"corrections": "none"}, folder).frame()["temperature"]
    lines = plain.reshape(20, 20, 20)[[10, 0], [10, 0]]
    yield Finding(
        "uncorrected, against the reference profile, K", worst(lines.T - profile[:, 1:]), 1e-4
    )
    errors = {}
    for cells in 20, 40, 80:
        step = 0.01 * (20 / cells) ** 2
        case: Case = example("cube") | {
            "spacing": 0.1 / cells,
            "time": {"end": 10, "step": step},
            "output": {"every": 10},
            "probes": {},
        }
        if cells > 20:  # a bar, since the layers are flat
            case["bodies"][0]["box"]["max"] = [0.1, 0.01, 0.01]
        layers = run(case, folder).frame()["temperature"].reshape(-1, cells)
        if cells == 20:
            yield Finding("spread within a layer, K", worst(np.ptp(layers, axis=0)), 1e-5)
        errors[cells] = worst(layers - exact.cube_layers(cells, 10))
    yield from refined("against the cosine series at {} cells, K", errors, {})
    yield from orders(errors)


def nafems_t3(folder: Path) -> Findings:
    """NAFEMS T3"""
    errors = {}
    for cells in 40, 80, 160:
        case = example("nafems-t3") | {"spacing": 0.1 / cells}
        errors[cells] = target(run(case, folder)) - exact.nafems_t3()
    yield from refined("at {} cells, K", errors, {80: 0.03})
    yield from orders(errors)
    wendland = target(run(example("nafems-t3") | {"kernel": "wendland_c2"}, folder))
    yield Finding("at 80 cells with Wendland C2, K", wendland - exact.nafems_t3(), 0.03)


def nafems_t4(folder: Path) -> Findings:
    """NAFEMS T4"""
    errors = {}
    for cells in 20, 40, 80:
        results = run(example("nafems-t4") | {"spacing": 1 / cells}, folder)
        errors[cells] = target(results) - 18.2538
    yield from refined("at a spacing of 1/{}, K", errors, {80: 0.02})
    yield Finding("balance of watts", unbalanced_watts(results), 1e-7)


def rotated_t4(folder: Path) -> Findings:
    """T4, rotated by 30°"""
    cos, sin = np.sqrt(3) / 2, 0.5
    turn = np.array([[cos, sin], [-sin, cos]])
    u, v = f"(x*{cos} + y*{sin})", f"(y*{cos} - x*{sin})"
    errors = {}
    for cells in 40, 80, 160:
        outline = np.array([[0, 0], [0.6, 0], [0.6, 1], [0, 1]]) @ turn
        case: Case = example("nafems-t4") | {
            "spacing": 1 / cells,
            "bodies": [stl(folder / "plate.stl", prism(outline, 0, 3 / cells), material="steel")],
            "probes": {"target": [*(np.array([0.6, 0.2]) @ turn).tolist(), 1.5 / cells]},
        }
        for boundary, where in zip(
            case["boundaries"], (f"{v} < 1e-5", f"{u} > 0.59999 or {v} > 0.99999"), strict=True
        ):
            del boundary["face"]
            boundary["where"] = where
        errors[cells] = target(run(case, folder)) - 18.2538
    yield from refined("at a spacing of 1/{}, K", errors, {80: 0.05})


def nafems_t2(folder: Path) -> Findings:
    """NAFEMS T2"""
    results = run(example("nafems-t2"), folder)
    yield Finding("at 80 cells, K", target(results) - 927.004, 0.01)
    yield Finding("balance of watts", unbalanced_watts(results), 1e-7)


def two_slabs(folder: Path) -> Findings:
    """Two slabs"""
    results = run(example("two-slabs"), folder)
    frame = results.frame()
    profile = exact.two_slabs(frame["position"][:, 0], 0.004)
    yield Finding("worst particle", worst(frame["temperature"] - profile), 0.005)
    yield Finding("at the contact", results.summary["probes"]["contact"] - 0.759747, 0.005)


def sphere_case(cells: int, scale: float = 1) -> Case:
    ball = {"sphere": {"center": [0, 0, 0], "radius": scale}, "temperature": 1}
    air = {"name": "air", "convection": {"coefficient": 5 / scale, "ambient": 0}}
    return unit_case(scale / cells, [ball], 0.1 * scale**2, boundaries=[air])


def sphere(folder: Path) -> Findings:
    """A convecting sphere"""
    errors = {}
    for cells in 5, 10, 20:
        frame = run(sphere_case(cells), folder).frame()
        series = exact.cooling_sphere(np.linalg.norm(frame["position"], axis=1), 0.1, 5)
        errors[cells] = worst(frame["temperature"] - series)
    yield from refined("worst particle at a radius of {} spacings, relative", errors, {20: 0.01})


def micrometres(folder: Path) -> Findings:
    """Scaled by a millionth"""
    small: Case = example("nafems-t3") | {"spacing": 1.25e-9, "time": {"end": 32e-12}, "output": {}}
    small["bodies"][0]["box"]["max"] = [1e-7, 1e-8, 1e-8]
    small["boundaries"][1]["temperature"] = "100*sin(pi*t/40e-12)"
    small["probes"]["target"] = [8e-8, 5e-9, 5e-9]
    pair: tuple[Case, Case]
    for what, pair in (
        ("NAFEMS T3, K", (example("nafems-t3") | {"output": {}}, small)),
        ("the sphere", (sphere_case(10), sphere_case(10, 1e-6))),
    ):
        first, second = (run(case, folder).frame()["temperature"] for case in pair)
        yield Finding(what, worst(first - second), 1e-9)


def conductance(case: Case, folder: Path, axis: str = "x") -> float:
    ends = [
        {"name": "in", "face": f"{axis}min", "temperature": 1},
        {"face": f"{axis}max", "temperature": 0},
    ]
    return float(run(case | {"boundaries": ends}, folder).summary["watts"]["in"])


def thin_parts(folder: Path) -> Findings:
    """Conductance, relative error"""
    fin = conductance(unit_case(1, [box([0, 0, 0], [20.4, 2.4, 3.3])]), folder)
    yield Finding("a bar of 20.4 x 2.4 x 3.3 spacings", fin / (2.4 * 3.3 / 20.4) - 1, 0.01)
    rod = {"cylinder": {"start": [0, 0, 0], "end": [20, 0, 0], "radius": 4}}
    found = conductance(unit_case(1, [rod]), folder)
    yield Finding("a rod with a radius of 4 spacings", found / (np.pi * 16 / 20) - 1, 0.01)
    layers = unit_case(1, [box([0, 0], [20, 12]), box([0, 4], [20, 6], material="metal")])
    layers["materials"]["metal"] = {"density": 100, "specific_heat": 1, "conductivity": 100}
    yield Finding(
        "along a layer 2 spacings thick, 100:1", conductance(layers, folder) / (210 / 20) - 1, 0.01
    )
    yield Finding("across that layer", conductance(layers, folder, "y") / (20 / 10.02) - 1, 1e-4)


def clouds(folder: Path) -> Findings:
    """Imported clouds"""
    random = np.random.default_rng(7)
    sites = lattice(24, 12, 12)
    cloud = [{"points": "points.csv"}]
    for jitter in 0, 0.25:
        save_points(folder / "points.csv", sites + random.uniform(-jitter, jitter, sites.shape))
        found = conductance(unit_case(1, cloud), folder)
        yield Finding(
            f"conductance at a jitter of {jitter} spacings, relative error",
            found / 6 - 1,
            0.01 if jitter else 1e-6,
        )
    spread = random.uniform(0.5, 1.5, (3, len(sites)))
    save_points(
        folder / "points.csv",
        sites + random.uniform(-0.25, 0.25, sites.shape),
        mass=spread[0],
        h=0.9 + spread[1] / 2,
        temperature=100 * spread[2],
    )
    sky = [{"radiation": {"emissivity": 0.5, "ambient": "20 + t"}}]
    results = run(unit_case(1, cloud, 50, boundaries=sky, output={}), folder)
    yield Finding("energy balance with unequal masses and h", results.imbalance(), 1e-10)


STUDIES: list[Callable[[Path], Findings]] = [
    cube,
    nafems_t3,
    nafems_t4,
    rotated_t4,
    nafems_t2,
    two_slabs,
    sphere,
    materials.kirchhoff,
    materials.contact,
    materials.stefan,
    materials.moving_beam,
    micrometres,
    thin_parts,
    clouds,
]
