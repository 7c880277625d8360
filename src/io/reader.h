// What the readers of every format share.
#ifndef NCELL_IO_READER_H
#define NCELL_IO_READER_H

#include "base/team.h"
#include "io/text.h"
#include "nearcell/io.h"

// What a heat case reads beside the coordinates, from columns that have names: attributes.c
typedef enum ncell_attribute {
    NCELL_MASS,
    NCELL_SMOOTHING_LENGTH,
    NCELL_TEMPERATURE,
    NCELL_MATERIAL,
    NCELL_ATTRIBUTES,
    NCELL_RADIUS = NCELL_ATTRIBUTES // for a search, and so never beside the others
} ncell_attribute;

typedef struct ncell_attributes {
    const nearcell_heat_model *model; // for its materials and its unit of temperature
    int64_t total; // the points in the file. In the model's team, each rank keeps them in its turn
    bool scaled;   // lengths may be in any unit
    double *values[NCELL_ATTRIBUTES]; // the caller frees them; NULL where there is no column
} ncell_attributes;

constexpr int NCELL_OPENING_POINTS = 10;
constexpr int NCELL_MOST_READ = 3 + NCELL_ATTRIBUTES;

// nearcell_read_points, with attributes if they are not NULL.
nearcell_status ncell_read_particles(const char *path, const nearcell_read_options *options,
                                     ncell_attributes *attributes, nearcell_point_file *file,
                                     nearcell_error *error);

// The whole of a file, or of standard input for "-". Returns 0, or an errno.
int ncell_load_file(const char *path, size_t most, char **bytes, size_t *size);

typedef struct ncell_reader {
    const char *path;
    nearcell_read_options options;
    nearcell_error *error;
    ncell_text contents;
    ncell_cursor cursor;
    ncell_fields *fields; // room for one row

    int dim;
    int columns[NCELL_MOST_READ]; // from 0: of the coordinates, and then of the attributes found
    ncell_attributes *attributes;
    int found_count;
    ncell_attribute found[NCELL_ATTRIBUTES];
    nearcell_precision precision;
    void *xyz;
    int64_t count;    // that have been read
    int64_t capacity; // for those that are kept
    size_t mapped;    // the size of the contents, if they are the file itself
    // Of the points in text, kept or not: whether each axis has a fraction, and the first few x.
    bool fractional[3];
    double opening[NCELL_OPENING_POINTS];
    double *radii;
    int64_t frame;
    bool more_frames, has_box;
    nearcell_box box;
    // For each way of writing a number, the first coordinate that used it, and its line.
    ncell_text spelt[NCELL_UNSURE_COMMA + 1];
    int64_t spelt_line[NCELL_UNSURE_COMMA + 1];
} ncell_reader;

static inline int ncell_columns_read(const ncell_reader *reader) {
    return reader->dim + reader->found_count;
}

static inline const nearcell_team *ncell_readers(const ncell_reader *reader) {
    return reader->attributes ? reader->attributes->model->team : nullptr;
}

// How many of the first `count` points are kept. A point that is not is read into the next one's
// place.
static inline int64_t ncell_kept(const ncell_reader *reader, int64_t count) {
    const nearcell_team *team = ncell_readers(reader);
    return team ? (count + team->size - 1 - team->rank) / team->size : count;
}

// Lets the system have back the pages of a mapped file that have been read.
void ncell_forget_pages(const ncell_reader *reader);

static inline double **ncell_values_of(ncell_reader *reader, ncell_attribute kind) {
    return kind == NCELL_RADIUS ? &reader->radii : &reader->attributes->values[kind];
}

// Loads the reader's file into `*bytes`, which the caller frees, and sets the cursor.
nearcell_status ncell_open_reader(ncell_reader *reader, char **bytes);

nearcell_status ncell_read_table(ncell_reader *reader);
nearcell_status ncell_read_xyz(ncell_reader *reader);
nearcell_status ncell_read_lammps(ncell_reader *reader);
nearcell_status ncell_read_npy(ncell_reader *reader);
nearcell_status ncell_read_ply(ncell_reader *reader);
nearcell_status ncell_read_vtk(ncell_reader *reader);
bool ncell_looks_like_lammps(const ncell_reader *reader);
bool ncell_looks_like_xyz(const ncell_reader *reader);

bool ncell_has_extension(const char *path, const char *list);

// Words a fault of the file as "path:line: message". Line 0 is left out.
[[gnu::format(printf, 3, 4)]] void ncell_blame(const ncell_reader *reader, int64_t line,
                                               const char *format, ...);
#define NCELL_MALFORMED(reader, line, ...)                                                         \
    (ncell_blame((reader), (line), __VA_ARGS__), (nearcell_status)NEARCELL_BAD_DATA)

// The arguments of "%.*s" for a piece of the file, cut short if it is long.
#define NCELL_QUOTE(text)                                                                          \
    (int)(ncell_text_length(text) < 40 ? ncell_text_length(text) : 40), (text).begin

// Makes room for `count` points in all.
nearcell_status ncell_reserve_points(ncell_reader *reader, int64_t count);

// Reads the number in one of the chosen columns of a row of text.
nearcell_status ncell_take_number(ncell_reader *reader, const ncell_text *row, int64_t line,
                                  int which, double *value);

// Adds the point whose coordinates are in the chosen columns of a row of text.
nearcell_status ncell_add_point(ncell_reader *reader, const ncell_text *row, int64_t line);

// After the last point: refuses decimal marks that are mixed, or that may be thousands separators.
nearcell_status ncell_check_spelling(const ncell_reader *reader, bool commas_expected);

// Boxes: file_box.c

// A box as a file declares it, on the file's own three axes.
typedef struct ncell_file_box {
    nearcell_box box;
    int64_t line;
    int axes[3]; // the file's axis of each of the reader's coordinates; -1 if it is no position
} ncell_file_box;

// Gives the reader the box, on the axes of its coordinates, as far as its options allow.
nearcell_status ncell_set_box(ncell_reader *reader, const ncell_file_box *declared);

// For a box that is or may be periodic, and cannot be read. It passes only if boxes are ignored.
nearcell_status ncell_unread_box(const ncell_reader *reader, int64_t line, const char *cause);

// Whether the vector of the file's axis `from` has a part along one of the reader's coordinates.
bool ncell_leans_on_coordinates(const ncell_reader *reader, const ncell_file_box *declared,
                                int from);

// Frames: trajectory.c

typedef nearcell_status ncell_frame_skipper(ncell_reader *reader);

// Moves the cursor to the frame that the options ask for. `skip` steps over one.
nearcell_status ncell_seek_frame(ncell_reader *reader, ncell_frame_skipper *skip);

// The comment line of an XYZ file: xyz_comment.c

// The value of key=value. `begin` is NULL if the key is absent.
ncell_text ncell_xyz_value(ncell_text comment, const char *key);

// After the coordinates have been chosen. The positions start at column `first`.
nearcell_status ncell_read_xyz_box(ncell_reader *reader, ncell_text comment, int64_t line,
                                   int first);

// Choosing columns: columns.c

// Whether a header with this name among its columns says where the coordinates are.
bool ncell_names_a_coordinate(const ncell_reader *reader, ncell_text name);
bool ncell_is_length_unit(ncell_text text);

// A name cut at its punctuation, up to the bracket that opens a unit.
typedef struct ncell_name_parts {
    ncell_text words[4];
    int count;
    ncell_text unit;
} ncell_name_parts;

ncell_name_parts ncell_parts_of(ncell_text name);

// Sets the reader's columns, from its options or else from the names.
nearcell_status ncell_choose_named(ncell_reader *reader, const ncell_text *names, int count,
                                   int64_t line);

// The same where the format says which columns are the coordinates: unless the options say
// otherwise, the first of `usual`, which has `usual_count` columns; more than three is ambiguous.
// `names` may be NULL.
nearcell_status ncell_choose_usual(ncell_reader *reader, const ncell_text *names, int64_t count,
                                   const int usual[3], int64_t usual_count, int64_t line);

// Attributes: attributes.c

// After the coordinates have been chosen.
nearcell_status ncell_choose_attributes(ncell_reader *reader, const ncell_text *names, int count,
                                        int64_t line);

// Refuses a unit, for one of the chosen columns, that a heat case does not use.
nearcell_status ncell_check_unit(const ncell_reader *reader, int which, ncell_text unit,
                                 int64_t line);

// Of a chosen column: "x", "mass" and so on.
const char *ncell_column_name(const ncell_reader *reader, int which);

// These set the attribute in a chosen column, for one point.
nearcell_status ncell_set_attribute(ncell_reader *reader, int which, int64_t point, double value,
                                    int64_t line);
nearcell_status ncell_parse_attribute(ncell_reader *reader, const ncell_text *row, int64_t line,
                                      int which);

// Binary numbers: binary.c

typedef struct ncell_number_type {
    char kind; // 'f', 'i' or 'u'
    int size;  // in bytes
    bool big_endian;
} ncell_number_type;

typedef struct ncell_binary_column {
    ncell_number_type type;
    const char *first;
    int64_t stride;
} ncell_binary_column;

// One row of a format's table of types, which ends with a row of zeros.
typedef struct ncell_type_names {
    const char *names; // separated by spaces
    char kind;
    int size;
} ncell_type_names;

// The size is 0 if the name is not in the table.
ncell_number_type ncell_type_named(const ncell_type_names *table, ncell_text name, bool big_endian);

// A .npy array of two axes.
typedef struct ncell_npy_matrix {
    int64_t shape[2];
    ncell_number_type type;
    const char *first;
    int64_t strides[2];
} ncell_npy_matrix;

nearcell_status ncell_read_npy_matrix(ncell_reader *reader, ncell_npy_matrix *matrix);

double ncell_load_number(const char *bytes, ncell_number_type type);

// Steps over `count` items of `size` bytes, or says that the file is truncated within `what`.
nearcell_status ncell_skip_bytes(ncell_reader *reader, int64_t count, int64_t size,
                                 const char *what);

// Adds `count` points from the chosen columns. They are float if all the coordinates are.
nearcell_status ncell_add_binary_points(ncell_reader *reader, const ncell_binary_column *columns,
                                        int64_t count);

#endif
