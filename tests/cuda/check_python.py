"""The Python package on a real GPU, with whichever of CuPy, PyTorch and JAX are installed."""

import importlib
import os
import unittest

import numpy as np
import searches
import solvers
from searches import CELL, cloud

import nearcell
from nearcell import spatial

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
STALL = 400_000_000  # cycles: about a fifth of a second


def library(name):
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        raise unittest.SkipTest(f"{name} is not installed") from None


class Streams(searches.MutableSearches):
    """Needs stream(), which makes one that follows no other, on(), stall() and capture()."""

    def inputs(self, seed):
        """They need every kind of conversion: a cast, a narrowing, a diagonal and flags."""
        batch = np.random.default_rng(seed).integers(0, 2, 300)
        return {"points": cloud(seed=seed), "box": np.array([4.0, 5, 3 + seed]), "batch": batch}

    def padded(self, arrays):
        return spatial.padded_radius(**arrays, r=1, k_max=32, periodic=[1, 0, 1], shifts=True)

    def produce_late(self, arrays, later):
        self.stall()
        for name, array in arrays.items():
            array[...] = later[name]

    def warmed(self, stream, call):
        """Loading a kernel or growing a pool may wait for the GPU, which would hide a race."""
        arrays, later = self.on_gpu(self.inputs(0)), self.on_gpu(self.inputs(1))
        stream.synchronize()
        with self.on(stream):
            self.produce_late(arrays, arrays)
            call(arrays)
        stream.synchronize()
        return arrays, later

    def test_a_list_follows_a_slow_producer(self):
        def call(arrays):
            found = nearcell.radius(**arrays, r=1, sort="index")
            return found, found.indices + 1

        stream = self.stream()
        arrays, later = self.warmed(stream, call)
        with self.on(stream):
            self.produce_late(arrays, later)
            found, consumed = call(arrays)
        stream.synchronize()
        expected = nearcell.radius(**self.inputs(1), r=1, sort="index")
        self.same_list(found, expected)
        self.same([consumed], [expected.indices + 1])

    def test_padded_rows_follow_a_slow_producer_without_waiting(self):
        def call(arrays):
            rows = self.padded({name: array + 0 for name, array in arrays.items()})
            # This takes the memory of those temporary inputs.
            junk = [array * 0 for array in arrays.values()]
            return [*rows, rows[0] + 1], junk

        stream = self.stream()
        arrays, later = self.warmed(stream, call)
        with self.on(stream):
            self.produce_late(arrays, later)
            found, _ = call(arrays)
            assert not self.is_done(stream), "the call waited for the GPU"
        stream.synchronize()
        expected = self.padded(self.inputs(1))
        self.same(found, [*expected, expected[0] + 1])

    def test_a_stalled_stream_does_not_hold_up_another(self):
        nearcell.release_gpu_memory()
        slow, quick = self.stream(), self.stream()
        arrays, _ = self.warmed(slow, self.padded)
        self.warmed(quick, self.padded)
        with self.on(slow):
            self.stall()
            self.padded(arrays)
        with self.on(quick):
            found = self.padded(arrays)
        quick.synchronize()
        assert not self.is_done(slow)
        slow.synchronize()
        self.same(found, self.padded(self.inputs(0)))

    def test_many_streams(self):
        clouds = [cloud(20_000, seed=k) * 4 for k in range(9)]
        streams, arrays, found = [self.stream() for _ in clouds], list(map(self.put, clouds)), []
        for stream, x in zip(streams, arrays, strict=True):
            with self.on(stream):
                found.append(spatial.padded_radius(x, 1, 32))
        for stream, rows, x in zip(streams, found, clouds, strict=True):
            stream.synchronize()
            self.same(rows, spatial.padded_radius(x, 1, 32))

    def test_a_list_may_be_measured_on_another_stream(self):
        x, first, second = cloud(), self.stream(), self.stream()
        ours = self.put(x)
        with self.on(first):
            found = nearcell.radius(ours, 1, sort="index")
        with self.on(second):
            self.stall()
            distances = found.distances
        with self.on(first):
            del found
            junk = [ours * 0 for _ in range(4)]
        second.synchronize()
        self.same([distances, junk[0]], [nearcell.radius(x, 1, sort="index").distances, x * 0])

    def test_a_graph_replays_padded_rows_on_new_inputs(self):
        stream = self.stream()
        arrays, _ = self.warmed(stream, self.padded)
        found, replay = self.capture(stream, lambda: self.padded(arrays))
        crowded = self.inputs(2) | {"points": cloud() / 4}
        for host in self.inputs(1), crowded, self.inputs(3):
            for name, array in arrays.items():
                array[...] = self.put(host[name])
            nearcell.release_gpu_memory()
            replay()
            self.same(found, self.padded(host))
            assert self.get(found[2]) == (host is crowded)

    def test_a_list_refuses_to_be_captured(self):
        x = self.put(cloud())

        def record():
            with self.assertRaisesRegex(ValueError, "use padded rows"):
                nearcell.radius(x, 1)
            return spatial.padded_radius(x, 1, 4)

        self.capture(self.stream(), record)

    def test_a_large_periodic_system(self):
        x = np.random.default_rng(0).random((100_000, 3), np.float32) * 21
        options = {"r": 1, "box": (6 * CELL).tolist(), "sort": "index", "half": True}
        found, expected = nearcell.radius(self.put(x), **options), nearcell.radius(x, **options)
        self.same(searches.parts(found), searches.parts(expected))


class CuPy(Streams, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.cupy = library("cupy")
        spin = "for (long long t = clock64(); clock64() - t < cycles;) {}"
        source = f'extern "C" __global__ void spin(long long cycles) {{ {spin} }}'
        cls.spin = cls.cupy.RawKernel(source, "spin")

    def put(self, array):
        ours = self.cupy.asarray(array)
        self.cupy.cuda.get_current_stream().synchronize()
        return ours

    def get(self, array):
        assert type(array) is self.cupy.ndarray
        return array.get()

    def stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)

    def on(self, stream):
        return stream

    def is_done(self, stream):
        return stream.done

    def stall(self):
        self.spin((1,), (1,), (np.int64(STALL),))

    def capture(self, stream, record):
        # CuPy would hand a graph's temporary arrays to others, so they get a pool of their own.
        self.pool = self.cupy.cuda.MemoryPool()
        with stream, self.cupy.cuda.using_allocator(self.pool.malloc):
            record()
            stream.begin_capture()
            result = record()
            graph = stream.end_capture()
        return result, graph.launch


class Torch(Streams, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.torch = library("torch")
        if not cls.torch.cuda.is_available():
            raise unittest.SkipTest("this torch has no CUDA")

    def put(self, array):
        return self.torch.tensor(array, device="cuda")

    def get(self, array):
        assert array.is_cuda
        return array.cpu().numpy()

    def stream(self):
        return self.torch.cuda.Stream()

    def on(self, stream):
        return self.torch.cuda.stream(stream)

    def is_done(self, stream):
        return stream.query()

    def stall(self):
        self.torch.cuda._sleep(STALL)

    def capture(self, stream, record):
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph, stream=stream):
            result = record()
        return result, graph.replay

    def test_points_and_boxes_may_require_gradients(self):
        x, box = (self.put(a).requires_grad_() for a in (cloud(real=np.float64), CELL))
        found = nearcell.radius(x, 1, box=box)
        i, j = found.pairs()
        vectors = x[j] - x[i] + found.shifts.to(x.dtype) @ box
        assert (vectors.requires_grad, found.vectors.requires_grad) == (True, False)
        self.torch.testing.assert_close(vectors, found.vectors)

    def test_a_negation_that_is_still_to_be_done(self):
        x = cloud(dim=1)[:1]
        pending = (1j * self.put(x)).conj().imag
        assert pending.is_neg()
        self.same([nearcell.count(pending, 0.1, queries=self.put(-x))], [np.int32([1])])


class Jax(searches.JaxSearches, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.jax = library("jax")
        if cls.jax.default_backend() != "gpu":
            raise unittest.SkipTest("this JAX has no CUDA")
        cls.jax.config.update("jax_enable_x64", True)

    def put(self, array):
        return self.jax.device_put(array)

    def get(self, array):
        assert array.device.platform == "gpu"
        return np.asarray(array)

    def test_padded_rows_follow_a_slow_producer_without_waiting(self):
        from nearcell.jax import padded_radius

        jax, host = self.jax, cloud()
        x, ones = self.put(host), jax.numpy.ones((8192, 8192), np.float32)

        @jax.jit
        def slow(x, matrix):
            for _ in range(6):
                matrix = jax.numpy.matmul(matrix, matrix, precision="highest") / len(matrix)
            return x * matrix.min()

        for find in padded_radius, jax.jit(padded_radius, static_argnums=2):
            jax.block_until_ready(find(slow(x, ones), 1.0, 32))
            late = slow(x, ones)
            found = find(late, 1.0, 32)
            assert not late.is_ready(), "the call waited for the GPU"
            self.same(found, spatial.padded_radius(host, 1, 32))

    def test_the_cpu_still_serves_its_own_arrays(self):
        from nearcell.jax import knn

        x = self.jax.device_put(cloud(), self.jax.devices("cpu")[0])
        np.testing.assert_array_equal(knn(x, 3)[0], nearcell.knn(x, 3)[0])


class Heat(solvers.Solvers, unittest.TestCase):
    pass


if __name__ == "__main__":
    unittest.main()
