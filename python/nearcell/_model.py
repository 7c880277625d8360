"""The parts of a heat model, and the tuples in which the extension takes them."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._checks import as_points, choice, reals

#: A number, or a function whose parameters are some of x, y, z and t, such as `lambda t: 2 * t`.
Value = float | Callable[..., float]
Position = Sequence[float]
#: Axes, such as "xy" or ["x", "y"], or their ranges, such as {"x": (0, 0.1)}.
Periodic = Iterable[str] | Mapping[str, tuple[float, float]]
Packed = tuple[Any, ...]
FACES = "xmin", "xmax", "ymin", "ymax", "zmin", "zmax"


@dataclass(frozen=True)
class Material:
    """In kg/m^3, J/(kg K) and W/(m K)."""

    density: float
    specific_heat: float
    conductivity: float
    name: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Body:
    """A shape to fill with particles, or `points`. Where shapes overlap, the later one holds.

    With `points`, a shape gives their true surface; `mass`, `h` and `temperature` may be arrays;
    and `material` may be a list, into which `material_of` gives each point's index.
    """

    box: tuple[Position, Position] | None = None  #: min and max
    sphere: tuple[Position, float] | None = None  #: centre and radius
    cylinder: tuple[Position, Position, float] | None = None  #: start, end and radius
    points: ArrayLike | None = None
    mass: ArrayLike | None = None
    h: ArrayLike | None = None
    material: Material | Sequence[Material] = ()
    material_of: ArrayLike | None = None
    temperature: Value | ArrayLike | None = None
    hole: bool = False
    name: str | None = None


@dataclass(frozen=True, kw_only=True)
class Boundary:
    """Part of the exposed surface, as in a case file. With no condition, it is insulated."""

    face: str | Sequence[str] = ()
    where: Callable[..., bool] | None = None
    body: Body | None = None
    temperature: Value | None = None
    flux: Value = 0
    convection: tuple[Value, Value] = (0, 0)  #: coefficient and ambient temperature
    radiation: tuple[Value, Value] = (0, 0)  #: emissivity and ambient temperature
    name: str | None = None


@dataclass(frozen=True, kw_only=True)
class Source:
    """Either a `power_density` in W/m^3, or a `power` in W that is spread evenly."""

    where: Callable[..., bool] | None = None
    body: Body | None = None
    power: Value | None = None
    power_density: Value | None = None
    name: str | None = None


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


class Packer:
    """The first position that it sees sets the dimensions."""

    def __init__(self, bodies: Iterable[Body]):
        self.bodies = list(bodies)
        self.materials: dict[Material, int] = {}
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

    def shape(self, body: Body) -> Packed:
        zero = 0, 0, 0
        if sum(shape is not None for shape in (body.box, body.sphere, body.cylinder)) > 1:
            raise TypeError("a body has one shape")
        if body.box is not None:
            low, high = body.box
            return 1, self.position(low, "a box"), self.position(high, "a box"), 0
        if body.sphere is not None:
            center, radius = body.sphere
            return 2, self.position(center, "a sphere"), zero, radius
        if body.cylinder is not None:
            start, end, radius = body.cylinder
            return 3, self.position(start, "a cylinder"), self.position(end, "a cylinder"), radius
        return 0, zero, zero, 0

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
        materials = [
            self.materials.setdefault(material, len(self.materials)) for material in listed
        ]
        if not body.hole and (
            body.temperature is None or (len(materials) != 1 and body.material_of is None)
        ):
            raise TypeError("a body needs a temperature, and a material or else material_of")
        shape, cloud = self.shape(body), self.cloud(body, materials)
        temperature = self.value(body.temperature if cloud[3] is None else 0, "temperature")
        return body.name, shape, cloud, bool(body.hole), [*materials, 0][0], temperature

    def selection(self, item: Boundary | Source) -> tuple[int, Any]:
        if item.body is not None and item.body not in self.bodies:
            raise ValueError("body is not one of the solver's bodies")
        if item.where is not None and not callable(item.where):
            raise TypeError("where must be a function of x, y and z")
        return -1 if item.body is None else self.bodies.index(item.body), self.value(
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

    def source(self, s: Source) -> Packed:
        if (s.power is None) == (s.power_density is None):
            raise TypeError("a source needs either a power or a power_density")
        power = (
            self.value(s.power_density, "power_density")
            if s.power is None
            else self.value(s.power, "power", "t")
        )
        return s.name, *self.selection(s), power, s.power is not None
