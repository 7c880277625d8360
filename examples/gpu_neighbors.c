// Finds the neighbours of points that are on a GPU, as compressed rows that stay there.
#include <cuda_runtime_api.h>
#include <nearcell/cuda.h>
#include <stdio.h>

int main(void) {
    const float xyz[] = {0, 0, 0, 0.25F, 0, 0, 0, 0.375F, 0, 2, 2, 2};
    float *positions = NULL;
    nearcell_csr csr = {NULL};
    cudaMalloc((void **)&positions, sizeof xyz);
    cudaMalloc((void **)&csr.offsets, 5 * sizeof *csr.offsets);
    cudaMemcpy(positions, xyz, sizeof xyz, cudaMemcpyHostToDevice);

    const nearcell_cuda_question question = {nearcell_points_float(positions, 4, 3),
                                             NEARCELL_OPTIONS(0.5), .stream = NULL};
    nearcell_cuda *cuda = NULL;
    nearcell_error error;
    int64_t total = 0;
    nearcell_status status = nearcell_cuda_create(0, &cuda, &error);
    if (!status && !(status = nearcell_cuda_count(cuda, &question, csr.offsets, &total, &error))) {
        cudaMalloc((void **)&csr.indices, (size_t)total * sizeof *csr.indices);
        status = nearcell_cuda_fill(cuda, &csr, &error);
    }
    // Kernels on the same stream may now read the rows.
    status ? puts(error.message) : printf("%lld entries\n", (long long)total);

    nearcell_cuda_destroy(cuda);
    cudaFree(csr.indices);
    cudaFree(csr.offsets);
    cudaFree(positions);
    return status != NEARCELL_OK;
}
