"""Studies of materials that change, of contacts and of beams."""

from pathlib import Path

import numpy as np

from . import exact
from .findings import Finding, Findings, orders, refined, worst
from .runs import Case, box, example, run, unit_case


def kirchhoff(folder: Path) -> Findings:
    """A slab with k(T)"""
    errors = {}
    for cells in 80, 160, 320:
        case = unit_case(1 / cells, [box([0], [1])], sources=[{"power_density": 2000}])
        case["materials"]["unit"]["conductivity"] = "1 + T/50"
        case["boundaries"] = [
            {"face": "xmin", "temperature": 200},
            {"face": "xmax", "convection": {"coefficient": 40, "ambient": 0}},
        ]
        frame = run(case, folder).frame()
        errors[cells] = worst(frame["temperature"] - exact.heated_slab(frame["position"][:, 0]))
    yield from refined("worst particle at {} cells, K", errors, {80: 0.05})
    yield from orders(errors)


def contact(folder: Path) -> Findings:
    """Contact resistance"""
    bodies = [box([0, 0], [1, 0.2], name="a"), box([1, 0], [2, 0.2], name="b", material="other")]
    case = unit_case(1 / 40, bodies, contacts=[{"bodies": ["a", "b"], "resistance": 0.5}])
    case["boundaries"] = [
        {"name": "in", "face": "xmin", "temperature": 200},
        {"face": "xmax", "temperature": 0},
    ]
    materials = case["materials"]
    materials["other"] = materials["unit"] | {"conductivity": 4}
    yield Finding(
        "watts, relative", run(case, folder).summary["watts"]["in"] / (40 / 1.75) - 1, 1e-5
    )
    materials["unit"]["conductivity"] = "1 + T/50"
    found = run(case, folder).summary["watts"]["in"] / 0.2
    yield Finding("with k(T) on one side", found / exact.flux_through_contact() - 1, 1e-3)


def stefan(folder: Path) -> Findings:
    """Stefan's problem"""
    errors = {}
    for cells in 50, 100, 200:
        results = run(example("stefan") | {"spacing": 1 / cells}, folder)
        errors[cells] = results.summary["molten"] / 0.620063 - 1
    yield from refined("melted length at {} cells, relative", errors, {200: 0.01})
    yield Finding("energy balance", results.imbalance(), 1e-10)


def beam_case(spacing: float) -> Case:
    """The beam stands at the origin in the end, when the field about it has long been steady."""
    steel = {"density": 7800, "specific_heat": 700, "conductivity": 30}
    path = [[0, -600e-6, 0, 0], [1.2e-3, 0, 0, 0]]
    return unit_case(
        spacing,
        [box([-800e-6, -280e-6, -160e-6], [240e-6, 280e-6, 0])],
        1.2e-3,
        materials={"unit": steel},
        sources=[{"beam": {"sigma": 50e-6, "path": path}, "power": 70}],
        probes={
            "under the beam": [0, 0, 0],
            "200 µm behind": [-200e-6, 0, 0],
            "there and 100 µm aside": [-200e-6, 100e-6, 0],
            "there and 50 µm deep": [-200e-6, 0, -50e-6],
        },
    )


def moving_beam(folder: Path) -> Findings:
    """A moving beam"""
    errors = {}
    for cells in 52, 104:
        results = run(beam_case(1040e-6 / cells), folder)
        probes = results.summary["probes"]
        misses = np.array(list(probes.values())) / [3986, 1533, 707, 1083] - 1
        errors[cells] = worst(misses)
    yield Finding("worst rise at a spacing of 20 µm, relative", errors[52], cells=52)
    yield Finding("at 10 µm", errors[104], 0.02, cells=104)
    for name, miss in zip(probes, misses, strict=True):
        yield Finding(name, miss, 0.02)
    stored = results.table("energy")["stored_J"][-1]
    yield Finding("stored energy against power times time", stored / (70 * 1.2e-3) - 1, 1e-10)
