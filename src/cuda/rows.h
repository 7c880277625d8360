// Where a search's rows go.
#ifndef NCELL_CUDA_ROWS_H
#define NCELL_CUDA_ROWS_H

#include "cuda/index.h"

namespace ncell {

// Compressed rows if there are offsets, and otherwise padded ones.
struct output {
    int32_t *ids;
    void *distances; // these three may be NULL
    int32_t *shifts;
    bool *mask;
    const int64_t *offsets;
    int32_t width;        // or for compressed rows, a length that most do not pass
    bool spare_distances; // nobody asked for them, and they are only there to sort long rows by
    nearcell_cuda_needs needs;
};

// rows.cu. `lengths` may be NULL, or else gets each row's and then a 0.
template <class Real>
void count_rows(queue &q, const index<Real> &built, int64_t *lengths,
                const nearcell_cuda_needs &needs);
template <class Real>
void write_rows(queue &q, const question &asked, const index<Real> &built, const output &out);

} // namespace ncell

#endif
