// The bytes of a checkpoint: little-endian words of 8 bytes, between a mark and a checksum.
#include "io/checkpoint/checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

constexpr int VERSION = 1;
constexpr int WORD = 8;
constexpr int MARK_BYTES = 16;
constexpr int FRAME_BYTES = MARK_BYTES + 3 * WORD;
static const char mark[MARK_BYTES + 1] = "nearcell chkpnt\n";

// One description of the layout serves to measure, write and read it.
typedef struct stream {
    const nearcell_heat *heat; // NULL when measuring
    ncell_output *output;      // when writing, on the rank that does that
    bool reading;
    int descriptor, failure; // when reading; an errno
    int64_t at, size;        // `at` goes past `size` if the contents do not fit
    uLong checksum;
    nearcell_status status; // of the other ranks
    nearcell_error *error;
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

static void read_bytes(stream *s, void *bytes, int64_t first, int64_t size) {
    for (int64_t done = 0; done < size && !s->failure;) {
        const ssize_t part =
            pread(s->descriptor, (char *)bytes + done, (size_t)(size - done), first + done);
        s->failure = part > 0 ? 0 : part ? errno : EIO;
        done += part;
    }
}

// `words` are doubles or 64-bit integers.
static void move(stream *s, void *words, int64_t count) {
    constexpr int BATCH = 1024;
    for (int64_t first = 0; s->output && first < count; first += BATCH) {
        unsigned char batch[BATCH * WORD];
        const int64_t part = count - first < BATCH ? count - first : BATCH;
        memcpy(batch, (char *)words + first * WORD, (size_t)part * WORD);
        swap_if_big_endian(batch, part);
        put_bytes(s, batch, (size_t)part * WORD);
    }
    if (s->reading && s->at + count * WORD <= s->size) {
        read_bytes(s, words, s->at, count * WORD);
        swap_if_big_endian(words, count);
    }
    s->at += count * WORD;
}

static void move_each(stream *s, void *const *fields) {
    for (; *fields; fields++) {
        move(s, *fields, 1);
    }
}

#define MOVE(s, ...) move_each((s), (void *const[]){__VA_ARGS__, nullptr})

static void move_bookmark(stream *s, ncell_bookmark *b) {
    MOVE(s, &b->steady, &b->heat_flux, &b->end, &b->frame_every, &b->row_every, &b->probes);
    move(s, b->wording, NCELL_WORDED_SECTIONS);
    MOVE(s, &b->finished, &b->frames);
    for (int k = 0; k < NCELL_JOURNALS; k++) {
        MOVE(s, &b->journals[k].length, &b->journals[k].checksum);
    }
}

// A batch at a time goes to the rank that writes, so that none holds them all.
static void write_enthalpy(stream *s, const double *enthalpy) {
    constexpr int BATCH = 16384;
    const nearcell_heat_state *state = nearcell_heat_now(s->heat);
    int64_t own = 0;
    int64_t number = ncell_particle_number(s->heat, own);
    for (int64_t first = 0; first < state->particle_count && s->status == NEARCELL_OK;
         first += BATCH) {
        const int count = (int)ncell_min(state->particle_count - first, BATCH);
        double batch[BATCH] = {};
        for (; number < first + count; number = ncell_particle_number(s->heat, ++own)) {
            batch[number - first] = enthalpy[own];
        }
        s->status = ncell_meet_and_sum(state->team, batch, count, s->error);
        move(s, batch, count);
    }
}

// Each run of consecutive numbers is one read.
static void read_enthalpy(stream *s, double *enthalpy) {
    const nearcell_heat_state *state = nearcell_heat_now(s->heat);
    const int64_t start = s->at;
    for (int64_t own = 0, count = 1; own < state->own_count; own += count) {
        const int64_t number = ncell_particle_number(s->heat, own);
        for (count = 1; ncell_particle_number(s->heat, own + count) == number + count;) {
            count++;
        }
        s->at = start + number * WORD;
        move(s, enthalpy + own, count);
    }
    s->at = start + state->particle_count * WORD;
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
        if (!s->heat || nearcell_heat_now(s->heat)->particle_count != c->particle_count) {
            s->at += c->particle_count * WORD;
        } else {
            s->reading ? read_enthalpy(s, m->enthalpy) : write_enthalpy(s, m->enthalpy);
        }
    }
    if (c->has_bookmark) {
        move_bookmark(s, &c->bookmark);
    }
    return true;
}

typedef struct writing {
    ncell_checkpoint checkpoint;
    stream *stream;
} writing;

// The other ranks go through this too, with no output.
static void write_checkpoint(ncell_output *output, const void *context) {
    writing w = *(const writing *)context;
    stream measure = {.at = FRAME_BYTES};
    move_contents(&measure, &w.checkpoint);
    w.stream->output = output;
    if (output) {
        put_bytes(w.stream, mark, MARK_BYTES);
    }
    move(w.stream, (int64_t[]){VERSION, measure.at}, 2);
    move_contents(w.stream, &w.checkpoint);
    move(w.stream, &(uint64_t){w.stream->checksum}, 1);
    if (output && w.stream->status != NEARCELL_OK) {
        output->failure = ECANCELED;
    }
}

nearcell_status ncell_write_checkpoint(const char *path, const nearcell_heat *heat,
                                       const ncell_checkpoint *checkpoint, bool durable,
                                       nearcell_error *error) {
    const nearcell_team *team = nearcell_heat_now(heat)->team;
    stream s = {heat, .error = error};
    const writing w = {*checkpoint, &s};
    NCELL_TRY(ncell_meet(team, error));
    if (ncell_rank(team) > 0) {
        write_checkpoint(nullptr, &w);
        NCELL_TRY(s.status);
    } else {
        NCELL_TRY(durable ? ncell_write_durably(path, write_checkpoint, &w, error)
                          : ncell_write_file(path, write_checkpoint, &w, nullptr, error));
    }
    return ncell_meet(team, error);
}

// Looks at the opening first, so that a large file of another kind is not read.
static nearcell_status check_opening(stream *s, const char *path, int64_t *version) {
    char opening[MARK_BYTES];
    const int64_t length = ncell_min(s->size, MARK_BYTES);
    int64_t stated = FRAME_BYTES;
    read_bytes(s, opening, 0, length);
    s->at = MARK_BYTES;
    MOVE(s, version, &stated);
    if (s->failure) {
        return ncell_cannot("read", path, s->failure, s->error);
    }
    if (memcmp(opening, mark, (size_t)length) != 0) {
        return NCELL_FAIL(s->error, NEARCELL_BAD_DATA,
                          "%.400s is not a checkpoint, or its start is damaged", path);
    }
    if (s->size < stated || s->size < FRAME_BYTES) {
        return NCELL_FAIL(s->error, NEARCELL_BAD_DATA,
                          "%.400s is truncated: the checkpoint ends after %lld bytes", path,
                          (long long)s->size);
    }
    return NEARCELL_OK;
}

static nearcell_status check_sum(stream s, const char *path) {
    unsigned char bytes[1 << 16];
    for (s.at = 0; s.at < s.size - WORD && !s.failure;) {
        const int64_t part = ncell_min(s.size - WORD - s.at, sizeof bytes);
        read_bytes(&s, bytes, s.at, part);
        s.checksum = crc32_z(s.checksum, bytes, (size_t)part);
        s.at += part;
    }
    uint64_t stated = 0;
    move(&s, &stated, 1);
    return s.failure ? ncell_cannot("read", path, s.failure, s.error)
           : stated != s.checksum
               ? NCELL_FAIL(s.error, NEARCELL_BAD_DATA,
                            "%.400s is damaged: its checksum does not match", path)
               : NEARCELL_OK;
}

// Steps must have room to be counted on, and each frame has an entry in the first journal.
static bool could_be_reached(const ncell_checkpoint *c) {
    const ncell_bookmark *b = &c->bookmark;
    bool sound = b->frames >= 0 && b->frames <= ncell_min(b->journals[0].length, INT32_MAX);
    for (const ncell_moment *m = c->moments; m < c->moments + c->moment_count; m++) {
        sound = sound && m->clock.steps < INT64_MAX / 2 && m->clock.sweeps < INT64_MAX / 2;
    }
    return sound;
}

// Every version has the same frame, so damage is not mistaken for a newer one.
static nearcell_status parse(stream *s, const char *path, ncell_checkpoint *c) {
    const nearcell_heat_state *state = nearcell_heat_now(s->heat);
    int64_t version = 0;
    NCELL_TRY(check_opening(s, path, &version));
    NCELL_TRY(ncell_rank(state->team) ? NEARCELL_OK : check_sum(*s, path));
    if (version > VERSION) {
        return NCELL_FAIL(s->error, NEARCELL_BAD_DATA,
                          "%.400s is from a newer nearcell: it has version %lld of the format, "
                          "and this reads up to %d",
                          path, (long long)version, VERSION);
    }
    for (int k = 0; k < 2; k++) {
        c->moments[k].enthalpy = malloc((size_t)(state->own_count + 1) * sizeof(double));
        NCELL_TRY(c->moments[k].enthalpy
                      ? NEARCELL_OK
                      : ncell_explain(NEARCELL_OUT_OF_MEMORY, state->own_count, s->error));
    }
    s->size -= WORD;
    const bool sound =
        version > 0 && move_contents(s, c) && s->at == s->size && could_be_reached(c);
    return s->failure ? ncell_cannot("read", path, s->failure, s->error)
           : sound    ? ncell_meet(state->team, s->error)
                      : NCELL_FAIL(s->error, NEARCELL_BAD_DATA,
                                   "%.400s is damaged: its counts do not fit its size", path);
}

nearcell_status ncell_read_checkpoint(const char *path, const nearcell_heat *heat,
                                      ncell_checkpoint *checkpoint, nearcell_error *error) {
    stream s = {heat, .reading = true, open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC),
                .error = error};
    struct stat file;
    nearcell_status status = NEARCELL_OK;
    if (s.descriptor < 0 || fstat(s.descriptor, &file)) {
        status = ncell_cannot("read", path, errno, error);
    } else {
        s.size = file.st_size;
        status = parse(&s, path, checkpoint);
    }
    if (s.descriptor >= 0) {
        close(s.descriptor);
    }
    return status;
}

void ncell_free_checkpoint(ncell_checkpoint *checkpoint) {
    free(checkpoint->moments[0].enthalpy);
    free(checkpoint->moments[1].enthalpy);
}
