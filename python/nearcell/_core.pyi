# The extension trusts its callers for the type, shape and layout of each array.
from typing import Any, NewType

from numpy.typing import NDArray

SearchHandle = NewType("SearchHandle", object)
SolverHandle = NewType("SolverHandle", object)
_Array = NDArray[Any]
_Options = tuple[float, bool, bool, bool, int, int]
_HeatOptions = tuple[int, bool, int]
_Items = tuple[tuple[Any, ...], ...]

def version() -> str: ...
def create_search() -> SearchHandle: ...
def search_list(handle: SearchHandle, points: _Array, options: _Options, /) -> int: ...
def copy_list(
    handle: SearchHandle, offsets: _Array, indices: _Array, order: _Array, threads: int, /
) -> None: ...
def search_count(points: _Array, options: _Options, counts: _Array, /) -> None: ...
def measure(
    points: _Array,
    options: _Options,
    offsets: _Array,
    indices: _Array,
    distances: _Array | None,
    vectors: _Array | None,
    order: _Array,
    /,
) -> None: ...
def operate(
    name: str, inputs: tuple[_Array, ...], outputs: tuple[_Array, ...], settings: tuple[int, ...], /
) -> None: ...
def xla_handler() -> object | None: ...
def create_solver(
    dim: int,
    spacing: float,
    smoothing: float,
    step: float,
    kelvin: bool,
    options: _HeatOptions,
    materials: _Items,
    bodies: _Items,
    boundaries: _Items,
    sources: _Items,
    probes: _Items,
    /,
) -> SolverHandle: ...
def advance_solver(handle: SolverHandle, time: float, /) -> None: ...
def describe_solver(
    handle: SolverHandle, /
) -> tuple[tuple[int, float, int, float, float, float], tuple[bytes, ...]]: ...
def read_solver(handle: SolverHandle, field: int, values: _Array, /) -> None: ...
def heat_rates(
    points: _Array, properties: tuple[float | _Array, ...], options: _HeatOptions, rates: _Array, /
) -> None: ...
