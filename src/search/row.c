// Turns a marked row into its ids, in order, with their distances, vectors and shifts.
#include "search/row.h"
#include "base/status.h"

// On a lattice every row has ties, and then this is tried only now and then.
static bool order_quickly(ncell_finisher *finisher, const ncell_walk *walk, int k,
                          const int32_t *values, int32_t *sorted) {
    const int patience = 4;
    // Distances in columns must be normal numbers.
    const double least_radius =
        walk->rule->points.precision == NEARCELL_FLOAT ? 0x1p-100 : 0x1p-990;
    if (finisher->sort != NEARCELL_SORT_DISTANCE || ncell_walk_is_on_twins(walk) ||
        !walk->block.lengths[k] || walk->block.lengths[k] > NCELL_SHORT_ROW ||
        (!walk->forage.question && walk->rule->radius < least_radius) ||
        (finisher->ties > patience && k > 0)) {
        return false;
    }
    const bool sure = walk->kernels->order_row(&walk->candidates, values, &walk->block, k, sorted);
    finisher->ties = sure ? 0 : (int)ncell_min(finisher->ties, patience) + 1;
    return sure;
}

// Where the results for some entries go. Shifts may be NULL with no box, or if nothing is measured.
typedef struct pairs {
    int32_t *ids;
    int32_t *shifts; // `dim` each, and three may be overrun
    void *vectors;   // or NULL
    int64_t vector_dim;
    void *distances; // only from a tree; or NULL
} pairs;

static inline void put_real(void *array, int64_t k, double value, nearcell_precision precision) {
    if (precision == NEARCELL_FLOAT) {
        ((float *)array)[k] = (float)value;
    } else {
        ((double *)array)[k] = value;
    }
}

// Sets the ids, and what is to be measured. The shifts are known, and are all 0 unless `shifted`.
NCELL_SPECIALISE void resolve_vectors(const ncell_walk *walk, int k, const int32_t *entries,
                                      int32_t count, pairs to, bool shifted,
                                      nearcell_precision precision) {
    const ncell_tree *queries = walk->forage.question->queries;
    const ncell_tree *targets = walk->forage.question->targets;
    const double *const axes[3] = {targets->given[0], targets->given[1], targets->given[2]};
    const int32_t *const slots = walk->candidates.tree_slots;
    const int32_t *const ids = targets->ids;
    const int32_t query = walk->forage.slots[k];
    const double from[3] = {queries->given[0][query], queries->given[1][query],
                            queries->given[2][query]};
    const int64_t dim = walk->rule->points.dim;
    double box[3][3];
    memcpy(box, walk->forage.system->box.given, shifted ? sizeof box : 0);
    for (int64_t entry = 0; entry < count; entry++) {
        const int32_t slot = slots[entries[entry]];
        to.ids[entry] = ids[slot];
        const double end[3] = {axes[0][slot], axes[1][slot], axes[2][slot]};
        union {
            ncell_vector_float narrow;
            ncell_vector_double wide;
        } v;
        if (shifted) {
            const int32_t *s = to.shifts + entry * dim;
            const int32_t shift[3] = {s[0], dim > 1 ? s[1] : 0, dim > 2 ? s[2] : 0};
            ncell_displace(precision, from, end, shift, box, &v);
        } else {
            ncell_subtract(precision, from, end, &v);
        }
        const bool narrow = precision == NEARCELL_FLOAT;
        if (to.distances) {
            put_real(to.distances, entry,
                     narrow ? ncell_distance_float(v.narrow) : ncell_distance_double(v.wide),
                     precision);
        }
        if (to.vectors) {
            // In fewer than three dimensions, the earlier numbers overwrite the spare zeros.
            const int64_t at = entry * to.vector_dim;
            put_real(to.vectors, at + (to.vector_dim > 2 ? 2 : 0), narrow ? v.narrow.z : v.wide.z,
                     precision);
            put_real(to.vectors, at + (to.vector_dim > 1), narrow ? v.narrow.y : v.wide.y,
                     precision);
            put_real(to.vectors, at, narrow ? v.narrow.x : v.wide.x, precision);
        }
    }
}

NCELL_SPECIALISE void resolve_in_tree(const ncell_walk *walk, int k, const int32_t *entries,
                                      int32_t count, pairs to, bool shifted) {
    if (walk->rule->points.precision == NEARCELL_FLOAT) {
        resolve_vectors(walk, k, entries, count, to, shifted, NEARCELL_FLOAT);
    } else {
        resolve_vectors(walk, k, entries, count, to, shifted, NEARCELL_DOUBLE);
    }
}

// Returns whether any is not 0.
static bool resolve_shifts(const ncell_walk *walk, int k, const int32_t *entries, int32_t count,
                           int32_t *shifts) {
    const int32_t *slots = walk->candidates.tree_slots;
    const int32_t *image_of = walk->candidates.images;
    const ncell_image *images = walk->forage.images;
    const int64_t dim = walk->rule->points.dim;
    int32_t (*ours)[3] = walk->forage.question->queries->shifts;
    int32_t (*theirs)[3] = walk->forage.question->targets->shifts;
    ncell_triple own = {};
    if (ours) {
        own = *(const ncell_triple *)ours[walk->forage.slots[k]];
    }
    ncell_triple any = {};
    for (int32_t entry = 0; entry < count; entry++) {
        const int32_t place = entries[entry];
        ncell_triple shift = *(const ncell_triple *)images[image_of[place]].shift - own;
        if (theirs) {
            shift += *(const ncell_triple *)theirs[slots[place]];
        }
        *(ncell_triple *)(shifts + entry * dim) = shift;
        any |= shift;
    }
    return any[0] | any[1] | any[2];
}

static void name_slots(const int32_t *ids, const int32_t *slots, int32_t count, int32_t *named) {
#pragma GCC unroll 4
    for (int32_t entry = 0; entry < count; entry++) {
        named[entry] = ids[slots[entry]];
    }
}

static void resolve(const ncell_walk *walk, int k, const int32_t *entries, int32_t count,
                    pairs to) {
    if (!walk->forage.question) {
        const int64_t slot = walk->block.first + k;
        name_slots(walk->index->ids, entries, count, to.ids);
        if (to.shifts) {
            ncell_find_shifts(walk->shifter, slot, entries, count, to.shifts);
        }
        if (to.vectors) {
            ncell_displace_row(walk->shifter, slot, entries, count, to.shifts, to.vectors);
        }
        return;
    }
    const bool shifted = to.shifts && resolve_shifts(walk, k, entries, count, to.shifts);
    if (!to.vectors && !to.distances) {
        resolve_vectors(walk, k, entries, count, (pairs){to.ids}, false, NEARCELL_FLOAT);
    } else if (shifted) {
        resolve_in_tree(walk, k, entries, count, to, true);
    } else {
        resolve_in_tree(walk, k, entries, count, to, false);
    }
}

// A row with shifts, or from a tree, is sorted as a cloud of its own: its vectors, seen from the
// origin that follows them. One from columns is measured so too.
typedef struct cloud {
    ncell_gauge gauge;
    pairs pairs;
    int32_t *places, *sorted;
    char *distances;
} cloud;

static nearcell_status make_cloud(ncell_finisher *finisher, const ncell_walk *walk, int32_t count,
                                  cloud *c) {
    const int64_t room = ncell_round_up((int64_t)count + NCELL_OVERRUN, 2);
    const size_t size = ncell_real_size(walk->rule->points.precision);
    char *memory = ncell_reserve(&finisher->pairs, room, 4 * sizeof(double) + 6 * sizeof(int32_t));
    NCELL_TRY(memory ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    c->pairs = (pairs){(int32_t *)(memory + (size_t)room * 4 * sizeof(double)), nullptr, memory, 3};
    c->distances = memory + (size_t)room * 3 * sizeof(double);
    c->places = c->pairs.ids + room;
    c->sorted = c->places + room;
    c->pairs.shifts =
        !walk->forage.question || walk->forage.system->box.periods ? c->sorted + room : nullptr;
    for (int32_t place = 0; place < count; place++) {
        c->places[place] = place;
    }
    memset(memory + (size_t)count * 3 * size, 0, 3 * sizeof(double));
    c->gauge =
        (ncell_gauge){walk->kernels, walk->forage.question ? &walk->forage.ruler : walk->rule,
                      memory, c->pairs.ids, walk->forage.question && walk->forage.image_count > 1};
    return NEARCELL_OK;
}

// The entries are in order.
static inline nearcell_status finish_from_tree(ncell_finisher *finisher, const ncell_walk *walk,
                                               int k, const int32_t *entries, nearcell_row row) {
    pairs to = {(int32_t *)row.indices, (int32_t *)row.shifts, (void *)row.vectors,
                walk->rule->points.dim, (void *)row.distances};
    const bool periodic = walk->forage.system->box.periods;
    // What the nearest are usually asked for, in a loop of its own.
    if (to.distances && !to.vectors && !to.shifts && !periodic) {
        resolve_in_tree(walk, k, entries, row.count, (pairs){to.ids, .distances = to.distances},
                        false);
        return NEARCELL_OK;
    }
    if (!to.shifts && (to.vectors || to.distances) && periodic) {
        to.shifts = ncell_reserve(&finisher->pairs, (int64_t)row.count + 2, 3 * sizeof *to.shifts);
        NCELL_TRY(to.shifts ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    }
    resolve(walk, k, entries, row.count, to);
    return NEARCELL_OK;
}

static nearcell_status finish_as_cloud(ncell_finisher *finisher, const ncell_walk *walk, int k,
                                       int32_t *entries, bool ordered, nearcell_row row) {
    const size_t size = ncell_real_size(walk->rule->points.precision);
    const size_t dim = (size_t)walk->rule->points.dim;
    cloud c;
    if (!ordered) {
        const int32_t count = walk->block.lengths[k];
        NCELL_TRY(make_cloud(finisher, walk, count, &c));
        resolve(walk, k, entries, count, c.pairs);
        NCELL_TRY(ncell_sort_slots(finisher, &c.gauge, count, c.places, count, c.sorted));
        for (int32_t place = 0; place < row.count; place++) {
            c.places[place] = entries[c.sorted[place]];
        }
        memcpy(entries, c.places, (size_t)row.count * sizeof *entries);
    }
    if (walk->forage.question) {
        return finish_from_tree(finisher, walk, k, entries, row);
    }
    const bool measured = row.distances || row.vectors;
    NCELL_TRY(measured ? make_cloud(finisher, walk, row.count, &c) : NEARCELL_OK);
    pairs to = measured ? c.pairs : (pairs){};
    to.ids = (int32_t *)row.indices;
    to.shifts = row.shifts ? (int32_t *)row.shifts : to.shifts;
    resolve(walk, k, entries, row.count, to);
    if (row.distances) {
        ncell_measure_slots(&c.gauge, row.count, c.places, row.count, c.distances, nullptr);
        memcpy((void *)row.distances, c.distances, (size_t)row.count * size);
    }
    if (row.vectors && dim == 3) {
        memcpy((void *)row.vectors, c.pairs.vectors, (size_t)row.count * 3 * size);
    }
    for (size_t entry = 0; row.vectors && dim < 3 && entry < (size_t)row.count; entry++) {
        memcpy((char *)row.vectors + entry * dim * size, (char *)c.pairs.vectors + entry * 3 * size,
               dim * size);
    }
    return NEARCELL_OK;
}

// `entries` has room for the row twice.
static nearcell_status finish_unshifted(ncell_finisher *finisher, const ncell_walk *walk, int k,
                                        int32_t *entries, bool ordered, nearcell_row row) {
    const ncell_gauge gauge = {walk->kernels, walk->rule,
                               walk->by_slot ? walk->index->positions : nullptr, walk->index->ids,
                               false};
    const int32_t count = walk->block.lengths[k];
    int32_t *ids = (int32_t *)row.indices;
    if (!ordered) {
        int32_t *sorted =
            walk->by_slot || row.count < count ? entries + count + NCELL_OVERRUN : ids;
        NCELL_TRY(
            ncell_sort_slots(finisher, &gauge, walk->block.first + k, entries, count, sorted));
        entries = sorted;
    }
    if (walk->by_slot) {
        name_slots(gauge.ids, entries, row.count, ids);
    } else if (entries != ids) {
        memcpy(ids, entries, (size_t)row.count * sizeof *ids);
    }
    if (row.distances || row.vectors) {
        ncell_measure_slots(&gauge, walk->block.first + k, entries, row.count,
                            (void *)row.distances, (void *)row.vectors);
    }
    if (row.shifts) {
        memset((void *)row.shifts, 0, (size_t)(row.count * finisher->layout.shift_size));
    }
    return NEARCELL_OK;
}

[[gnu::noinline]] static nearcell_status
finish_marked(ncell_finisher *finisher, const ncell_walk *walk, int k, int32_t kept, int32_t *to) {
    const nearcell_row row = ncell_row_at(finisher->layout, (nearcell_span){to, kept});
    const int32_t count = walk->block.lengths[k];
    int32_t *entries =
        ncell_reserve(&finisher->raw, 2 * ((int64_t)count + NCELL_OVERRUN), sizeof *to);
    NCELL_TRY(entries ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    const ncell_row_layout layout = finisher->layout;
    const bool ids_alone = !layout.distance_size && !layout.vector_size && !layout.shift_size;
    const bool direct = ids_alone && kept == count;
    bool ordered =
        order_quickly(finisher, walk, k, ids_alone ? walk->candidates.ids : walk->candidates.slots,
                      direct ? to : entries);
    if (ordered && ids_alone) {
        memcpy(to, entries, direct ? 0 : (size_t)kept * sizeof *to);
        return NEARCELL_OK;
    }
    if (!ordered) {
        ncell_walk_rows(walk, k, k + 1, entries);
    }
    ordered |= finisher->sort == NEARCELL_SORT_NONE;
    return walk->by_slot &&
                   (walk->forage.question ||
                    (walk->rule->box && !ncell_is_inland(walk->shifter, walk->block.first + k)))
               ? finish_as_cloud(finisher, walk, k, entries, ordered, row)
               : finish_unshifted(finisher, walk, k, entries, ordered, row);
}

nearcell_status ncell_finish_row(ncell_finisher *finisher, const ncell_walk *walk, int k,
                                 int32_t kept, int32_t *to) {
    if (walk->block.selected) {
        return finish_from_tree(finisher, walk, k, walk->forage.selected[k],
                                ncell_row_at(finisher->layout, (nearcell_span){to, kept}));
    }
    if (!walk->by_slot && finisher->sort == NEARCELL_SORT_NONE && kept == walk->block.lengths[k]) {
        ncell_walk_rows(walk, k, k + 1, to);
        return NEARCELL_OK;
    }
    return finish_marked(finisher, walk, k, kept, to);
}

void ncell_finisher_release(ncell_finisher *finisher) {
    ncell_release(&finisher->raw);
    ncell_release(&finisher->spare);
    ncell_release(&finisher->keys);
    ncell_release(&finisher->scratch);
    ncell_release(&finisher->pairs);
}
