// Errands for search.h and grid.h.
#include "errands.h"
#include "nearcell/grid.h"
#include "scenes.h"

#include <math.h>

constexpr int WIDTH = 12;

typedef struct question {
    scene scene;
    const nearcell_points *points;
    nearcell_options options;
    nearcell_search *search;
    size_t count;
} question;

static void pose(question *q, errand e) {
    const uint64_t seed = (uint64_t)e.variant;
    q->scene = seed % 4 ? make_featured_scene(seed, e.size) : make_scene(seed / 4, e.size, false);
    q->points = &q->scene.points;
    q->count = (size_t)q->points->count;
    q->options = q->scene.options;
    q->options.threads = e.threads;
    PERSIST(nearcell_search_create(&q->search, &complaint));
}

static void drop(question *q) {
    nearcell_search_destroy(q->search);
    free_scene(&q->scene);
}

static void note_and_free(void *bytes, size_t size) {
    note(bytes, size);
    free(bytes);
}

static void note_list(const nearcell_list *list) {
    for (int64_t point = 0; point < list->point_count; point++) {
        note(&list->rows[point].count, sizeof(int32_t));
        note(list->rows[point].indices, (size_t)list->rows[point].count * sizeof(int32_t));
    }
}

// And copies them to compressed rows, and measures those.
void list_rows(errand e) {
    question q;
    pose(&q, e);
    q.options.shifts = q.options.shifts ? q.options.shifts : NEARCELL_SHIFTS_IF_NEEDED;
    nearcell_list list;
    PERSIST(nearcell_search_list(q.search, q.points, &q.options, &list, &complaint));
    const size_t entries = (size_t)list.entry_count;
    nearcell_csr csr = {calloc(q.count + 1, sizeof(int64_t)), calloc(entries + 1, sizeof(int32_t)),
                        .shifts =
                            list.has_shifts ? calloc(3 * entries + 1, sizeof(int32_t)) : nullptr};
    int32_t *rows = calloc(entries + 1, sizeof *rows);
    PERSIST(nearcell_list_to_csr(&list, &csr, e.threads, &complaint));
    PERSIST(nearcell_csr_rows(csr.offsets, list.point_count, e.threads, rows, &complaint));
    csr.distances = calloc(entries + 1, sizeof(double));
    q.options.shifts = list.has_shifts ? NEARCELL_SHIFTS_YES : NEARCELL_SHIFTS_NO;
    if (!q.options.nearest) {
        PERSIST(nearcell_csr_measure(q.points, &q.options, &csr, list.order, &complaint));
    }
    note_and_free(rows, entries * sizeof *rows);
    note_and_free(csr.indices, entries * sizeof(int32_t));
    note_and_free(csr.distances, entries * sizeof(double));
    note_and_free(csr.shifts, list.has_shifts ? 3 * entries * sizeof(int32_t) : 0);
    free(csr.offsets);
    drop(&q);
}

void count_rows(errand e) {
    question q;
    pose(&q, e);
    int32_t *counts = calloc(q.count + 1, sizeof *counts);
    int64_t total = 0;
    PERSIST(nearcell_search_count(q.search, q.points, &q.options, counts, &total, &complaint));
    note(&total, sizeof total);
    note_and_free(counts, q.count * sizeof *counts);
    drop(&q);
}

static bool sum_row(void *context, int32_t point, const nearcell_row *row, int) {
    int64_t *sum = (int64_t *)context + point;
    *sum = row->count;
    for (int64_t k = 0; k < row->count; k++) {
        *sum += (k + 1) * row->indices[k];
    }
    return true;
}

void visit_rows(errand e) {
    question q;
    pose(&q, e);
    int64_t *sums = calloc(q.count + 1, sizeof *sums);
    PERSIST(nearcell_search_visit(q.search, q.points, &q.options, sum_row, sums, &complaint));
    note_and_free(sums, q.count * sizeof *sums);
    drop(&q);
}

static nearcell_padded new_padded(int64_t rows) {
    const size_t slots = (size_t)rows * WIDTH + 1;
    return (nearcell_padded){calloc(slots, sizeof(int32_t)), calloc(slots, 1), rows, WIDTH};
}

static void note_and_free_padded(const nearcell_padded *rows) {
    note_and_free(rows->ids, (size_t)rows->rows * WIDTH * sizeof(int32_t));
    note_and_free(rows->mask, (size_t)rows->rows * WIDTH);
}

void pad_rows(errand e) {
    question q;
    pose(&q, e);
    const nearcell_padded rows = new_padded(q.points->count);
    int64_t longest = 0;
    PERSIST(nearcell_search_padded(q.search, q.points, &q.options, &rows, &longest, &complaint));
    note(&longest, sizeof longest);
    note_and_free_padded(&rows);
    drop(&q);
}

void search_index(errand e) {
    question q;
    pose(&q, e);
    nearcell_index *index = nullptr;
    PERSIST(nearcell_index_create(q.points, &q.options, &index, &complaint));
    q.options.index = index;
    q.options.targets = nullptr;
    q.options.boxes = nullptr;
    q.options.half = false;
    nearcell_list list;
    PERSIST(nearcell_search_list(q.search, q.points, &q.options, &list, &complaint));
    note_list(&list);
    nearcell_index_destroy(index);
    drop(&q);
}

void search_part(errand e) {
    question q;
    pose(&q, e);
    bool *ghosts = calloc(q.count + 1, sizeof *ghosts);
    int32_t *priorities = calloc(q.count + 1, sizeof *priorities);
    for (size_t k = 0; k < q.count; k++) {
        ghosts[k] = k % 3 == 0;
        priorities[k] = (int32_t)(q.count - k);
    }
    const nearcell_roles roles = {ghosts, priorities};
    q.options.targets = nullptr;
    nearcell_list list;
    PERSIST(nearcell_search_part(q.search, q.points, &roles, &q.options, &list, &complaint));
    note_list(&list);
    free(priorities);
    free(ghosts);
    drop(&q);
}

void sort_by_cell(errand e) {
    double *xyz = random_points(e.size, 1);
    const nearcell_points points = nearcell_points_double(xyz, e.size, 3);
    uint64_t *ids = calloc((size_t)e.size, sizeof *ids);
    nearcell_grid grid;
    nearcell_cells cells;
    PERSIST(nearcell_grid_cover(&points, 0.02, &grid, &complaint));
    PERSIST(nearcell_grid_hash(&grid, &points, e.threads, ids, &complaint));
    PERSIST(nearcell_grid_sort(&grid, &points, e.threads, &cells, &complaint));
    PERSIST(nearcell_reorder(cells.order, e.size, sizeof *ids, ids, ids, &complaint));
    note(cells.cell_start, (size_t)cells.cell_count * sizeof *cells.cell_start);
    note_and_free(ids, (size_t)e.size * sizeof *ids);
    nearcell_cells_free(&cells);
    free(xyz);
}

static void gather_candidates(const nearcell_points *points, int threads,
                              const nearcell_padded *rows) {
    constexpr int32_t SIDE = 8;
    int32_t *ids = calloc((size_t)points->count, sizeof *ids);
    int32_t *bin_of = calloc((size_t)points->count, sizeof *bin_of);
    for (int32_t k = 0; k < points->count; k++) {
        ids[k] = k;
    }
    const nearcell_cube cube = {{0.5, 0.5, 0.5}, 1, SIDE};
    const nearcell_padded bins = new_padded((int64_t)SIDE * SIDE * SIDE);
    const nearcell_gather gather = {&bins, bin_of,        SIDE,   {3, 4, WIDTH},
                                    WIDTH, {5, 2, WIDTH}, threads};
    PERSIST(nearcell_assign_particles_to_bins(points, &cube, bin_of, &complaint));
    PERSIST(nearcell_fill_bins(ids, bin_of, points->count, -1, &bins, nullptr, &complaint));
    PERSIST(nearcell_gather_candidates(points, &gather, rows, &complaint));
    note_and_free_padded(&bins);
    free(bin_of);
    free(ids);
}

// Candidates, their audit, and the exact rows.
void fill_capacities(errand e) {
    double *xyz = random_points(e.size, 2);
    const nearcell_points points = nearcell_points_double(xyz, e.size, 3);
    const nearcell_padded rows = new_padded(e.size);
    const double cutoff = 1 / cbrt(e.size);
    const nearcell_pair_query query = {cutoff, {.cell_size = cutoff}, 20, e.threads};
    nearcell_search *search = new_search();
    nearcell_audit_report report;
    nearcell_needs needs;
    gather_candidates(&points, e.threads, &rows);
    PERSIST(nearcell_audit(search, &points, &query, false, &rows, &report, &complaint));
    PERSIST(
        nearcell_gather_pairs_within_radius(search, &points, &query, &rows, &needs, &complaint));
    note(&report, offsetof(nearcell_audit_report, needs.overflow));
    note(&needs, offsetof(nearcell_needs, overflow));
    note_and_free_padded(&rows);
    nearcell_search_destroy(search);
    free(xyz);
}
