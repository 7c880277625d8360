#include "question.h"

#include <stdio.h>
#include <stdlib.h>

// Only those that are given are passed, and the first setting has a bit for each.
enum { POINTS, RADIUS, BOXES, PERIODIC, CUTOFFS, LABELS, TARGETS = LABELS + 3, TARGET_LABELS };
enum { GIVEN, HALF, EXCLUDE_COINCIDENT, STRICT, SORT, THREADS, RULE, NEAREST, SYSTEMS };
enum { AS_LABELLED, BOX_EACH, ONE_SPARE }; // how many systems there are

static nearcell_labels labels_of(const array *arrays) {
    return (nearcell_labels){arrays[0].data, arrays[1].data, arrays[2].data};
}

// A system costs memory even if empty, so one far beyond the points' number is left out of range.
static int32_t count_systems(array batch, array target_batch, bool spare) {
    const array both[] = {batch, target_batch};
    int64_t last = 0;
    for (int set = 0; set < 2; set++) {
        const int32_t *systems = both[set].data;
        for (int64_t k = 0; k < both[set].shape[0]; k++) {
            last = systems[k] > last ? systems[k] : last;
        }
    }
    const int64_t most = batch.shape[0] + target_batch.shape[0] + (1 << 16);
    last = last < most ? last + spare : most;
    return last < INT32_MAX ? (int32_t)last + 1 : INT32_MAX;
}

// An array has a row for each system or one for all, and likewise a column for each axis.
static int64_t place_in(array a, int64_t system, int column) {
    return (a.shape[0] > 1 ? system * a.shape[1] : 0) + (a.shape[1] > 1 ? column : 0);
}

static nearcell_box box_of(array boxes, array periodic, int64_t system, int dim) {
    nearcell_box box = {};
    const bool matrix = boxes.shape[1] == (int64_t)dim * dim;
    for (int a = 0; a < dim; a++) {
        box.periodic[a] =
            !periodic.data || ((const uint8_t *)periodic.data)[place_in(periodic, system, a)];
        for (int b = matrix ? 0 : a; b < (matrix ? dim : a + 1); b++) {
            box.vectors[a][b] = real_at(boxes, place_in(boxes, system, matrix ? a * dim + b : a));
        }
    }
    return box;
}

static nearcell_status answer_with_tables(question *q, const array *a, answerer *answer,
                                          void *context) {
    nearcell_error *error = q->op->error;
    nearcell_options *o = &q->options;
    const int64_t box_count = a[BOXES].data ? o->systems : 0;
    const int64_t cutoff_count = a[CUTOFFS].shape[0] * a[CUTOFFS].shape[1];
    if (!box_count && !cutoff_count) {
        return answer(q, context);
    }
    nearcell_box *boxes =
        malloc((size_t)box_count * sizeof *boxes + (size_t)cutoff_count * sizeof(double));
    if (!boxes) {
        snprintf(error->message, sizeof error->message, "out of memory for boxes or cutoffs");
        return NEARCELL_OUT_OF_MEMORY;
    }
    for (int64_t k = 0; k < box_count; k++) {
        boxes[k] = box_of(a[BOXES], a[PERIODIC], k, q->points.dim);
    }
    double *cutoffs = (double *)(boxes + box_count);
    for (int64_t k = 0; k < cutoff_count; k++) {
        cutoffs[k] = real_at(a[CUTOFFS], k);
    }
    o->boxes = box_count ? boxes : nullptr;
    o->cutoffs = cutoff_count ? cutoffs : nullptr;
    o->type_count = (int32_t)a[CUTOFFS].shape[0];
    const nearcell_status status = answer(q, context);
    free(boxes);
    return status;
}

// Puts each array that is given in its place. Returns the inputs that follow those.
static const array *spread(const operation *op, array a[MOST_ARRAYS]) {
    const array *next = op->inputs;
    for (int k = 0; k < MOST_ARRAYS; k++) {
        a[k] = op->settings[GIVEN] >> k & 1 ? *next++ : (array){};
    }
    return next;
}

// All but the systems and the tables.
static nearcell_options options_of(const operation *op, const array *a,
                                   const nearcell_points *targets) {
    const int64_t *s = op->settings;
    const bool known = a[RADIUS].data && !a[RADIUS].on_gpu;
    return (nearcell_options){.radius = known ? real_at(a[RADIUS], 0) : 0,
                              .half = s[HALF],
                              .strict = s[STRICT],
                              .exclude_coincident = s[EXCLUDE_COINCIDENT],
                              .sort = (nearcell_sort)s[SORT],
                              .threads = (int)s[THREADS],
                              .progress = op->progress,
                              .nearest = (int32_t)s[NEAREST],
                              .labels = labels_of(a + LABELS),
                              .rule = (nearcell_rule)s[RULE],
                              .targets = s[GIVEN] >> TARGETS & 1 ? targets : nullptr,
                              .target_labels = labels_of(a + TARGET_LABELS),
                              .index = op->index};
}

nearcell_status ask(const operation *op, answerer *answer, void *context) {
    const int64_t *s = op->settings;
    array a[MOST_ARRAYS];
    spread(op, a);
    const int64_t rows =
        a[BOXES].shape[0] > a[PERIODIC].shape[0] ? a[BOXES].shape[0] : a[PERIODIC].shape[0];
    const nearcell_points targets = points_of(a[TARGETS]);
    question q = {points_of(a[POINTS]), options_of(op, a, &targets), op};
    q.options.systems = s[SYSTEMS] == BOX_EACH
                            ? (int32_t)rows
                            : count_systems(a[LABELS], a[TARGET_LABELS], s[SYSTEMS] == ONE_SPARE);
    return answer_with_tables(&q, a, answer, context);
}

bool pose_for_gpu(const operation *op, gpu_question *q) {
    const int64_t supported = 1 << POINTS | 1 << RADIUS | 1 << BOXES | 1 << PERIODIC | 1 << LABELS |
                              1 << TARGETS | 1 << TARGET_LABELS;
    array a[MOST_ARRAYS];
    q->rest = spread(op, a);
    q->targets = points_of(a[TARGETS]);
    q->asked = (nearcell_cuda_question){points_of(a[POINTS]), options_of(op, a, &q->targets)};
    q->asked.options.systems = op->settings[SYSTEMS] == BOX_EACH ? (int32_t)a[BOXES].shape[0] : 0;
    q->asked.radius = a[RADIUS].on_gpu ? a[RADIUS].data : nullptr;
    if (a[BOXES].on_gpu) {
        q->asked.boxes = a[BOXES].data;
        q->asked.periodic = a[PERIODIC].data;
    } else if (a[BOXES].data) {
        q->box = box_of(a[BOXES], a[PERIODIC], 0, q->asked.points.dim);
        q->asked.options.boxes = &q->box;
    }
    return !(op->settings[GIVEN] & ~supported);
}
