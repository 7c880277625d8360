// The functions of search/distance.inl that the kernels call, in one precision.

NCELL_DEVICE VECTOR shift_vector(const int32_t shift[3], const VECTOR cell[3]) {
    return TYPED(ncell_shift_vector)(shift, cell);
}

NCELL_DEVICE VECTOR to_image(VECTOR from, VECTOR to, VECTOR offset) {
    return TYPED(ncell_to_image)(from, to, offset);
}

NCELL_DEVICE bool passes(VECTOR v, REAL first, REAL second, REAL limit) {
    return TYPED(ncell_passes)(v, first, second, limit);
}

NCELL_DEVICE bool is_zero(VECTOR v) { return TYPED(ncell_is_zero)(v); }
NCELL_DEVICE REAL distance_of(VECTOR v) { return TYPED(ncell_distance)(v); }
