"""Exact neighbour search by spatial hashing, and SPH heat conduction.

>>> import nearcell
>>> nearcell.radius([[0, 0], [0.3, 0], [2, 2]], 0.5)[0]
array([1], dtype=int32)
"""

from . import _core, heat, spatial
from ._audit import Audit, audit
from ._search import NeighborList, Search, count, radius

__version__ = _core.version()
__all__ = ["Audit", "NeighborList", "Search", "audit", "count", "heat", "radius", "spatial"]
