"""Faults in the keys for meshes, curves, melting, contacts, beams and the steady state."""

import pytest

CASE = """\
spacing: 0.25
materials:
  wax: {density: 1, specific_heat: 1, conductivity: 2}
bodies:
  - {name: a, box: {min: [0, 0], max: [1, 1]}, material: wax, temperature: 0}
  - {name: b, box: {min: [1, 0], max: [2, 1]}, material: wax, temperature: 0}
contacts:
  - {bodies: [a, b], resistance: 3}
boundaries:
  - {face: xmin, temperature: 5}
sources:
  - {beam: {sigma: 0.3, center: [1, 1]}, power: 4}
time: {end: 1}
"""
K, CENTER, END = "conductivity: 2", "center: [1, 1]", "{end: 1}"
BOX = "box: {min: [1, 0], max: [2, 1]}"


def refusal(heat, here, text, line):
    result = heat(text)
    assert result.returncode == 1
    assert result.stderr.startswith(f"nearcell: case.yaml:{line}: ")
    assert not (here / "out").exists()
    return result.stderr


@pytest.mark.parametrize("time", [END, "Steady", "{steady: yes, tolerance: 1e-6}"])
def test_the_case_is_sound(heat, time):
    result = heat(CASE.replace(END, time))
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        (K, "conductivity: 2 + t", 3, "'t' means nothing here; a property is a formula of"),
        (K, "conductivity: 2 + x", 3, "'x' means nothing"),
        (K, "conductivity: T - 1", 3, "conductivity"),
        (K, "conductivity: []", 3, "a number, a formula of T or a table"),
        (K, "conductivity: [0, 2]", 3, "row 1 of conductivity must be [temperature, value]"),
        (K, "conductivity: [[0, 2], [9, 2,5]]", 3, "row 2"),
        (K, "conductivity: [[9, 2], [0, 3]]", 3, "must rise, but 0 follows 9"),
        (K, "conductivity: {0: 2, 9: 0}", 3, "conductivity is 0; it must be positive"),
        (K, "conductivity: {-300: 2}", 3, "absolute zero"),
        (K, f"conductivity: {[[k, 1] for k in range(4097)]}", 3, "the limit is 4096"),
        ("density: 1", "density: 1 + T", 3, "'T' means nothing"),
        (K, K + ", latent_heat: 5", 3, "either a melting_point"),
        (K, K + ", melting_point: 5", 3, "needs a latent_heat"),
        (K, K + ", latent_heat: 5, melting_point: 1, solidus: 1", 3, "either a melting_point"),
        (K, K + ", latent_heat: 5, solidus: 1", 3, "liquidus is missing"),
        (K, K + ", latent_heat: 5, solidus: 2, liquidus: 1", 3, "below the solidus"),
        (K, K + ", latent_heat: -5, melting_point: 1", 3, "0 or more"),
        (BOX, "stl: part.stl", 6, "an STL file is 3D"),
        (BOX, "stl: {file: part.stl, scale: 0}", 6, "must be positive"),
        (BOX, "stl: {file: part.stl, units: mm}", 6, "file scale translate"),
        (BOX, BOX + ", stl: part.stl", 6, "one shape"),
        ("box: {min: [0, 0], max: [1, 1]}", "stl: part.stl", 5, "part.stl: cannot read"),
        ("[a, b]", "[a, c]", 8, "no body 'c'; the case has: a, b"),
        ("[a, b]", "[a]", 8, "two bodies"),
        ("[a, b]", "[a, a]", 8, "contact"),
        ("resistance: 3", "resistance: -3", 8, "0 or more"),
        ("resistance: 3", "conductance: 0", 8, "positive"),
        ("resistance: 3", "resistance: 3, conductance: 1", 8, "either a resistance"),
        ("sigma: 0.3", "sigma: 0.3, radius: 0.6", 12, "either a sigma"),
        ("sigma: 0.3", "sigma: 0.3, direction: [0, 0]", 12, "points nowhere"),
        ("power: 4", "power_density: 4", 12, "is a beam"),
        ("power: 4", "power: 4, body: a", 12, "is a beam"),
        ("power: 4", "power: 4 * x", 12, "cannot vary with position"),
        (CENTER, "spills: true", 12, "either a path or a center"),
        (CENTER, "center: [1, 1, 1]", 12, "center must be [x, y]"),
        (CENTER, "center: [x, 1]", 12, "not on x"),
        (CENTER, "center: [T, 1]", 12, "'T' means nothing"),
        (CENTER, CENTER + ", speed: 1", 12, "speed is for a path"),
        (CENTER, "path: [[0, 1, 1]]", 12, "two rows or more"),
        (CENTER, "path: [[0, 1], [1, 1]]", 12, "must be [t, x, y]; for rows with no time"),
        (CENTER, "path: [[0, 0, 1], [1, 1, 1]], speed: 1", 12, "leave out the speed"),
        (CENTER, "path: [[0, 0, 1], [1, 1, 1]], start: 1", 12, "with a speed"),
        (CENTER, "path: [[1, 0, 1], [0, 1, 1]]", 12, "must rise"),
        (END, "stedy", 13, "time must be `steady`"),
        (END, "{steady: false}", 13, "end is missing"),
        (END, "{end: 1, method: rk4}", 13, "euler rkl2"),
        (END, "{end: 1, tolerance: 5}", 13, "below 1"),
        (END, "{end: 1, tolerance: 1e-3, step: 1e-3}", 13, "a fixed step"),
        (END, "{end: 1, tolerance: 1e-3, method: euler}", 13, "method: euler"),
        (END, "{steady: true, end: 1}", 13, "no 'end'"),
        (END, "steady\noutput: {every: 1}", 14, "no 'every'"),
        (END, END + "\noutput: {checkpoint_every: 0}", 14, "must be positive"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_refused_by_line(heat, here, old, new, line, words):
    assert old in CASE
    assert words in refusal(heat, here, CASE.replace(old, new), line)


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("temperature: 5", "temperature: 5 + t", 10),
        ("power: 4", "power: t < 1", 12),
        (CENTER, "center: [t, 1]", 12),
        (CENTER, "path: [[0, 0, 1], [1, 1, 1]]", 12),
    ],
)
def test_a_steady_state_has_no_time(heat, here, old, new, line):
    text = CASE.replace(END, "steady").replace(old, new)
    assert "a steady state has no" in refusal(heat, here, text, line)
