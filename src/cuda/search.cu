// The public calls of the search, and the memory that they keep.
#include "cuda/rows.h"

#include <new>

extern "C" {
#include "grid/cells.h"
}

using namespace ncell;

namespace {

// Device memory that grows, and forgets its contents when it does.
struct buffer {
    char *data = nullptr;
    size_t capacity = 0;

    char *reserve(queue &q, size_t bytes) {
        if (bytes > capacity) {
            release(q);
            // The spare eighth keeps a system that grows by a point at a time from coming here.
            data = (char *)q.allocate(bytes + bytes / 8);
            capacity = data ? bytes + bytes / 8 : 0;
        }
        return data;
    }

    void release(queue &q) {
        q.release(data);
        *this = {};
    }
};

// A search keeps its index, and the distances that long rows are sorted by.
struct workspace {
    buffer index, distances;

    void release(queue &q) {
        index.release(q);
        distances.release(q);
    }
};

} // namespace

struct nearcell_cuda {
    int device;
    workspace memory;
    event done; // with that memory

    // The last search that ran.
    enum { NOTHING, PADDED, COUNTED } last;
    question asked;
    void *stream;
    int64_t total;
};

namespace {

// One call's turn with a handle's memory, after the call before it, whatever their streams.
struct turn : queue {
    nearcell_cuda &cuda;

    turn(nearcell_cuda &handle, void *on) : queue(handle.device, on), cuda(handle) {
        follow(cuda.done);
    }
    ~turn() { mark(cuda.done); }
};

template <class Work> void in_precision(const question &asked, Work work) {
    asked.is_float() ? work(float{}) : work(double{});
}

// The same question gets the same layout, so this also finds an index that is already built.
template <class Real> plan<Real> plan_in(queue &q, const question &asked, buffer &memory) {
    carver sizes;
    lay_out<Real>(q, asked, sizes);
    carver arrays = {memory.reserve(q, sizes.used)};
    return lay_out<Real>(q, asked, arrays);
}

template <class Real>
void write(queue &q, const question &asked, const ncell::index<Real> &built, output out,
           int64_t entries, buffer &spare) {
    out.spare_distances = asked.sort == NEARCELL_SORT_DISTANCE && !out.distances;
    if (out.spare_distances) {
        out.distances = spare.reserve(q, (size_t)(entries + 1) * sizeof(Real));
    }
    write_rows(q, asked, built, out);
}

void write_padded(queue &q, const question &asked, const nearcell_padded &rows,
                  const nearcell_cuda_needs &needs, workspace &memory) {
    in_precision(asked, [&](auto real) {
        const auto p = plan_in<decltype(real)>(q, asked, memory.index);
        const output out = {rows.ids, rows.distances,      rows.shifts, rows.mask,
                            nullptr,  (int32_t)rows.width, false,       needs};
        build(q, asked, p, needs);
        rows.width ? write(q, asked, p.built, out, rows.rows * rows.width, memory.distances)
                   : count_rows(q, p.built, nullptr, needs);
    });
}

// Waits for the stream.
nearcell_status read_fault(turn &t, nearcell_error *error) {
    fault found = {};
    t.copy(&found, t.cuda.memory.index.data + offsetof(common, found), sizeof found);
    t.wait();
    NCELL_TRY(t.status(error));
    return explain(t.cuda.asked, found, error);
}

struct named_array {
    const void *data;
    size_t item;
    const char *name;
};

nearcell_status check_arrays(queue &q, std::initializer_list<named_array> arrays,
                             nearcell_error *error) {
    for (const named_array &array : arrays) {
        NCELL_TRY(check_array(q, array.data, array.item, array.name, error));
    }
    return NEARCELL_OK;
}

nearcell_status check_csr(queue &q, const question &asked, const nearcell_csr &csr,
                          nearcell_error *error) {
    const size_t real = ncell_real_size(asked.queries.points.precision);
    if (!csr.offsets || !csr.indices) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "csr.offsets or csr.indices is NULL");
    }
    return check_arrays(q,
                        {{csr.offsets, 8, "the offsets"},
                         {csr.indices, 4, "the indices"},
                         {csr.distances, real, "the distances"},
                         {csr.vectors, real, "the vectors"},
                         {csr.shifts, 4, "the shifts"}},
                        error);
}

nearcell_status refuse_capture(queue &q, nearcell_error *error) {
    return q.is_captured() ? NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                                        "compressed rows wait for their total, so they cannot be "
                                        "captured in a CUDA graph; use padded rows")
                           : q.status(error);
}

} // namespace

nearcell_status nearcell_cuda_create(int device, nearcell_cuda **cuda, nearcell_error *error) {
    if (!cuda) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "cuda is NULL");
    }
    *cuda = nullptr;
    NCELL_TRY(queue(device, nullptr).status(error));
    *cuda = new (std::nothrow) nearcell_cuda{device};
    return *cuda ? NEARCELL_OK
                 : NCELL_FAIL(error, NEARCELL_OUT_OF_MEMORY, "out of memory for a GPU handle");
}

void nearcell_cuda_destroy(nearcell_cuda *cuda) {
    if (cuda) {
        queue q(cuda->device, nullptr);
        q.follow(cuda->done);
        cuda->memory.release(q);
        q.release(cuda->done);
        delete cuda;
    }
}

nearcell_status nearcell_cuda_count(nearcell_cuda *cuda, const nearcell_cuda_question *question,
                                    int64_t *offsets, int64_t *total, nearcell_error *error) {
    if (!cuda || !question || !offsets || !total) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "cuda, question, offsets or total is NULL");
    }
    *total = 0;
    cuda->last = cuda->NOTHING;
    {
        queue q(cuda->device, question->stream);
        NCELL_TRY(refuse_capture(q, error));
        NCELL_TRY(pose(q, question, &cuda->asked, error));
        NCELL_TRY(check_array(q, offsets, sizeof *offsets, "the offsets", error));
    }
    turn t(*cuda, question->stream);
    const int64_t rows = question->points.count;
    in_precision(cuda->asked, [&](auto real) {
        const auto p = plan_in<decltype(real)>(t, cuda->asked, cuda->memory.index);
        build(t, cuda->asked, p, {});
        count_rows(t, p.built, offsets, {});
        t.sum_exclusive(p.work.scratch, p.work.scratch_bytes, offsets, rows + 1);
    });
    t.copy(&cuda->total, offsets + rows, sizeof cuda->total);
    NCELL_TRY(read_fault(t, error));
    cuda->last = cuda->COUNTED;
    cuda->stream = question->stream;
    *total = cuda->total;
    return NEARCELL_OK;
}

nearcell_status nearcell_cuda_fill(nearcell_cuda *cuda, const nearcell_csr *csr,
                                   nearcell_error *error) {
    if (!cuda || !csr || cuda->last != cuda->COUNTED || csr->vectors) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "nearcell_cuda_fill needs a handle that has just counted, and a csr with "
                          "no vectors; nearcell_cuda_measure gives those");
    }
    if (!cuda->total) {
        return NEARCELL_OK;
    }
    turn t(*cuda, cuda->stream);
    const question &asked = cuda->asked;
    NCELL_TRY(check_csr(t, asked, *csr, error));
    const double mean = (double)cuda->total / (double)asked.queries.points.count;
    const output out = {csr->indices, csr->distances, csr->shifts,
                        nullptr,      csr->offsets,   (int32_t)least(mean + 3 * sqrt(mean), 1e9)};
    in_precision(asked, [&](auto real) {
        const auto p = plan_in<decltype(real)>(t, asked, cuda->memory.index);
        write(t, asked, p.built, out, cuda->total, cuda->memory.distances);
    });
    return t.status(error);
}

nearcell_status nearcell_cuda_measure(nearcell_cuda *cuda, const nearcell_cuda_question *question,
                                      const nearcell_csr *csr, int64_t total, int32_t *rows,
                                      nearcell_error *error) {
    if (!cuda || !question || !csr || total < 0 || (total && !question->points.count)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "cuda, question or csr is NULL, or the total is impossible");
    }
    queue q(cuda->device, question->stream);
    ncell::question asked;
    NCELL_TRY(pose(q, question, &asked, error));
    if (!total) {
        return NEARCELL_OK;
    }
    if (asked.has_boxes() && !csr->shifts && (csr->distances || csr->vectors)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "in a box, measuring on the GPU needs the list's shifts");
    }
    NCELL_TRY(check_csr(q, asked, *csr, error));
    NCELL_TRY(check_array(q, rows, sizeof *rows, "the rows", error));
    measure(q, asked, *csr, total, rows);
    return q.status(error);
}

nearcell_status nearcell_cuda_padded(nearcell_cuda *cuda, const nearcell_cuda_question *question,
                                     const nearcell_padded *rows, const nearcell_cuda_needs *needs,
                                     nearcell_error *error) {
    if (!cuda || !question || !rows || !needs) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "cuda, question, rows or needs is NULL");
    }
    cuda->last = cuda->NOTHING;
    queue q(cuda->device, question->stream);
    NCELL_TRY(pose(q, question, &cuda->asked, error));
    NCELL_TRY(ncell_check_padded(rows, question->points.count, false, "rows", error));
    if (rows->width && !needs->overflow && !needs->longest) {
        return NCELL_FAIL(
            error, NEARCELL_BAD_ARGUMENT,
            "give needs.overflow or needs.longest, or a row could be cut short in silence");
    }
    const size_t real = ncell_real_size(question->points.precision);
    const nearcell_padded used = rows->rows && rows->width ? *rows : nearcell_padded{};
    NCELL_TRY(check_arrays(q,
                           {{used.ids, 4, "the ids"},
                            {used.mask, 1, "the mask"},
                            {used.distances, real, "the distances"},
                            {used.shifts, 4, "the shifts"},
                            {rows->rows ? needs->counts : nullptr, 4, "needs.counts"},
                            {needs->longest, 4, "needs.longest"},
                            {needs->overflow, 1, "needs.overflow"}},
                           error));
    // A graph may outlive the handle, or run beside it, so it gets memory of its own.
    if (q.is_captured()) {
        workspace own;
        write_padded(q, cuda->asked, used, *needs, own);
        own.release(q);
        return q.status(error);
    }
    turn t(*cuda, question->stream);
    write_padded(t, cuda->asked, used, *needs, cuda->memory);
    cuda->last = t.ok() ? cuda->PADDED : cuda->NOTHING;
    return t.status(error);
}

nearcell_status nearcell_cuda_wait(nearcell_cuda *cuda, nearcell_error *error) {
    if (!cuda) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "cuda is NULL");
    }
    if (cuda->last == cuda->NOTHING) {
        return NEARCELL_OK;
    }
    turn t(*cuda, queue::aside());
    return read_fault(t, error);
}
