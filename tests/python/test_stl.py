"""STL files, as exporters and editors write them."""

import re
import struct

import numpy as np
import pytest
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersSources import vtkSphereSource
from vtkmodules.vtkIOGeometry import vtkSTLWriter

from nearcell import heat

CORNERS = np.random.default_rng(0).integers(-9999, 9999, (5, 3, 3)) / 16


def text(corners=CORNERS, name="a part"):
    facets = [
        "facet normal 0 0 1\n outer loop\n"
        + "".join(f"  vertex {x:.8e} {y:.8e} {z:.8e}\n" for x, y, z in triangle)
        + " endloop\nendfacet\n"
        for triangle in corners
    ]
    return f"solid {name}\n{''.join(facets)}endsolid {name}\n"


def binary(corners=CORNERS, header=b"", count=None):
    records = [struct.pack("<12fH", 0, 0, np.nan, *triangle.ravel(), 7) for triangle in corners]
    count = len(corners) if count is None else count
    return header.ljust(80) + struct.pack("<I", count) + b"".join(records)


@pytest.fixture
def read(tmp_path):
    def run(contents, scale=1):
        path = tmp_path / "part.stl"
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return heat.read_stl(path, scale)

    return run


FORMS = {
    "text": text(),
    "windows": "\ufeff" + text().replace("\n", "\r\n") + "\x1a",
    "old mac": text().replace("\n", "\r"),
    "capitals": text().upper(),
    "tabs": "\n\n" + text().replace(" ", "\t").rstrip(),
    "no name": text(name=""),
    "odd name": text(name="facet vertex Gehäuse endsolid " * 5),
    "padded name": text(name="a" + "\0" * 90),
    "fortran": re.sub(r"e([+-])", r"D\1", text()),
    "decimal commas": text().replace(".", ","),
    "bad normals": text().replace("0 0 1", "-1.#IND nan 1.#QNAN"),
    "no normals": text().replace(" normal 0 0 1", ""),
    "words apart": text().replace("end", "end ").replace("outer loop", "outerloop"),
    "colour": text().replace("part\n", "part\n color 0.5 0.5 1\n", 1),
    "solids": text(CORNERS[:2]) + text([]) + "\ufeff" + text(CORNERS[2:]) + "\0\0exported",
    "binary": binary(),
    "binary solid": binary(header=b"solid part\nfacet normal"),
    "binary with a tail": binary(header=b"solid part") + b"\r\n",
    "binary padded": binary() + bytes(200),
    "binaries": binary(CORNERS[:2]) + binary(CORNERS[2:]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_corners(read, form):
    np.testing.assert_array_equal(read(FORMS[form], 0.25), CORNERS / 4)


@pytest.mark.parametrize("kind", ["ASCII", "Binary"])
def test_what_vtk_writes(tmp_path, kind):
    source, writer = vtkSphereSource(), vtkSTLWriter()
    writer.SetInputConnection(source.GetOutputPort())
    writer.SetFileName(str(tmp_path / "ball.stl"))
    getattr(writer, f"SetFileTypeTo{kind}")()
    writer.Write()
    vertices = vtk_to_numpy(source.GetOutput().GetPoints().GetData())
    faces = vtk_to_numpy(source.GetOutput().GetPolys().GetConnectivityArray()).reshape(-1, 3)
    np.testing.assert_array_equal(heat.read_stl(tmp_path / "ball.stl"), vertices[faces])


SPOILT = CORNERS.copy()
SPOILT[3, 1, 2] = np.inf


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        ("", ": the file is empty"),
        (text([]), ": the file has no triangles"),
        (binary([]), ": the file has no triangles"),
        (text().encode("utf-16"), ": the file is UTF-16"),
        ("v 0 0 0\n" * 20, ":1: 'v' stands where an STL file has 'solid'"),
        (text(SPOILT), ":26: z (column 4) is 'inf'"),
        (binary(SPOILT), ": triangle 4 has a corner that is not finite"),
        (text().replace(" endloop", " vertex 1 2 3\n endloop"), ":7: 'vertex' stands where"),
        (text().replace(".", ",", 1), "use one decimal mark"),
        (text() + text().replace("solid", "slid", 1), ":38: 'slid' stands"),
        (binary()[:-60], "counts 5 triangles, and it ends in triangle 4"),
        (binary(header=b"solid", count=2**32 - 1), "counts 4294967295 triangles"),
        (binary(count=3), "counts 3 triangles, but 2 more follow"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named(read, contents, words):
    with pytest.raises(ValueError, match="part.stl.*" + re.escape(words)):
        read(contents)


@pytest.mark.parametrize("whole", [text(CORNERS[:2], "")[:-2], binary(CORNERS[:2], b"solid")])
def test_no_truncation_passes(read, whole):
    for size in range(len(whole)):
        with pytest.raises(ValueError, match="truncated" if size >= 84 else "part.stl"):
            read(whole[:size])


def test_a_missing_file_and_a_wild_scale(read, tmp_path):
    with pytest.raises(OSError, match="none.stl: cannot read"):
        heat.read_stl(tmp_path / "none.stl")
    with pytest.raises(ValueError, match="triangle 1 is too large"):
        read(binary(), 1e308)
