"""The searches of check_python.py with no GPU, on the package that is built with looped kernels."""

import sys
import unittest
from types import SimpleNamespace
from unittest import mock

import fake_cupy
import jax
import numpy as np
import searches
import solvers

import nearcell
from nearcell import _checks, _gpu


class Heat(solvers.Solvers, unittest.TestCase):
    pass


class FakeCuPy(searches.MutableSearches, unittest.TestCase):
    put = staticmethod(fake_cupy.asarray)

    def setUp(self):
        self.enterContext(mock.patch.dict(sys.modules, cupy=fake_cupy))

    def get(self, array):
        assert type(array) is fake_cupy.ndarray
        return array.host

    def test_another_device_or_library(self):
        x, other = self.put(searches.cloud()), self.put(searches.cloud())
        other.data = SimpleNamespace(device_id=1)
        foreign = SimpleNamespace(__dlpack_device__=lambda: (2, 0))
        with self.assertRaisesRegex(ValueError, "queries is on GPU 1, and the points on GPU 0"):
            nearcell.radius(x, 1, queries=other)
        with self.assertRaisesRegex(ValueError, "not CuPy's current"):
            nearcell.radius(other, 1)
        with self.assertRaisesRegex(TypeError, "different libraries"):
            nearcell.radius(x, 1, queries=foreign)
        with self.assertRaisesRegex(TypeError, "from CuPy, PyTorch or JAX"):
            nearcell.radius(foreign, 1)

    def test_the_allocators_error_comes_through(self):
        x, offsets = self.put(searches.cloud()), fake_cupy.empty(301, np.int64)
        with (
            mock.patch.object(fake_cupy, "empty", side_effect=[offsets, MemoryError("full")]),
            self.assertRaisesRegex(MemoryError, "full"),
        ):
            nearcell.radius(x, 1)

    def test_a_later_stream_follows_the_lists_and_is_followed(self):
        found, first = nearcell.radius(self.put(searches.cloud()), 1), fake_cupy.stream
        with mock.patch.object(fake_cupy, "stream", fake_cupy.Stream(7)) as later:
            found.pairs()
        assert (later.awaited, first.awaited) == ([first], [later])


class LoopedJax(searches.JaxSearches, unittest.TestCase):
    """XLA's CPU runs the GPU's handler here, and its arrays pass for a GPU's."""

    jax, put = jax, staticmethod(jax.numpy.asarray)

    def setUp(self):
        def is_ours(values):
            return isinstance(values, jax.Array) and not isinstance(values, jax.core.Tracer)

        jax.config.update("jax_enable_x64", True)
        device_of = staticmethod(lambda _, values: 0 if is_ours(values) else None)
        self.enterContext(mock.patch.object(_gpu._Jax, "device_of", device_of))
        self.enterContext(mock.patch.object(jax, "devices", return_value=jax.devices()))
        for module in _checks, nearcell._search:
            self.enterContext(mock.patch.object(module, "is_on_gpu", is_ours))

    def get(self, array):
        assert isinstance(array, jax.Array)
        return np.asarray(array)


if __name__ == "__main__":
    unittest.main()
