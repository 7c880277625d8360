"""Exact neighbour search by spatial hashing, and SPH heat conduction.

>>> import nearcell
>>> nearcell.radius([[0, 0], [0.3, 0], [2, 2]], 0.5)[0]
array([1], dtype=int32)
"""

from . import _core, ase, heat, spatial
from ._audit import Audit, audit
from ._gpu import release_gpu_memory
from ._index import Index
from ._list import NeighborList
from ._search import Search, count, radius
from .spatial import knn

__version__ = _core.version()
__all__ = [
    "Audit",
    "Index",
    "NeighborList",
    "Search",
    "ase",
    "audit",
    "count",
    "heat",
    "knn",
    "radius",
    "release_gpu_memory",
    "spatial",
]
