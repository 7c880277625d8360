// Reading point files and writing results. This is a second library, nearcell_io.
// docs/files.md describes the formats.
#ifndef NEARCELL_IO_H
#define NEARCELL_IO_H

#include "nearcell/search.h"

#ifdef __cplusplus
extern "C" {
#endif

// All zero gives the defaults.
typedef struct nearcell_read_options {
    const char *columns; // the coordinates, as names or numbers from 1: "px,py" or "2,3,4"
    int dim;             // 1, 2 or 3; 0 takes it from the columns
    nearcell_progress progress;
} nearcell_read_options;

typedef struct nearcell_point_file {
    nearcell_points points; // float if the file holds binary floats, and otherwise double
    const char *format;     // "table", "xyz", "npy", "ply" or "vtk"
    int columns[3];         // where the coordinates were found, from 1
    bool more_frames;       // the file goes on with frames that were not read
    void *memory;           // owned; nearcell_point_file_free releases it
} nearcell_point_file;

// Tells the format from the contents. `options` may be NULL, and the path "-" is standard input.
// A message names the file, and the line where there is one.
NEARCELL_API nearcell_status nearcell_read_points(const char *path,
                                                  const nearcell_read_options *options,
                                                  nearcell_point_file *file, nearcell_error *error);
NEARCELL_API void nearcell_point_file_free(nearcell_point_file *file);

// The writers replace `path` only once the new file is whole. `progress` may be NULL.

typedef enum nearcell_pair_format { NEARCELL_PAIRS_CSV, NEARCELL_PAIRS_NPY } nearcell_pair_format;

// Writes a record for each entry: i and j, then the distance and the vector if the list has them.
NEARCELL_API nearcell_status nearcell_write_pairs(const char *path, nearcell_pair_format format,
                                                  const nearcell_list *list,
                                                  const nearcell_progress *progress,
                                                  nearcell_error *error);

// Writes the points for ParaView, as VTK XML PolyData, with an array named "neighbors".
NEARCELL_API nearcell_status nearcell_write_counts(const char *path, const nearcell_points *points,
                                                   const int32_t *counts,
                                                   const nearcell_progress *progress,
                                                   nearcell_error *error);

#ifdef __cplusplus
}
#endif
#endif
