"""Tables and XYZ files as people save them: each gives the right points, or names the cause."""

from pathlib import Path

import numpy as np
import pytest

POINTS = np.array([[0.5, -1.25, 3], [1234.5, 0.001, -2.5], [7, 8.125, 1e-100]])
ROWS = "0.5,-1.25,3\n1234.5,0.001,-2.5\n7,8.125,1e-100\n"
SPACED = ROWS.replace(",", " ")


def each(template, rows=ROWS):
    return "".join(template.format(row, n=n) + "\n" for n, row in enumerate(rows.splitlines(), 1))


TABLES = {
    "no header": ROWS,
    "no final newline": ROWS.strip(),
    "BOM and CRLF": "\ufeffx,y,z\r\n" + ROWS.replace("\n", "\r\n"),
    "CR": "x,y,z\r" + ROWS.replace("\n", "\r"),
    "tabs, with spaces in a label": "x\ty\tz\tname\n" + each("{}\twall {n}").replace(",", "\t"),
    "tabs mixed with spaces": "0.5 -1.25\t3\n 1234.5\t.001  -2.5\n7 8.125\t1e-100\n",
    "padded": "x , y , z\n" + ROWS.replace(",", " , "),
    "pipes": "x|y|z\n" + ROWS.replace(",", "|"),
    "semicolons and decimal commas": "sep=;\nX;Y;Z\n" + ROWS.replace(",", ";").replace(".", ","),
    "spaces and decimal commas": SPACED.replace(".", ","),
    "thousands": "x,y,z\n" + ROWS.replace("1234.5", '"1,234.5"'),
    "quoted": '"X","Y","Z"\n' + each('"{}"').replace(",", '","'),
    "a line end in a quoted label": "name,x,y,z\n" + each('"a, ""b""\nc",{}'),
    "a stray quote": "name,x,y,z\n" + each('"3 inch,{}'),
    "titles": "Run 5, exported 2024-01-02\n,,\nParticles,,\n\nx,y,z\n" + ROWS,
    "a title like a dump's": "Item: bracket\nx,y,z\n" + ROWS,
    "a title and no header": "Positions after step 100 of the run\n" + SPACED,
    "a title that mentions x": "Shifted in x\nx y z\n" + SPACED,
    "a comment that mentions x": "# along x axis\n" + SPACED,
    "empty rows": "x,y,z\n\n" + each("{}\n,,\n  "),
    "comments": "% MATLAB\n" + each("{} # point {n}\n# between", SPACED),
    "a header in a comment": "# id x y z\n" + each("{n} {}", SPACED),
    "CloudCompare": "//X,Y,Z,R\n" + each("{},255"),
    "ParaView": '"T","Points:0","Points:1","Points:2"\n' + each("300,{}"),
    "pandas with an index": ",x,y,z\n" + each("{n},{}"),
    "an id first": "ID,Pos_X,Pos_Y,Pos_Z,vx\n" + each("{n},{},0.1"),
    "units": "x (mm),y [mm],z_mm\n" + ROWS,
    "units among spaces": "x [m] y [m] z [m]\n" + SPACED,
    "a row of units": "x,y,z\n[m],[m],[m]\n" + ROWS,
    "an empty last column": "x,y,z,note\n" + each("{},"),
    "trailing separators": each("{},"),
    "labels and no header": each("C {}", SPACED),
    "a comment on the first row": SPACED.replace("\n", " ! origin\n", 1),
    "R's row names": '"x" "y" "z"\n' + each('"{n}" {}', SPACED),
    "a comment with its own separator": "# columns: id, x, y, z\n" + each("{n} {}", SPACED),
    "a sentence for a header": "# positions x, y and z\n" + SPACED,
    "a setting above the header": "Time,0.5\nx,y,z\n" + ROWS,
    "a setting and no header": "time = 0.5\n" + SPACED,
    "a count above the header": "3\nm x y z\n" + each("1 {}", SPACED),
    "a point that is commented out": "x,y,z\n#9,9,9\n" + ROWS,
    "Fortran": "5.0D-01 -1.25d0 +3.\n1.2345D+03 .001 \u22122.5\n7 8.125 0.1-099\n",
}


@pytest.mark.parametrize("kind", TABLES)
def test_tables(nearcell, kind):
    Path("a.csv").write_bytes(TABLES[kind].encode())
    nearcell.assert_reads("a.csv", POINTS)


XYZ = {
    "plain columns and colours": each("{} 10 20 30", SPACED),
    "an empty comment": "3\n\n" + each("C {}", SPACED) + "\n\n",
    "a comment of numbers": " 3 \n1 2 3 4\n" + each("H\t{} 0.1", SPACED),
    "atomic numbers": "3\nwater\n" + each("8 {}", SPACED),
    "an index and an element": "3\nunit cell: none\n" + each("{n} C {}", SPACED),
    "no elements": "3\n\n" + SPACED,
    "properties": "3\nProperties=species:S:1:forces:R:3:pos:R:3\n" + each("C 9 9 9 {}", SPACED),
    "a box with no period": '3\nLattice="9 0 0 0 9 0 0 0 9" pbc="F F F"\n' + each("C {}", SPACED),
}


@pytest.mark.parametrize("kind", XYZ)
def test_xyz(nearcell, kind):
    Path("a.xyz").write_text(XYZ[kind])
    nearcell.assert_reads("a.xyz", POINTS)


def test_later_frames_are_mentioned(nearcell):
    Path("a.xyz").write_text(2 * XYZ["atomic numbers"])
    nearcell.assert_reads("a.xyz", POINTS)
    assert "first of several frames" in nearcell.run("neighbors", "a.xyz", "-r", 1).stdout


@pytest.mark.parametrize(
    ("text", "options", "columns"),
    [
        ("z,x,y\n" + ROWS, [], [1, 2, 0]),
        ("x,y,mass\n" + ROWS, [], [0, 1]),
        ("# x, y, rho\n" + SPACED, [], [0, 1]),
        ("x,y,rho\n" + SPACED, [], [0, 1]),
        ("# x rho p\n" + SPACED, ["--dim", 1], [0]),
        ("x,y,z\n" + ROWS, ["--dim", 2], [0, 1]),
        ("x,y,z\n" + ROWS, ["--columns", "Z"], [2]),
        ("a,b,c\n" + ROWS, ["--dim", 3], [0, 1, 2]),
        ("id,East,North,Up\n" + each("{n},{}"), ["--columns", "north, east"], [1, 0]),
        ("Z,x,y,z\n" + each("6,{}"), ["--columns", "x,y,z"], [0, 1, 2]),
        (each("{n},{}"), ["--columns", "2,3,4"], [0, 1, 2]),
        (each("{},0.5"), ["--dim", 3], [0, 1, 2]),
        ("0.5\n1234.5\n7\n", [], [0]),
    ],
)
def test_choosing_columns(nearcell, text, options, columns):
    Path("a.txt").write_text(text)
    nearcell.assert_reads("a.txt", POINTS[:, columns], *options)


def test_text_is_read_as_double(nearcell, points):
    np.savetxt("a.txt", points + 5e6)
    nearcell.assert_reads("a.txt", points + 5e6)


def test_a_header_alone_has_no_points(nearcell):
    assert nearcell.summary("-", "-r", 1, input="x,y,z\n")["points"] == 0


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", " \n", "a.csv: the file is empty"),
        ("a.csv", "just some words\n", "no rows of numbers"),
        ("a.csv", "x,y,z\n" + ROWS + "1,NaN,3\n", "a.csv:5: y (column 2) is 'NaN'"),
        ("a.csv", "x,y,z\r\n\r\n1,2,1e999\r\n", "a.csv:3: z (column 3) is '1e999'"),
        ("a.csv", "x,y,z\n1,,3\n", "a.csv:2: y (column 2) is empty"),
        ("a.csv", "x,y,z\nNA,NA,NA\n" + ROWS, "a.csv:2: x (column 1) is 'NA'"),
        ("a.csv", ROWS + "#N/A,2,3\n", "a.csv:4: x (column 1) is '#N/A'"),
        ("a.csv", "1.5,oops,3\n" + ROWS, "a.csv:1: y (column 2) is 'oops'"),
        ("a.csv", "1 2,3\n" + ROWS, "a.csv:1: "),
        ("a.csv", ROWS + "1,2,3\x1b[2J\n", "'3?[2J'"),
        ("a.csv", ROWS + "1,2", "a.csv:4: this row has 2 columns"),
        ("a.csv", "x,y,z\n" + ROWS + "1,5,2,5,3,5\n", "a.csv:5: this row has 6 columns"),
        ("a.csv", "x,y,z\n" + each("{},1"), "a.csv:2: this row has 4 columns"),
        ("a.csv", "x;y\n1,5;2\n1.234;3\n", "a.csv:2: '1,5' has a comma, but '1.234' on line 3"),
        ("a.tsv", "x\ty\n1,234\t2\n", "thousands separator"),
        ("a.csv", "a,b,c\n" + ROWS, "no column is named x; give --dim 3"),
        ("a.csv", "x,y,X\n" + ROWS, "more than one column is named x"),
        ("a.csv", "x,y,Depth\n" + ROWS, "'Depth' may be a coordinate"),
        ("a.csv", "x,north,up\n" + ROWS, "no column is named y"),
        ("a.csv", "x (m),y (m),z (mm)\n" + ROWS, "different units"),
        ("a.csv", each("{n},{}"), "4 columns of numbers and no names"),
        ("a.csv", "1,0.5,0.5\n2,0.25,1\n3,1,2\n", "may be an id"),
        ("a.xyz", each("{n} {}", SPACED), "may be an id"),
        ("a.csv", "0,1,2\n" + ROWS, "header of column numbers"),
        ("a.csv", "0,1,2\n0.5,0.5,0.0\n", "header of column numbers"),
        ("a.csv", ",0,1\n0,5,5\n", "header of column numbers"),
        ("a.csv", "0\n0.5\n", "header of column numbers"),
        ("a.txt", "A 0 0 0 fixed\nB 1 0 0\nC 0 1 0\n", "a.txt:2: this row has 4 columns"),
        ("a.txt", "-100.123-200.456-300.789\n" + SPACED, "a.txt:1: "),
        ("a.xyz", "NA NA NA\n" + SPACED, "a.xyz:1: x (column 1) is 'NA'"),
        ("a.csv", "color,x,y,z\n" + each("#ff000{n},{}"), "a.csv:2: this row may be a point"),
        ("a.csv", "x,y,z\n####,1,0\n" + ROWS, "a.csv:2: this row may be a point"),
        ("a.csv", ROWS + "#WERT!,1,0\n", "a.csv:4: x (column 1) is '#WERT!'"),
        ("a.csv", "name,x,y,z\n" + each("p,{}") + "Total,1,2,3\n", "a point or a summary"),
        ("a.txt", "# x rho p\n" + SPACED, "no column is named y"),
        ("a.txt", "# x and y\n" + SPACED, "the header on line 1 has 2"),
        ("a.txt", "# id px py\n" + SPACED, "no column is named x"),
        ("a.txt", '"V1" "V2"\n"1" 5 5\n"2" 6 5\n', "no column is named x"),
        ("a.txt", "".join(f"{7 * n % 11} 0.5 0.25\n" for n in range(11)), "may be an id"),
        ("a.csv", "x,y,zloc\n" + ROWS, "'zloc' may be a coordinate"),
        ("a.xyz", "3\n0.25\n" + each("1 {} 0 0", SPACED), "6 columns of numbers"),
        ("a.xyz", '1 atom\nLattice="9 0 0 0 9 0 0 0 9"\nC 1 2 3\n', "periodic box"),
        ("a.in", "lattice_vector 9 0 0\n" + each("atom {} C", SPACED), "periodic box"),
        ("a.txt", each("a,{n},b"), "only 1 of the 3 columns"),
        ("a.xyz", "Run 5\n3\nwater\n" + each("C {}", SPACED), "a.xyz:2: if this is the number of"),
        ("a.csv", "1," * 5000, "limit of 4096"),
        ("a.xyz", "4\n\n" + each("C {}", SPACED), "declares 4 atoms, and has 3"),
        ("a.xyz", "2\n\n" + each("C {}", SPACED), "a.xyz:5: there is more here"),
        ("a.xyz", "2\n\nC 1 2 3\nC 1 2\n", "a.xyz:4: atom 2 of 2 has 3 of the 4"),
        ("a.xyz", "1\nProperties=species:S:1\nC 1 2 3\n", "a.xyz:2: Properties"),
        ("a.xyz", "1\n\nC 1 2 3\nVEC1 9 0 0\n", "periodic box"),
        ("a.data", "LAMMPS\n1 atoms\n0 9 xlo xhi\nAtoms\n1 1 0.5 0.5 0.5\n", "periodic box"),
        ("a.obj", each("v {}", SPACED), "cannot read .obj files"),
    ],
)
def test_refusals(nearcell, name, text, message):
    Path(name).write_bytes(text.encode())
    assert message in nearcell.refusal(name, "-r", 1)


@pytest.mark.parametrize("options", [[], ["--dim", 1]])
@pytest.mark.parametrize("row", ["({})", "[{},1,1],", "Point({})", "{n},({})"])
def test_a_number_after_a_bracket_is_not_a_label(nearcell, row, options):
    Path("a.txt").write_text(each(row))
    assert "remove the brackets" in nearcell.refusal("a.txt", "-r", 1, *options)


@pytest.mark.parametrize("row", ["({n}) {}", "{n}) {}", "( {} )", "{} (a b)"])
def test_other_brackets_are_skipped(nearcell, row):
    Path("a.txt").write_text(each(row, SPACED))
    nearcell.assert_reads("a.txt", POINTS)


@pytest.mark.parametrize(
    "comment",
    [
        "box 10 10 10",
        "step 5, Box size: 10",
        "box_length=10",
        "box 10x10x10",
        "box 10 x 10",
        "cell (10, 10, 10)",
        "box 9.5",
        "Lattice 9 0 0 0 9 0 0 0 9",
    ],
)
def test_a_box_in_words_is_not_dropped(nearcell, comment):
    Path("a.xyz").write_text(f"3\n{comment}\n" + each("C {}", SPACED))
    assert "a.xyz:2: the file declares a periodic box" in nearcell.refusal("a.xyz", "-r", 1)
    nearcell.assert_reads("a.xyz", POINTS, "--open")


@pytest.mark.parametrize(
    "comment", ["water box 216 molecules", "cell 3 of 5", "lattice constant 4.05", "sandbox 1 2 3"]
)
def test_other_words_are_no_box(nearcell, comment):
    Path("a.xyz").write_text(f"3\n{comment}\n" + each("C {}", SPACED))
    nearcell.assert_reads("a.xyz", POINTS)
