"""Cells and neighbour rows of fixed capacities, for NumPy. `nearcell.jax` has the same names."""

from ._numpy_layer import layer as _layer

morton_encode_3d = _layer.morton_encode_3d
morton_decode_3d = _layer.morton_decode_3d
assign_particles_to_bins = _layer.assign_particles_to_bins
assign_to_cells_linear = _layer.assign_to_cells_linear
fill_bins = _layer.fill_bins
fill_bins_exact = _layer.fill_bins_exact
gather_candidates_with_stencil = _layer.gather_candidates_with_stencil
gather_candidates_from_bins = _layer.gather_candidates_from_bins
gather_candidates_two_stencil = _layer.gather_candidates_two_stencil
approx_knn_candidates = _layer.approx_knn_candidates
gather_pairs_within_radius = _layer.gather_pairs_within_radius
padded_radius = _layer.padded_radius
knn = _layer.knn
