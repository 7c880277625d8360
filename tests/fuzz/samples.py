"""A small, sound file of each format, and of each form that has its own code."""

import io
import struct

import numpy as np

POINTS = np.array([[0.5, -1.25, 3], [12.5, 0.125, -2.5], [7, 8.125, 1]])


def rows(template):
    return "".join(template.format(*point, n=n) + "\n" for n, point in enumerate(POINTS, 1))


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def ply(form, vertices, face):
    header = (
        f"ply\nformat {form} 1.0\ncomment a\nelement vertex 3\n"
        + "".join(f"property float {axis}\n" for axis in "xyz")
        + "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    )
    return header.encode() + vertices + face


def vtk(form, store):
    def section(heading, values, dtype=">f4"):
        return heading.encode() + b"\n" + store(np.array(values, dtype)) + b"\n"

    return (
        f"# vtk DataFile Version 5.1\ntitle\n{form}\nDATASET POLYDATA\n".encode()
        + section("FIELD FieldData 2\nTIME 1 1 float", [0.5])
        + b"notes 1 1 string\n"
        + (b"a\n" if form == "ASCII" else b"\xc1a\n")
        + section("POINTS 3 float", POINTS)
        + b"METADATA\nINFORMATION 0\n\n"
        + section("VERTICES 2 3\nOFFSETS int", [0, 3], ">i4")
        + section("CONNECTIVITY int", [0, 1, 2], ">i4")
        + section("POINT_DATA 3\nSCALARS h float 1\nLOOKUP_TABLE default", [1, 2, 3])
        + section("VECTORS v float", POINTS)
    )


def dump(kind, bounds, names):
    return (
        f"ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n3\nITEM: BOX BOUNDS {kind}\n{bounds}"
        f"ITEM: ATOMS id {names} h\n" + rows("{n} {} {} {} 0.5")
    ).encode()


EXTENDED = '3\nLattice="9 0 0 1 9 0 0 0 9" Properties=species:S:1:pos:R:3:h:R:1 pbc="T T F"\n'
TABLES = {
    "plain.txt": rows("{} {} {} # point {n}").encode(),
    "named.csv": (
        '\ufeffRun 5\r\n"id","X (m)",y,pos_z,h\n' + rows('"p{n}",{},{},{},1D-1')
    ).encode(),
    "commas.csv": ("sep=;\nx;y;z\nmm;mm;mm\n" + rows("{};{};1234.5").replace(".", ",")).encode(),
    "particles.txt": (
        "# x y z mass [kg] h material temperature [C]\n" + rows("{} {} {} 1 0.5 wax 20")
    ).encode(),
}
ATOMS = {
    "plain.xyz": ("3\nwater\n" + rows("O {} {} {}")).encode(),
    "extended.xyz": 2 * (EXTENDED + rows("C {} {} {} 0.5")).encode(),
    "plain.dump": dump("pp pp ff", 3 * "0 20\n", "x y z"),
    "tilted.dump": 2 * dump("xy xz yz pp pp pp", 3 * "0 20 1\n", "xs ys zs"),
    "general.dump": dump("abc origin pp pp pp", "9 0 0 1\n0 9 0 1\n0 1 9 1\n", "xsu ysu zsu"),
}
ARRAYS = {
    "matrix.npy": npy(POINTS),
    "fortran.npy": npy(np.asfortranarray(POINTS, ">i2")),
    "records.npy": npy(np.ones(3, [("name", "U2"), ("pos", "f4", 3), ("h", "f8")])),
}
MESHES = {
    "ascii.ply": ply("ascii", rows("{} {} {}").encode(), b"3 0 1 2\n"),
    "binary.ply": ply(
        "binary_little_endian", POINTS.astype("<f4").tobytes(), struct.pack("<B3i", 3, 0, 1, 2)
    ),
    "ascii.vtk": vtk("ASCII", lambda values: " ".join(map(str, values.flat)).encode()),
    "binary.vtk": vtk("BINARY", np.ndarray.tobytes),
}
PADDED = {"ids.npy": npy(np.array([[1, 2], [0, 3], [0, -1]])), "mask.npy": npy(np.eye(3, 2) > 0)}
FACET = f"facet normal 0 0 1\nouter loop\n{rows('vertex {} {} {}')}endloop\nendfacet\n"
STL = {
    "ascii.stl": f"solid part\n{FACET}endsolid part\n".encode(),
    "binary.stl": struct.pack("<80sI12fH", b"solid", 1, 0, 0, 1, *POINTS.flat, 0),
}
