"""How many true neighbours each gather finds; prints Markdown."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import nearcell
from nearcell import spatial

COUNT, SIDE, BCAP, R = 20000, 16, 32, 1 / 16


def recalls(points: NDArray[Any]) -> list[float]:
    bin_of = spatial.assign_particles_to_bins(points, 1, SIDE, 0.5)
    members, mask = spatial.fill_bins(np.arange(COUNT), bin_of, SIDE**3, BCAP)
    bins = np.vstack([points, np.zeros(3)]), members, mask, bin_of
    results = (
        spatial.gather_candidates_from_bins(*bins, R, SIDE, R, Cand_max=128, K_bin=4),
        spatial.gather_candidates_from_bins(*bins, R, SIDE, R, Cand_max=128, K_bin=18),
        spatial.gather_candidates_two_stencil(*bins, R, SIDE, R, K_target=32),
        spatial.gather_pairs_within_radius(points, 0, R, R, nearcell.audit(points, R).k_max_needed)[
            :2
        ],
    )
    return [nearcell.audit(points, R, *rows).recall for rows in results]


random = np.random.default_rng(1)
clouds = {
    "Uniform": random.random((COUNT, 3)),
    "At the boundary": random.beta(0.6, 0.6, (COUNT, 3)) * 1.1 - 0.05,
    "Clustered": random.normal(random.uniform(0.2, 0.8, (20, 3))[np.arange(COUNT) % 20], 0.05),
}
print(
    "| Cloud | Neighbours | `K_bin` 4 | `K_bin` 18 | Two stencils | Exact gather |\n|---"
    + "|--:" * 5
    + "|"
)
for name, cloud in clouds.items():
    print(
        f"| {name} | {nearcell.count(cloud, R).mean():.0f} |",
        *(f"{share:.4f} |" for share in recalls(cloud)),
    )
