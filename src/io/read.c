// Loads a point file, tells its format, and hands it to that format's reader.
#include "io/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct format {
    const char *name;
    const char *magic; // its first bytes
    nearcell_status (*read)(ncell_reader *);
} format;

static const format marked_formats[] = {{"npy", "\x93NUMPY", ncell_read_npy},
                                        {"ply", "ply", ncell_read_ply},
                                        {"vtk", "# vtk DataFile", ncell_read_vtk}};
static const format xyz_format = {"xyz", "", ncell_read_xyz};
static const format lammps_format = {"lammps", "", ncell_read_lammps};
static const format table_format = {"table", "", ncell_read_table};

// Formats that could pass for a table, and then give wrong points.
static const char foreign[] =
    "pdb gro cif mol2 sdf obj off pcd stl vtu vtp vti json npz xlsx xls ods "
    "h5 hdf5 las laz gz bz2 xz zst zip";
static const char advice[] =
    "nearcell reads CSV, TSV, plain columns, XYZ, LAMMPS dumps, .npy, PLY and legacy VTK";

// Reads to the end, so that pipes work too. Returns 0, or an errno.
static int read_all(int descriptor, size_t most, char **bytes, size_t *size) {
    struct stat status;
    if (fstat(descriptor, &status)) {
        return errno;
    }
    for (size_t capacity = 0;;) {
        if (*size > most || (size_t)status.st_size > most) {
            return EFBIG;
        }
        if (*size == capacity) {
            capacity = capacity ? 2 * capacity : (size_t)status.st_size + 4096;
            char *grown = realloc(*bytes, capacity);
            if (!grown) {
                return ENOMEM;
            }
            *bytes = grown;
        }
        const ssize_t count = read(descriptor, *bytes + *size, capacity - *size);
        if (count <= 0) {
            return count ? errno : 0;
        }
        *size += (size_t)count;
    }
}

int ncell_load_file(const char *path, size_t most, char **bytes, size_t *size) {
    const bool standard_input = strcmp(path, "-") == 0;
    const int descriptor = standard_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    const int failure = descriptor < 0 ? errno : read_all(descriptor, most, bytes, size);
    if (descriptor >= 0 && !standard_input) {
        close(descriptor);
    }
    // With no slack after the contents, the sanitizers see a read past their end.
    char *fitted = !failure && *size ? realloc(*bytes, *size) : nullptr;
    *bytes = fitted ? fitted : *bytes;
    return failure;
}

// So that no rank of a team holds the whole file. Returns 0, or an errno.
static int map_file(ncell_reader *reader, char **bytes) {
    const int descriptor = open(reader->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status = {};
    void *pages =
        descriptor < 0 || fstat(descriptor, &status)
            ? MAP_FAILED
            : mmap(nullptr, (size_t)status.st_size + 1, PROT_READ, MAP_PRIVATE, descriptor, 0);
    const int failure = pages == MAP_FAILED ? errno : 0;
    if (descriptor >= 0) {
        close(descriptor);
    }
    *bytes = failure ? nullptr : pages;
    reader->mapped = (size_t)status.st_size;
    return failure;
}

void ncell_forget_pages(const ncell_reader *reader) {
    if (reader->mapped) {
        madvise((void *)reader->contents.begin, reader->mapped, MADV_DONTNEED);
    }
}

static bool has_nul(const ncell_reader *reader, ncell_text text) {
    bool found = false;
    for (ptrdiff_t size = 0; !found && text.begin < text.end; text.begin += size) {
        size = ncell_min(text.end - text.begin, 1 << 22);
        found = memchr(text.begin, 0, (size_t)size);
        ncell_forget_pages(reader);
    }
    return found;
}

nearcell_status ncell_open_reader(ncell_reader *reader, char **bytes) {
    size_t size = 0;
    const int failure = ncell_readers(reader)
                            ? map_file(reader, bytes)
                            : ncell_load_file(reader->path, SIZE_MAX, bytes, &size);
    size += reader->mapped;
    if (failure || !*bytes) {
        ncell_blame(reader, 0, "cannot read: %s", strerror(failure));
        return failure == ENOMEM ? NEARCELL_OUT_OF_MEMORY : NEARCELL_FILE_ERROR;
    }
    reader->contents = (ncell_text){*bytes, *bytes + size};
    reader->cursor = ncell_cursor_over(reader->contents);
    reader->cursor.at += ncell_starts_with(reader->contents, "\xEF\xBB\xBF") ? 3 : 0;
    return NEARCELL_OK;
}

// These files would pass for a table, and their box would be lost: LAMMPS data, FHI-aims, Quantum
// ESPRESSO, and a dump or an extended XYZ with a damaged start.
static nearcell_status refuse_other_boxes(const ncell_reader *reader) {
    ncell_cursor cursor = reader->cursor;
    for (int k = 0; k < 40; k++) {
        const int64_t number = cursor.line;
        const ncell_text line = ncell_trim(ncell_take_line(&cursor));
        const bool has_rows = ncell_after(line, " xlo xhi").begin ||
                              ncell_starts_with(line, "lattice_vector ") ||
                              ncell_starts_with(line, "CELL_PARAMETERS") ||
                              ncell_after(line, "ITEM: BOX BOUNDS").begin;
        // No option helps here, as the rows of the box would be taken for points.
        if (ncell_starts_with(line, "ITEM: BOX BOUNDS")) {
            return NCELL_MALFORMED(reader, number,
                                   "this may be the periodic box of a LAMMPS dump, but a dump must "
                                   "begin with ITEM: TIMESTEP");
        }
        if (has_rows && !ncell_starts_comment(line)) {
            return NCELL_MALFORMED(reader, number,
                                   "the file may have a periodic box, and is in a format that is "
                                   "not read; %s",
                                   advice);
        }
        if (has_rows || ncell_after(line, "Lattice=\"").begin) {
            return ncell_unread_box(reader, number, "a table's box is not read");
        }
    }
    return NEARCELL_OK;
}

static nearcell_status identify(ncell_reader *reader, const format **found) {
    ncell_cursor start = reader->cursor;
    ncell_skip_space(&start);
    const ncell_text text = {start.at, start.end};
    if (ncell_is_empty(text)) {
        return NCELL_MALFORMED(reader, 0, "the file is empty");
    }
    for (*found = marked_formats; *found < marked_formats + 3; ++*found) {
        ncell_cursor first = start;
        const bool is_ply = (*found)->read == ncell_read_ply; // "ply" could begin a title too
        if (is_ply ? ncell_text_is(ncell_trim(ncell_take_line(&first)), "ply")
                   : ncell_starts_with(text, (*found)->magic)) {
            reader->cursor = start;
            return NEARCELL_OK;
        }
    }
    if (ncell_is_utf16(reader->contents) && ncell_has_extension(reader->path, "ply vtk")) {
        return NCELL_MALFORMED(reader, 0, "the file is UTF-16; save text as UTF-8");
    }
    if (ncell_has_extension(reader->path, "npy ply vtk")) {
        return NCELL_MALFORMED(reader, 0, "the file does not begin as a %s file must",
                               strrchr(reader->path, '.'));
    }
    if (ncell_has_extension(reader->path, foreign)) {
        return NCELL_MALFORMED(reader, 0, "cannot read %s files; %s", strrchr(reader->path, '.'),
                               advice);
    }
    if (has_nul(reader, text)) {
        return NCELL_MALFORMED(
            reader, 0, "the file has NUL bytes, so it is UTF-16 or binary; save text as UTF-8");
    }
    *found = ncell_looks_like_lammps(reader) ? &lammps_format
             : ncell_looks_like_xyz(reader)  ? &xyz_format
                                             : &table_format;
    return *found == &table_format ? refuse_other_boxes(reader) : NEARCELL_OK;
}

static nearcell_status read_file(ncell_reader *reader, char **bytes, nearcell_point_file *file) {
    const format *found = nullptr;
    NCELL_TRY(ncell_open_reader(reader, bytes));
    NCELL_TRY(identify(reader, &found));
    if (reader->options.frame && found != &xyz_format && found != &lammps_format) {
        return NCELL_MALFORMED(reader, 0,
                               "cannot read frame %lld: only XYZ files and LAMMPS dumps have "
                               "frames, and this format is '%s'",
                               (long long)reader->options.frame, found->name);
    }
    NCELL_TRY(found->read(reader));
    const int64_t kept = ncell_kept(reader, reader->count);
    if (reader->attributes) {
        reader->attributes->total = reader->count;
    }
    file->points = reader->precision == NEARCELL_FLOAT
                       ? nearcell_points_float(reader->xyz, kept, reader->dim)
                       : nearcell_points_double(reader->xyz, kept, reader->dim);
    file->format = found->name;
    for (int axis = 0; axis < reader->dim; axis++) {
        file->columns[axis] = reader->columns[axis] + 1;
    }
    file->more_frames = reader->more_frames;
    file->frame = reader->frame;
    file->has_box = reader->has_box;
    file->box = reader->box;
    file->radii = reader->radii;
    file->memory = reader->xyz;
    reader->xyz = reader->radii = nullptr;
    return NEARCELL_OK;
}

nearcell_status ncell_read_particles(const char *path, const nearcell_read_options *options,
                                     ncell_attributes *attributes, nearcell_point_file *file,
                                     nearcell_error *error) {
    if (!path || !file) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "path or file is NULL");
    }
    *file = (nearcell_point_file){};
    ncell_reader reader = {
        .path = path, .error = error, .attributes = attributes, .precision = NEARCELL_DOUBLE};
    reader.options = options ? *options : reader.options;
    if (reader.options.dim < 0 || reader.options.dim > 3) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "dim is %d; it must be 1, 2 or 3",
                          reader.options.dim);
    }
    char *bytes = nullptr;
    reader.fields = malloc(sizeof *reader.fields);
    const nearcell_status status = reader.fields ? read_file(&reader, &bytes, file)
                                                 : ncell_explain(NEARCELL_OUT_OF_MEMORY, 0, error);
    free(reader.fields);
    free(reader.xyz);
    free(reader.radii);
    if (!ncell_readers(&reader)) {
        free(bytes);
    } else if (bytes) {
        munmap(bytes, reader.mapped + 1);
    }
    return status;
}

nearcell_status nearcell_read_points(const char *path, const nearcell_read_options *options,
                                     nearcell_point_file *file, nearcell_error *error) {
    return ncell_read_particles(path, options, nullptr, file, error);
}

void nearcell_point_file_free(nearcell_point_file *file) {
    if (file) {
        free(file->memory);
        free(file->radii);
        *file = (nearcell_point_file){};
    }
}
