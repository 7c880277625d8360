"""The parts of a heat model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike

from numpy.typing import ArrayLike

#: A number, or a function whose parameters are some of x, y, z and t, such as `lambda t: 2 * t`.
Value = float | Callable[..., float]
Position = Sequence[float]
#: Axes, such as "xy" or ["x", "y"], or their ranges, such as {"x": (0, 0.1)}.
Periodic = Iterable[str] | Mapping[str, tuple[float, float]]
#: A number, a function of the temperature, or a table: rows (T, value), or {T: value}.
Property = float | Callable[[float], float] | Mapping[float, float] | ArrayLike
Path = str | PathLike[str]


@dataclass(frozen=True)
class Material:
    """In kg/m^3, J/(kg K) and W/(m K).

    A table is straight between its rows, and level beyond its ends. A function is tabulated once.
    Its range ends where it is not positive and real, or raises ValueError or ArithmeticError.
    """

    density: float
    specific_heat: Property
    conductivity: Property
    name: str | None = None
    _: KW_ONLY
    latent_heat: float | None = None  #: J/kg, with a melting point, or a solidus and a liquidus
    melting_point: float | None = None
    solidus: float | None = None
    liquidus: float | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Body:
    """A shape to fill with particles, or `points`. Where shapes overlap, the later one holds.

    With `points`, a shape gives their true surface; `mass`, `h` and `temperature` may be arrays;
    and `material` may be a list, into which `material_of` gives each point's index.
    """

    box: tuple[Position, Position] | None = None  #: min and max
    sphere: tuple[Position, float] | None = None  #: centre and radius
    cylinder: tuple[Position, Position, float] | None = None  #: start, end and radius
    stl: Path | None = None
    mesh: ArrayLike | tuple[ArrayLike, ArrayLike] | None = None  #: [N, 3, 3], or (vertices, faces)
    scale: float = 1  #: turns the lengths of `stl` or `mesh` into metres
    translate: Position | None = None  #: then moves it
    points: ArrayLike | None = None
    mass: ArrayLike | None = None
    h: ArrayLike | None = None
    material: Material | Sequence[Material] = ()
    material_of: ArrayLike | None = None
    temperature: Value | ArrayLike | None = None  #: for a steady state, an optional first guess
    hole: bool = False
    name: str | None = None


@dataclass(frozen=True, kw_only=True)
class Contact:
    """Where two bodies touch: either a `resistance` in K m^2/W, or a `conductance` in W/(m^2 K)."""

    bodies: tuple[Body, Body]
    resistance: float | None = None
    conductance: float | None = None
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


@dataclass(frozen=True, kw_only=True, eq=False)
class Beam:
    """A Gaussian beam, which heats the first surface in its way.

    It has a `sigma` or a `radius`, and a `path` or a `center`. It is off before and after its path.
    """

    sigma: float | None = None
    radius: float | None = None  #: at 1/e^2 of the peak, which is 2 sigma
    direction: Position | None = None  #: by default, down the last axis
    path: ArrayLike | None = None  #: rows (t, x, y, z), or with a speed, (x, y, z)
    speed: float | None = None
    start: float | None = None  #: the time at which a path with a speed begins
    center: Sequence[Value] | None = None  #: numbers, or functions of t
    spills: bool = False  #: what misses the bodies is lost


@dataclass(frozen=True, kw_only=True)
class Source:
    """A `power_density` in W/m^3, or a `power` in W that is spread evenly or comes by a `beam`."""

    where: Callable[..., bool] | None = None
    body: Body | None = None
    beam: Beam | None = None
    power: Value | None = None
    power_density: Value | None = None
    name: str | None = None
