"""Boxes and frames, from files and from options, against ASE."""

from pathlib import Path

import ase.io
import numpy as np
import pytest
from ase import Atoms
from ase.neighborlist import neighbor_list

CELL = np.array([[3.0, 0, 0], [-1.25, 2.5, 0], [0.75, -0.5, 4]])
ORIGIN = np.array([-1.0, 2, 0.5])
FRACTIONS = np.random.default_rng(2).random((12, 3))
RADIUS = 3.1  # longer than two of the vectors, so that points see their own images
LATTICE = 'Lattice="9 0 0 0 9 0 0 0 9"'


def crystal(cell=CELL, pbc=True):
    return Atoms("C12", positions=FRACTIONS @ cell + ORIGIN, cell=cell, pbc=pbc)


def assert_finds(nearcell, atoms, path, *options):
    summary = nearcell.summary(path, "-r", RADIUS, "--distances", "-o", "pairs.npy", *options)
    pairs = np.load("pairs.npy")
    i, j, shifts, distances = neighbor_list("ijSd", atoms, RADIUS)
    shifts = shifts.T[: summary["dim"] if atoms.pbc.any() else 0]
    expected = sorted(zip(i, j, *shifts, distances, strict=True))
    np.testing.assert_allclose(sorted(pairs.tolist()), expected, atol=1e-7)
    return summary


def dump(cell=CELL, flags="pp pp pp", names="x y z", general=False, fractions=FRACTIONS):
    """A frame whose ids run backwards. The bounds come from the corners of the box."""
    if general:
        kind, rows = "abc origin ", np.column_stack([cell, ORIGIN])
    else:
        corners = np.array(list(np.ndindex(2, 2, 2))) @ cell + ORIGIN
        tilts = cell[[1, 2, 2], [0, 0, 1]]
        kind = "xy xz yz " if tilts.any() else ""
        rows = np.column_stack([corners.min(0), corners.max(0), tilts])[:, : 2 + tilts.any()]
    values = (fractions if "xs" in names else fractions @ cell + ORIGIN)[:, : len(names.split())]
    lines = ["ITEM: TIMESTEP", "0", "ITEM: NUMBER OF ATOMS", str(len(values))]
    lines += [f"ITEM: BOX BOUNDS {kind}{flags}", *(" ".join(map(str, row)) for row in rows)]
    lines += [f"ITEM: ATOMS id type {names}"]
    lines += [f"{len(values) - n} 1 " + " ".join(map(str, row)) for n, row in enumerate(values)]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("pbc", [(1, 1, 1), (1, 1, 0), (0, 1, 0), (0, 0, 0)])
def test_extended_xyz(nearcell, pbc):
    atoms = crystal(pbc=pbc)
    atoms.cell[~atoms.pbc] = 0
    ase.io.write("a.xyz", atoms)
    box = assert_finds(nearcell, ase.io.read("a.xyz"), "a.xyz")["box"]
    assert box == ({"vectors": atoms.cell.tolist(), "periodic": list(pbc)} if any(pbc) else None)


@pytest.mark.parametrize(
    ("comment", "periodic"),
    [
        (LATTICE + ' note="a pbc=F b"', "xyz"),
        (LATTICE.lower() + '\tPBC = "f False T"', "z"),
        ("Lattice=[9, 0, 0, 0, 9, 0, 0, 0, 9] pbc=[T, F, T]", "xz"),
        (LATTICE + " pbc=T", "xyz"),
    ],
)
def test_spellings_of_a_lattice(nearcell, comment, periodic):
    text = nearcell.run("neighbors", "-", "-r", 1, input=f"1\r\n{comment}\r\nC 1 2 3\r\n").stdout
    assert f"Box         [9, 0, 0], [0, 9, 0], [0, 0, 9] (periodic in {periodic})\n" in text


@pytest.mark.parametrize("names", ["x y z", "xu yu zu", "xs ys zs", "xsu ysu zsu"])
@pytest.mark.parametrize(
    ("cell", "general"),
    [(np.diag([3.0, 2.5, 4]), False), (CELL, False), (abs(CELL), False), (CELL + 0.25, True)],
)
def test_dumps(nearcell, cell, general, names):
    Path("a").write_text(dump(cell, "pp fm pp", names, general))
    atoms = crystal(cell, (1, 0, 1))
    assert_finds(nearcell, atoms, "a")
    assert_finds(nearcell, atoms, "a", "--columns", names.replace(" ", ","))
    # ASE sorts by id.
    assert_finds(nearcell, ase.io.read("a", format="lammps-dump-text")[::-1], "a")
    # Only a second set shows where the box starts.
    np.save("b.npy", atoms.positions)
    assert nearcell.summary("a", "-q", "b.npy", "-r", 1e-9, "--open")["pairs"] == len(atoms)


def test_a_dump_as_people_save_it(nearcell):
    text = "ITEM: UNITS\nmetal\nITEM: TIME\n0.5\n" + dump()
    Path("a").write_bytes(text.lower().replace(" ", "\t").replace("\n", " \r\n\r\n").encode())
    assert_finds(nearcell, crystal(), "a")


@pytest.mark.parametrize(("frame", "number"), [(0, 0), (1, 1), (2, 2), (-1, 2), (-3, 0)])
@pytest.mark.parametrize("name", ["a.xyz", "a.dump"])
def test_frames(nearcell, name, frame, number):
    frames = [crystal(CELL * (1 + n / 4))[: 12 - n] for n in range(3)]
    ase.io.write("a.xyz", frames)
    dumps = [dump(a.cell[:], fractions=FRACTIONS[: len(a)]) for a in frames]
    Path("a.dump").write_text("".join(dumps))
    summary = assert_finds(nearcell, frames[number], name, "--frame", frame)
    assert (summary["frame"], summary["more_frames"]) == (number, number < 2)
    for beyond in (3, -4):
        message = nearcell.refusal(name, "-r", 1, "--frame", beyond)
        assert f"{name}: there is no frame {beyond}; the file has 3" in message


@pytest.mark.parametrize(
    ("options", "cell", "pbc"),
    [
        (["--open"], CELL, False),
        (["--periodic", "XZ"], CELL, (1, 0, 1)),
        (["--box", 2.75], [2.75] * 3, True),
        (["--box", "2,3,0", "--periodic", "xy"], [2, 3, 0], (1, 1, 0)),
        (["--box", " ".join(map(str, CELL.T.flat))], CELL.T, True),
    ],
)
def test_options_replace_the_box(nearcell, options, cell, pbc):
    Path("a").write_text(dump())
    assert_finds(nearcell, Atoms(crystal(), cell=cell, pbc=pbc), "a", *options)


@pytest.mark.parametrize(
    ("names", "options"),
    [("x y z", ["--dim", 2]), ("xs ys zs", ["--dim", 2]), ("x y", []), ("xs ys", [])],
)
def test_two_dimensions(nearcell, names, options):
    cell = np.array([CELL[0], CELL[1], [0, 0, 1]])
    Path("a").write_text(dump(cell, names=names))
    atoms = crystal(cell, (1, 1, 0))
    atoms.positions[:, 2] = 0
    assert_finds(nearcell, atoms, "a", *options)


def test_the_box_follows_the_columns(nearcell):
    Path("a").write_text(dump(np.diag([3.0, 2, 4]), "ff pp pp"))
    box = nearcell.summary("a", "-r", 1, "--columns", "z,x")["box"]
    assert box == {"vectors": [[4, 0], [0, 3]], "periodic": [True, False]}


@pytest.mark.parametrize("output", [[], ["-o", "pairs.csv"]])
def test_half_lists_with_own_images(nearcell, output):
    Path("a").write_text(dump())
    counts = np.bincount(neighbor_list("i", crystal(), RADIUS))
    summary = nearcell.summary("a", "-r", RADIUS, "--half", *output)
    assert 2 * summary["pairs"] == counts.sum()
    assert summary["neighbors"] == {"min": counts.min(), "mean": counts.mean(), "max": counts.max()}


def test_shifts_are_written(nearcell):
    for name in ("pairs.csv", "pairs.npy"):
        nearcell.summary("-", "-r", 1, "--box", 4, "-o", name, input="x,y\n0.5,0\n3.5,0\n")
    assert Path("pairs.csv").read_text() == "i,j,sx,sy\n0,1,-1,0\n1,0,1,0\n"
    assert np.load("pairs.npy").dtype.names == ("i", "j", "sx", "sy")
    assert np.load("pairs.npy").tolist() == [(0, 1, -1, 0), (1, 0, 1, 0)]


ATOMS = "C 0.5 2 3\nC 8.75 2 3\n"
UNREAD = {
    "a cell": "2\ncell=9,9,9\n" + ATOMS,
    "flags alone": '2\npbc="T T T"\n' + ATOMS,
    "two flags": f'2\n{LATTICE} pbc="T T"\n' + ATOMS,
    "three lengths": '2\nLattice="9 9 9"\n' + ATOMS,
    "a zero vector": '2\nLattice="9 0 0 0 9 0 0 0 0"\n' + ATOMS,
    "a repeated vector": '2\nLattice="9 0 0 9 0 0 0 0 9"\n' + ATOMS,
    "vectors after": "2\n\n" + ATOMS + "VEC1 9 0 0\nVEC2 0 9 0\n",
    "vectors among": "3\n\n" + ATOMS + "Tv 9 0 0\n",
    "a table": f"# {LATTICE}\n" + ATOMS,
}


@pytest.mark.parametrize("kind", UNREAD)
def test_a_box_that_is_not_read(nearcell, kind):
    Path("a").write_text(UNREAD[kind])
    assert "with --box, or search without it with --open" in nearcell.refusal("a", "-r", 1)
    for option, pairs in (("--open", 0), ("--box=9", 2)):
        summary = nearcell.summary("a", "-r", 1, option)
        assert (summary["points"], summary["pairs"]) == (2, pairs)


def test_a_dump_without_flags(nearcell):
    Path("a").write_text(dump(flags=""))
    assert "--periodic can say" in nearcell.refusal("a", "-r", 1)
    assert_finds(nearcell, crystal(), "a", "--periodic", "xyz")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (dump(), ["--dim", 2], "a:5: the file declares a periodic box, but an axis that is left"),
        (dump(), ["--columns", "id,type"], "not its positions"),
        (dump(names="xs ys zs"), ["--dim", 2, "--open"], "a:9: scaled coordinates"),
        (dump(names="xs y z"), [], "a:9: ITEM: ATOMS names no positions"),
        (dump(flags="pp pf pp"), [], "a:5: expected BOX BOUNDS"),
        (dump().replace("xy xz yz ", ""), [], "a:6: expected 2 numbers"),
        (dump().replace("\n12\n", "\n13\n"), [], "declares 13 atoms, and has 12"),
        (dump().replace("\n12\n", "\n11\n"), [], "a:21: there is more here"),
        (dump().replace("\n11 1 ", "\n11 "), [], "a:11: this row has 4 columns"),
        (dump().replace("OF ATOMS", "OF ENTRIES"), [], "a:3: this dump is not of atoms"),
        (dump() + "ITEM: TIMESTEP\n1\n", ["--frame", -1], "the frame has no ITEM: ATOMS"),
        ("x,y\n1,2\n", ["--frame", 1], "only XYZ files and LAMMPS dumps have frames"),
        ("x,y\n1,2\n", ["--box", "1,1,2,2"], "singular"),
        ("lattice_vector 9 0 0\natom 1 2 3\n", ["--open"], "a:1: the file may have a periodic"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_refusals(nearcell, text, options, message):
    Path("a").write_text(text)
    assert message in nearcell.refusal("a", "-r", 1, *options)


def test_a_radius_of_too_many_images_is_a_bad_argument(nearcell):
    assert "16 million images" in nearcell.refusal("-", "-r", 1e6, code=2, input=dump())


@pytest.mark.parametrize("text", [dump(), f"2\n{LATTICE}\n" + ATOMS], ids=["dump", "xyz"])
def test_the_audit_refuses_a_box(nearcell, text):
    assert "only open boundaries" in nearcell.refusal("-", "-r", 1, command="audit", input=text)


@pytest.mark.parametrize("text", [dump(), f"2\n{LATTICE}\n" + ATOMS], ids=["dump", "xyz"])
def test_a_heat_case_refuses_a_box(nearcell, text):
    Path("a").write_text(text)
    Path("case.yaml").write_text(
        "spacing: 1\n"
        "materials: {steel: {density: 1, specific_heat: 1, conductivity: 1}}\n"
        "bodies: [{name: bar, points: a, material: steel, temperature: 0}]\n"
        "time: {end: 1}\n"
    )
    assert "only open boundaries" in nearcell.refusal("case.yaml", "-o", "out", command="heat")
