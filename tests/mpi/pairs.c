// Holds the rows on each rank to those of the whole cloud, and checks the ghosts and their plan.
#include "oracle.h"
#include "scenes.h"
#include "share.h"

#include <math.h>

// The row, with the numbers that its points have in the whole. Free its indices.
static nearcell_row row_in_whole(const nearcell_mpi_list *list, int64_t point) {
    nearcell_row row = nearcell_list_row(&list->rows, point);
    int32_t *numbers = zeroed(row.count, sizeof *numbers);
    for (int32_t k = 0; k < row.count; k++) {
        EXPECT(row.indices[k] >= 0 && row.indices[k] < list->points.count);
        numbers[k] = number_of(list->ids[row.indices[k]]);
    }
    row.indices = numbers;
    return row;
}

static void check_points(const nearcell_points *whole, const share *s,
                         const nearcell_mpi_list *list) {
    EXPECT(list->rows.point_count == s->points.count);
    EXPECT(list->points.count == s->points.count + list->ghost_count);
    bool *seen = zeroed(whole->count, sizeof *seen);
    for (int64_t k = 0; k < list->points.count; k++) {
        const int32_t number = number_of(list->ids[k]);
        EXPECT(!seen[number] && (k >= s->points.count || list->ids[k] == s->ids[k]));
        seen[number] = true;
        for (int axis = 0; axis < whole->dim; axis++) {
            EXPECT(coordinate_of(&list->points, axis, k) == coordinate_of(whole, axis, number));
        }
    }
    int64_t entries = 0;
    for (int64_t k = 0; k < s->points.count; k++) {
        const int32_t point = list->rows.order[k];
        EXPECT(point < s->points.count && seen[number_of(s->ids[point])]);
        seen[number_of(s->ids[point])] = false;
        entries += list->rows.rows[point].count;
    }
    EXPECT(entries == list->rows.entry_count);
    free(seen);
}

static int64_t needed_ghosts(const nearcell_mpi_list *list) {
    bool *used = zeroed(list->points.count, sizeof *used);
    int64_t needed = 0;
    for (int64_t point = 0; point < list->rows.point_count; point++) {
        const nearcell_span span = list->rows.rows[point];
        for (int32_t k = 0; k < span.count; k++) {
            needed += span.indices[k] >= list->rows.point_count && !used[span.indices[k]];
            used[span.indices[k]] = true;
        }
    }
    free(used);
    return needed;
}

static void check_refresh(const nearcell_mpi_list *list) {
    int64_t (*values)[5] = zeroed(list->points.count, sizeof *values);
    for (int64_t k = 0; k < list->rows.point_count; k++) {
        values[k][0] = list->ids[k];
        values[k][4] = ~list->ids[k];
    }
    EXPECT_OK(nearcell_mpi_refresh_begin(list->plan, values, sizeof *values, &last_error));
    memset(values, 0, (size_t)list->rows.point_count * sizeof *values);
    nearcell_mpi_refresh_end(list->plan);
    for (int64_t k = list->rows.point_count; k < list->points.count; k++) {
        EXPECT(values[k][0] == list->ids[k] && values[k][4] == ~list->ids[k]);
    }
    free(values);
}

// Each entry adds to its far end, so the sums are how often a point is named on any rank.
static void check_sum(const team *t, const nearcell_mpi_list *list, int64_t whole_count) {
    int32_t *named = zeroed(whole_count, sizeof *named);
    int32_t *ints = zeroed(list->points.count, sizeof *ints);
    int64_t *longs = zeroed(list->points.count, sizeof *longs);
    float *floats = zeroed(list->points.count, sizeof *floats);
    double (*doubles)[2] = zeroed(list->points.count, sizeof *doubles);
    for (int64_t point = 0; point < list->rows.point_count; point++) {
        for (int32_t k = 0; k < list->rows.rows[point].count; k++) {
            const int32_t other = list->rows.rows[point].indices[k];
            named[number_of(list->ids[other])]++;
            ints[other]++;
            longs[other] += INT64_C(1) << 31;
            floats[other]++;
            doubles[other][1] -= 0.5;
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, named, (int)whole_count, MPI_INT32_T, MPI_SUM, t->comm);
    EXPECT_OK(nearcell_mpi_sum(list->plan, ints, 1, MPI_INT32_T, &last_error));
    EXPECT_OK(nearcell_mpi_sum(list->plan, longs, 1, MPI_INT64_T, &last_error));
    EXPECT_OK(nearcell_mpi_sum(list->plan, floats, 1, MPI_FLOAT, &last_error));
    EXPECT_OK(nearcell_mpi_sum(list->plan, doubles, 2, MPI_DOUBLE, &last_error));
    for (int64_t k = 0; k < list->rows.point_count; k++) {
        const int32_t times = named[number_of(list->ids[k])];
        EXPECT(ints[k] == times && longs[k] == (int64_t)times << 31 && floats[k] == (float)times);
        EXPECT(doubles[k][0] == 0 && doubles[k][1] == -0.5 * times);
    }
    free(named);
    free(ints);
    free(longs);
    free(floats);
    free(doubles);
}

// A scene of the serial tests, without the features that MPI lacks.
static scene draw_scene(uint64_t seed) {
    if (seed / 60 % 2 == 0) {
        return make_scene(seed, 700, false);
    }
    scene s = make_featured_scene(seed, 500);
    const nearcell_options drawn = s.options;
    s.points = drawn.targets && drawn.targets->count > s.points.count ? *drawn.targets : s.points;
    s.options =
        (nearcell_options){drawn.radius,    drawn.half,    drawn.strict, drawn.exclude_coincident,
                           drawn.distances, drawn.vectors, drawn.shifts, drawn.sort};
    s.options.boxes = drawn.boxes;
    return s;
}

static void check_scene(const team *t, uint64_t seed) {
    scene whole = draw_scene(seed);
    rng r = {~seed};
    id_step = rng_below(&r, 2) ? 1 : 0x12345678901;
    // Half lists without `sort` have a path of their own.
    whole.options.half |= !whole.options.sort && !rng_below(&r, 4);
    const dealing how = (dealing)rng_below(&r, DEALINGS);
    now_testing("%d ranks, scene %llu (%s), dealing %d", t->size, (unsigned long long)seed,
                whole.shape, how);
    if (!isfinite(whole.points.precision == NEARCELL_FLOAT ? (float)whole.options.radius
                                                           : whole.options.radius)) {
        free_scene(&whole);
        return;
    }
    share s = deal(t, &whole.points, whole.options.boxes, how, seed);
    nearcell_mpi_list list;
    EXPECT_OK(nearcell_mpi_search(t->mpi, &s.points, s.ids, &whole.options, &list, &last_error));
    check_points(&whole.points, &s, &list);
    EXPECT(sum_over(t, s.points.count) == whole.points.count);
    EXPECT(list.rows.has_shifts == (whole.options.shifts != NEARCELL_SHIFTS_NO));
    oracle_row expected = {};
    for (int64_t point = 0; point < s.points.count; point++) {
        const nearcell_row row = row_in_whole(&list, point);
        oracle_find(&whole.points, &whole.options, number_of(s.ids[point]), &expected);
        const char *difference = oracle_compare(&whole.points, &whole.options, &expected, row);
        if (difference) {
            give_up(difference, __FILE__, __LINE__);
        }
        free((void *)row.indices);
    }
    EXPECT(whole.options.half || list.ghost_count <= s.points.count / 2 ||
           list.ghost_count == needed_ghosts(&list));
    check_refresh(&list);
    check_sum(t, &list, whole.points.count);
    free(expected.entries);
    free_share(&s);
    free_scene(&whole);
}

enum { UNIFORM, CLUSTERED, PERIODIC, SPARSE, OUTLYING, CLOUDS, CLOUD_POINTS = 30000 };

static float *draw_cloud(int kind) {
    float *xyz = zeroed(CLOUD_POINTS, 3 * sizeof *xyz);
    rng r = {(uint64_t)kind};
    for (int k = 0; k < 3 * CLOUD_POINTS; k += 3) {
        const double pull = kind == CLUSTERED ? 0.1 + 0.1 / rng_unit(&r) : 1;
        for (int axis = 0; axis < 3; axis++) {
            const double boxes_off = kind == PERIODIC && axis == 0 ? rng_below(&r, 5) : 0;
            xyz[k + axis] = (float)((rng_unit(&r) - 0.5) * pull + boxes_off) *
                            (kind == OUTLYING && k < 30 ? 1e30F : 1);
        }
    }
    return xyz;
}

// Too many points for the oracle, but enough that most are far from other ranks'.
static void check_cloud(const team *t, int kind, dealing how) {
    now_testing("%d ranks, cloud %d, dealing %d", t->size, kind, how);
    float *xyz = draw_cloud(kind);
    const nearcell_points whole = nearcell_points_float(xyz, CLOUD_POINTS, 3);
    const nearcell_box box = {{{1, 0, 0}, {0.25, 1, 0}, {-0.125, 0.5, 1}}, {true, true, true}};
    nearcell_options options = NEARCELL_OPTIONS(kind == SPARSE || kind == CLUSTERED ? 0.01 : 0.04);
    options.boxes = kind == PERIODIC ? &box : nullptr;
    options.threads = 1 + (t->size == 2);
    share s = deal(t, &whole, options.boxes, how, 1);
    nearcell_mpi_list list;
    EXPECT_OK(nearcell_mpi_search(t->mpi, &s.points, s.ids, &options, &list, &last_error));
    check_points(&whole, &s, &list);
    const int64_t needed = sum_over(t, needed_ghosts(&list));
    const int64_t ghosts = sum_over(t, list.ghost_count);
    // A sparse cloud needs few of the points along its cuts, but those are a thin layer.
    EXPECT(ghosts <= 4 * needed ||
           (how == BALANCED && (kind == SPARSE || kind == CLUSTERED) && ghosts < CLOUD_POINTS / 4));
    EXPECT(how != BALANCED || ghosts < (kind == PERIODIC ? 2 : 1) * (int64_t)CLOUD_POINTS);

    nearcell_search *search = nullptr;
    nearcell_list serial;
    options.sort = NEARCELL_SORT_INDEX;
    EXPECT_OK(nearcell_search_create(&search, &last_error));
    EXPECT_OK(nearcell_search_list(search, &whole, &options, &serial, &last_error));
    int64_t *last_row = zeroed(CLOUD_POINTS, sizeof *last_row);
    for (int64_t point = 0; point < s.points.count; point++) {
        const nearcell_span ours = list.rows.rows[point];
        const nearcell_span theirs = serial.rows[number_of(s.ids[point])];
        EXPECT(ours.count == theirs.count);
        for (int32_t k = 0; k < ours.count; k++) {
            last_row[number_of(list.ids[ours.indices[k]])] = point + 1;
        }
        for (int32_t k = 0; k < ours.count; k++) {
            EXPECT(last_row[theirs.indices[k]] == point + 1);
        }
    }
    nearcell_search_destroy(search);
    free(last_row);
    free_share(&s);
    free(xyz);
}

void test_pairs(const team *t, int scenes) {
    for (int k = 0; k < scenes; k++) {
        check_scene(t, (uint64_t)t->size * 120000 + (uint64_t)k);
    }
    for (int kind = 0; kind < CLOUDS; kind++) {
        check_cloud(t, kind, SHUFFLED);
        check_cloud(t, kind, BALANCED);
    }
}
