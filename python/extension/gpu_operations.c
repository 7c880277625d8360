// Each operation's arrays are in the order that nearcell/_fixed.py or _gpu_list.py gives them.
#include "gpu.h"
#include "question.h"

#include <stdio.h>

typedef struct job {
    gpu_operation *g;
    nearcell_cuda *cuda;
    gpu_question q;
    const array *out;
    nearcell_error *error;
} job;

static nearcell_status refuse(nearcell_error *error, const char *message) {
    snprintf(error->message, sizeof error->message, "%s", message);
    return NEARCELL_BAD_ARGUMENT;
}

static nearcell_status search_padded(job *j) {
    nearcell_padded rows = padded_of(j->out);
    rows.shifts = j->out[3].data;
    const nearcell_cuda_needs needs = {.overflow = j->out[2].data};
    return nearcell_cuda_padded(j->cuda, &j->q.asked, &rows, &needs, j->error);
}

static nearcell_status count_offsets(job *j) {
    return nearcell_cuda_count(j->cuda, &j->q.asked, j->out[0].data, &(int64_t){}, j->error);
}

static nearcell_status search_list(job *j) {
    int64_t total = 0;
    const nearcell_status status =
        nearcell_cuda_count(j->cuda, &j->q.asked, j->out[0].data, &total, j->error);
    if (status != NEARCELL_OK) {
        return status;
    }
    if ((j->g->make_room && !j->g->make_room(j->g, total)) || j->out[1].shape[0] != total) {
        return refuse(j->error, "the list does not have the size that was counted");
    }
    const nearcell_csr csr = {j->out[0].data, j->out[1].data, .shifts = j->out[2].data};
    return nearcell_cuda_fill(j->cuda, &csr, j->error);
}

// The list's offsets, indices and any shifts follow the question.
static nearcell_status measure_into(job *j, void *distances, void *vectors, int32_t *rows) {
    const array *list = j->q.rest;
    const nearcell_csr csr = {list[0].data, list[1].data, distances, vectors, list[2].data};
    return nearcell_cuda_measure(j->cuda, &j->q.asked, &csr, list[1].shape[0], rows, j->error);
}

static nearcell_status distances(job *j) {
    return measure_into(j, j->out[0].data, nullptr, nullptr);
}
static nearcell_status vectors(job *j) { return measure_into(j, nullptr, j->out[0].data, nullptr); }
static nearcell_status number_rows(job *j) {
    return measure_into(j, nullptr, nullptr, j->out[0].data);
}

static const struct entry {
    const char *name;
    nearcell_status (*run)(job *);
} entries[] = {{"search_padded", search_padded},
               {"count_offsets", count_offsets},
               {"search_list", search_list},
               {"distances", distances},
               {"vectors", vectors},
               {"number_rows", number_rows}};

static nearcell_status run_entry(const struct entry *entry, gpu_operation *g) {
    job j = {g, .out = g->op.outputs, .error = g->op.error};
    if (!pose_for_gpu(&g->op, &j.q)) {
        return refuse(j.error, "the GPU cannot search with per-point radii, a rule or types");
    }
    j.q.asked.stream = g->stream;
    gpu_spare *spare = nullptr;
    nearcell_status status = take_gpu(g->device, g->stream, &spare, j.error);
    if (status == NEARCELL_OK) {
        j.cuda = spare->cuda;
        status = entry->run(&j);
        return_gpu(spare);
    }
    return status;
}

nearcell_status run_gpu_operation(const char *name, size_t name_length, gpu_operation *g) {
    for (size_t k = 0; k < sizeof entries / sizeof *entries; k++) {
        if (is_named(entries[k].name, name, name_length)) {
            return run_entry(&entries[k], g);
        }
    }
    snprintf(g->op.error->message, sizeof g->op.error->message,
             "nearcell has no GPU code for \"%.*s\": of nearcell.jax, only padded_radius runs "
             "there. Put the arrays on the CPU, with jax.device_put or jax.default_device",
             (int)name_length, name);
    return NEARCELL_BAD_ARGUMENT;
}
