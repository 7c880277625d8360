// Bins of a fixed capacity.
#include "base/status.h"
#include "base/util.h"
#include "grid/cells.h"
#include "grid/sort.h"

#include <stdlib.h>

nearcell_status ncell_check_padded(const nearcell_padded *padded, int64_t rows, bool needs_mask,
                                   const char *name, nearcell_error *error) {
    if (!padded || padded->rows < 0 || padded->width < 0 || padded->width > INT32_MAX ||
        (padded->rows && padded->width && (!padded->ids || (needs_mask && !padded->mask)))) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "the %s lack an array, or have an impossible shape", name);
    }
    return padded->rows == rows ? NEARCELL_OK
                                : NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                                             "there are %lld %s, and there must be %lld",
                                             (long long)padded->rows, name, (long long)rows);
}

// SplitMix64's finaliser. It is one to one, so different ids never tie.
static uint64_t priority_of(int32_t id, uint64_t bin) {
    uint64_t bits = (bin << 32 | (uint32_t)id) + 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

// A key holds the bin above the id, which is moved up so that negative ones come first.
static uint64_t key_of(int32_t id, uint64_t bin) { return bin << 32 | ((uint32_t)id ^ 1U << 31); }
static int32_t id_in(uint64_t key) { return (int32_t)((uint32_t)key ^ 1U << 31); }

// Overwrites the members' keys.
static nearcell_status fill_bin(const nearcell_padded *bins, ncell_pairs members,
                                ncell_buffer *scratch) {
    const uint64_t bin = members.keys[0] >> 32;
    for (int64_t k = 0; k < members.count; k++) {
        members.ids[k] = id_in(members.keys[k]);
    }
    if (members.count > bins->width) {
        for (int64_t k = 0; k < members.count; k++) {
            members.keys[k] = priority_of(members.ids[k], bin);
        }
        NCELL_TRY(ncell_radix_sort(members, scratch));
        members.count = bins->width;
        for (int64_t k = 0; k < members.count; k++) {
            members.keys[k] = key_of(members.ids[k], 0);
        }
        NCELL_TRY(ncell_radix_sort(members, scratch));
    }
    for (int64_t k = 0; k < members.count; k++) {
        bins->ids[(int64_t)bin * bins->width + k] = members.ids[k];
    }
    return NEARCELL_OK;
}

static nearcell_status fill_all(const nearcell_padded *bins, ncell_pairs sorted, int32_t sentinel,
                                int64_t *fullest) {
    ncell_buffer scratch = {};
    nearcell_status status = NEARCELL_OK;
    for (int64_t bin = 0, first = 0; bin < bins->rows && status == NEARCELL_OK; bin++) {
        int64_t count = 0;
        while (first + count < sorted.count && sorted.keys[first + count] >> 32 == (uint64_t)bin) {
            count++;
        }
        if (count) {
            status = fill_bin(bins, (ncell_pairs){sorted.keys + first, sorted.ids + first, count},
                              &scratch);
        }
        ncell_pad_row(bins, bin, ncell_min(count, bins->width), sentinel);
        *fullest = ncell_max(*fullest, count);
        first += count;
    }
    ncell_release(&scratch);
    return status;
}

nearcell_status nearcell_fill_bins(const int32_t *ids, const int32_t *bin_of, int64_t count,
                                   int32_t sentinel, const nearcell_padded *bins, int64_t *fullest,
                                   nearcell_error *error) {
    NCELL_TRY(ncell_check_padded(bins, bins ? bins->rows : 0, true, "bins", error));
    if (count < 0 || count > NEARCELL_MAX_POINTS || (count && !(ids && bin_of))) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "ids or bin_of is NULL, or count is impossible");
    }
    for (int64_t k = 0; k < count; k++) {
        if (bin_of[k] < 0 || bin_of[k] >= bins->rows) {
            return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                              "bin_of[%lld] is %d, and there are %lld bins", (long long)k,
                              bin_of[k], (long long)bins->rows);
        }
    }
    uint64_t *keys = ncell_allocate(count, 2 * sizeof *keys + sizeof(int32_t));
    if (!keys) {
        return ncell_explain(NEARCELL_OUT_OF_MEMORY, count, error);
    }
    for (int64_t k = 0; k < count; k++) {
        keys[k] = key_of(ids[k], (uint64_t)bin_of[k]);
    }
    ncell_sorter sorter = {};
    const ncell_sort_job job = {
        keys, {keys + count, (int32_t *)(keys + 2 * count), count}, nullptr, nullptr};
    int64_t most = 0;
    nearcell_status status = ncell_sort(&sorter, &job, 0);
    status = status == NEARCELL_OK ? fill_all(bins, job.sorted, sentinel, &most) : status;
    if (fullest) {
        *fullest = most;
    }
    ncell_sorter_release(&sorter);
    free(keys);
    return ncell_explain(status, count, error);
}
