"""What holds for all formats alike: other ways of saving text, and counts that are too large."""

import os
import re
import resource
import struct
import zlib
from pathlib import Path
from shutil import copy, copytree

import pytest

from tests.fuzz import samples

FILES = samples.ATOMS | samples.ARRAYS | samples.MESHES | samples.STL | samples.PADDED
TEXTS = ["plain.xyz", "plain.dump", "ascii.ply", "ascii.vtk"]
STOPPED = Path(__file__).parents[1] / "heat/checkpoint-v1"
PART = """
spacing: 1
materials: {{wax: {{density: 1, specific_heat: 1, conductivity: 1}}}}
bodies: [{{stl: {}, material: wax, temperature: 20}}]
time: {{end: 1}}
"""


def refusal(nearcell, name, contents, **options):
    Path(name).write_bytes(contents)
    if name.endswith(".stl"):
        Path("case.yaml").write_text(PART.format(name))
        return nearcell.refusal("case.yaml", "-o", "out", command="heat", **options)
    if name == "ids.npy":
        Path("a.npy").write_bytes(FILES["matrix.npy"])
        return nearcell.refusal("a.npy", "-r", 1, "--ids", name, command="audit", **options)
    return nearcell.refusal(name, "-r", 1, **options)


def respell_numbers(text, spell):
    return re.sub(r"(?<!Version )(?<!ascii )\b\d+\.\d+", lambda number: spell(number[0]), text)


SAVED = {
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "capitals": str.upper,
    "decimal commas": lambda text: respell_numbers(text, lambda n: n.replace(".", ",")),
    "Fortran": lambda text: respell_numbers(text, lambda n: f"{float(n):E}".replace("E", "D")),
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name", TEXTS)
def test_other_ways_of_saving_give_the_same_points(nearcell, name, way):
    Path(name).write_bytes(SAVED[way](FILES[name].decode()).encode())
    nearcell.assert_reads(name, samples.POINTS, "--open")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", [*TEXTS, "ascii.stl", "a.csv"])
def test_utf_16_is_named(nearcell, name, encoding):
    text = FILES.get(name, b"x,y\n1,2\n").decode()
    assert "UTF-16" in refusal(nearcell, name, text.encode(encoding))


def test_a_binary_stl_may_have_a_header_in_utf_16(nearcell):
    contents = "part".encode("utf-16").ljust(80, b"\0") + FILES["binary.stl"][80:]
    # Its one triangle is read, and is no solid.
    assert refusal(nearcell, "binary.stl", contents) == refusal(
        nearcell, "binary.stl", FILES["binary.stl"]
    )


@pytest.mark.parametrize("separator", [b",", b";"])
@pytest.mark.parametrize("name", ["plain.xyz", "plain.dump", "ascii.ply"])
def test_other_separators_are_named(nearcell, name, separator):
    contents = re.sub(rb".*1\.25.*", lambda row: row[0].replace(b" ", separator), FILES[name])
    assert "takes spaces between values" in refusal(nearcell, name, contents)


def test_a_title_above_a_dump_is_named(nearcell):
    assert "must begin with ITEM:" in refusal(nearcell, "a.dump", b"Run 5\n" + FILES["plain.dump"])


def test_a_scaled_position_that_overflows_is_refused(nearcell):
    contents = samples.dump("ff ff ff", 3 * "0 1e308\n", "xs ys zs")
    assert "a.dump:5: in this box, a scaled position" in refusal(nearcell, "a.dump", contents)


@pytest.fixture
def capped(nearcell):
    """Options for a run with little time and memory. ASan needs a cap of its own."""
    if b"__asan_init" in nearcell.program.read_bytes():
        return {"timeout": 20, "env": os.environ | {"ASAN_OPTIONS": "max_allocation_size_mb=256"}}
    return {
        "timeout": 20,
        "env": os.environ | {"OMP_NUM_THREADS": "1"},
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20)),
    }


@pytest.mark.parametrize("count", [700_000_000, 2**31 - 1])
@pytest.mark.parametrize(
    ("name", "before"),
    [
        ("plain.xyz", b"^"),
        ("plain.dump", b"OF ATOMS\n"),
        ("matrix.npy", rb"'shape': \("),
        ("records.npy", rb"'shape': \("),
        ("ids.npy", rb"'shape': \("),
        *((f"{form}.ply", b"vertex ") for form in ("ascii", "binary")),
        *((f"{form}.ply", b"face ") for form in ("ascii", "binary")),
        *((f"{form}.vtk", b"TIME 1 ") for form in ("ascii", "binary")),
        *((f"{form}.vtk", b"POINT_DATA ") for form in ("ascii", "binary")),
        *((f"{form}.vtk", b"POINTS ") for form in ("ascii", "binary")),
    ],
)
def test_a_count_beyond_the_file_takes_no_memory(nearcell, capped, name, before, count):
    contents = re.sub(b"(" + before + rb")\d", rb"\g<1>%d" % count, FILES[name], count=1)
    if name.endswith(".npy"):  # the header keeps its length
        contents = contents.replace(b" " * (len(contents) - len(FILES[name])) + b"\n", b"\n", 1)
    message = refusal(nearcell, name, contents, **capped)
    assert "truncated" in message or f"of {count}" in message or f"declares {count}" in message


@pytest.mark.parametrize("count", [700_000_000, 2**32 - 1])
def test_a_count_of_triangles_beyond_the_file_takes_no_memory(nearcell, capped, count):
    whole = FILES["binary.stl"]
    contents = whole[:80] + struct.pack("<I", count) + whole[84:]
    assert "truncated" in refusal(nearcell, "a.stl", contents, **capped)


@pytest.mark.parametrize(
    ("at", "count", "cause"),
    [
        pytest.param(24, 2**40, "truncated", id="bytes"),
        pytest.param(32, 2**31 - 1, "damaged", id="particles"),
        pytest.param(40, 2**31 - 1, "damaged", id="moments"),
        pytest.param(184, 2**63 - 1, "damaged", id="steps"),
        pytest.param(192, 2**63 - 1, "damaged", id="sweeps"),
        pytest.param(536, 2**31 - 1, "damaged", id="frames"),
    ],
)
def test_a_count_beyond_a_checkpoint_takes_no_memory(nearcell, capped, at, count, cause):
    copy(STOPPED / "case.yaml", ".")
    copytree(STOPPED / "out", "out")
    path = Path("out/checkpoint.nearcell")
    body = bytearray(path.read_bytes()[:-8])
    struct.pack_into("<q", body, at, count)
    path.write_bytes(body + struct.pack("<Q", zlib.crc32(body)))
    assert cause in nearcell.refusal("case.yaml", "-o", "out", "--resume", command="heat", **capped)
