"""Case files and point files, as people write them."""

import re

import numpy as np
import pytest
from plyfile import PlyData, PlyElement

from validation.runs import box, lattice, run, save_points, unit_case

BOX = "box: {min: [0, 0, 0], max: [0.1, 0.01, 0.01]}"


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("spacing:", "spaceing:", 3, "did you mean 'spacing'"),
        ("conductivity", "conductivty", 5, "did you mean 'conductivity'"),
        (", conductivity: 35", "", 5, "conductivity is missing"),
        ("7200", "-7200", 5, "density is -7200; it must be positive"),
        ("7200", ".nan", 5, "density is '.nan'"),
        ("440.5", "440,5", 5, "decimal point"),
        ("spacing: 0.005", "spacing: 0,005", 3, "decimal point"),
        ("spacing: 0.005", "spacing: 5 mm", 3, "in SI, with no unit"),
        ("spacing: 0.005", "spacing: 1e-6", 3, "1e+13 particles"),
        ("spacing: 0.005", "spacing: 1e-30", 3, "too fine"),
        ("spacing: 0.005", "spacing: 0.005\nspacing: 1", 4, "given twice"),
        ("spacing: 0.005", "", 7, "needs a spacing"),
        ("material: steel", "material: stele", 9, "no material 'stele'; the case has: steel"),
        ("    temperature: 0\n", "", 7, "temperature is missing"),
        ("    temperature: 0\n", "    temperature: -300\n", 10, "absolute zero"),
        ("    temperature: 0\n", "    temperature: sqrt(x - 0.05)\n", 7, "nan at (0.0025,"),
        ("    material", "\tmaterial", 9, "not valid YAML"),
        ("max: [0.1, 0.01, 0.01]", "max: [0.1, 0.01]", 8, "3D case"),
        ("max: [0.1, 0.01, 0.01]", "max: [0.1, 0, 0.01]", 7, "max must exceed"),
        (BOX, "sphere: {center: [0, 0, 0], radius: 1e-1}", 12, "no flat, exposed face"),
        (
            "boundaries:",
            "  - {box: {min: [0, 0, 0], max: [1e-4, 1, 1]}, material: steel, temperature: 0}\n"
            "boundaries:",
            11,
            "it needs 0.0001 or less",
        ),
        (
            "boundaries:",
            "  - {box: {min: [1, 1, 1], max: [2, 2, 2]}, hole: true}\nboundaries:",
            11,
            "meets no shape",
        ),
        ("face: xmin", "face: left", 12, "xmin xmax"),
        ("face: xmin", "where: z > 1", 12, "boundary 'cold' selects nothing"),
        ("face: xmin", "where: x = 0", 12, "write =="),
        ("face: xmin", "where: 0 < z < 1", 12, "cannot be chained"),
        ("face: xmin", "where: t > 1", 12, "formula of x, y and z"),
        ("face: xmin", "face: xmax", 13, "boundary 'cold' has taken it"),
        ("xmin, temperature: 0", "xmin", 12, "just one of"),
        ("xmin, temperature: 0", "xmin, temperature: 0, flux: 1", 12, "just one of"),
        ("xmin, temperature: 0", "xmin, radiation: {emissivity: 98, ambient: 0}", 12, "0 to 1"),
        ("name: hot", "name: cold", 13, "already"),
        ("pi*t/40)", "pi*T/40)", 13, "'T' means nothing"),
        ("pi*t/40)", "pi*t/40", 13, "arenthes"),
        ("end: 32", "end: 32, step: 5", 14, "step 5 is unstable"),
        ("xmin, temperature: 0", "xmin, flux: t % 2", 12, "mod(a, b)"),
        ("end: 32", "end: 0", 14, "must be positive"),
        ("0.08, 0.005", "0.08, 0.0102", 15, "probe 'target' is outside"),
        ("0.08, 0.005", "1e300, 0.005", 15, "probe 'target' is outside"),
        ("every: 1", "every: 1e-9", 16, "the limit is"),
        ("every: 1}", "every: 1}\n---\nspacing: 1", 18, "second document"),
        ("every: 1}", "every: " + "[" * 100000, 16, "nest 32 deep"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_refused_by_line_before_any_work(heat, bar, here, old, new, line, words):
    assert old in bar
    result = heat(bar.replace(old, new))
    assert result.returncode == (3 if "e+13" in words else 1)
    assert result.stderr.startswith(f"nearcell: case.yaml:{line}: ")
    assert words in result.stderr
    assert result.stderr.count("\n") == 1
    assert not (here / "out").exists()


@pytest.mark.parametrize("test", ["<=", "<", ">="])
def test_a_curved_wall_is_not_left_to_rounding(here, test):
    ring = [
        {"sphere": {"center": [0, 0], "radius": 9}},
        {"sphere": {"center": [0, 0], "radius": 6}, "hole": True},
    ]
    with pytest.raises(RuntimeError, match="leave a margin"):
        run(unit_case(1, ring, 1, boundaries=[{"where": f"x^2 + y^2 {test} 36", "flux": 1}]), here)


@pytest.mark.parametrize(
    ("bodies", "more", "words"),
    [
        ([{"points": "a.csv"}, {"points": "a.csv"}], {}, "has particles of its own"),
        ([{"points": "a.csv"}, box([3, 3], [12, 12])], {}, "has particles of its own"),
        (
            [{"points": "a.csv"}, box([8, 0], [12, 8]), box([6, 3], [9, 5], hole=True)],
            {},
            "only shapes",
        ),
        ([{"points": "twice.csv"}], {}, "several frames"),
        ([box([0], [8])], {"sources": [{"power": -1e4}]}, "below absolute zero"),
        (
            [
                box([0, 0], [70, 50]),
                box([50, 0], [70, 25], hole=True),
                box([50, 25.2], [70, 50], hole=True),
            ],
            {"boundaries": [{"flux": 1}]},
            "too thin for particles",
        ),
    ],
)
def test_what_would_be_wrong_is_refused(here, bodies, more, words):
    save_points(here / "a.csv", lattice(8, 8))
    save_points(here / "twice.csv", np.tile(lattice(8, 8), (2, 1)))
    with pytest.raises(RuntimeError, match=words):
        run(unit_case(1, bodies, 1, **more), here)


def test_the_step_that_is_offered_is_taken(heat, bar):
    refusal = heat(bar.replace("end: 32", "end: 32, step: 5")).stderr
    step = float(re.search(r"stable step is ([\d.]+)\.", refusal)[1])
    assert heat(bar.replace("end: 32", f"end: 32, step: {step}")).returncode == 0
    assert "unstable" in heat(bar.replace("end: 32", f"end: 32, step: {step * 1.02}")).stderr


def test_a_formula_that_fails_later_says_when(heat, bar):
    refusal = heat(bar.replace("100*sin(pi*t/40)", "sqrt(5 - t)")).stderr
    assert re.search(
        r"case.yaml:13: boundary 'hot': the temperature is nan when t = 5\.\d+;", refusal
    )


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
        lambda text: text.encode("utf-16"),
        lambda text: "---\n" + text + "...\n",
        lambda text: text.replace("specific_heat", "Specific Heat").replace("xmin", "XMIN"),
        lambda text: text.replace("material: steel", "Material: Steel").replace("sin(pi", "SIN(PI"),
        lambda text: text.replace("7200", "+7.2E3").replace("35}", "'70/2'}"),
        lambda text: text.replace("7200", "7.2D+03").replace("35}", "135.0-100}"),
        lambda text: text.replace("face: xmin", "where: x == 0 or x**2 > 1"),
        lambda text: text + "sources:\n",
    ],
)
def test_other_spellings_give_the_same_result(heat, bar, here, respell):
    def final_row(text):
        assert heat(text).stderr == ""
        return np.loadtxt(here / "out/probes.csv", delimiter=",", skiprows=1)[-1]

    assert final_row(respell(bar)) == pytest.approx(final_row(bar), rel=1e-12)


def cloud_case(points):
    case = unit_case(1, [], 3) | {"bodies": [{"points": points}]}
    case["materials"]["dense metal"] = {"density": 2, "specific_heat": 1, "conductivity": 9}
    del case["spacing"]
    return case


@pytest.fixture
def records():
    table = np.zeros(
        20, [(name, "f8") for name in ("x", "y", "mass", "h", "temperature")] + [("material", "i4")]
    )
    table["x"], table["y"] = lattice(5, 4).T
    table["material"] = table["x"] > 2
    table["mass"], table["h"], table["temperature"] = 1 + table["material"], 1.25, np.arange(20)
    return table


def test_particles_come_from_tables_npy_and_ply(here, records):
    np.save("p.npy", records)
    PlyData([PlyElement.describe(records, "vertex")]).write("p.ply")
    rows = [
        f"{T:g};{['unit', 'Dense Metal'][k]};{1e3 * x:g};{1e3 * y:g};{m:g};{1e3 * h:.1f}".replace(
            ".", ","
        )
        for x, y, m, h, T, k in records.tolist()
    ]
    (here / "p.csv").write_text(
        "Run 5\n\nT (°C);Material;X (mm);Y (mm);Mass [kg];smoothing_length\n" + "\n".join(rows)
    )
    results = run(cloud_case("p.npy"), here)
    assert results.frame(0)["temperature"].tolist() == list(range(20))
    assert results.frame(0)["material"].tolist() == records["material"].tolist()
    assert results.table("energy")["stored_J"][0] == pytest.approx(
        records["mass"] @ records["temperature"]
    )
    expected = results.frame()["temperature"]
    for points in "p.ply", {"file": "p.csv", "scale": 0.001}:
        assert run(cloud_case(points), here).frame()["temperature"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("header", "row", "words"),
    [
        ("x,mass,material,temperature", "-1,unit,5", "p.csv:2: the mass of point 0 is -1"),
        ("x,mass,material,temperature", "1,wood,5", "p.csv:2: the case has no material 'wood'"),
        ("x,mass,material,temperature", "1,2,5", "p.csv:2: the material of point 0 is 2"),
        ("x,mass,material,temperature", "1,0,", "p.csv:2: temperature (column 4) is empty"),
        ("x (mm),mass,material,temperature", "1,0,5", "p.csv:1: x (column 1) is in 'mm'"),
        ("x,mass_g,material,temperature", "1,0,5", "is in 'g'; convert it to kg"),
        ("x,mass,material,T [K]", "1,0,5", "the case is in Celsius"),
        ("x,mass,T,temperature", "1,0,5", "'T' and 'temperature' may both be"),
        ("x,mass,material,t", "1,0,5", "a time or a temperature"),
        ("x,mass,h,T,material", "1,0.3,5,0", "the h of point 0 is 0.3 times"),
        ("x,mass,material,temperature", "1000,0,5", "closer together"),
        ("x,mass,material,temperature", "0.001,0,5", "farther apart"),
        ("", "1,0,5", "head the columns x, y, z, mass"),
    ],
)
def test_a_bad_point_file_is_refused(here, header, row, words):
    (here / "p.csv").write_text("\n".join([header, *(f"{k}.5,{row}" for k in range(2000))]))
    with pytest.raises(RuntimeError, match=r"case.yaml:\d+: .*" + re.escape(words)):
        run(cloud_case("p.csv"), here)
