// The bytes of a checkpoint: little-endian words of 8 bytes, between a mark and a checksum.
#include "io/checkpoint/checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { VERSION = 1, WORD = 8, MARK_BYTES = 16, FRAME_BYTES = MARK_BYTES + 3 * WORD };
static const char mark[MARK_BYTES + 1] = "nearcell chkpnt\n";

// One description of the layout serves to measure, write and read it.
typedef struct stream {
    ncell_output *output; // when writing
    unsigned char *bytes; // when reading
    int64_t at, size;     // `at` goes past `size` if the contents do not fit
    uLong checksum;
} stream;

static void swap_if_big_endian(unsigned char *words, int64_t count) {
    for (int64_t k = 0; ncell_host_is_big_endian() && k < count; k++) {
        uint64_t word = 0;
        memcpy(&word, words + k * WORD, WORD);
        word = __builtin_bswap64(word);
        memcpy(words + k * WORD, &word, WORD);
    }
}

static void put_bytes(stream *s, const void *bytes, size_t size) {
    s->checksum = crc32_z(s->checksum, bytes, size);
    ncell_put_long(s->output, bytes, size, 0);
}

// `words` are doubles or 64-bit integers.
static void move(stream *s, void *words, int64_t count) {
    enum { BATCH = 1024 };
    for (int64_t first = 0; s->output && first < count; first += BATCH) {
        unsigned char batch[BATCH * WORD];
        const int64_t part = count - first < BATCH ? count - first : BATCH;
        memcpy(batch, (char *)words + first * WORD, (size_t)part * WORD);
        swap_if_big_endian(batch, part);
        put_bytes(s, batch, (size_t)part * WORD);
    }
    if (s->bytes && s->at + count * WORD <= s->size) {
        memmove(words, s->bytes + s->at, (size_t)count * WORD);
        swap_if_big_endian(words, count);
    }
    s->at += count * WORD;
}

static void move_each(stream *s, void *const *fields) {
    for (; *fields; fields++) {
        move(s, *fields, 1);
    }
}

#define MOVE(s, ...) move_each((s), (void *const[]){__VA_ARGS__, NULL})

static void move_bookmark(stream *s, ncell_bookmark *b) {
    MOVE(s, &b->steady, &b->heat_flux, &b->end, &b->frame_every, &b->row_every, &b->probes);
    move(s, b->wording, NCELL_WORDED_SECTIONS);
    MOVE(s, &b->finished, &b->frames);
    for (int k = 0; k < NCELL_JOURNALS; k++) {
        MOVE(s, &b->journals[k].length, &b->journals[k].checksum);
    }
}

// False if the counts make no sense.
static bool move_contents(stream *s, ncell_checkpoint *c) {
    ncell_fingerprint *f = &c->fingerprint;
    MOVE(s, &c->particle_count, &c->moment_count, &c->has_bookmark);
    if (c->particle_count < 1 || c->particle_count > INT64_MAX / 64 || c->moment_count < 1 ||
        c->moment_count > 2) {
        return false;
    }
    MOVE(s, &f->length, &f->horizon, &f->coldest, &f->hottest);
    move(s, f->parts, NCELL_MODEL_PARTS);
    MOVE(s, &f->release);
    move(s, f->traits, NCELL_TRAITS);
    for (ncell_moment *m = c->moments; m < c->moments + c->moment_count; m++) {
        nearcell_heat_clock *clock = &m->clock;
        MOVE(s, &clock->time, &clock->steps, &clock->sweeps, &clock->next_step, &clock->supplied[0],
             &clock->supplied[1], &clock->lowest, &clock->highest);
        if (s->bytes && s->at <= s->size) {
            m->enthalpy = (void *)(s->bytes + s->at);
        }
        move(s, m->enthalpy, c->particle_count);
    }
    if (c->has_bookmark) {
        move_bookmark(s, &c->bookmark);
    }
    return true;
}

static void write_checkpoint(ncell_output *output, const void *context) {
    ncell_checkpoint checkpoint = *(const ncell_checkpoint *)context;
    stream measure = {.at = FRAME_BYTES};
    move_contents(&measure, &checkpoint);
    stream s = {.output = output};
    put_bytes(&s, mark, MARK_BYTES);
    move(&s, (int64_t[]){VERSION, measure.at}, 2);
    move_contents(&s, &checkpoint);
    move(&s, &(uint64_t){s.checksum}, 1);
}

nearcell_status ncell_write_checkpoint(const char *path, const ncell_checkpoint *checkpoint,
                                       bool durable, nearcell_error *error) {
    return durable ? ncell_write_durably(path, write_checkpoint, checkpoint, error)
                   : ncell_write_file(path, write_checkpoint, checkpoint, NULL, error);
}

// Returns 0, or an errno.
static int read_all(int descriptor, unsigned char *bytes, int64_t size) {
    for (int64_t done = 0; done < size;) {
        const ssize_t part = pread(descriptor, bytes + done, (size_t)(size - done), done);
        if (part <= 0) {
            return part ? errno : EIO;
        }
        done += part;
    }
    return 0;
}

// Looks at the opening first, so that a large file of another kind is not read.
static nearcell_status check_opening(int descriptor, const char *path, int64_t size,
                                     int64_t *version, nearcell_error *error) {
    unsigned char opening[FRAME_BYTES];
    stream s = {
        .bytes = opening, .at = MARK_BYTES, .size = size < FRAME_BYTES ? size : FRAME_BYTES};
    const int failure = read_all(descriptor, opening, s.size);
    if (failure) {
        return ncell_cannot("read", path, failure, error);
    }
    if (memcmp(opening, mark, size < MARK_BYTES ? (size_t)size : MARK_BYTES) != 0) {
        return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                          "%.400s is not a checkpoint, or its start is damaged", path);
    }
    int64_t stated = FRAME_BYTES;
    MOVE(&s, version, &stated);
    if (size < stated || size < FRAME_BYTES) {
        return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                          "%.400s is truncated: the checkpoint ends after %lld bytes", path,
                          (long long)size);
    }
    return NEARCELL_OK;
}

// Every version has the same frame, so damage is not mistaken for a newer one.
static nearcell_status parse(const char *path, int64_t size, int64_t version, ncell_checkpoint *c,
                             nearcell_error *error) {
    uint64_t checksum = 0;
    move(&(stream){.bytes = c->memory, .at = size - WORD, .size = size}, &checksum, 1);
    if (checksum != crc32_z(0, c->memory, (size_t)size - WORD)) {
        return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                          "%.400s is damaged: its checksum does not match", path);
    }
    if (version > VERSION) {
        return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                          "%.400s is from a newer nearcell: it has version %lld of the format, "
                          "and this reads up to %d",
                          path, (long long)version, VERSION);
    }
    stream s = {.bytes = c->memory, .at = FRAME_BYTES - WORD, .size = size - WORD};
    const bool sound = version > 0 && move_contents(&s, c) && s.at == s.size &&
                       c->bookmark.frames >= 0 && c->bookmark.frames <= INT32_MAX;
    return sound ? NEARCELL_OK
                 : NCELL_FAIL(error, NEARCELL_BAD_DATA,
                              "%.400s is damaged: its counts do not fit its size", path);
}

static nearcell_status read_from(int descriptor, const char *path, ncell_checkpoint *c,
                                 nearcell_error *error) {
    struct stat status;
    if (fstat(descriptor, &status)) {
        return ncell_cannot("read", path, errno, error);
    }
    const int64_t size = status.st_size;
    int64_t version = 0;
    NCELL_TRY(check_opening(descriptor, path, size, &version, error));
    c->memory = (size_t)size < nearcell_available_memory() ? malloc((size_t)size) : NULL;
    if (!c->memory) {
        return NCELL_FAIL(error, NEARCELL_OUT_OF_MEMORY, "%.400s: no memory for its %.3g GB", path,
                          (double)size / 1e9);
    }
    const int failure = read_all(descriptor, c->memory, size);
    return failure ? ncell_cannot("read", path, failure, error)
                   : parse(path, size, version, c, error);
}

nearcell_status ncell_read_checkpoint(const char *path, ncell_checkpoint *checkpoint,
                                      nearcell_error *error) {
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        return ncell_cannot("read", path, errno, error);
    }
    const nearcell_status status = read_from(descriptor, path, checkpoint, error);
    close(descriptor);
    return status;
}
