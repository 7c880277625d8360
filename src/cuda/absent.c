// What stands for the GPU in a build without CUDA.
#include "base/status.h"
#include "heat/solver/engine.h"
#include "nearcell/cuda.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static nearcell_status refuse(nearcell_error *error) {
    return NCELL_FAIL(error, NEARCELL_DEVICE_ERROR,
                      "this nearcell was built without CUDA; build it with -DNEARCELL_CUDA=ON");
}

nearcell_status nearcell_cuda_create(int device, nearcell_cuda **cuda, nearcell_error *error) {
    if (cuda) {
        *cuda = nullptr;
    }
    return refuse(error);
}

void nearcell_cuda_destroy(nearcell_cuda *cuda) {}

nearcell_status nearcell_cuda_count(nearcell_cuda *cuda, const nearcell_cuda_question *question,
                                    int64_t *offsets, int64_t *total, nearcell_error *error) {
    return refuse(error);
}

nearcell_status nearcell_cuda_fill(nearcell_cuda *cuda, const nearcell_csr *csr,
                                   nearcell_error *error) {
    return refuse(error);
}

nearcell_status nearcell_cuda_measure(nearcell_cuda *cuda, const nearcell_cuda_question *question,
                                      const nearcell_csr *csr, int64_t total, int32_t *rows,
                                      nearcell_error *error) {
    return refuse(error);
}

nearcell_status nearcell_cuda_padded(nearcell_cuda *cuda, const nearcell_cuda_question *question,
                                     const nearcell_padded *rows, const nearcell_cuda_needs *needs,
                                     nearcell_error *error) {
    return refuse(error);
}

nearcell_status nearcell_cuda_wait(nearcell_cuda *cuda, nearcell_error *error) {
    return refuse(error);
}

nearcell_status ncell_choose_gpu(ncell_engine *engine, nearcell_error *error) {
    return refuse(error);
}

// NOLINTEND(misc-unused-parameters)
