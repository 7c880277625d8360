// A sample sort: deal the keys into buckets that fit the cache, then sort each there. The bucket
// limits come from the keys themselves, so clusters and outliers still give even buckets.
#include "grid/sort.h"
#include "base/parallel.h"
#include "base/status.h"
#include "base/util.h"

#include <stdlib.h>

enum {
    BUCKET_SIZE = 4096, // the aim is between this and twice this
    MOST_LEVELS = 10,   // more than 2^10 write streams thrash the cache
    OVERSAMPLING = 8,
    GROUP = 8, // binary searches in flight at once
};

typedef struct sorting {
    ncell_sort_job job;
    ncell_buffer *scratch;
    int buckets, dealers;
    uint64_t *lowest;    // [buckets + 1] the least key that each bucket takes
    uint64_t *tree;      // [buckets] the same keys as a heap from 1, for the binary search
    uint32_t *next;      // [dealers][buckets] first counts, then write positions
    uint16_t *bucket_of; // a point
} sorting;

static nearcell_status choose_limits(const sorting *s, ncell_pairs sample) {
    const int64_t step = s->job.sorted.count / sample.count;
    for (int64_t k = 0; k < sample.count; k++) {
        // Jittered, so that the period of a lattice cannot match the step.
        const int64_t jitter = (k * INT64_C(2654435769) & UINT32_MAX) * step >> 32;
        sample.keys[k] = s->job.keys[k * step + jitter];
        sample.ids[k] = 0;
    }
    NCELL_TRY(ncell_radix_sort(sample, s->scratch));
    s->lowest[0] = 0;
    for (int64_t bucket = 1; bucket < s->buckets; bucket++) {
        s->lowest[bucket] = sample.keys[bucket * OVERSAMPLING];
        const int height = __builtin_ctzll((uint64_t)bucket) + 1;
        s->tree[(s->buckets + bucket) >> height] = s->lowest[bucket];
    }
    s->lowest[s->buckets] = UINT64_MAX;
    return NEARCELL_OK;
}

NCELL_SPECIALISE void classify(const sorting *s, int64_t first, int count, uint32_t *sizes) {
    const uint64_t *keys = s->job.keys + first;
    size_t node[GROUP];
    for (int k = 0; k < GROUP; k++) {
        node[k] = 1;
    }
    for (int width = 1; width < s->buckets; width *= 2) {
        for (int k = 0; k < count; k++) {
            node[k] += node[k] + (s->tree[node[k]] <= keys[k]);
        }
    }
    for (int k = 0; k < count; k++) {
        const size_t bucket = node[k] - (size_t)s->buckets;
        s->bucket_of[first + k] = (uint16_t)bucket;
        sizes[bucket]++;
    }
}

static bool all_in_bucket(const sorting *s, int64_t first, int bucket) {
    const uint64_t lowest = s->lowest[bucket];
    const uint64_t span = s->lowest[bucket + 1] - lowest;
    bool all = true;
    for (int k = 0; k < GROUP; k++) {
        all &= s->job.keys[first + k] - lowest < span;
    }
    return all;
}

static nearcell_status count_task(void *context, ncell_task task) {
    const sorting s = *(const sorting *)context;
    uint32_t *sizes = s.next + (ptrdiff_t)task.number * s.buckets;
    memset(sizes, 0, (size_t)s.buckets * sizeof *sizes);
    uint16_t last = 0;
    int64_t point = task.begin;
    for (; point + GROUP <= task.end; point += GROUP) {
        // A simulation's points are mostly near the one before.
        if (all_in_bucket(&s, point, last)) {
            for (int k = 0; k < GROUP; k++) {
                s.bucket_of[point + k] = last;
            }
            sizes[last] += GROUP;
        } else {
            classify(&s, point, GROUP, sizes);
            last = s.bucket_of[point + GROUP - 1];
        }
    }
    classify(&s, point, (int)(task.end - point), sizes);
    return NEARCELL_OK;
}

// Earlier dealers write first within a bucket, which keeps the sort stable.
static void sizes_to_positions(const sorting *s) {
    uint32_t sum = 0;
    for (int bucket = 0; bucket < s->buckets; bucket++) {
        for (ptrdiff_t dealer = 0; dealer < s->dealers; dealer++) {
            uint32_t *entry = &s->next[dealer * s->buckets + bucket];
            const uint32_t size = *entry;
            *entry = sum;
            sum += size;
        }
    }
}

NCELL_SPECIALISE void deal(const sorting *s, int64_t first, int count, uint32_t *next) {
    // All loads come before the stores whose addresses they give, as in radix.c.
    uint64_t keys[GROUP];
    uint32_t places[GROUP];
    for (int k = 0; k < count; k++) {
        keys[k] = s->job.keys[first + k];
        places[k] = s->bucket_of[first + k];
    }
    for (int k = 0; k < count; k++) {
        places[k] = next[places[k]]++;
    }
    for (int k = 0; k < count; k++) {
        s->job.sorted.keys[places[k]] = keys[k];
        s->job.sorted.ids[places[k]] = (int32_t)(first + k);
    }
}

static nearcell_status deal_task(void *context, ncell_task task) {
    const sorting s = *(const sorting *)context;
    uint32_t *next = s.next + (ptrdiff_t)task.number * s.buckets;
    int64_t point = task.begin;
    for (; point + GROUP <= task.end; point += GROUP) {
        deal(&s, point, GROUP, next);
    }
    deal(&s, point, (int)(task.end - point), next);
    return NEARCELL_OK;
}

static nearcell_status sort_part(const ncell_sort_job *job, int64_t begin, int64_t end,
                                 ncell_buffer *scratch) {
    const ncell_pairs part = {job->sorted.keys + begin, job->sorted.ids + begin, end - begin};
    NCELL_TRY(ncell_radix_sort(part, scratch));
    return job->finish ? job->finish(job->context, begin, end, scratch) : NEARCELL_OK;
}

static nearcell_status bucket_task(void *context, ncell_task task) {
    const sorting *s = context;
    const uint32_t *ends = s->next + (ptrdiff_t)(s->dealers - 1) * s->buckets;
    return sort_part(&s->job, task.number ? ends[task.number - 1] : 0, ends[task.number],
                     &s->scratch[task.thread]);
}

static nearcell_status reserve_scratch(ncell_sorter *sorter, int threads) {
    if (threads > sorter->threads) {
        ncell_sorter_release(sorter);
        sorter->scratch = ncell_allocate(threads, sizeof *sorter->scratch);
        if (!sorter->scratch) {
            return NEARCELL_OUT_OF_MEMORY;
        }
        memset(sorter->scratch, 0, (size_t)threads * sizeof *sorter->scratch);
        sorter->threads = threads;
    }
    return NEARCELL_OK;
}

nearcell_status ncell_sort(ncell_sorter *sorter, const ncell_sort_job *job, int threads) {
    const int64_t count = job->sorted.count;
    threads = ncell_threads_for(threads, count, NCELL_LIGHT_GRAIN);
    NCELL_TRY(reserve_scratch(sorter, threads));
    const int levels = ncell_bit_width((uint64_t)count / BUCKET_SIZE) - 1;
    if (levels < 2) {
        for (int64_t point = 0; point < count; point++) {
            job->sorted.keys[point] = job->keys[point];
            job->sorted.ids[point] = (int32_t)point;
        }
        return sort_part(job, 0, count, sorter->scratch);
    }

    sorting s = {*job, sorter->scratch, 1 << ncell_min(levels, MOST_LEVELS), threads, 0, 0, 0, 0};
    const int64_t samples = (int64_t)s.buckets * OVERSAMPLING;
    const int64_t wide = 2 * s.buckets + 1 + samples;
    const int64_t narrow = samples + (int64_t)threads * s.buckets;
    s.lowest = ncell_reserve(&sorter->tables, 2 * wide + narrow, sizeof(int32_t));
    s.bucket_of = ncell_reserve(&sorter->bucket_of, count, sizeof *s.bucket_of);
    if (!s.lowest || !s.bucket_of) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    s.tree = s.lowest + s.buckets + 1;
    const ncell_pairs sample = {s.tree + s.buckets, (int32_t *)(s.lowest + wide), samples};
    s.next = (uint32_t *)(sample.ids + samples);

    NCELL_TRY(choose_limits(&s, sample));
    NCELL_TRY(ncell_parallel_for(threads, count, s.dealers, count_task, &s));
    sizes_to_positions(&s);
    NCELL_TRY(ncell_parallel_for(threads, count, s.dealers, deal_task, &s));
    return ncell_parallel_for(threads, s.buckets, s.buckets, bucket_task, &s);
}

void ncell_sorter_release(ncell_sorter *sorter) {
    for (int thread = 0; thread < sorter->threads; thread++) {
        ncell_release(&sorter->scratch[thread]);
    }
    free(sorter->scratch);
    ncell_release(&sorter->tables);
    ncell_release(&sorter->bucket_of);
    *sorter = (ncell_sorter){};
}
