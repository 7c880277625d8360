// The idle GPU handles. A handle's calls run one after another, so a few streams each get their
// own. None is destroyed unasked, as that would break a CUDA graph that is being captured.
#include "gpu.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

constexpr int MOST_STREAMS = 4; // of one device; the rest share their handles

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gpu_spare *idle; // the latest first

// The stream's own, or else the oldest if there are enough, or else NULL.
static gpu_spare *take_idle(int device, const void *stream) {
    pthread_mutex_lock(&lock);
    gpu_spare **chosen = nullptr;
    int seen = 0;
    for (gpu_spare **at = &idle; *at; at = &(*at)->next) {
        if ((*at)->device == device && ((*at)->stream == stream || ++seen >= MOST_STREAMS)) {
            chosen = at;
            if ((*at)->stream == stream) {
                break;
            }
        }
    }
    gpu_spare *spare = chosen ? *chosen : nullptr;
    if (spare) {
        *chosen = spare->next;
    }
    pthread_mutex_unlock(&lock);
    return spare;
}

nearcell_status take_gpu(int device, void *stream, gpu_spare **spare, nearcell_error *error) {
    *spare = take_idle(device, stream);
    if (*spare) {
        (*spare)->stream = stream;
        return NEARCELL_OK;
    }
    nearcell_cuda *cuda = nullptr;
    const nearcell_status status = nearcell_cuda_create(device, &cuda, error);
    if (status != NEARCELL_OK) {
        return status;
    }
    *spare = malloc(sizeof **spare);
    if (!*spare) {
        nearcell_cuda_destroy(cuda);
        snprintf(error->message, sizeof error->message, "out of memory for a GPU handle");
        return NEARCELL_OUT_OF_MEMORY;
    }
    **spare = (gpu_spare){cuda, device, stream};
    return NEARCELL_OK;
}

void return_gpu(gpu_spare *spare) {
    pthread_mutex_lock(&lock);
    spare->next = idle;
    idle = spare;
    pthread_mutex_unlock(&lock);
}

void destroy_idle_gpus() {
    pthread_mutex_lock(&lock);
    gpu_spare *spare = idle;
    idle = nullptr;
    pthread_mutex_unlock(&lock);
    while (spare) {
        gpu_spare *next = spare->next;
        nearcell_cuda_destroy(spare->cuda);
        free(spare);
        spare = next;
    }
}
