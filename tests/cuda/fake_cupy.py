"""As much of CuPy as nearcell uses, in host memory. Its arrays reach C only by DLPack."""

from types import SimpleNamespace

import numpy as np

float32, float64, int32 = np.float32, np.float64, np.int32


def _forward(function):
    def call(*arguments, **options):
        result = function(*(a.host if type(a) is ndarray else a for a in arguments), **options)
        return ndarray(result) if isinstance(result, np.ndarray | np.generic) else result

    return call


class ndarray:
    data = SimpleNamespace(device_id=0)

    def __init__(self, host):
        self.host = np.asarray(host)
        self.shape, self.ndim, self.dtype = host.shape, host.ndim, host.dtype

    T = property(_forward(np.transpose))

    def __array__(self, *_, **__):
        raise AssertionError("an array was fetched to the host")

    def __index__(self):
        return int(self.host)

    def __dlpack_device__(self):
        return 2, self.data.device_id

    def __dlpack__(self, *, stream):
        assert stream == -1
        assert self.host.flags.c_contiguous
        # NumPy does not export a broadcast view, which is read-only.
        return np.require(self.host, requirements="W").__dlpack__()


_METHODS = "astype clip copy reshape tolist __eq__ __getitem__ __len__ __setitem__ __sub__"
for _name in _METHODS.split():
    setattr(ndarray, _name, _forward(getattr(np.ndarray, _name)))
asarray, broadcast_to, diag, full = map(_forward, (np.array, np.broadcast_to, np.diag, np.full))


def empty(shape, dtype):
    return full(shape, 77, dtype)


class Stream:
    def __init__(self, ptr):
        self.ptr, self.awaited = ptr, []

    def record(self):
        return self

    def wait_event(self, event):
        self.awaited.append(event)


stream = Stream(0)
cuda = SimpleNamespace(
    runtime=SimpleNamespace(getDevice=lambda: 0), get_current_stream=lambda: stream
)
