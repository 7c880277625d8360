// Takes in packed points, all but the last few, as rows of numbers that the compiler works on at
// once. Returns where it stopped.
static int64_t TYPED(bound_packed)(const nearcell_points *points, ncell_task task,
                                   ncell_bounds *bounds, double *poison) {
    constexpr int ROW = 48 / sizeof(REAL); // whole points in any dimension
    const int64_t step = ROW / points->dim;
    REAL low[ROW];
    REAL high[ROW];
    REAL spoilt[ROW] = {};
    for (int k = 0; k < ROW; k++) {
        low[k] = INFINITY;
        high[k] = -INFINITY;
    }
    int64_t point = task.begin;
    for (; point + step <= task.end; point += step) {
        const char *row = ncell_address(points, 0, point);
#pragma omp simd
        for (size_t k = 0; k < ROW; k++) {
            REAL x;
            memcpy(&x, row + k * sizeof x, sizeof x);
            low[k] = low[k] < x ? low[k] : x;
            high[k] = high[k] > x ? high[k] : x;
            spoilt[k] += x * 0;
        }
    }
    for (int k = 0; k < ROW; k++) {
        include(bounds, k % points->dim, low[k], high[k]);
        *poison += spoilt[k];
    }
    for (int axis = points->dim; axis < 3; axis++) {
        include(bounds, axis, 0, 0);
    }
    return point;
}
