// What a search tells of a cloud: how full it is, and where it is open.
#ifndef NCELL_HEAT_SCENE_SURVEY_H
#define NCELL_HEAT_SCENE_SURVEY_H

#include "heat/ranks/totals.h"
#include "heat/scene/scene.h"

// Volumes that are this near to the room that the points have stay as given.
#define NCELL_VOLUME_SLACK 0.03

// With less disorder than this, the gaps between points are not there by chance.
#define NCELL_CLOSE_PACKED 0.05

typedef struct ncell_finding {
    ncell_vector opening; // outward, and as long as the area that its links miss
    float fullness;       // of the space about it, where 1 is right
    float chance;         // the variance that this would have among random points
    float clearance;      // in widths, to what stands ahead of its opening
    float curvature;      // of the surface there, summed over its directions; positive if convex
    int32_t heir;         // the exposed particle that takes a covered one's opening, or -1
    int8_t layers;        // of neighbours that it has on every side, up to 2
    bool exposed;         // that is across a gap, or there is nothing
    bool two_sided;       // it is open in the opposite direction too
    bool repeated;        // another point is at the same place
} ncell_finding;

// In a team, the points are those of the window, and every sum is over all the ranks' own.
typedef struct ncell_survey {
    int dim;
    int32_t count;
    const ncell_vector *position;
    double *volume;
    ncell_finding *findings;
    const nearcell_box *box;
    double disorder; // 0 for a lattice, and 1 for random points
    bool rescaled;
    double total; // of the points
    const ncell_territory *territory;
    ncell_fringe fringe; // for the findings
} ncell_survey;

static inline bool ncell_surveys(const ncell_survey *survey, int32_t point) {
    return ncell_owns(survey->territory, survey->position[point]);
}

// Of the widest point. It does not meet.
double ncell_widest(const ncell_survey *survey);

static inline double ncell_surveyed_width(const ncell_survey *survey, int32_t point) {
    return ncell_side(survey->volume[point], survey->dim);
}

// Sets the findings. Volumes that do not match the points' distances are scaled until they do.
nearcell_status ncell_take_survey(ncell_scene *scene, int body, ncell_survey *survey);

// Divides the volumes by `excess`.
void ncell_rescale_cloud(ncell_scene *scene, int body, ncell_survey *survey, double excess);

// Adds the openings of covered particles to those of the exposed ones beside them, and
// allows for curvature.
nearcell_status ncell_gather_openings(const ncell_scene *scene, ncell_survey *survey);

#endif
