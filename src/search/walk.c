// Stages each strip, and marks its rows a block at a time.
#include "search/walk.h"
#include "base/status.h"
#include "base/util.h"

static int64_t skip_ghosts(const ncell_walk *walk, int64_t slot) {
    while (walk->index->ghosts && slot < walk->end && walk->index->ghosts[slot]) {
        slot++;
    }
    return slot;
}

void ncell_walk_start(ncell_walk *walk, int64_t begin, int64_t end) {
    walk->block.first = begin;
    walk->block.count = 0;
    walk->block.patchy = walk->block.selected = false;
    walk->end = end;
    walk->twins.end = 0;
    if (walk->forage.question) {
        ncell_forage_start(&walk->forage, begin, end);
    } else {
        walk->strip = ncell_strip_before(walk->index, begin);
        walk->next = skip_ghosts(walk, begin);
    }
}

static void lay_out(ncell_candidates *c, float *memory, int64_t room) {
    c->x = memory;
    c->y = c->x + room;
    c->z = c->y + room;
    c->ids = (int32_t *)(c->z + room);
    c->norm = (float *)(c->ids + room);
    c->slots = (int32_t *)(c->norm + room);
    c->ranks = c->slots + room;
}

nearcell_status ncell_reserve_candidates(ncell_walk *walk, int64_t count) {
    const int64_t arrays =
        walk->forage.question ? 2 * NCELL_NARROWED_ARRAYS + 2 : NCELL_NARROWED_ARRAYS;
    const int64_t room = ncell_array_stride(count + NCELL_OVERRUN);
    const int64_t words = room / 32 + 1;
    float *memory = ncell_reserve(&walk->candidate_memory,
                                  arrays * room + (NCELL_BLOCK + 1) * words, sizeof(float));
    if (!memory) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    ncell_candidates *c = &walk->candidates;
    lay_out(c, memory, room);
    c->close = (uint32_t *)(memory + arrays * room);
    c->marks = c->close + words;
    if (walk->forage.question) {
        ncell_candidates *staged = &walk->forage.staged;
        lay_out(staged, memory + NCELL_NARROWED_ARRAYS * room, room);
        c->tree_slots = staged->tree_slots = staged->ranks + room;
        c->images = staged->images = staged->tree_slots + room;
    }
    return NEARCELL_OK;
}

// In a sparse cloud most strips are one point with nothing in reach, and need no scan.
static void set_lone_point(ncell_block *block) {
    block->count = 1;
    block->words = 1;
    block->lengths[0] = 0;
    block->windows[0] = (ncell_window){};
}

static bool is_alone(const ncell_walk *walk) {
    return walk->strip.candidates == !walk->index->target_bit;
}

static nearcell_status stage(ncell_walk *walk) {
    const ncell_strip *strip = &walk->strip;
    const int64_t queries = walk->index->target_bit ? NCELL_BLOCK + strip->end - strip->first : 0;
    NCELL_TRY(ncell_reserve_candidates(walk, strip->candidates + queries));
    if (!is_alone(walk)) {
        walk->kernels->stage(walk->index, strip, &walk->candidates);
    }
    return NEARCELL_OK;
}

// The id that a twin's row leaves out.
static int32_t own_id(const ncell_walk *walk, int k) {
    return walk->index->target_bit ? -1 : ncell_walk_points(walk)[k];
}

static void mark(ncell_walk *walk, int count, bool for_twins) {
    ncell_strip_prefetch(&walk->strip, walk->index, walk->block.first, NCELL_BLOCK);
    walk->block.count = count;
    walk->block.for_twins = for_twins;
    walk->kernels->mark(walk->index, &walk->candidates, &walk->block, walk->rule);
}

static void copy_rows(const ncell_walk *walk, int first, int end, int32_t *rows) {
    const ncell_candidates *c = &walk->candidates;
    walk->kernels->copy_rows(c, walk->by_slot ? c->slots : c->ids, &walk->block, first, end, rows);
}

static nearcell_status scan_for_twins(ncell_walk *walk) {
    mark(walk, 1, true);
    ncell_twins *twins = &walk->twins;
    twins->length = walk->block.lengths[0];
    twins->row =
        ncell_reserve(&twins->row_memory, (int64_t)twins->length + NCELL_OVERRUN, sizeof(int32_t));
    if (!twins->row) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    copy_rows(walk, 0, 1, twins->row);
    return ncell_twins_prepare(twins, walk->index, walk->rule);
}

// Up to a block of slots, but no ghost.
static int rows_from(const ncell_walk *walk, int64_t first, int64_t end) {
    const int64_t most = ncell_min(NCELL_BLOCK, end - first);
    const bool *ghosts = walk->index->ghosts;
    const bool *ghost = ghosts ? memchr(ghosts + first, true, (size_t)most) : nullptr;
    return (int)(ghost ? ghost - (ghosts + first) : most);
}

static nearcell_status next_in_columns(ncell_walk *walk) {
    ncell_block *block = &walk->block;
    block->first = walk->next;
    if (block->first >= walk->twins.end) {
        if (block->first >= walk->strip.end) {
            ncell_strip_advance(&walk->strip, walk->index, block->first, walk->end);
            NCELL_TRY(stage(walk));
        }
        if (is_alone(walk)) {
            set_lone_point(block);
            return NEARCELL_OK;
        }
        walk->twins.end = ncell_end_of_twins(walk->index, walk->rule, block->first, walk->end);
        if (!walk->twins.end) {
            mark(walk, rows_from(walk, block->first, walk->strip.end), false);
            return NEARCELL_OK;
        }
        NCELL_TRY(scan_for_twins(walk));
    }
    block->count = rows_from(walk, block->first, walk->twins.end);
    for (int k = 0; k < block->count; k++) {
        walk->block.lengths[k] = ncell_twin_length(&walk->twins, walk->rule, own_id(walk, k));
    }
    return NEARCELL_OK;
}

// A leaf is marked as a whole, so rows that are not wanted are dropped afterwards.
static nearcell_status next_in_tree(ncell_walk *walk) {
    NCELL_TRY(ncell_forage_next(walk));
    for (int k = 0; walk->rowless && k < walk->block.count; k++) {
        walk->forage.lengths[k] *= !walk->rowless[walk->forage.points[k]];
    }
    return NEARCELL_OK;
}

nearcell_status ncell_walk_next(ncell_walk *walk) {
    if (walk->forage.question) {
        return next_in_tree(walk);
    }
    NCELL_TRY(next_in_columns(walk));
    walk->next = skip_ghosts(walk, walk->block.first + walk->block.count);
    return NEARCELL_OK;
}

void ncell_walk_rows(const ncell_walk *walk, int first, int end, int32_t *rows) {
    if (!ncell_walk_is_on_twins(walk)) {
        copy_rows(walk, first, end, rows);
        return;
    }
    for (int k = first; k < end; k++) {
        rows = ncell_twin_row(&walk->twins, walk->index, walk->rule, own_id(walk, k), rows);
    }
}

void ncell_walk_release(ncell_walk *walk) {
    ncell_release(&walk->candidate_memory);
    ncell_twins_release(&walk->twins);
    ncell_forage_release(&walk->forage);
}
