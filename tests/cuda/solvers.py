"""What must hold of a heat solver on a GPU, real or looped. The CPU is the oracle."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from nearcell import heat


def solver(device):
    steel = heat.Material(7900, 500, conductivity=lambda T: 14 + 0.014 * T)
    block = heat.Body(box=([0, 0, 0], [0.03, 0.012, 0.01]), material=steel, temperature=20)
    wall = heat.Boundary(face="xmin", temperature=lambda t: 20 + 300 * np.sin(t))
    return heat.Solver([block], spacing=0.001, boundaries=[wall], device=device)


class Solvers:
    def test_a_solver_agrees_with_the_cpus(self):
        cpu, gpu = solver("cpu"), solver("cuda:0")
        assert gpu.advance(1).steps == cpu.advance(1).steps
        assert_allclose(gpu.temperatures, cpu.temperatures, rtol=1e-9)
        assert cpu.temperatures.max() > 100

    def test_solvers_may_run_at_once_and_change_threads(self):
        alone, *others = (solver("cuda") for _ in range(3))
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda other: other.advance(0.2), others))
        alone.advance(0.2)
        alone.advance(0.4)
        for other in others:
            other.advance(0.4)
            assert_array_equal(other.temperatures, alone.temperatures)

    def test_what_a_solver_refuses(self):
        with self.assertRaisesRegex(ValueError, "steady state cannot be found on a GPU"):
            solver("cuda").steady()
        with self.assertRaisesRegex(ValueError, "the device is 'gpu'; it must be cpu, cuda"):
            solver("gpu")
        with self.assertRaisesRegex(TypeError, "device is 0"):
            solver(0)
        with self.assertRaisesRegex(RuntimeError, "GPU"):
            solver("cuda:999")
