// Reading point files and heat cases, and writing results. This is a second library, nearcell_io.
// docs/files.md and docs/heat.md describe the formats.
#ifndef NEARCELL_IO_H
#define NEARCELL_IO_H

#include "nearcell/heat.h"
#include "nearcell/search.h"

#ifdef __cplusplus
extern "C" {
#endif

// What to do about a file's box. By default a caller cannot overlook one.
typedef enum nearcell_box_use {
    NEARCELL_BOX_REFUSE = 0, // a periodic file is an error
    NEARCELL_BOX_READ,       // give the box; one in a notation that is not read is an error
    NEARCELL_BOX_IGNORE      // the caller has its own, or wants none
} nearcell_box_use;

// All zero gives the defaults.
typedef struct nearcell_read_options {
    const char *columns; // the coordinates, as names or numbers from 1: "px,py" or "2,3,4"
    int dim;             // 1, 2 or 3; 0 takes it from the columns
    nearcell_progress progress;
    int64_t frame;             // from 0; -1 is the last
    const char *radius_column; // a name or a number from 1, or NULL
    nearcell_box_use box;
    const bool *periodic; // [3] in place of the flags of the file's box, or NULL
} nearcell_read_options;

typedef struct nearcell_point_file {
    nearcell_points points; // float if the file holds binary floats, and otherwise double
    const char *format;     // "table", "xyz", "lammps", "npy", "ply" or "vtk"
    int columns[3];         // where the coordinates were found, from 1
    bool more_frames;       // the file goes on with frames that were not read
    int64_t frame;          // the one that was read, from 0
    bool has_box;           // it may still have no periodic axis
    nearcell_box box;       // on the points' axes; zero beyond them
    double *radii;          // owned; [count] from the radius column, or NULL
    void *memory;           // owned; nearcell_point_file_free releases it
} nearcell_point_file;

// Tells the format from the contents. `options` may be NULL, and the path "-" is standard input.
// A message names the file, and the line where there is one.
NEARCELL_API nearcell_status nearcell_read_points(const char *path,
                                                  const nearcell_read_options *options,
                                                  nearcell_point_file *file, nearcell_error *error);
NEARCELL_API void nearcell_point_file_free(nearcell_point_file *file);

// Reads padded rows from a .npy array of integers, and their mask from one of booleans. With no
// `mask_path`, ids from 0 to below the number of rows are the used ones.
NEARCELL_API nearcell_status nearcell_read_padded(const char *ids_path, const char *mask_path,
                                                  nearcell_padded *rows, nearcell_error *error);
NEARCELL_API void nearcell_padded_free(nearcell_padded *rows);

// Reads an ASCII or binary STL file, with all its solids, and multiplies its lengths by `scale`.
NEARCELL_API nearcell_status nearcell_read_stl(const char *path, double scale, nearcell_mesh *mesh,
                                               nearcell_error *error);
NEARCELL_API void nearcell_mesh_free(nearcell_mesh *mesh);

// The writers replace `path` only once the new file is whole. `progress` may be NULL.

typedef enum nearcell_pair_format { NEARCELL_PAIRS_CSV, NEARCELL_PAIRS_NPY } nearcell_pair_format;

// Writes a record for each entry: i and j, then the shift, distance and vector that the list has.
NEARCELL_API nearcell_status nearcell_write_pairs(const char *path, nearcell_pair_format format,
                                                  const nearcell_list *list,
                                                  const nearcell_progress *progress,
                                                  nearcell_error *error);

// Writes the points for ParaView, as VTK XML PolyData, with an array named "neighbors".
NEARCELL_API nearcell_status nearcell_write_counts(const char *path, const nearcell_points *points,
                                                   const int32_t *counts,
                                                   const nearcell_progress *progress,
                                                   nearcell_error *error);

// Writes a checkpoint: all that a solver needs to go on, bit for bit. See docs/checkpoints.md.
NEARCELL_API nearcell_status nearcell_heat_save(const nearcell_heat *heat, const char *path,
                                                nearcell_error *error);

// `heat` must have been made from the same model. A checkpoint is refused if it is damaged, or if
// the particles, heat capacities or heat flows differ. If this fails, `heat` stays as it was.
NEARCELL_API nearcell_status nearcell_heat_load(nearcell_heat *heat, const char *path,
                                                nearcell_error *error);

// What a run does about an earlier one in its directory.
typedef enum nearcell_start {
    NEARCELL_START = 0, // replace it, but refuse if it has a checkpoint and did not finish
    NEARCELL_RESUME,    // go on from its checkpoint; with none, start at time 0
    NEARCELL_RESTART    // replace it in any case
} nearcell_start;

// A heat model, and what to record of it. A program may also fill one in itself.
typedef struct nearcell_case {
    const char *title;
    nearcell_heat_model model;
    bool steady;             // find the steady state; the times below are then unused
    double end;              // s
    double frame_every;      // s between frames; the start and the end always get one
    double row_every;        // s between rows of the CSV files; each frame also gets one
    double checkpoint_every; // s of the wall clock between checkpoints; 0 takes the default
    bool heat_flux;          // add it to the frames
    nearcell_start start;    // not from the file
    void *memory;            // owned; nearcell_case_free releases it
} nearcell_case;

// Reads a case file, and the point files that it names. A message gives the file and the line.
NEARCELL_API nearcell_status nearcell_case_read(const char *path, nearcell_case *heat_case,
                                                nearcell_error *error);
// The same for a model that a team shares. All ranks call it, and each keeps only its share of the
// points. `team` may be NULL.
NEARCELL_API nearcell_status nearcell_case_read_shared(const char *path, const nearcell_team *team,
                                                       nearcell_case *heat_case,
                                                       nearcell_error *error);
NEARCELL_API void nearcell_case_free(nearcell_case *heat_case);

// Takes a new solver, made from the case's model, to the end. It writes the frames, the CSV files
// and the report to `directory`, where it replaces the results of an earlier run and nothing else.
// A run that is cancelled leaves what it has done so far, whole, and a checkpoint; a steady one
// leaves nothing. `progress` may be NULL.
NEARCELL_API nearcell_status nearcell_case_run(const nearcell_case *heat_case, nearcell_heat *heat,
                                               const char *directory,
                                               const nearcell_progress *progress,
                                               nearcell_error *error);

#ifdef __cplusplus
}
#endif
#endif
