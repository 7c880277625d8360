"""SPH heat conduction. Units are SI, and temperatures Celsius unless `kelvin` is set."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._checks import as_points, choice, positive, reals, thread_count
from ._model import Beam, Body, Boundary, Contact, Material, Path, Periodic, Position, Source, Value
from ._numpy_layer import layer as _layer
from ._packing import Packed, Packer, first_guess, pack_periodic, per_point, read_stl
from ._question import Question

__all__ = [
    "Beam",
    "Body",
    "Boundary",
    "Contact",
    "Material",
    "Solver",
    "Source",
    "State",
    "conduct",
    "rates",
    "read_stl",
]

Kernel = Literal["cubic_spline", "wendland_c2"]
Method = Literal["euler", "rkl2"]
Reals = NDArray[np.float64]

# Of nearcell_heat_field.
_POSITION, _TEMPERATURE, _VOLUME, _HEAT_FLUX, _MATERIAL, _LIQUID_FRACTION = range(6)


def _options(kernel: Kernel, corrections: bool, threads: int | None) -> tuple[int, bool, int]:
    return (
        choice(kernel, "kernel", ("cubic_spline", "wendland_c2")),
        choice(corrections, "corrections", (True, False)) == 1,
        thread_count(threads),
    )


def _stepping(
    method: Method | None, step: float | None, tolerance: float | None
) -> tuple[int, float, float]:
    if tolerance is not None and not positive(tolerance, "tolerance") < 1:
        raise ValueError("tolerance is a part of the range of temperatures, and must be below 1")
    if tolerance is not None and (step is not None or method == "euler"):
        raise TypeError("a tolerance chooses RKL2 steps, and so cannot go with a step or 'euler'")
    return (
        choice(method, "method", (None, "euler", "rkl2")),
        0 if step is None else positive(step, "step"),
        tolerance or 0,
    )


@dataclass(frozen=True)
class State:
    """The dictionaries go by name, or for an item with none, by "boundary 0" and the like."""

    particles: int
    time: float
    steps: int
    sweeps: int  #: over all the links: the stages of steps, and the iterations of a steady state
    stable_step: float
    stored: float  #: J, counted from a temperature of 0
    supplied: float  #: J that boundaries and sources have put in
    molten: float  #: the volume that is liquid
    volumes: dict[str, float]  #: of the bodies
    areas: dict[str, float]  #: of the boundaries
    watts: dict[str, float]  #: inward, through the boundaries and from the sources
    probes: dict[str, float]


def _names(**groups: Sequence[Any]) -> list[str]:
    names = [
        item.name or f"{kind} {k}" for kind, items in groups.items() for k, item in enumerate(items)
    ]
    if len(set(names)) < len(names):
        raise ValueError(f"two items have one name, among {names}")
    return names


class Solver:
    """Conduction in solids, with the arguments of a case file. Particles go body by body.

    `device` is where time steps are taken: "cpu", "cuda", or "cuda:N" for GPU number N.
    """

    def __init__(
        self,
        bodies: Iterable[Body],
        *,
        spacing: float | None = None,
        contacts: Iterable[Contact] = (),
        boundaries: Iterable[Boundary] = (),
        sources: Iterable[Source] = (),
        periodic: Periodic = (),
        probes: Mapping[str, Position] | None = None,
        method: Method | None = None,
        step: float | None = None,
        tolerance: float | None = None,
        kelvin: bool = False,
        kernel: Kernel = "cubic_spline",
        smoothing: float = 1.2,
        corrections: bool = True,
        threads: int | None = None,
        device: str = "cpu",
    ):
        if not isinstance(device, str):
            raise TypeError(f"device is {device!r}; it must be 'cpu', 'cuda' or such as 'cuda:1'")
        boundaries, sources = list(boundaries), list(sources)
        packer = Packer(bodies, first_guess(boundaries, kelvin))
        packed_bodies = tuple(map(packer.body, packer.bodies))
        # The extension calls the functions in these, so they must live as long as it does.
        self._items = (
            tuple(packer.materials),
            packed_bodies,
            tuple(map(packer.contact, contacts)),
            tuple(map(packer.boundary, boundaries)),
            tuple(map(packer.source, sources)),
            tuple(
                (name, packer.position(at, f"probe {name!r}"))
                for name, at in (probes or {}).items()
            ),
        )
        self._names = (
            _names(body=packer.bodies),
            _names(boundary=boundaries),
            _names(boundary=boundaries, source=sources),
            list(probes or {}),
        )
        self._dim = packer.dim
        self._guessed = any(b.temperature is None and not b.hole for b in packer.bodies)
        self._busy = threading.Lock()
        with np.errstate(all="ignore"):  # a property's function is tried until it fails
            self._handle = _core.create_solver(
                packer.dim,
                0 if spacing is None else positive(spacing, "spacing"),
                positive(smoothing, "smoothing"),
                _stepping(method, step, tolerance),
                bool(kelvin),
                _options(kernel, corrections, threads),
                device,
                pack_periodic(periodic),
                *self._items,
            )

    @contextmanager
    def _alone(self) -> Iterator["_core.SolverHandle"]:
        if not self._busy.acquire(blocking=False):
            raise RuntimeError("the solver is in use; it serves one call at a time")
        try:
            yield self._handle
        finally:
            self._busy.release()

    def advance(self, time: float) -> State:
        """Steps to exactly this time. After Ctrl-C it is at the last whole step, and can go on."""
        if self._guessed:
            raise ValueError("a body has no temperature to start from; give one, or call steady()")
        with self._alone() as handle:
            _core.advance_solver(handle, time)
        return self.state

    def steady(self) -> State:
        """Finds the steady state for the boundaries and sources as they are at the present time.

        After an error or Ctrl-C, the temperatures are as they were. A solver on a GPU refuses.
        """
        with self._alone() as handle:
            _core.settle_solver(handle)
        self._guessed = False
        return self.state

    def save(self, path: Path) -> None:
        """Writes a checkpoint. It replaces `path` only once it is whole."""
        with self._alone() as handle:
            _core.checkpoint_solver(handle, os.fsencode(path), False)

    def load(self, path: Path) -> State:
        """Goes to where a solver of the same model stood when it saved, bit for bit."""
        with self._alone() as handle:
            _core.checkpoint_solver(handle, os.fsencode(path), True)
        self._guessed = False
        return self.state

    @property
    def state(self) -> State:
        """The probes, energy and watts at the present time."""
        with self._alone() as handle:
            numbers, lists = _core.describe_solver(handle)
        volumes, areas, watts, probes = (
            dict(zip(names, memoryview(values).cast("d"), strict=True))
            for names, values in zip(self._names, lists, strict=True)
        )
        return State(*numbers, volumes, areas, watts, probes)

    def _read(self, field: int, *shape: int) -> Reals:
        values = np.empty((self.state.particles, *shape))
        with self._alone() as handle:
            _core.read_solver(handle, field, values)
        return values

    @property
    def positions(self) -> Reals:
        """[N, dim]"""
        return self._read(_POSITION, 3)[:, : self._dim]

    @property
    def temperatures(self) -> Reals:
        """[N], as a new array."""
        return self._read(_TEMPERATURE)

    @property
    def volumes(self) -> Reals:
        """[N]"""
        return self._read(_VOLUME)

    @property
    def liquid_fraction(self) -> Reals:
        """[N], from 0 to 1."""
        return self._read(_LIQUID_FRACTION)

    @property
    def heat_flux(self) -> Reals:
        """[N, dim], in W/m^2."""
        return self._read(_HEAT_FLUX, 3)[:, : self._dim]


def conduct(
    points: ArrayLike,
    temperature: Value | ArrayLike,
    time: ArrayLike,
    *,
    density: ArrayLike,
    specific_heat: ArrayLike,
    conductivity: ArrayLike,
    mass: ArrayLike | None = None,
    h: ArrayLike | None = None,
    **options: Any,
) -> Reals:
    """The temperatures of a solid's particles at a later time [N], or at ascending times [T, N].

    Each property is one number, or one for each point, with at most 4096 different materials.
    Give `mass` or `spacing`. The other options are those of `Solver`, such as `boundaries`.
    """
    array = as_points(points)
    given = {"density": density, "specific_heat": specific_heat, "conductivity": conductivity}
    table = np.column_stack(
        np.broadcast_arrays(
            *(per_point(values, name, len(array)) for name, values in given.items())
        )
    )
    kinds, index = np.unique(table, axis=0, return_inverse=True)
    body = Body(
        points=array,
        mass=mass,
        h=h,
        temperature=temperature,
        material=[Material(*kind) for kind in kinds.tolist()],
        material_of=index.ravel() if len(kinds) > 1 else None,
    )
    solver = Solver([body], **options)
    times = reals(time, "time")
    history = np.empty((times.size, len(array)))
    for row, when in zip(history, times.ravel(), strict=True):
        solver.advance(when)
        row[:] = solver.temperatures
    return history.reshape(*times.shape, len(array))


def _box(dim: int, box: ArrayLike | None, periodic: ArrayLike | None) -> Packed:
    """The flags of the three axes, and then their vectors."""
    question = Question(_layer, np.empty((0, dim)))
    question.place(box, periodic, None, None)
    flags, vectors = np.zeros(3, bool), np.zeros((3, 3))
    if question.boxes is not None:
        question.spell_out_boxes()
        flags[:dim] = True if question.periodic is None else question.periodic[0]
        vectors[:dim, :dim] = question.boxes.reshape(dim, dim)
    return tuple(flags.tolist()), *map(tuple, vectors.tolist())


def rates(
    points: ArrayLike,
    temperature: ArrayLike,
    *,
    mass: ArrayLike,
    density: ArrayLike,
    specific_heat: ArrayLike,
    conductivity: ArrayLike,
    h: ArrayLike,
    box: ArrayLike | None = None,
    periodic: ArrayLike | None = None,
    kernel: Kernel = "cubic_spline",
    corrections: bool = True,
    threads: int | None = None,
) -> Reals:
    """dT/dt of particles that move, from a fresh search. Free surfaces are insulated.

    Each property is one number, or one for each point. `box` and `periodic` are as in a search.
    """
    array = as_points(points)
    given = {
        "mass": mass,
        "density": density,
        "specific_heat": specific_heat,
        "conductivity": conductivity,
        "h": h,
        "temperature": temperature,
    }
    columns = [per_point(values, name, len(array)) for name, values in given.items()]
    precision = np.result_type(array, *(column for column in columns if column.ndim))
    properties = tuple(
        column.astype(precision, copy=False) if column.ndim else float(column) for column in columns
    )
    result = np.empty(len(array))
    _core.heat_rates(
        array.astype(precision, copy=False),
        properties,
        _options(kernel, corrections, threads),
        _box(array.shape[1], box, periodic),
        result,
    )
    return result
