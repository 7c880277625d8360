"""Analytic solutions."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import erf

from .runs import Array


def cube_layers(layers: int, time: float) -> Array:
    """The cosine series of examples/cube.yaml, as the mean over each layer."""
    length, hot, diffusivity = 0.1, 0.005, 157 / (2830 * 850)
    waves = np.arange(1, 400)[:, None] * np.pi / length
    means = np.diff(np.sin(waves * np.linspace(0, length, layers + 1))) / (waves * length / layers)
    amplitudes = 2 * 480 * np.sin(waves * hot) / (waves * length)
    return np.asarray(
        44 + (amplitudes * np.exp(-diffusivity * waves**2 * time) * means).sum(axis=0)
    )


def nafems_t3() -> float:
    length, x, time, omega, diffusivity = 0.1, 0.08, 32, np.pi / 40, 35 / (7200 * 440.5)
    n = np.arange(1, 20000)
    rates = diffusivity * (n * np.pi / length) ** 2
    lags = rates * (np.cos(omega * time) - np.exp(-rates * time)) + omega * np.sin(omega * time)
    modes = 2 * (-1.0) ** n / (n * np.pi) * np.sin(n * np.pi * x / length)
    return float(
        100
        * (x / length * np.sin(omega * time) + (modes * omega * lags / (rates**2 + omega**2)).sum())
    )


def two_slabs(x: Array, time: float) -> Array:
    contact = np.sqrt(10) / (1 + np.sqrt(10))
    cold = contact * (1 + erf(x / np.sqrt(4 * time)))
    return np.asarray(np.where(x < 0, cold, contact + (1 - contact) * erf(x / np.sqrt(40 * time))))


def cooling_sphere(radii: Array, time: float, biot: float) -> Array:
    """A unit sphere that starts at 1, in a fluid at 0."""
    brackets = [(n * np.pi + 1e-9, (n + 1) * np.pi - 1e-9) for n in range(40)]
    roots = np.array([brentq(lambda x: 1 - x / np.tan(x) - biot, *pair) for pair in brackets])
    weights = 4 * (np.sin(roots) - roots * np.cos(roots)) / (2 * roots - np.sin(2 * roots))
    return np.asarray(
        np.sinc(np.outer(radii, roots) / np.pi) @ (weights * np.exp(-(roots**2) * time))
    )


def _temperature_of(potential: Array | float) -> Array:
    """The inverse of Kirchhoff's transform for k = 1 + T / 50, which is T + T^2 / 100."""
    return np.asarray(50 * (np.sqrt(1 + potential / 25) - 1))


def heated_slab(x: Array) -> Array:
    """With that k and a source of 2000. It is held at 200 at x = 0, and convects at 1 by 40."""
    slope = brentq(lambda s: 2000 - s - 40 * _temperature_of(600 + s - 1000), 400, 2000)
    return _temperature_of(600 + slope * x - 1000 * x**2)


def flux_through_contact() -> float:
    """From 200 through a unit length of that k, and then a resistance of 0.75, to 0."""
    return float(brentq(lambda q: _temperature_of(600 - q) - 0.75 * q, 0, 600))
