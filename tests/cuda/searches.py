"""What must hold of any library's arrays on a GPU, real or looped. The CPU is the oracle."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.testing import assert_array_equal

import nearcell
from nearcell import spatial

CELL = np.array([[4.0, 0.1, 0], [1.3, 3.5, 0], [-0.7, 0.9, 3.0]])


def cloud(count=300, dim=3, real=np.float32, seed=0):
    """A third lie on a lattice, so that there are ties, copies and pairs on the radius."""
    points = np.random.default_rng(seed).uniform(-1, 5, (count, dim))
    points[::3] = points[::3].round()
    return points.astype(real)


def scenes():
    """Points, and arguments. Of those, the arrays go to the GPU and all else stays on the host."""
    rng = np.random.default_rng(1)
    x, wide, batch = cloud(), cloud(real=np.float64), rng.integers(0, 3, 300)
    boxes = np.array([CELL, CELL.T, 0.2 * CELL])
    flags = np.array([[1, 1, 1], [0, 0, 0], [0, 1, 0]], bool)
    return {
        "open": (x, {}),
        "half and strict": (wide, {"half": True, "strict": True, "exclude_coincident": True}),
        "radius on the GPU": (x, {"r": np.array(1.1)}),
        "host box": (x, {"box": CELL.tolist(), "periodic": [True, False, True]}),
        "box on the GPU": (x, {"box": CELL, "periodic": True}),
        "host flags": (wide, {"box": CELL.astype(np.float32), "periodic": [False, True, True]}),
        "lengths": (x, {"box": np.array([4, np.nan, 3]), "periodic": flags[0] ^ flags[2]}),
        "one length": (cloud(dim=2), {"box": np.array(5), "periodic": np.array(True)}),
        "line": (cloud(60, 1)[:, 0], {"box": 0.7}),
        "wider queries": (x, {"queries": cloud(70, real=np.float64, seed=2), "box": CELL}),
        "one query": (wide, {"queries": x[4]}),
        "batch": (x, {"batch": batch, "box": [4, 5, 3]}),
        "box each": (x, {"batch": batch.astype(np.int32), "box": boxes, "periodic": flags}),
        "batch of queries": (
            wide,
            {"batch": batch, "box": boxes, "periodic": [1, 0, 1]}
            | {"queries": x[:40], "query_batch": batch[40:80].astype(np.uint8)},
        ),
        "no pairs": (x[1::3], {"r": 1e-3, "box": CELL}),
        "no points": (x[:0], {"box": CELL}),
        "none to find": (x[:0], {"queries": x}),
    }


def parts(found):
    named = found.offsets, found.indices, found.counts, found.shifts, found.distances, found.vectors
    return *named, *found.pairs()


def by_image(rows, ids, shifts):
    """The CPU and the GPU order a point's images differently, so entries are compared in this."""
    return np.lexsort([*shifts.T, ids, rows])


def wide_enough(host):
    return {"k_max": int(nearcell.count(**host).max(initial=1)), "shifts": True}


class Searches:
    """For a TestCase that has put(), from NumPy, and get(), which takes only such arrays."""

    def on_gpu(self, arguments):
        return {k: self.put(v) if type(v) is np.ndarray else v for k, v in arguments.items()}

    def same(self, ours, theirs):
        for k, (own, expected) in enumerate(zip(ours, theirs, strict=True)):
            assert_array_equal(self.get(own), expected, strict=True, err_msg=f"array {k}")

    def same_list(self, ours, theirs):
        both = []
        for arrays in map(self.get, parts(ours)), parts(theirs):
            offsets, indices, counts, shifts, distances, vectors, i, j = arrays
            order = by_image(i, j, shifts)
            both.append(
                [offsets, indices, counts, i, j, shifts[order], distances[order], vectors[order]]
            )
        for own, expected in zip(*both, strict=True):
            assert_array_equal(own, expected, strict=True)

    def same_rows(self, ours, theirs):
        self.same(ours[:3], theirs[:3])
        ids, both = theirs[0], []
        for shifts in self.get(ours[3]), theirs[3]:
            flat = shifts.reshape(ids.size, shifts.shape[2])
            both.append(flat[by_image(np.arange(ids.size) // ids.shape[1], ids.ravel(), flat)])
        assert_array_equal(*both, strict=True)

    def each_scene(self, check):
        for name, (points, arguments) in scenes().items():
            with self.subTest(name):
                host = {"points": points, "r": 1.0, **arguments}
                check(self.on_gpu(host), host)

    def test_lists_and_counts(self):
        def check(ours, host):
            expected = nearcell.radius(**host, sort="index")
            self.same_list(nearcell.radius(**ours, sort="index"), expected)
            self.same([nearcell.count(**ours)], [expected.counts])

        self.each_scene(check)

    def test_padded_rows(self):
        def check(ours, host):
            for sort in "index", "distance":
                self.same(*(spatial.padded_radius(**a, k_max=5, sort=sort) for a in (ours, host)))
            self.same_rows(*(spatial.padded_radius(**a, **wide_enough(host)) for a in (ours, host)))

        self.each_scene(check)

    def test_rows_in_each_order(self):
        x = cloud()
        expected = nearcell.radius(x, 1, sort="distance")
        found = nearcell.radius(self.put(x), 1, sort="distance")
        self.same([found[3], found[-1], *found], [expected[3], expected[-1], *expected])
        rows = [sorted(row) for row in expected]
        assert [sorted(self.get(row)) for row in nearcell.radius(self.put(x), 1)] == rows
        ids, mask, _ = map(self.get, spatial.padded_radius(self.put(x), 1, 64, sort=None))
        assert [sorted(row[used]) for row, used in zip(ids, mask, strict=True)] == rows

    def test_the_flag_rises_just_when_a_row_does_not_fit(self):
        x = cloud()
        longest = int(nearcell.count(x, 1).max())
        flags = [spatial.padded_radius(self.put(x), 1, k)[2] for k in (longest - 1, longest)]
        self.same(flags, [True, False])

    def test_strided_views(self):
        table = cloud(600).reshape(300, 6)
        for view in lambda a: a[::2, 1:4], lambda a: a.T[:, 5:8], lambda a: a[7:, 2]:
            found = nearcell.radius(view(self.put(table)), 2, sort="index")
            self.same_list(found, nearcell.radius(view(table), 2, sort="index"))

    def test_a_search_keeps_its_earlier_results(self):
        ours = nearcell.Search(self.put(np.array(1.0)), box=self.put(CELL), sort="index")
        theirs = nearcell.Search(1, box=CELL, sort="index")
        steps = [(cloud(), {}), (cloud(900), {"box": 2 * CELL}), (cloud(seed=3), {"r": 0.5})]
        found = [ours.update(self.put(x), **self.on_gpu(changes)) for x, changes in steps]
        nearcell.release_gpu_memory()
        for own, (x, changes) in zip(found, steps, strict=True):
            self.same_list(own, theirs.update(x, **changes))

    def test_threads(self):
        clouds = [cloud(seed=seed) for seed in range(4)] * 8
        with ThreadPoolExecutor(4) as pool:
            found = pool.map(lambda x: nearcell.radius(self.put(x), 1, sort="index"), clouds)
        expected = [nearcell.radius(x, 1, sort="index").indices for x in clouds]
        self.same([own.indices for own in found], expected)

    def test_bad_data_are_an_error_or_raise_the_flag(self):
        x, nan, far = cloud(), cloud(), np.zeros(300, np.int64)
        nan[17, 1], far[5] = np.nan, 2**32
        for message, arguments in [
            ("point 17", {"points": nan}),
            ("query 17", {"queries": nan}),
            ("system of point 5", {"batch": far}),
            ("system of point 5", {"batch": -far}),
            ("system of point 5", {"batch": far.clip(0, 1), "box": CELL[None]}),
            ("singular", {"box": np.ones((3, 3))}),
            ("radius", {"r": np.array(-1.0)}),
        ]:
            ours = self.on_gpu({"points": x, "r": 1.0, **arguments})
            for call in nearcell.radius, nearcell.count:
                with self.assertRaisesRegex(ValueError, message):
                    call(**ours)
            _, mask, flag = map(self.get, spatial.padded_radius(**ours, k_max=64))
            assert (mask.any(), flag) == (False, True), message

    def test_refusals(self):
        host, labels = cloud(), np.zeros(300, np.int32)
        x, numbers = self.put(host), self.put(labels)
        for kind, message, arguments in [
            (ValueError, "per-point radii", {"r": x[:, 0]}),
            (ValueError, "per-point radii", {"rule": "sum"}),
            (ValueError, "types", {"r": [[1.0]], "types": numbers}),
            (TypeError, "float32 or float64", {"points": self.put(host.astype(np.float16))}),
            (TypeError, "float32 or float64", {"points": numbers}),
            (TypeError, "batch must be integers", {"batch": x[:, 0]}),
            (TypeError, "box must be real", {"box": numbers[:3] == 0}),
            (TypeError, "queries is on the host", {"queries": host}),
            (TypeError, "batch is on the host", {"batch": labels}),
            (TypeError, "queries is on a GPU", {"points": host, "queries": x}),
            (TypeError, "box is on a GPU", {"points": host, "box": self.put(CELL)}),
            (ValueError, "transpose", {"points": x.T}),
            (ValueError, "batch has shape", {"batch": numbers[1:]}),
            (ValueError, "half list", {"queries": x, "half": True}),
            (ValueError, "r is 0", {"r": 0}),
        ]:
            for call in nearcell.radius, lambda **a: spatial.padded_radius(k_max=4, **a):
                with self.assertRaisesRegex(kind, message):
                    call(**{"points": x, "r": 1.0, **arguments})
        for call in (
            lambda: nearcell.knn(x, 2),
            lambda: nearcell.Index(x),
            lambda: nearcell.Index(host).radius(x, 1),
            lambda: spatial.gather_pairs_within_radius(x, 0, 1, 1, 4),
            lambda: nearcell.radius(x, 1).to_scipy(),
            lambda: pickle.dumps(nearcell.radius(x, 1)),
        ):
            with self.assertRaisesRegex(TypeError, "on a GPU"):
                call()


class MutableSearches(Searches):
    def test_a_list_is_measured_from_copies(self):
        for name in "box each", "batch of queries":
            points, arguments = scenes()[name]
            host = {"points": points, "r": 1.0, "sort": "index", **arguments}
            host["box"] = host["box"].astype(points.dtype)
            ours = self.on_gpu(host)
            found = nearcell.radius(**ours)
            for key in host:
                if type(host[key]) is np.ndarray:
                    ours[key][...] = 0
            self.same_list(found, nearcell.radius(**host))

    def test_tables_are_not_fetched_from_the_host(self):
        points, arguments = scenes()["box each"]
        for name in "box", "periodic":
            with self.assertRaisesRegex(TypeError, f"{name} is on the host"):
                nearcell.radius(
                    self.put(points), 1, **self.on_gpu(arguments) | {name: arguments[name]}
                )


class JaxSearches(Searches):
    """Also needs `jax`, with x64 on."""

    def test_every_scene_under_jit(self):
        import nearcell.jax

        def check(ours, host):
            traced = {k: v for k, v in ours.items() if type(host[k]) is np.ndarray}
            static = ours | wide_enough(host)
            find = self.jax.jit(lambda arrays: nearcell.jax.padded_radius(**static | arrays))
            self.same_rows(find(traced), spatial.padded_radius(**host, **wide_enough(host)))

        self.each_scene(check)

    def test_vmap_scan_and_grad(self):
        from nearcell.jax import padded_radius

        jax = self.jax
        steps = np.array([cloud(seed=k) for k in range(3)]), np.array([0.5, 1, 1.5])
        rows = [spatial.padded_radius(x, r, 32, box=CELL) for x, r in zip(*steps, strict=True)]

        def find(x, r):
            return padded_radius(x, r, 32, box=CELL)

        ours, expected = tuple(map(self.put, steps)), list(map(np.array, zip(*rows, strict=True)))
        self.same(jax.jit(jax.vmap(find))(*ours), expected)
        self.same(jax.lax.scan(lambda _, step: (None, find(*step)), None, ours)[1], expected)

        def energy(x):
            ids, mask, _ = padded_radius(x, 1, 64)
            return (mask * ((x[ids] - x[:, None]) ** 2).sum(axis=-1)).sum() / 4

        x = cloud(real=np.float64)
        slopes = [(x[i] - x[row]).sum(axis=0) for i, row in enumerate(nearcell.radius(x, 1))]
        found = self.get(jax.jit(jax.grad(energy))(self.put(x)))
        np.testing.assert_allclose(found, slopes, atol=1e-12)

    def test_without_x64_the_offsets_have_32_bits(self):
        x, batch = cloud(), np.arange(300, dtype=np.uint32) % 2
        options = {"box": [4, 5, 3], "batch": batch, "sort": "index"}
        offsets, *rest = parts(nearcell.radius(x, 1.1, **options))
        with self.jax.enable_x64(False):
            found = parts(nearcell.radius(self.put(x), 1.1, **self.on_gpu(options)))
        self.same(found, [offsets.astype(np.int32), *rest])

    def test_what_has_no_handler_says_so(self):
        import nearcell.jax as nj

        x = self.put(cloud())
        for message, call in [
            ("only padded_radius", lambda x: nj.knn(x, 2)),
            ("only padded_radius", lambda x: nj.gather_pairs_within_radius(x, 0, 1, 1, 4)),
            ("per-point radii", lambda x: nj.padded_radius(x, abs(x[:, 0]), 4)),
            ("types", lambda x: nj.padded_radius(x, [[1]], 4, types=np.zeros(300, int))),
        ]:
            for run in call, self.jax.jit(call):
                with self.assertRaisesRegex((ValueError, self.jax.errors.JaxRuntimeError), message):
                    self.jax.block_until_ready(run(x))
