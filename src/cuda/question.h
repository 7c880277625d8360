// A search as the kernels see it, and the CPU's own definitions that they share.
#ifndef NCELL_CUDA_QUESTION_H
#define NCELL_CUDA_QUESTION_H

#include "cuda/device.h"
#include "nearcell/cuda.h"

#include <type_traits>

extern "C" {
#include "search/basis.h"
#include "search/columns/frame.h"
#include "search/distance.h"
}

namespace ncell {

// distance.inl by overloading, so that a kernel can be a template over its precision.
template <class Real>
using vector =
    std::conditional_t<sizeof(Real) == sizeof(float), ncell_vector_float, ncell_vector_double>;

#define NCELL_TEMPLATE "cuda/overloads.inl"
#include "base/both_precisions.inl"

struct point_set {
    nearcell_points points;
    const int32_t *batch; // or NULL

    template <class Real> NCELL_DEVICE vector<Real> position(int64_t point) const {
        const auto on = [&](int axis) {
            return axis < points.dim ? *(const Real *)ncell_address(&points, axis, point) : 0;
        };
        return {on(0), on(1), on(2)};
    }
    NCELL_DEVICE int32_t system(int64_t point) const { return batch ? batch[point] : 0; }
};

// Checked as far as the host can. Systems that share a box share a *space*.
struct question {
    point_set targets, queries; // alike, unless there are two sets
    bool two_sets, half, strict, exclude_coincident;
    nearcell_sort sort;
    int32_t last_system, spaces;
    double radius;
    ncell_box box;
    const void *device_radius, *device_boxes; // if not NULL, in place of those two
    const bool *periodic;

    bool is_float() const { return queries.points.precision == NEARCELL_FLOAT; }
    NCELL_BOTH bool has_boxes() const { return device_boxes || box.periods; }
    NCELL_DEVICE int32_t space_of(int32_t system) const { return spaces > 1 ? system : 0; }

    // Of the device's boxes.
    NCELL_DEVICE bool is_periodic(int64_t space, int axis) const {
        const int dim = queries.points.dim;
        return axis < dim && (!periodic || periodic[space * dim + axis]);
    }

    // Zero for an open axis.
    template <class Real> NCELL_DEVICE vector<Real> cell_vector(int64_t space, int axis) const {
        const int dim = queries.points.dim;
        const auto on = [&](int b) {
            return !device_boxes ? (Real)box.given[axis][b]
                   : b < dim && is_periodic(space, axis)
                       ? ((const Real *)device_boxes)[(space * dim + axis) * dim + b]
                       : 0;
        };
        return {on(0), on(1), on(2)};
    }
};

// What can only be found wrong on the device. Of several, the last kind is reported, and of one
// kind the lowest number.
enum fault_kind { CRAMPED = 1, BAD_QUERY, BAD_POINT, BAD_BOX, BAD_RADIUS };

struct fault {
    uint64_t bits; // 0 if there is none

    // Of a point: 3 * axis, plus 0 for NaN, 1 for infinity and 2 for its negative. Or else these:
    enum { BAD_SYSTEM = 9, TOO_FAR };

    NCELL_DEVICE void raise(fault_kind kind, int64_t number, int detail) {
        const uint64_t own =
            (uint64_t)kind << 40 | (uint64_t)(INT32_MAX - number) << 8 | (uint64_t)detail;
        if (own > bits) {
            atomic_max(&bits, own);
        }
    }
    fault_kind kind() const { return (fault_kind)(bits >> 40); }
    int32_t number() const { return INT32_MAX - (int32_t)(uint32_t)(bits >> 8); }
    int detail() const { return (int)(bits & 255); }
};

// check.cu
nearcell_status pose(queue &q, const nearcell_cuda_question *given, question *posed,
                     nearcell_error *error);
nearcell_status check_array(queue &q, const void *array, size_t item, const char *name,
                            nearcell_error *error);
nearcell_status explain(const question &asked, fault found, nearcell_error *error);

// measure.cu
void measure(queue &q, const question &asked, const nearcell_csr &csr, int64_t total,
             int32_t *rows);

} // namespace ncell

#endif
