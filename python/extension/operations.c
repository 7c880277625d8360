// Each operation's arrays and settings are in the order that nearcell/_fixed.py gives them.
#include "question.h"

#include <stdio.h>
#include <string.h>

// Python puts this in place of an integer that does not fit.
#define TOO_WIDE INT32_MIN

static int64_t integer_at(array a, int64_t k) {
    return a.item_size == sizeof(int32_t) ? ((const int32_t *)a.data)[k]
                                          : ((const int64_t *)a.data)[k];
}

// The numbers are the origin and then the cell size.
static nearcell_grid grid_of(array numbers, const int64_t dims[3]) {
    return (nearcell_grid){{real_at(numbers, 0), real_at(numbers, 1), real_at(numbers, 2)},
                           real_at(numbers, 3),
                           {dims[0], dims[1], dims[2]}};
}

static nearcell_status check_bits(const operation *op, const char *what, int64_t row, int64_t value,
                                  int64_t bits) {
    if (value < 0 || (uint64_t)value >> bits) {
        snprintf(op->error->message, sizeof op->error->message,
                 "%s %lld is negative, or has more than %d bits", what, (long long)row, (int)bits);
        return NEARCELL_BAD_DATA;
    }
    return NEARCELL_OK;
}

static nearcell_status morton_encode(const operation *op) {
    const array codes = op->outputs[0];
    for (int64_t k = 0; k < codes.shape[0]; k++) {
        const int32_t *xyz = (const int32_t *)op->inputs[0].data + 3 * k;
        if (check_bits(op, "a coordinate of point", k, xyz[0] | xyz[1] | xyz[2], op->settings[0])) {
            return NEARCELL_BAD_DATA;
        }
        const uint64_t code =
            nearcell_morton_encode((uint32_t)xyz[0], (uint32_t)xyz[1], (uint32_t)xyz[2]);
        if (codes.item_size == sizeof(int32_t)) {
            ((int32_t *)codes.data)[k] = (int32_t)code;
        } else {
            ((int64_t *)codes.data)[k] = (int64_t)code;
        }
    }
    return NEARCELL_OK;
}

static nearcell_status morton_decode(const operation *op) {
    for (int64_t k = 0; k < op->inputs[0].shape[0]; k++) {
        const int64_t code = integer_at(op->inputs[0], k);
        if (check_bits(op, "code", k, code, 3 * op->settings[0])) {
            return NEARCELL_BAD_DATA;
        }
        uint32_t xyz[3];
        nearcell_morton_decode((uint64_t)code, xyz);
        for (int axis = 0; axis < 3; axis++) {
            ((int32_t *)op->outputs[axis].data)[k] = (int32_t)xyz[axis];
        }
    }
    return NEARCELL_OK;
}

static nearcell_status assign_to_bins(const operation *op) {
    const nearcell_points points = points_of(op->inputs[0]);
    const array numbers = op->inputs[1];
    const nearcell_cube cube = {{real_at(numbers, 0), real_at(numbers, 1), real_at(numbers, 2)},
                                real_at(numbers, 3),
                                (int32_t)op->settings[0]};
    return nearcell_assign_particles_to_bins(&points, &cube, op->outputs[0].data, op->error);
}

static nearcell_status assign_to_cells(const operation *op) {
    const nearcell_points points = points_of(op->inputs[0]);
    const nearcell_grid grid = grid_of(op->inputs[1], op->settings);
    return nearcell_assign_to_cells_linear(&points, &grid, op->outputs[0].data, op->error);
}

static nearcell_status fill_bins(const operation *op) {
    const int32_t *ids = op->inputs[0].data;
    for (int64_t k = 0; k < op->inputs[0].shape[0]; k++) {
        if (ids[k] == TOO_WIDE) {
            snprintf(op->error->message, sizeof op->error->message,
                     "particle_ids[%lld] does not fit 32 bits", (long long)k);
            return NEARCELL_BAD_DATA;
        }
    }
    const nearcell_padded bins = padded_of(op->outputs);
    int64_t fullest = 0;
    const nearcell_status status =
        nearcell_fill_bins(ids, op->inputs[1].data, op->inputs[0].shape[0],
                           (int32_t)op->settings[0], &bins, &fullest, op->error);
    *(bool *)op->outputs[2].data = fullest > bins.width;
    return status;
}

static nearcell_status gather_candidates(const operation *op) {
    const int64_t *s = op->settings;
    const nearcell_padded bins = padded_of(op->inputs + 1);
    const nearcell_padded candidates = padded_of(op->outputs);
    const nearcell_gather gather = {&bins,
                                    op->inputs[3].data,
                                    (int32_t)s[0],
                                    {(int32_t)s[1], s[2], s[3]},
                                    s[4],
                                    {(int32_t)s[5], s[6], s[7]},
                                    0,
                                    op->progress};
    nearcell_points points = points_of(op->inputs[0]);
    points.count = candidates.rows; // without the sentinel's row
    return nearcell_gather_candidates(&points, &gather, &candidates, op->error);
}

static nearcell_pair_query query_of(const operation *op) {
    return (nearcell_pair_query){real_at(op->inputs[1], 4), grid_of(op->inputs[1], op->settings),
                                 op->settings[3], 0, op->progress};
}

static nearcell_status gather_pairs(const operation *op, nearcell_search *search) {
    const nearcell_points points = points_of(op->inputs[0]);
    const nearcell_pair_query query = query_of(op);
    const nearcell_padded rows = padded_of(op->outputs);
    nearcell_needs needs;
    const nearcell_status status =
        nearcell_gather_pairs_within_radius(search, &points, &query, &rows, &needs, op->error);
    *(bool *)op->outputs[2].data = needs.overflow;
    return status;
}

static nearcell_status search_padded(question *q, void *search) {
    const array *out = q->op->outputs;
    nearcell_padded rows = padded_of(out);
    rows.shifts = out[3].data;
    rows.unsorted = true;
    int64_t longest = 0;
    const nearcell_status status =
        nearcell_search_padded(search, &q->points, &q->options, &rows, &longest, q->op->error);
    *(bool *)out[2].data = longest > rows.width;
    return status;
}

static nearcell_status nearest(question *q, void *search) {
    const array *out = q->op->outputs;
    const nearcell_padded rows = {out[0].data,     nullptr,     out[0].shape[0],
                                  out[0].shape[1], out[1].data, out[2].data};
    return nearcell_search_padded(search, &q->points, &q->options, &rows, &(int64_t){},
                                  q->op->error);
}

static nearcell_status count(question *q, void *search) {
    return nearcell_search_count(search, &q->points, &q->options, q->op->outputs[0].data, nullptr,
                                 q->op->error);
}

static nearcell_status number_rows(const operation *op) {
    return nearcell_csr_rows(op->inputs[0].data, op->inputs[0].shape[0] - 1, (int)op->settings[0],
                             op->outputs[0].data, op->error);
}

static nearcell_status audit(const operation *op, nearcell_search *search) {
    const nearcell_points points = points_of(op->inputs[0]);
    nearcell_pair_query query = query_of(op);
    query.threads = (int)op->settings[5];
    const nearcell_padded rows = padded_of(op->inputs + 2);
    nearcell_audit_report r;
    const nearcell_status status =
        nearcell_audit(search, &points, &query, op->settings[4], &rows, &r, op->error);
    const int64_t counts[] = {r.entries,          r.missing,
                              r.false_positives,  r.duplicates,
                              r.asymmetric_pairs, r.pairs_on_cutoff,
                              r.coincident_pairs, r.overfull_rows,
                              r.needs.width,      r.needs.cell_capacity};
    *(double *)op->outputs[0].data = r.recall;
    *(bool *)op->outputs[1].data = r.needs.overflow;
    memcpy(op->outputs[2].data, counts, sizeof counts);
    return status;
}

static const struct entry {
    const char *name;
    nearcell_status (*plain)(const operation *);
    nearcell_status (*searching)(const operation *, nearcell_search *);
    answerer *answer; // its context is a search
} entries[] = {
    {"morton_encode", morton_encode, nullptr},   {"morton_decode", morton_decode, nullptr},
    {"assign_to_bins", assign_to_bins, nullptr}, {"assign_to_cells", assign_to_cells, nullptr},
    {"fill_bins", fill_bins, nullptr},           {"gather_candidates", gather_candidates, nullptr},
    {"gather_pairs", nullptr, gather_pairs},     {"search_padded", nullptr, nullptr, search_padded},
    {"nearest", nullptr, nullptr, nearest},      {"count", nullptr, nullptr, count},
    {"number_rows", number_rows, nullptr},       {"audit", nullptr, audit}};

static nearcell_status run_entry(const struct entry *entry, const operation *op) {
    if (entry->plain) {
        return entry->plain(op);
    }
    nearcell_search *search = nullptr;
    nearcell_status status = take_search(&search, op->error);
    if (status == NEARCELL_OK) {
        status = entry->answer ? ask(op, entry->answer, search) : entry->searching(op, search);
        int64_t points = 0; // of either set
        for (int k = 0; k < MOST_ARRAYS; k++) {
            points = op->inputs[k].shape[0] > points ? op->inputs[k].shape[0] : points;
        }
        return_search(search, points, op->outputs[0].shape[0] * op->outputs[0].shape[1]);
    }
    return status;
}

nearcell_status run_operation(const char *name, size_t name_length, const operation *op) {
    for (size_t k = 0; k < sizeof entries / sizeof *entries; k++) {
        if (is_named(entries[k].name, name, name_length)) {
            return run_entry(&entries[k], op);
        }
    }
    snprintf(op->error->message, sizeof op->error->message, "there is no such operation");
    return NEARCELL_BAD_ARGUMENT;
}
