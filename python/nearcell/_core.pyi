# The extension trusts its callers for the type, shape and layout of each array.
from collections.abc import Callable
from typing import Any, NewType

from numpy.typing import NDArray

SearchHandle = NewType("SearchHandle", object)
IndexHandle = NewType("IndexHandle", object)
SolverHandle = NewType("SolverHandle", object)
_Array = NDArray[Any]
_Request = tuple[Any, ...]  # arrays, settings and perhaps an index
_HeatOptions = tuple[int, bool, int]
_Items = tuple[tuple[Any, ...], ...]

def version() -> str: ...
def create_search() -> SearchHandle: ...
def create_index(request: _Request, /) -> IndexHandle: ...
def search_list(handle: SearchHandle, request: _Request, /) -> tuple[int, int]: ...
def copy_list(
    handle: SearchHandle,
    offsets: _Array,
    indices: _Array,
    shifts: _Array | None,
    order: _Array,
    threads: int,
    /,
) -> None: ...
def measure(
    request: _Request,
    longest_radius: float,
    offsets: _Array,
    indices: _Array,
    shifts: _Array | None,
    order: _Array,
    outputs: tuple[_Array | None, ...],
    /,
) -> None: ...
def operate(name: str, request: _Request, outputs: tuple[_Array, ...], /) -> None: ...
def operate_on_gpu(
    name: str,
    request: _Request,
    outputs: tuple[object, ...],  # DLPack capsules, as are the request's arrays on the GPU
    device: int,
    stream: int,
    allocator: Callable[[int], tuple[object, ...]] | None,
    /,
) -> None: ...
def release_gpu_memory() -> None: ...
def xla_handler(for_gpu: bool = False, /) -> object | None: ...
def create_solver(
    dim: int,
    spacing: float,
    smoothing: float,
    stepping: tuple[int, float, float],
    kelvin: bool,
    options: _HeatOptions,
    device: str,
    periodic: tuple[Any, ...],
    materials: _Items,
    bodies: _Items,
    contacts: _Items,
    boundaries: _Items,
    sources: _Items,
    probes: _Items,
    /,
) -> SolverHandle: ...
def advance_solver(handle: SolverHandle, time: float, /) -> None: ...
def settle_solver(handle: SolverHandle, /) -> None: ...
def checkpoint_solver(handle: SolverHandle, path: bytes, load: bool, /) -> None: ...
def read_stl(path: bytes, scale: float, /) -> bytearray: ...
def describe_solver(
    handle: SolverHandle, /
) -> tuple[tuple[int, float, int, int, float, float, float, float], tuple[bytes, ...]]: ...
def read_solver(handle: SolverHandle, field: int, values: _Array, /) -> None: ...
def heat_rates(
    points: _Array,
    properties: tuple[float | _Array, ...],
    options: _HeatOptions,
    box: tuple[Any, ...],
    rates: _Array,
    /,
) -> None: ...
