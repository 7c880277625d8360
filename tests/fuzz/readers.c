// Gives libFuzzer's input to the reader that FUZZ_READER names. run.py drives it.
#include "io/checkpoint/checkpoint.h"
#include "nearcell/io.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <zlib.h>

typedef struct input {
    const uint8_t *bytes;
    size_t size;
} input;

constexpr int SMALL_FILE = 4096;

static nearcell_error error;

static void require(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "not true: %s; the last message was: %s\n", what, error.message);
        abort();
    }
}

// A case can name any file, so the readers are kept to the working folder.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker chooses the name
int __wrap_open(const char *path, int flags, ...) {
    if (strchr(path + (strncmp(path, "./", 2) ? 0 : 2), '/')) {
        errno = ENOENT;
        return -1;
    }
    return openat(AT_FDCWD, path, flags, 0600);
}

static const char *save(const char *path, input in) {
    remove(path); // ext4 flushes a file that is truncated and written again
    FILE *file = fopen(path, "wb");
    require(file && fwrite(in.bytes, 1, in.size, file) == in.size && !fclose(file), "it is saved");
    return path;
}

static bool accepted(nearcell_status status) {
    require(status != NEARCELL_OUT_OF_MEMORY, "a small file needs little memory");
    require(status == NEARCELL_OK || *error.message, "a refusal has a message");
    return status == NEARCELL_OK;
}

// The last byte of an input picks the options.
static int take_choice(input *in) { return in->size ? in->bytes[--in->size] : 0; }

static void fuzz_points(input in) {
    static const struct {
        const char *columns, *radius_column;
        int dim;
    } choices[] = {{},
                   {.dim = 1},
                   {.dim = 2},
                   {.dim = 3},
                   {.columns = "2,3,4"},
                   {.columns = "z,x"},
                   {.radius_column = "4"},
                   {.radius_column = "h", .dim = 2}};
    const int choice = take_choice(&in);
    nearcell_read_options options = {.columns = choices[choice % 8].columns,
                                     .dim = choices[choice % 8].dim,
                                     .radius_column = choices[choice % 8].radius_column};
    options.box = choice & 8 ? NEARCELL_BOX_IGNORE : NEARCELL_BOX_READ;
    options.frame = (int[]){0, 0, 1, -1}[choice / 16 % 4];
    const char *path = (const char *[]){"a.txt", "a.csv", "a.xyz", "a.dump"}[choice / 64];
    nearcell_point_file file;
    if (!accepted(nearcell_read_points(save(path, in), &options, &file, &error))) {
        return;
    }
    const nearcell_points *points = &file.points;
    require(points->dim >= 1 && points->dim <= 3, "there are 1 to 3 dimensions");
    for (int64_t k = 0; k < points->count * points->dim; k++) {
        require(points->precision == NEARCELL_FLOAT ? isfinite(((float *)file.memory)[k])
                                                    : isfinite(((double *)file.memory)[k]),
                "coordinates are finite");
        require(!file.radii || isfinite(file.radii[k / points->dim]), "radii are finite");
    }
    nearcell_point_file_free(&file);
}

static void fuzz_padded(input in) {
    const bool is_mask = take_choice(&in) % 2;
    const char *path = save("a.npy", in);
    nearcell_padded rows;
    if (accepted(nearcell_read_padded(is_mask ? "ids.npy" : path, is_mask ? path : nullptr, &rows,
                                      &error))) {
        nearcell_padded_free(&rows);
    }
}

static void fuzz_stl(input in) {
    const double scale = take_choice(&in) % 2 ? 1e300 : 1;
    nearcell_mesh mesh;
    if (accepted(nearcell_read_stl(save("a.stl", in), scale, &mesh, &error))) {
        for (int64_t k = 0; k < 9 * mesh.count; k++) {
            require(isfinite(mesh.corners[k]), "corners are finite");
        }
        nearcell_mesh_free(&mesh);
    }
}

static void read_case(const char *path) {
    nearcell_case heat_case;
    if (accepted(nearcell_case_read(path, &heat_case, &error))) {
        nearcell_case_free(&heat_case);
    }
}

// With a folder in the case's path, a file named "-" is not standard input.
static void fuzz_case(input in) { read_case(save("./a.yaml", in)); }

// A point file with the columns that only a case reads.
static void fuzz_cloud(input in) {
    take_choice(&in);
    save("a.txt", in);
    read_case("cloud.yaml");
}

static void store_word(uint8_t *bytes, uint64_t word) {
    for (int k = 0; k < 8; k++) {
        bytes[k] = (uint8_t)(word >> 8 * k);
    }
}

// Mends the stated size and the checksum, unless the choice is to leave them.
static const char *save_checkpoint(const char *path, input in) {
    constexpr int SIZE_AT = 24;
    static uint8_t bytes[1 << 16];
    const bool mend = take_choice(&in) % 8 == 0;
    const size_t size = in.size < sizeof bytes ? in.size : sizeof bytes;
    memcpy(bytes, in.bytes, size);
    if (mend && size >= SIZE_AT + 16) {
        store_word(bytes + SIZE_AT, size);
        store_word(bytes + size - 8, crc32_z(0, bytes, size - 8));
    }
    return save(path, (input){bytes, size});
}

// The case of the run that the seed checkpoint is from.
static nearcell_case stopped;

static nearcell_heat *create_solver(void) {
    nearcell_heat *heat = nullptr;
    require((stopped.memory || !nearcell_case_read("case.yaml", &stopped, &error)) &&
                !nearcell_heat_create(&stopped.model, &heat, &error),
            "the case is sound");
    return heat;
}

static void fuzz_checkpoint(input in) {
    static nearcell_heat *heat;
    heat = heat ? heat : create_solver();
    const char *path = save_checkpoint("a.checkpoint", in);
    ncell_checkpoint checkpoint = {};
    if (accepted(ncell_read_checkpoint(path, heat, &checkpoint, &error))) {
        ncell_find_difference(&checkpoint, heat, &stopped.model);
        accepted(nearcell_heat_load(heat, path, &error));
    }
    ncell_free_checkpoint(&checkpoint);
}

static input load(const char *path, uint8_t bytes[SMALL_FILE]) {
    FILE *file = fopen(path, "rb");
    require(file, "the stopped run is there");
    const input in = {bytes, fread(bytes, 1, SMALL_FILE - 1, file)};
    fclose(file);
    return in;
}

static void copy(const char *from, const char *to) {
    save(to, load(from, (uint8_t[SMALL_FILE]){}));
}

static bool count_down(void *reports, double) { return --*(int *)reports > 0; }

// As far as a run gets in a few steps.
static void resume(input checkpoint) {
    copy("stopped/frames.pvd", "frames.pvd");
    copy("stopped/frame_0000.vtp", "frame_0000.vtp");
    save_checkpoint("checkpoint.nearcell", checkpoint);
    nearcell_heat *heat = create_solver();
    const nearcell_progress progress = {count_down, &(int){3}};
    stopped.start = NEARCELL_RESUME;
    accepted(nearcell_case_run(&stopped, heat, ".", &progress, &error));
    nearcell_heat_destroy(heat);
}

static void fuzz_resume(input in) {
    copy("stopped/probes.csv", "probes.csv");
    copy("stopped/energy.csv", "energy.csv");
    resume(in);
}

// Saves a table, and puts its size and checksum in the checkpoint, where the stopped run's are.
static void replace_table(const char *from, const char *to, input table, uint8_t *checkpoint) {
    const input old = load(from, (uint8_t[SMALL_FILE]){});
    uint8_t *at = checkpoint;
    uint8_t checksum[8];
    store_word(checksum, crc32_z(0, old.bytes, old.size));
    for (; memcmp(at + 8, checksum, 8) != 0; at++) {
        require(at < checkpoint + SMALL_FILE - 16, "the checkpoint has the table's checksum");
    }
    store_word(at, table.size);
    store_word(at + 8, crc32_z(0, table.bytes, table.size));
    save(to, table);
}

// The two tables that a resumed run reads back. The last byte is where the second starts.
static void fuzz_results(input in) {
    const size_t choice = (size_t)take_choice(&in);
    const size_t cut = choice < in.size ? choice : in.size;
    uint8_t bytes[SMALL_FILE] = {};
    const input checkpoint = load("stopped/checkpoint.nearcell", bytes);
    replace_table("stopped/energy.csv", "energy.csv", (input){in.bytes + cut, in.size - cut},
                  bytes);
    replace_table("stopped/probes.csv", "probes.csv", (input){in.bytes, cut}, bytes);
    resume((input){bytes, checkpoint.size + 1});
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const struct {
        const char *name;
        void (*fuzz)(input);
    } readers[] = {{"points", fuzz_points}, {"padded", fuzz_padded},
                   {"stl", fuzz_stl},       {"case", fuzz_case},
                   {"cloud", fuzz_cloud},   {"checkpoint", fuzz_checkpoint},
                   {"resume", fuzz_resume}, {"results", fuzz_results}};
    const char *name = getenv("FUZZ_READER");
    *error.message = 0;
    for (size_t k = 0; name && k < sizeof readers / sizeof *readers; k++) {
        if (!strcmp(name, readers[k].name)) {
            readers[k].fuzz((input){bytes, size});
            return 0;
        }
    }
    require(false, "FUZZ_READER names a reader");
    return 0;
}
