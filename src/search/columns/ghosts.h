// A periodic box over two radii wide is searched as an open one, with *ghosts*: copies of the
// points near its faces.
#ifndef NCELL_SEARCH_COLUMNS_GHOSTS_H
#define NCELL_SEARCH_COLUMNS_GHOSTS_H

#include "search/set.h"

// Starts zeroed. Each build reuses the memory of the last.
typedef struct ncell_ghosts {
    nearcell_points sites; // the wrapped points, and then the ghosts
    ncell_bounds bounds;
    int32_t *owners; // of the ghosts
    ncell_buffer site_memory, owner_memory, face_memory;
} ncell_ghosts;

// The reach must be below ncell_lone_image_reach. Fails only for lack of memory.
nearcell_status ncell_make_ghosts(ncell_ghosts *ghosts, const nearcell_points *points,
                                  const ncell_system *system, double reach, int threads);
void ncell_ghosts_release(ncell_ghosts *ghosts);

#endif
