"""Turns the parts of a heat model into the tuples in which the extension takes them."""

import inspect
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._checks import as_points, choice, plain, positive, reals
from ._model import Beam, Body, Boundary, Contact, Material, Path, Periodic, Position, Source

Packed = tuple[Any, ...]
FACES = "xmin", "xmax", "ymin", "ymax", "zmin", "zmax"


def per_point(values: Any, name: str, count: int) -> NDArray[Any]:
    array = reals(values, name)
    if array.shape not in ((), (count,)):
        raise ValueError(f"{name} has shape {array.shape}; give one number, or {count}")
    return array


def pack_periodic(periodic: Periodic) -> Packed:
    """The flags, and the low and high ends. With both at 0, a range is the bodies' extent."""
    if not isinstance(periodic, Iterable):
        raise TypeError('periodic must name axes, as in "xy", or ranges, as in {"x": (0, 0.1)}')
    flags, ranges = [False] * 3, np.zeros((3, 2))
    for name in periodic:
        axis = choice(name, "a periodic axis", ("x", "y", "z"))
        flags[axis] = True
        if isinstance(periodic, Mapping):
            ends = reals(periodic[name], f"the periodic range of {name}")
            if ends.shape != (2,) or not ends[0] < ends[1]:
                raise ValueError(f"the periodic range of {name} must be (low, high), in that order")
            ranges[axis] = ends
    return tuple(flags), *map(tuple, ranges.T.tolist())


def read_stl(path: Path, scale: float = 1) -> NDArray[np.float64]:
    """The corners [N, 3, 3] of all the triangles in an ASCII or binary file, times `scale`."""
    corners = _core.read_stl(os.fsencode(path), positive(scale, "scale"))
    return np.frombuffer(corners).reshape(-1, 3, 3)


def _triangles(mesh: Any) -> NDArray[np.float64]:
    if isinstance(mesh, tuple) and len(mesh) == 2:
        vertices, faces = reals(mesh[0], "the vertices"), plain(mesh[1], "the faces")
        if vertices.shape[1:] != (3,) or faces.shape[1:] != (3,) or faces.dtype.kind not in "iu":
            raise ValueError("a mesh's vertices must be [V, 3], and its faces integers [N, 3]")
        if faces.size and not 0 <= faces.min() <= faces.max() < len(vertices):
            raise ValueError(f"a mesh's faces must hold indices from 0 to {len(vertices) - 1}")
        mesh = vertices[faces]
    corners = reals(mesh, "mesh")
    if corners.shape[1:] != (3, 3):
        raise ValueError(f"mesh has shape {corners.shape}; give [N, 3, 3], or (vertices, faces)")
    return np.array(corners, float, order="C")


def _curve(function: Callable[[float], Any]) -> Callable[[float], float]:
    """The solver tries it far beyond its useful range. Where it fails, that range ends."""

    def call(temperature: float) -> float:
        try:
            value = function(temperature)
            return float(value) if isinstance(value, float) or np.isrealobj(value) else math.nan
        except (ValueError, ArithmeticError):
            return math.nan

    return call


def _property(given: Any, name: str) -> Any:
    if callable(given):
        return _curve(given)
    table = reals(sorted(given.items()) if isinstance(given, Mapping) else given, name)
    if not table.ndim:
        return float(table)
    if table.shape[1:] != (2,) or not len(table):
        raise ValueError(f"{name} has shape {table.shape}; a table's rows are (T, value)")
    return np.array(table.T, float, order="C")


def _melting(m: Material) -> Packed:
    given = [value is not None for value in (m.latent_heat, m.melting_point, m.solidus, m.liquidus)]
    if given == [True, True, False, False]:
        return m.latent_heat, m.melting_point, m.melting_point
    if given == [True, False, True, True]:
        return m.latent_heat, m.solidus, m.liquidus
    if any(given):
        raise TypeError(
            "to melt, a material needs a latent_heat, "
            "and either a melting_point or a solidus and a liquidus"
        )
    return 0, 0, 0


def first_guess(boundaries: Sequence[Boundary], kelvin: bool) -> float:
    """For a steady state, as in a case file."""
    room = 293.15 if kelvin else 20.0
    held = (b for b in boundaries if b.temperature is not None or b.convection[0])
    known = (b.convection[1] if b.temperature is None else b.temperature for b in held)
    return min((t for t in known if not callable(t)), key=lambda t: abs(t - room), default=room)


class Packer:
    """The first position that it sees sets the dimensions."""

    def __init__(self, bodies: Iterable[Body], guess: float):
        self.bodies = list(bodies)
        self.guess = guess
        self.materials: list[Packed] = []
        self.numbers: dict[Packed, int] = {}
        self.dim = 0

    def agree(self, dim: int, name: str) -> None:
        self.dim = self.dim or dim
        if dim != self.dim or not 1 <= dim <= 3:
            raise ValueError(
                f"{name} is in {dim}D; all positions must have the same 1, 2 or 3 numbers"
            )

    def position(self, position: Position, name: str) -> Packed:
        numbers = reals(position, name).ravel().tolist()
        self.agree(len(numbers), name)
        return (*numbers, 0, 0)[:3]

    def value(self, value: Any, name: str, allowed: str = "xyzt") -> Any:
        if not callable(value):
            return 0.0 if value is None else float(value)
        parameters = inspect.signature(value).parameters.values()
        names = [p.name for p in parameters if p.name in list("xyzt") or p.default is p.empty]
        known = [letter for letter in allowed if letter not in "xyz"[self.dim :]]
        if not set(names) <= set(known):
            raise TypeError(
                f"the parameters of {name} must be among {', '.join(known)}, not {', '.join(names)}"
            )
        places = {letter: "xyzt".index(letter) for letter in names}

        def call(*where: float) -> Any:
            return value(**{letter: where[place] for letter, place in places.items()})

        return call, set(names) <= {"t"}, "t" not in names

    def material(self, m: Material) -> int:
        """Its number. Equal materials share one."""
        heat = _property(m.specific_heat, "specific_heat")
        conductivity = _property(m.conductivity, "conductivity")
        melting = tuple(map(float, _melting(m)))
        curves = [
            id(given) if callable(given) else np.asarray(packed).tobytes()
            for given, packed in ((m.specific_heat, heat), (m.conductivity, conductivity))
        ]
        key = m.name, m.density, *curves, *melting
        if key not in self.numbers:
            self.numbers[key] = len(self.materials)
            self.materials.append((m.name, m.density, heat, conductivity, *melting))
        return self.numbers[key]

    def mesh(self, body: Body) -> NDArray[np.float64]:
        self.agree(3, "a mesh")
        scale = positive(body.scale, "scale")
        corners = _triangles(body.mesh) * scale if body.stl is None else read_stl(body.stl, scale)
        if body.translate is not None:
            corners += self.position(body.translate, "translate")
        return corners

    def shape(self, body: Body) -> Packed:
        zero = 0, 0, 0
        shapes = body.box, body.sphere, body.cylinder, body.stl, body.mesh
        if sum(shape is not None for shape in shapes) > 1:
            raise TypeError("a body has one shape")
        if body.stl is not None or body.mesh is not None:
            return 4, zero, zero, 0, self.mesh(body)
        if body.scale != 1 or body.translate is not None:
            raise TypeError("scale and translate need an stl or a mesh")
        if body.box is not None:
            low, high = body.box
            return 1, self.position(low, "a box"), self.position(high, "a box"), 0, None
        if body.sphere is not None:
            center, radius = body.sphere
            return 2, self.position(center, "a sphere"), zero, radius, None
        if body.cylinder is not None:
            start, end, radius = body.cylinder
            ends = self.position(start, "a cylinder"), self.position(end, "a cylinder")
            return 3, *ends, radius, None
        return 0, zero, zero, 0, None

    def cloud(self, body: Body, materials: list[int]) -> Packed:
        if body.points is None:
            if any(column is not None for column in (body.mass, body.h, body.material_of)):
                raise TypeError("mass, h and material_of need points")
            return (None,) * 5
        points = as_points(body.points)
        if not len(points):
            raise ValueError(f"body {body.name or self.bodies.index(body)!r} has no points")
        self.agree(points.shape[1], "points")
        given = {
            "mass": body.mass,
            "h": body.h,
            "temperature": None if callable(body.temperature) else body.temperature,
        }
        columns = [
            None
            if values is None
            else np.full(len(points), per_point(values, name, len(points)), float)
            for name, values in given.items()
        ]
        if body.material_of is None:
            return points, *columns, None
        indices = per_point(body.material_of, "material_of", len(points))
        if not np.isin(indices, range(len(materials))).all():
            raise ValueError(f"material_of must hold indices from 0 to {len(materials) - 1}")
        return (
            points,
            *columns,
            np.full(len(points), np.take(materials, indices.astype(int)), np.int32),
        )

    def body(self, body: Body) -> Packed:
        listed = [body.material] if isinstance(body.material, Material) else body.material
        materials = [self.material(material) for material in listed]
        if not body.hole and len(materials) != 1 and body.material_of is None:
            raise TypeError("a body needs a material, or a list of them and material_of")
        shape, cloud = self.shape(body), self.cloud(body, materials)
        given = self.guess if body.temperature is None else body.temperature
        temperature = self.value(given if cloud[3] is None else 0, "temperature")
        return body.name, shape, cloud, bool(body.hole), [*materials, 0][0], temperature

    def index(self, body: Body) -> int:
        if body not in self.bodies:
            raise ValueError("body is not one of the solver's bodies")
        return self.bodies.index(body)

    def contact(self, c: Contact) -> Packed:
        if (c.resistance is None) == (c.conductance is None):
            raise TypeError("a contact needs either a resistance or a conductance")
        if len(c.bodies) != 2:
            raise ValueError("a contact is between two bodies")
        resistance = (
            c.resistance if c.conductance is None else 1 / positive(c.conductance, "conductance")
        )
        return c.name, *map(self.index, c.bodies), resistance

    def selection(self, item: Boundary | Source) -> tuple[int, Any]:
        if item.where is not None and not callable(item.where):
            raise TypeError("where must be a function of x, y and z")
        return -1 if item.body is None else self.index(item.body), self.value(
            item.where, "where", "xyz"
        )

    def boundary(self, b: Boundary) -> Packed:
        faces = {
            1 << choice(face, "face", FACES)
            for face in ([b.face] if isinstance(b.face, str) else b.face)
        }
        (coefficient, ambient), (emissivity, surroundings) = b.convection, b.radiation
        laws = b.temperature, b.flux, coefficient, ambient, emissivity, surroundings
        body, where = self.selection(b)
        return (
            b.name,
            body,
            sum(faces),
            where,
            b.temperature is not None,
            *(self.value(law, "a boundary's value") for law in laws),
        )

    def path(self, beam: Beam) -> NDArray[np.float64] | None:
        """Rows of t, x, y and z."""
        if beam.start is not None and beam.speed is None:
            raise TypeError("start is the time at which a path with a speed begins")
        if beam.path is None:
            if beam.speed is not None:
                raise TypeError("speed is for a path; a center moves by functions of t")
            return None
        rows = reals(beam.path, "path").astype(float)
        names = ["t"] * (beam.speed is None) + list("xyz"[: self.dim])
        if rows.shape[1:] != (len(names),) or len(rows) < 2:
            raise ValueError(
                f"path has shape {rows.shape}; {'without' if beam.speed is None else 'with'} "
                f"a speed it needs two rows or more of ({', '.join(names)})"
            )
        if beam.speed is not None:
            legs = np.linalg.norm(np.diff(rows, axis=0), axis=1) / positive(beam.speed, "speed")
            rows = np.column_stack([np.cumsum([beam.start or 0, *legs]), rows])
        return np.ascontiguousarray(np.pad(rows, ((0, 0), (0, 3 - self.dim))))

    def beam(self, beam: Beam) -> Packed:
        if (beam.sigma is None) == (beam.radius is None):
            raise TypeError("a beam needs either a sigma or a radius")
        if (beam.path is None) == (beam.center is None):
            raise TypeError("a beam needs either a path or a center")
        sigma = positive(beam.radius, "radius") / 2 if beam.sigma is None else beam.sigma
        direction: Packed = 0, 0, 0
        if beam.direction is not None:
            direction = self.position(beam.direction, "direction")
            if not any(direction):
                raise ValueError("direction is zero, and so points nowhere")
        center = []
        if beam.center is not None:
            center = [self.value(value, "center", "t") for value in beam.center]
            self.agree(len(center), "center")
        return sigma, direction, self.path(beam), (*center, 0, 0, 0)[:3], bool(beam.spills)

    def source(self, s: Source) -> Packed:
        if (s.power is None) == (s.power_density is None):
            raise TypeError("a source needs either a power or a power_density")
        power = (
            self.value(s.power_density, "power_density")
            if s.power is None
            else self.value(s.power, "power", "t")
        )
        if s.beam is None:
            return s.name, *self.selection(s), power, s.power is not None, None
        if s.power is None or s.body is not None or s.where is not None:
            raise TypeError("a beam needs a power, and has no body, where or power_density")
        return s.name, *self.selection(s), power, False, self.beam(s.beam)
