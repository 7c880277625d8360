// The rows, distances and vectors of a finished list.
#include "cuda/question.h"

namespace ncell {
namespace {

template <class Real> struct measurer {
    question asked;
    nearcell_csr csr;
    int32_t *rows;

    // The caller may have changed the list or the labels. What is out of range is not read.
    NCELL_DEVICE vector<Real> vector_of(int64_t entry, int64_t row) const {
        const int64_t other = csr.indices[entry];
        const int32_t space = asked.space_of(asked.queries.system(row));
        if (other < 0 || other >= asked.targets.points.count || space < 0 ||
            space >= asked.spaces) {
            return {(Real)NAN, (Real)NAN, (Real)NAN};
        }
        const int dim = asked.queries.points.dim;
        int32_t shift[3] = {};
        vector<Real> cell[3] = {};
        NCELL_UNROLL
        for (int a = 0; a < 3; a++) {
            shift[a] = a < dim && asked.has_boxes() ? csr.shifts[entry * dim + a] : 0;
            if (shift[a]) {
                cell[a] = asked.cell_vector<Real>(space, a);
            }
        }
        return to_image(asked.queries.position<Real>(row), asked.targets.position<Real>(other),
                        shift_vector(shift, cell));
    }

    NCELL_DEVICE void operator()(int64_t entry) const {
        const int64_t row = count_below(csr.offsets + 1, asked.queries.points.count - 1, entry + 1);
        if (rows) {
            rows[entry] = (int32_t)row;
        }
        if (!csr.distances && !csr.vectors) {
            return;
        }
        const vector<Real> v = vector_of(entry, row);
        const Real parts[3] = {v.x, v.y, v.z};
        const int dim = asked.queries.points.dim;
        if (csr.distances) {
            ((Real *)csr.distances)[entry] = distance_of(v);
        }
        NCELL_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            if (csr.vectors && axis < dim) {
                ((Real *)csr.vectors)[entry * dim + axis] = parts[axis];
            }
        }
    }
};

} // namespace

void measure(queue &q, const question &asked, const nearcell_csr &csr, int64_t total,
             int32_t *rows) {
    asked.is_float() ? q.for_each(total, measurer<float>{asked, csr, rows})
                     : q.for_each(total, measurer<double>{asked, csr, rows});
}

} // namespace ncell
