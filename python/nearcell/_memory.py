"""Memory for results. Faulting in fresh pages can cost more than the search that fills them."""

import mmap
import weakref
from collections import deque
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int32]

# In integers.
_SMALL = 1 << 15
_HUGE_PAGE = 1 << 19
_LARGE = 4 * _HUGE_PAGE


def _fresh(count: int) -> Indices:
    """NumPy asks for huge pages too, but gets few from a heap that has been used."""
    if count > _LARGE and hasattr(mmap, "MADV_HUGEPAGE"):
        with suppress(OSError):
            pages = mmap.mmap(-1, 4 * (count + 2 * _HUGE_PAGE), mmap.MAP_PRIVATE)
            pages.madvise(mmap.MADV_HUGEPAGE)
            memory = np.frombuffer(pages, np.int32)
            return memory[-memory.ctypes.data // 4 % _HUGE_PAGE :][:count]
    return np.empty(count, np.int32)


class Lender:
    """Reuses a few arrays, of up to `most` integers, once nothing refers to them any longer."""

    def __init__(self, arrays: int, most: float):
        self._free: deque[Indices] = deque(maxlen=arrays)
        self._most = most

    def integers(self, count: int) -> Indices:
        if count < _SMALL:
            return np.empty(count, np.int32)
        if count > self._most:
            return _fresh(count)
        memory = self._take(count)
        # NumPy makes every view refer to this array, as the memoryview hides the true owner.
        loan = np.frombuffer(memory.data, np.int32, count)
        weakref.finalize(loan, _give_back, weakref.ref(self), memory)
        return loan

    def _take(self, count: int) -> Indices:
        """Each step is atomic, so threads need no lock, and a fork cannot leave one held."""
        with suppress(IndexError):
            for _ in range(len(self._free)):
                memory = self._free.pop()
                if count <= len(memory) <= 2 * count:
                    return memory
                self._free.appendleft(memory)
        self._free.clear()
        return _fresh(count + count // 16)


def _give_back(lender: "weakref.ref[Lender]", memory: Indices) -> None:
    if (owner := lender()) is not None:
        owner._free.append(memory)


# Enough for i, j and the shifts of a search that takes a few milliseconds.
new_integers = Lender(3, _LARGE).integers
