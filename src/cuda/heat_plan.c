// Lists the rows that are fed, and packs the links of those that are loose.
#include "cuda/heat_plan.h"
#include "base/memory.h"
#include "heat/solver/solver.h"

#include <stdlib.h>

ncell_heat_view ncell_view_heat(const nearcell_heat *heat) {
    return (ncell_heat_view){heat->particles.count,
                             heat->varies,
                             heat->method == NEARCELL_RKL2,
                             heat->link_unit,
                             heat->response,
                             heat->particles.material,
                             heat->laws,
                             heat->exchanges,
                             heat->law_count,
                             heat->exchange_count,
                             heat->bridges};
}

// Advances each row's `next` past its feeds, and puts them there if there is room.
static void place_feeds(const nearcell_heat *heat, int64_t *next, ncell_feed *feeds) {
    for (int e = -1; e < heat->exchange_count; e++) {
        const int64_t count = e < 0 ? heat->bridges.count : heat->exchanges[e].count;
        for (int64_t k = 0; k < count; k++) {
            const int64_t place =
                next[e < 0 ? heat->bridges.all[k].slot : heat->exchanges[e].slot[k]]++;
            if (feeds) {
                feeds[place] = ncell_feed_of(e, k);
            }
        }
    }
}

// `next` has a zero for each row.
static nearcell_status list_fed_rows(const nearcell_heat *heat, int64_t *next, uint8_t *marks,
                                     ncell_fed_rows *fed) {
    place_feeds(heat, next, nullptr);
    for (int32_t slot = 0; slot < heat->particles.count; slot++) {
        marks[slot] = next[slot] ? NCELL_FED : 0;
        fed->count += next[slot] > 0;
    }
    fed->slots = ncell_allocate(fed->count, sizeof *fed->slots);
    fed->starts = calloc((size_t)fed->count + 1, sizeof *fed->starts);
    NCELL_TRY(fed->slots && fed->starts ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    for (int32_t slot = 0, k = 0; k < fed->count; slot++) {
        if (next[slot]) {
            fed->slots[k] = slot;
            fed->starts[k + 1] = fed->starts[k] + next[slot];
            next[slot] = fed->starts[k++];
        }
    }
    fed->feeds = ncell_allocate(fed->starts[fed->count], sizeof *fed->feeds);
    NCELL_TRY(fed->feeds ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    place_feeds(heat, next, fed->feeds);
    return NEARCELL_OK;
}

static nearcell_status list_loose_rows(const uint8_t *marks, int32_t count,
                                       ncell_loose_rows *loose) {
    for (int32_t slot = 0; slot < count; slot++) {
        loose->count += !(marks[slot] & NCELL_TILED);
    }
    if (loose->count == count) {
        return NEARCELL_OK;
    }
    loose->slots = ncell_allocate(loose->count, sizeof *loose->slots);
    for (int32_t slot = 0, k = 0; loose->slots && k < loose->count; slot++) {
        loose->slots[k] = slot;
        k += !(marks[slot] & NCELL_TILED);
    }
    return loose->slots ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

typedef struct packing {
    ncell_loose_rows *loose;
    const ncell_run **runs; // of each block that has packs of its own
} packing;

// Blocks that share their terms on the host share their packs, if they are met soon enough.
static void share_out_packs(const ncell_matrix *matrix, const packing *job, bool ragged) {
    constexpr int REMEMBERED = 4093;
    int32_t owners[REMEMBERED] = {};
    ncell_loose_rows *loose = job->loose;
    for (int32_t k = 0, done = -1; k < loose->count; k++) {
        const int32_t slot = loose->slots ? loose->slots[k] : k;
        const int32_t block = slot / NCELL_BLOCK_ROWS;
        if (block == done) {
            continue;
        }
        done = block;
        const ncell_run *run = ncell_run_of(matrix, slot);
        if (run->ragged != ragged) {
            continue;
        }
        int32_t *owner = &owners[(uintptr_t)run->terms % REMEMBERED];
        const ncell_run *former = job->runs[*owner];
        if (former && former->terms == run->terms) {
            loose->blocks[block] = loose->blocks[*owner];
        } else {
            const uint32_t count = ((uint32_t)run->term_count + NCELL_PACK - 1) / NCELL_PACK;
            loose->blocks[block] = (ncell_pack_range){(uint32_t)loose->pack_count, count};
            loose->pack_count += count;
            job->runs[block] = run;
            *owner = block;
        }
    }
}

static void pack_block(const ncell_run *run, ncell_pack_range range,
                       const ncell_loose_rows *loose) {
    static const ncell_ragged_term none = {};
    for (int32_t k = 0; k < (int64_t)range.count * NCELL_PACK; k++) {
        const int64_t pack = (int64_t)range.first + k / NCELL_PACK;
        const ncell_level_term *term = k < run->term_count ? ncell_term_at(run, k) : &none.level;
        loose->offsets[pack].at[k % NCELL_PACK] = term->offset;
        for (int lane = 0; lane < NCELL_BLOCK_ROWS; lane++) {
            const int64_t place = pack * NCELL_BLOCK_ROWS + lane;
            loose->weights[place].at[k % NCELL_PACK] = term->weight[lane];
            if (run->ragged) {
                const uint64_t index = (uint64_t)ncell_term_index(run, term, lane);
                loose->indices[place] =
                    k % NCELL_PACK ? loose->indices[place] | index << k % NCELL_PACK * 16 : index;
            }
        }
    }
}

static void pack_chunk(void *context, ncell_rows rows) {
    const packing *job = context;
    for (int row = 0; row < rows.count; row += NCELL_BLOCK_ROWS) {
        const int32_t block = (rows.first + row) / NCELL_BLOCK_ROWS;
        if (job->runs[block]) {
            pack_block(job->runs[block], job->loose->blocks[block], job->loose);
        }
    }
}

static nearcell_status pack_links(const nearcell_heat *heat, ncell_loose_rows *loose) {
    const size_t blocks = (size_t)ncell_block_count(heat->particles.count);
    packing job = {loose, calloc(blocks, sizeof(const ncell_run *))};
    loose->blocks = calloc(blocks, sizeof *loose->blocks);
    if (job.runs && loose->blocks) {
        share_out_packs(&heat->matrix, &job, true);
        loose->ragged_count = loose->pack_count;
        share_out_packs(&heat->matrix, &job, false);
        loose->offsets = ncell_allocate(loose->pack_count, sizeof *loose->offsets);
        loose->weights =
            ncell_allocate(loose->pack_count, NCELL_BLOCK_ROWS * sizeof *loose->weights);
        loose->indices =
            ncell_allocate(loose->ragged_count, NCELL_BLOCK_ROWS * sizeof *loose->indices);
    }
    const bool whole =
        loose->offsets && loose->weights && loose->indices && loose->pack_count <= UINT32_MAX;
    if (whole) {
        ncell_sweep(heat, pack_chunk, &job);
    }
    free((void *)job.runs);
    return whole ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

nearcell_status ncell_plan_heat(const nearcell_heat *heat, ncell_heat_plan *plan) {
    const int32_t count = heat->particles.count;
    *plan = (ncell_heat_plan){};
    uint8_t *marks = malloc((size_t)count);
    int64_t *next = calloc((size_t)count, sizeof *next);
    nearcell_status status =
        marks && next ? list_fed_rows(heat, next, marks, &plan->fed) : NEARCELL_OUT_OF_MEMORY;
    free(next);
    status = status == NEARCELL_OK ? ncell_lay_tiles(heat, marks, plan) : status;
    status = status == NEARCELL_OK ? list_loose_rows(marks, count, &plan->loose) : status;
    free(marks);
    return status == NEARCELL_OK ? pack_links(heat, &plan->loose) : status;
}

void ncell_free_heat_plan(ncell_heat_plan *plan) {
    free(plan->tiles);
    free(plan->loose.slots);
    free(plan->loose.blocks);
    free(plan->loose.offsets);
    free(plan->loose.weights);
    free(plan->loose.indices);
    free(plan->fed.slots);
    free(plan->fed.starts);
    free(plan->fed.feeds);
}

int64_t ncell_list_spots(const nearcell_heat *heat, ncell_spot *spots) {
    const ncell_beams *beams = &heat->beams;
    for (int64_t k = 0; k < beams->glow_count; k++) {
        const ncell_glow *glow = &beams->glows[k];
        spots[k] = (ncell_spot){beams->first_port[glow->boundary] + glow->port,
                                beams->boundaries[glow->boundary].light[glow->port]};
    }
    return beams->glow_count;
}
