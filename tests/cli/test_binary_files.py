"""Files written by NumPy, plyfile and VTK themselves, whole and damaged."""

from pathlib import Path

import numpy as np
import pytest
from plyfile import PlyData, PlyElement
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints, vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkIOLegacy import vtkPolyDataWriter


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8", ">f8", "i1", ">i2", "<i4", "<i8", "<u2"])
def test_npy_types(nearcell, points, dtype, order):
    stored = (100 * (abs(points) if "u" in dtype else points)).astype(dtype, order=order)
    np.save("a.npy", stored)
    nearcell.assert_reads("a.npy", stored.astype("f4" if "f4" in dtype else "f8"))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions_and_shapes(nearcell, points, version):
    for stored in (points[:, 0], points[:, :2]):
        with open("a.npy", "wb") as file:
            np.lib.format.write_array(file, stored, version)
        nearcell.assert_reads("a.npy", stored.reshape(len(points), -1))


def test_npy_columns_and_records(nearcell, points):
    np.save("a.npy", np.asfortranarray(np.c_[-points, points]))
    nearcell.assert_reads("a.npy", points, "--columns", "4,5,6")
    records = np.zeros(len(points), [("name", "U3"), ("v", "f4", 3), ("pos", "f8", 3), ("m", "u1")])
    records["pos"] = points
    np.save("a.npy", records)
    nearcell.assert_reads("a.npy", points)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((3, 50)), "save the transpose"),
        (np.zeros((50, 4)), "--columns"),
        (np.zeros((2, 2, 3)), "more than two axes"),
        (np.zeros((5, 3), complex), "float32, float64 or integers"),
        (np.array([[0, 0], [1, np.inf]]), "point 1 has y = inf"),
        (np.array([[2**53 + 1]]), "too large an integer"),
    ],
)
def test_npy_refusals(nearcell, array, message):
    np.save("a.npy", array)
    assert message in nearcell.refusal("a.npy", "-r", 1)


def write_ply(points, *, faces_first=False, **options):
    axes = [(axis, points.dtype) for axis in "zyx"]
    vertices = np.zeros(len(points), [("red", "u1"), *axes, ("nx", "f4")])
    vertices["x"], vertices["y"], vertices["z"] = points.T
    faces = np.array([([0, 1, 2],), ([1, 2, 3],)], [("vertex_indices", "i4", 3)])
    elements = [PlyElement.describe(vertices, "vertex"), PlyElement.describe(faces, "face")]
    PlyData(elements[:: -1 if faces_first else 1], comments=["a test"], **options).write("a.ply")


@pytest.mark.parametrize("faces_first", [False, True])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("options", [{"text": True}, {"byte_order": "<"}, {"byte_order": ">"}])
def test_ply(nearcell, points, options, dtype, faces_first):
    stored = (np.round(points * 64) / 64).astype(dtype)  # exact as text too
    write_ply(stored, faces_first=faces_first, **options)
    nearcell.assert_reads("a.ply", stored.astype("f8" if "text" in options else dtype))


def write_vtk(points, binary, version=51):
    data = vtkPolyData()
    positions = vtkPoints()
    positions.SetData(numpy_to_vtk(points, deep=True))
    positions.GetData().GetRange(-1)  # so that a METADATA section is written
    data.SetPoints(positions)
    vertices = vtkCellArray()
    vertices.InsertNextCell(len(points), range(len(points)))
    data.SetVerts(vertices)
    notes = vtkStringArray()
    notes.InsertNextValue("POINTS 1 float")
    notes.InsertNextValue("long" * 50)
    notes.SetName("notes")
    time = numpy_to_vtk(np.array([0.5]), deep=True)
    time.SetName("TIME")
    data.GetFieldData().AddArray(notes)
    data.GetFieldData().AddArray(time)
    data.GetPointData().SetScalars(numpy_to_vtk(points[:, 0], deep=True))
    data.GetPointData().SetVectors(numpy_to_vtk(-points, deep=True))
    writer = vtkPolyDataWriter()
    writer.SetInputData(data)
    writer.SetFileName("a.vtk")
    writer.SetFileType(2 if binary else 1)
    writer.SetFileVersion(version)
    assert writer.Write()


@pytest.mark.parametrize("version", [42, 51])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("binary", [False, True])
def test_vtk(nearcell, points, binary, dtype, version):
    stored = (np.round(points * 64) / 64).astype(dtype)
    write_vtk(stored, binary, version)
    nearcell.assert_reads("a.vtk", stored.astype(dtype if binary else "f8"))


WRITERS = {
    "npy": lambda points: np.save("a.npy", points),
    "ascii.ply": lambda points: write_ply(points, text=True),
    "binary.ply": write_ply,
    "ascii.vtk": lambda points: write_vtk(points, False),
    "binary.vtk": lambda points: write_vtk(points, True),
}


@pytest.fixture(params=WRITERS)
def file(request, nearcell, points):
    WRITERS[request.param](points)
    return Path("a." + request.param[-3:])


def test_truncation(nearcell, file):
    whole = file.read_bytes()
    for size in (len(whole) // 4, len(whole) * 9 // 10, len(whole) - 30):
        file.write_bytes(whole[:size])
        message = nearcell.refusal(file, "-r", 1)
        assert "truncated" in message or "too few values" in message


@pytest.mark.parametrize("count", [b"59", b"61", b"2000000000", b"999999999999999999"])
def test_a_wrong_count(nearcell, file, count):
    whole = file.read_bytes()
    for before in (b"'shape': (", b"vertex ", b"\nPOINTS "):
        whole = whole.replace(before + b"60", before + count)
    file.write_bytes(whole.replace(b" " * (len(count) - 1) + b"\n", b" \n", file.suffix == ".npy"))
    assert str(file) in nearcell.refusal(file, "-r", 1)


def test_damage_never_crashes(nearcell, file):
    whole = np.frombuffer(file.read_bytes(), "u1")
    random = np.random.default_rng(2)
    for _ in range(40):
        damaged = whole.copy()
        damaged[random.integers(min(len(whole), 400), size=2)] = random.choice(list(b"09 \n(,\xff"))
        file.write_bytes(damaged.tobytes())
        result = nearcell.run("neighbors", file, "-r", 1)
        assert (result.returncode, result.stderr.count("\n")) in [(0, 0), (1, 1)], result.stderr
