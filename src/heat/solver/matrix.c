// Packs rows of links into blocks and runs.
#include "heat/solver/matrix.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/status.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>

constexpr int MOST_BLOCKS = NCELL_CHUNK / NCELL_BLOCK_ROWS;

static size_t bytes_of(const ncell_run *run) {
    return (size_t)run->term_count * ncell_term_size(run->ragged);
}

// Merges the rows into terms. Gives up, and returns more than `most`, if they need more than that.
NCELL_SPECIALISE int32_t merge(const ncell_links *const rows[NCELL_BLOCK_ROWS], bool ragged,
                               void *terms, int32_t most) {
    const int64_t window = ragged ? UINT16_MAX : 0;
    const int64_t done = INT64_MAX;
    int32_t taken[NCELL_BLOCK_ROWS] = {};
    for (int32_t count = 0;; count++) {
        int64_t next[NCELL_BLOCK_ROWS];
        int64_t least = done;
        for (int k = 0; k < NCELL_BLOCK_ROWS; k++) {
            next[k] = taken[k] < rows[k]->count
                          ? (int64_t)rows[k]->items[taken[k]].offset + (ragged ? k : 0)
                          : done;
            least = ncell_min(least, next[k]);
        }
        if (least == done || count == most) {
            return count + (least != done);
        }
        ncell_ragged_term term = {.level.offset = (int32_t)least};
        for (int k = 0; k < NCELL_BLOCK_ROWS; k++) {
            if (next[k] <= least + window) {
                term.level.weight[k] = rows[k]->items[taken[k]++].weight;
                term.index[k] = (uint16_t)(next[k] - least);
            }
        }
        memcpy((char *)terms + (size_t)count * ncell_term_size(ragged), &term,
               ncell_term_size(ragged));
    }
}

// Leaves the terms in `scratch`. Level ones are quicker, unless they take much more memory.
static nearcell_status encode(const ncell_links *const rows[NCELL_BLOCK_ROWS],
                              ncell_buffer *scratch, ncell_run *run) {
    int64_t longest = 0;
    int64_t total = 0;
    for (int k = 0; k < NCELL_BLOCK_ROWS; k++) {
        longest = ncell_max(longest, rows[k]->count);
        total += rows[k]->count;
    }
    const int32_t most_level = (int32_t)ncell_min(longest * 8 / 5, total);
    void *terms = ncell_reserve(scratch, total, sizeof(ncell_ragged_term));
    if (!terms || total > INT32_MAX) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    run->terms = terms;
    run->term_count = merge(rows, false, terms, most_level);
    run->ragged = run->term_count > most_level;
    if (run->ragged) {
        run->term_count = merge(rows, true, terms, (int32_t)total);
    }
    return NEARCELL_OK;
}

// The latest distinct terms that a thread has kept. A lattice has few kinds, and sharing them keeps
// them in the cache.
constexpr int REMEMBERED = 64;
typedef struct store {
    ncell_arena arena;
    ncell_buffer scratch;
    ncell_run kinds[REMEMBERED];
    int64_t count;
} store;

// Points the run at a lasting copy of its terms, and at their comb.
static nearcell_status keep_terms(ncell_run *run, store *s) {
    for (int64_t k = s->count - 1; k >= ncell_max(s->count - REMEMBERED, 0); k--) {
        const ncell_run *other = &s->kinds[k % REMEMBERED];
        if (other->term_count == run->term_count && other->ragged == run->ragged &&
            !memcmp(other->terms, run->terms, bytes_of(run))) {
            run->terms = other->terms;
            run->comb = other->comb;
            return NEARCELL_OK;
        }
    }
    ncell_comb comb;
    const size_t comb_size = ncell_find_comb(run, &comb) ? sizeof comb : 0;
    // Never 0 bytes, as addresses tell runs apart.
    char *copy = ncell_arena_take(&s->arena, comb_size + bytes_of(run) + 1);
    if (!copy) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    run->comb = comb_size ? memcpy(copy, &comb, comb_size) : nullptr;
    run->terms = memcpy(copy + comb_size, run->terms, bytes_of(run));
    s->kinds[s->count++ % REMEMBERED] = *run;
    return NEARCELL_OK;
}

typedef struct packing {
    const ncell_links *const *rows;
    ncell_matrix *matrix;
} packing;

static nearcell_status pack_chunk(const packing *job, int64_t chunk, store *s) {
    static const ncell_links none = {};
    ncell_run runs[MOST_BLOCKS];
    int count = 0;
    const ncell_links *before[NCELL_BLOCK_ROWS] = {};
    int64_t row = chunk * NCELL_CHUNK;
    for (int block = 0; block < MOST_BLOCKS && row < job->matrix->rows; block++) {
        const ncell_links *rows[NCELL_BLOCK_ROWS];
        for (int k = 0; k < NCELL_BLOCK_ROWS; k++, row++) {
            rows[k] = row < job->matrix->rows ? job->rows[row] : &none;
        }
        ncell_run run = {.first_block = (uint8_t)block, .blocks = 1};
        const bool repeats = count > 0 && !memcmp(rows, before, sizeof rows);
        if (!repeats) {
            NCELL_TRY(encode(rows, &s->scratch, &run));
            NCELL_TRY(keep_terms(&run, s));
            memcpy(before, rows, sizeof rows);
        }
        if (repeats || (count > 0 && run.terms == runs[count - 1].terms)) {
            runs[count - 1].blocks++;
        } else {
            runs[count++] = run;
        }
    }
    ncell_run *kept = ncell_arena_take(&s->arena, (size_t)count * sizeof *kept);
    if (!kept) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    job->matrix->chunks[chunk] =
        (ncell_chunk){memcpy(kept, runs, (size_t)count * sizeof *kept), count};
    return NEARCELL_OK;
}

static nearcell_status pack_task(void *context, ncell_task task) {
    const packing *job = context;
    store s = {.arena = job->matrix->arenas[task.thread]};
    nearcell_status status = NEARCELL_OK;
    for (int64_t chunk = task.begin; chunk < task.end && status == NEARCELL_OK; chunk++) {
        status = pack_chunk(job, chunk, &s);
    }
    job->matrix->arenas[task.thread] = s.arena;
    ncell_release(&s.scratch);
    return status;
}

nearcell_status ncell_pack_matrix(const ncell_links *const *rows, int32_t count, int threads,
                                  ncell_matrix *matrix, nearcell_error *error) {
    static ncell_product *const products[NCELL_ISAS] = NCELL_BY_ISA(ncell_product);
    ncell_isa isa;
    NCELL_TRY(ncell_choose_isa(&isa, error));
    const int32_t chunks = ncell_chunks(count);
    threads = ncell_threads_for(threads, chunks, 2);
    *matrix =
        (ncell_matrix){count, calloc((size_t)chunks + 1, sizeof *matrix->chunks), products[isa],
                       .arenas = calloc((size_t)threads, sizeof *matrix->arenas), threads};
    return matrix->chunks && matrix->arenas
               ? ncell_parallel_for(threads, chunks, threads, pack_task, &(packing){rows, matrix})
               : NEARCELL_OUT_OF_MEMORY;
}

// Even with no weight, a term reads its neighbours.
static bool reads_ghosts(const ncell_matrix *matrix, int32_t chunk) {
    const ncell_chunk c = matrix->chunks[chunk];
    for (const ncell_run *run = c.runs; run < c.runs + c.run_count; run++) {
        const int64_t last = (int64_t)chunk * NCELL_CHUNK +
                             (int64_t)(run->first_block + run->blocks - 1) * NCELL_BLOCK_ROWS;
        for (int32_t k = 0; k < run->term_count; k++) {
            const ncell_level_term *term = ncell_term_at(run, k);
            for (int lane = 0; lane < NCELL_BLOCK_ROWS; lane++) {
                if (last + term->offset + ncell_term_index(run, term, lane) >= matrix->rows) {
                    return true;
                }
            }
        }
    }
    return false;
}

nearcell_status ncell_order_chunks(ncell_matrix *matrix) {
    const int32_t chunks = ncell_chunks(matrix->rows);
    ncell_chunk_order *order = &matrix->order;
    order->chunks = ncell_allocate(chunks, sizeof *order->chunks);
    for (int32_t chunk = 0, outer = chunks; order->chunks && chunk < chunks; chunk++) {
        order->chunks[reads_ghosts(matrix, chunk) ? --outer : order->inner++] = chunk;
    }
    return order->chunks ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

void ncell_free_matrix(ncell_matrix *matrix) {
    for (int k = 0; matrix->arenas && k < matrix->arena_count; k++) {
        ncell_arena_release(&matrix->arenas[k]);
    }
    free(matrix->arenas);
    free(matrix->chunks);
    free(matrix->order.chunks);
    *matrix = (ncell_matrix){};
}

void ncell_sum_rows(const ncell_matrix *matrix, double *sums) {
    for (const ncell_chunk *chunk = matrix->chunks;
         chunk < matrix->chunks + ncell_chunks(matrix->rows); chunk++) {
        for (const ncell_run *run = chunk->runs; run < chunk->runs + chunk->run_count; run++) {
            double block[NCELL_BLOCK_ROWS] = {};
            for (int32_t k = 0; k < run->term_count; k++) {
                for (int lane = 0; lane < NCELL_BLOCK_ROWS; lane++) {
                    block[lane] += ncell_term_at(run, k)->weight[lane];
                }
            }
            for (int k = 0; k < run->blocks; k++, sums += NCELL_BLOCK_ROWS) {
                memcpy(sums, block, sizeof block);
            }
        }
    }
}

const ncell_run *ncell_run_of(const ncell_matrix *matrix, int32_t row) {
    const ncell_chunk chunk = matrix->chunks[row / NCELL_CHUNK];
    const int block = row % NCELL_CHUNK / NCELL_BLOCK_ROWS;
    const ncell_run *run = &chunk.runs[ncell_min(block, chunk.run_count - 1)];
    while (run->first_block > block) {
        run--;
    }
    return run;
}

void ncell_visit_links(const ncell_matrix *matrix, int32_t row, ncell_link_visitor *visitor,
                       void *context) {
    const ncell_run *run = ncell_run_of(matrix, row);
    const int lane = row % NCELL_BLOCK_ROWS;
    for (int32_t k = 0; k < run->term_count; k++) {
        const ncell_level_term *term = ncell_term_at(run, k);
        if (term->weight[lane] != 0) {
            visitor(context, row - lane + term->offset + ncell_term_index(run, term, lane),
                    term->weight[lane]);
        }
    }
}
