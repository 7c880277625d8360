"""The periodic search on a GPU, from PyTorch, beside nvalchemi-toolkit-ops and vesin if installed.

Each call builds its index, gives indices and shifts, and is timed up to its last kernel's end.
Each peer is tried in every mode that can serve, and its fastest counts.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import metadata, util
from typing import Any

import numpy as np
from timing import Timer, medians, row, timed, uniform

import nearcell

if not util.find_spec("torch"):
    sys.exit(print("PyTorch is not installed, so the peers are not timed."))
import torch

Call = Callable[[], Any]
Mode = tuple[str, Callable[[], Call], Callable[[Any], Any]]  # its name, set-up and count of pairs


def crystal(cells: tuple[int, int, int]) -> tuple[Any, Any, float]:
    """Face-centred cubic, with 42 neighbours."""
    corners = np.indices(cells).reshape(3, -1, 1).transpose(1, 2, 0)
    basis = np.array([[0, 0, 0], [0, 2, 2], [2, 0, 2], [2, 2, 0]])
    return (4.0 * corners + basis).reshape(-1, 3), 4.0 * np.diag(cells), 5.0


def gas(count: int) -> tuple[Any, Any, float]:
    points, r = uniform(count, 42)
    return points * 5 / r, np.eye(3) * 5 / r, 5.0


def nearcell_modes(points: Any, box: Any, r: float, width: int) -> Iterator[Mode]:
    if width:
        padded = partial(nearcell.spatial.padded_radius, points, r, width, box=box, shifts=True)
        yield "", lambda: partial(padded, sort=None), lambda found: found[1].sum()
        return

    def listed() -> Any:
        found = nearcell.radius(points, r, box=box)
        return *found.pairs(), found.shifts

    yield "", lambda: listed, lambda found: len(found[0])


def nvalchemi_modes(points: Any, box: Any, r: float, width: int, room: int) -> Iterator[Mode]:
    from nvalchemiops.torch.neighbors import neighbor_list, prepare_neighbor_list

    periodic = torch.ones(3, dtype=torch.bool, device="cuda")

    def prepare(method: str, strategy: str) -> Call:
        state = prepare_neighbor_list(
            points,
            r,
            box,
            periodic,
            method=method,
            strategy=strategy,
            return_neighbor_list=not width,
            max_neighbors=room,
            fixed_cell=True,
        )
        return partial(neighbor_list, points, cell=box, state=state)

    def count(found: Any) -> Any:
        return found[1].sum() if width else found[0].shape[1]

    for method, strategy in [
        ("cell_list", "atom_centric"),
        ("cell_list", "pair_centric"),
        ("cluster_tile", "auto"),
        *[("naive", "tile")] * (len(points) < 20000),
    ]:
        yield f"{method}, {strategy}", partial(prepare, method, strategy), count


def vesin_modes(points: Any, box: Any, r: float, width: int, pairs: int) -> Iterator[Mode]:
    import vesin

    periodic = torch.ones(3, dtype=torch.bool, device="cuda")

    def prepare(size: dict[str, int]) -> Call:
        peer = vesin.NeighborList(cutoff=r, full_list=True, **size)
        # It works in double, so it is spared the conversion.
        return partial(peer.compute, points.double(), box.double(), periodic, "PS", copy=False)

    for size in [{"padded_to": width}] if width else [{}, {"fixed_n_pairs": pairs + 1000}]:
        yield ", ".join(size), partial(prepare, size), lambda found: (found[0][:, 1] >= 0).sum()


def timer(call: Call) -> Timer:
    return timed(lambda: (call(), torch.cuda.synchronize()), repeats=3, warm_up=True)


def race(fields: dict[str, Iterator[Mode]], pairs: int) -> dict[str, tuple[float, str]]:
    """Each library's best milliseconds, and the mode that gave them."""
    runners = []
    for library, modes in fields.items():
        for mode, prepare, count in modes:
            try:
                call = prepare()
                found = int(count(call()))
            except (RuntimeError, ValueError, NotImplementedError) as error:
                print(f"{library} ({mode}) refuses: {error}", file=sys.stderr)
                continue
            # The peers round in other ways, which moves a few pairs on the radius.
            assert abs(found - pairs) <= 1e-4 * pairs, (library, mode, found, pairs)
            runners.append((library, mode, timer(call)))
    ms = 1e3 * medians([runner[2] for runner in runners], turns=9)
    return {runners[k][0]: (ms[k], runners[k][1]) for k in np.argsort(-ms)}


def compare(name: str, scene: tuple[Any, Any, float], peers: list[str]) -> None:
    points, box = (torch.tensor(a, dtype=torch.float32, device="cuda") for a in scene[:2])
    r = scene[2]
    counts = nearcell.count(points, r, box=box)
    pairs, room = int(counts.sum()), (int(counts.max()) + 8) // 8 * 8
    for form, width in ("padded", room), ("i, j", 0):
        fields = {
            "nearcell": nearcell_modes(points, box, r, width),
            "nvalchemiops": nvalchemi_modes(points, box, r, width, room),
            "vesin": vesin_modes(points, box, r, width, pairs),
        }
        best = race({library: fields[library] for library in ["nearcell", *peers]}, pairs)
        own = best["nearcell"][0]
        cells = [
            f"{best[peer][0]:.3g} ({best[peer][0] / own:.1f}x) {best[peer][1]}"
            if peer in best
            else "refused"
            for peer in peers
        ]
        row(name, f"{len(points):,}", form, own, *cells)


def main() -> None:
    packages = {"nvalchemiops": "nvalchemi-toolkit-ops", "vesin": "vesin"}
    peers = [module for module in packages if util.find_spec(module)]
    names = [f"{packages[peer]} {metadata.version(packages[peer])}" for peer in peers]
    print(torch.cuda.get_device_name(), end="\n\n")
    row("Cloud", "Atoms", "Form", "nearcell, ms", *names)
    print("|---" * (4 + len(peers)) + "|")
    points, box, r = crystal((64, 64, 32))
    compare("crystal", (points, box, r), peers)
    compare("crystal, shuffled", (np.random.default_rng(1).permutation(points), box, r), peers)
    for count in 524288, 32768, 2048:
        compare("gas", gas(count), peers)


if __name__ == "__main__":
    main()
