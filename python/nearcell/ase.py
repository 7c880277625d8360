"""ASE's `neighbor_list`, computed by nearcell."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._search import radius


def _by_element(numbers: NDArray[Any], cutoffs: Mapping[Any, float]) -> tuple[Any, Any]:
    """Each atom's type, and the cutoff of each pair of types. A pair that is not named has none."""
    from ase.data import atomic_numbers

    elements, types = np.unique(numbers, return_inverse=True)
    table = np.zeros((max(len(elements), 1),) * 2)
    for pair, cutoff in cutoffs.items():
        a, b = (
            np.flatnonzero(elements == (atomic_numbers[e] if isinstance(e, str) else e))
            for e in pair
        )
        table[np.ix_(a, b)] = table[np.ix_(b, a)] = cutoff
    return types, table


def neighbor_list(
    quantities: str, a: Any, cutoff: Any, self_interaction: bool = False, max_nbins: float = 1e6
) -> Any:
    """The arguments and results of `ase.neighborlist.neighbor_list`. Pairs are in order of i.

    Args:
        quantities: some of "i", "j", "d" (distance), "D" (vector) and "S" (shift).
        a: an `ase.Atoms`.
        cutoff: one number, or a radius for each atom, or a dict by pair of elements.
        self_interaction: an atom is its own neighbour, with no shift.
        max_nbins: has no effect, as memory here never grows with the volume.
    """
    if not quantities or set(quantities) - set("ijdDS"):
        raise ValueError(f"quantities is {quantities!r}; use the letters i, j, d, D and S")
    types = None
    if isinstance(cutoff, Mapping):
        types, cutoff = _by_element(a.numbers, cutoff)
    if np.ndim(cutoff) == 0 and cutoff == 0:
        cutoff = np.zeros(len(a))
    found = radius(
        a.positions,
        cutoff,
        box=a.cell.array,
        periodic=a.pbc,
        types=types,
        rule="sum" if np.ndim(cutoff) == 1 else "query",
        strict=True,
    )
    getters: dict[str, Callable[[], NDArray[Any]]] = {
        "i": lambda: found.pairs()[0].astype(int),
        "j": lambda: found.indices.astype(int),
        "d": lambda: found.distances,
        "D": lambda: found.vectors,
        "S": lambda: found.shifts.astype(int),
    }
    results = [getters[letter]() for letter in quantities]
    if self_interaction:
        own = np.broadcast_to(cutoff if types is None else cutoff[types, types], len(a))
        atoms = np.flatnonzero(own > 0)
        results = [
            np.insert(values, found.offsets[atoms], atoms if letter in "ij" else 0, axis=0)
            for letter, values in zip(quantities, results, strict=True)
        ]
    return results[0] if len(results) == 1 else tuple(results)
