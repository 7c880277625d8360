"""The arrays of CuPy, PyTorch and JAX on a GPU. A library is touched only if its arrays are given.

Results come from the library's allocator, and kernels go on its current stream, as its own do. So
that stream orders inputs and results, and memory that is dropped is not reused too early.
"""

import functools
import sys
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _checks, _core
from ._base_layer import Shape
from ._gpu_layer import Gpu, Rows
from ._question import Question


def release_gpu_memory() -> None:
    """Frees the working memory that searches on a GPU keep for later ones. Results stay valid."""
    _core.release_gpu_memory()


def _entry_shapes(question: Question, entries: int) -> list[Shape]:
    shifts: list[Shape] = [((entries, question.rows.shape[1]), np.int32)]
    return [((entries,), np.int32), *shifts * (question.boxes is not None)]


class _ByDlpack(Gpu):
    @abstractmethod
    def _empty(self, shape: tuple[int, ...], dtype: Any) -> Any: ...

    @abstractmethod
    def _capsule(self, array: Any) -> Any:
        """Without ordering any streams: the library's own is the one that is used."""

    @abstractmethod
    def _stream_pointer(self) -> int: ...

    def _run(
        self,
        name: str,
        inputs: Sequence[Any],
        outputs: list[Shape],
        settings: Sequence[int],
        index: Any = None,
        allocator: Callable[[int], tuple[Any, ...]] | None = None,
    ) -> tuple[Any, ...]:
        stream, capsule = self._stream_pointer(), self._capsule
        results = tuple([self._empty(*output) for output in outputs])
        arrays = tuple([a if type(a) is np.ndarray else capsule(a) for a in inputs])
        _core.operate_on_gpu(
            name, (arrays, settings), tuple(map(capsule, results)), self.device, stream, allocator
        )
        return results

    def count_offsets(self, question: Question, chosen: tuple[int, ...]) -> Any:
        inputs, settings, _ = question.request(chosen)
        outputs: list[Shape] = [((len(question.rows) + 1,), np.int64)]
        return self._run("count_offsets", inputs, outputs, settings)[0]

    def list_rows(self, question: Question, chosen: tuple[int, ...]) -> Rows:
        entries: list[Any] = []

        def allocate(total: int) -> tuple[Any, ...]:
            entries.extend([self._empty(*shape) for shape in _entry_shapes(question, total)])
            return tuple(map(self._capsule, entries))

        inputs, settings, _ = question.request(chosen)
        outputs: list[Shape] = [((question.rows.shape[0] + 1,), np.int64)]
        return *self._run("search_list", inputs, outputs, settings, None, allocate), *entries


class _CuPy(_ByDlpack):
    @staticmethod
    def device_of(library: Any, values: Any) -> int | None:
        return values.data.device_id if isinstance(values, library.ndarray) else None

    def _empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        return self.xp.empty(shape, dtype)

    def filled(self, shape: tuple[int, ...], value: int, dtype: type) -> Any:
        self.stream()
        return self.xp.full(shape, value, dtype)

    def snapshot(self, array: Any) -> Any:
        return array.copy()

    def _capsule(self, array: Any) -> Any:
        return array.__dlpack__(stream=-1)

    def stream(self) -> Any:
        # CuPy allocates on the current device alone.
        if self.xp.cuda.runtime.getDevice() != self.device:
            raise ValueError(
                f"the points are on GPU {self.device}, which is not CuPy's current one; "
                "call this under `with points.device:`"
            )
        return self.xp.cuda.get_current_stream()

    def _stream_pointer(self) -> int:
        return int(self.stream().ptr)

    def order(self, first: Any, then: Any) -> None:
        then.wait_event(first.record())


class _Torch(_ByDlpack):
    def __init__(self, library: Any, device: int):
        super().__init__(library, device)
        self._place = library.device("cuda", device)
        self._dtypes: dict[Any, Any] = {
            np.int32: library.int32,
            np.int64: library.int64,
            np.bool_: library.bool,
            bool: library.bool,
        }

    @staticmethod
    def device_of(library: Any, values: Any) -> int | None:
        on_gpu = isinstance(values, library.Tensor) and values.is_cuda
        return values.get_device() if on_gpu else None

    def _own(self, array: Any) -> Any:
        # DLPack can carry neither a gradient nor a negation that is still to be done.
        return (array.detach() if array.requires_grad else array).resolve_neg()

    def _kind(self, array: Any) -> str:
        dtype = array.dtype
        if type(array) is np.ndarray:
            return str(dtype.kind)
        if dtype.is_floating_point or dtype.is_complex:
            return "c" if dtype.is_complex else "f"
        return "b" if dtype == self.xp.bool else "i"

    def _cast(self, array: Any, dtype: Any) -> Any:
        dtype = self._dtypes.get(dtype, dtype)
        return (array if array.dtype == dtype else array.to(dtype)).contiguous()

    def _empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        return self.xp.empty(shape, dtype=self._dtypes.get(dtype, dtype), device=self._place)

    def filled(self, shape: tuple[int, ...], value: int, dtype: type) -> Any:
        return self._empty(shape, dtype).fill_(value)

    def snapshot(self, array: Any) -> Any:
        return array.clone()

    def _capsule(self, array: Any) -> Any:
        # Tensor.__dlpack__ is slower, and refuses any device but the current one.
        return self.xp.utils.dlpack.to_dlpack(array)

    def stream(self) -> Any:
        return self.xp.cuda.current_stream(self.device)

    def _stream_pointer(self) -> int:
        return int(self.stream().cuda_stream)

    def order(self, first: Any, then: Any) -> None:
        then.wait_stream(first)


class _Jax(Gpu):
    """JAX shows no stream, and its arrays may not be written, so all goes through XLA's handler."""

    def __init__(self, library: Any, device: int):
        from .jax import _has_x64, _layer

        super().__init__(library.numpy, device)
        self._jax, self._layer, self._has_x64 = library, _layer, _has_x64

    @staticmethod
    def device_of(library: Any, values: Any) -> int | None:
        jax = sys.modules["jax"]
        if not isinstance(values, jax.Array) or isinstance(values, jax.core.Tracer):
            return None
        device, *others = values.devices()
        if device.platform != "gpu":
            return None
        if others:
            raise ValueError(f"an array is spread over {len(others) + 1} GPUs; put it on one")
        return int(device.id)

    def _cast(self, array: Any, dtype: Any) -> Any:
        return array if array.dtype == dtype else array.astype(dtype)

    def _narrowable(self, labels: Any) -> Any:
        return super()._narrowable(labels) if labels.dtype.itemsize > 4 else labels

    def _lay_out(self, question: Question) -> None:
        if question.boxes is not None:
            question.boxes = self.xp.asarray(question.boxes)
        self._layer._lay_out(question)

    def filled(self, shape: tuple[int, ...], value: int, dtype: type) -> Any:
        place = next(d for d in self._jax.devices("gpu") if d.id == self.device)
        return self.xp.full(shape, value, dtype, device=place)

    def _run(
        self,
        name: str,
        inputs: Sequence[Any],
        outputs: list[Shape],
        settings: Sequence[int],
        index: Any = None,
    ) -> tuple[Any, ...]:
        return self._layer._run(name, inputs, outputs, settings)

    def count_offsets(self, question: Question, chosen: tuple[int, ...]) -> Any:
        # Each is in two halves, as JAX may have no 64-bit integers.
        inputs, settings, _ = question.request(chosen)
        outputs: list[Shape] = [((len(question.rows) + 1, 2), np.int32)]
        return self._run("count_offsets", inputs, outputs, settings)[0]

    def list_rows(self, question: Question, chosen: tuple[int, ...]) -> Rows:
        # XLA needs the size of a result beforehand, so the rows are counted twice.
        offsets = self.count_offsets(question, chosen)
        total = np.asarray(offsets[-1]).view(np.int64).item()
        if total > _checks.MOST and not self._has_x64():
            raise ValueError(f"the list has {total} entries, which needs jax_enable_x64")
        inputs, settings, _ = question.request(chosen)
        outputs = [(offsets.shape, np.int32), *_entry_shapes(question, total)]
        return self._run("search_list", inputs, outputs, settings)

    def plain_offsets(self, offsets: Any) -> Any:
        wide = self._has_x64()
        return self._jax.lax.bitcast_convert_type(offsets, np.int64) if wide else offsets[:, 0]


_KINDS: dict[str, type[Gpu]] = {"torch": _Torch, "cupy": _CuPy, "jax": _Jax}


@functools.cache
def _gpu(name: str, device: int) -> Gpu:
    return _KINDS[name](sys.modules[name], device)


def gpu_of(points: Any) -> Gpu | None:
    for name, kind in _KINDS.items():
        library = sys.modules.get(name)
        if library and (device := kind.device_of(library, points)) is not None:
            return _gpu(name, device)
    return None
