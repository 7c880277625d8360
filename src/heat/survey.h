// What a search tells of a cloud: how full it is, and where it is open.
#ifndef NCELL_HEAT_SURVEY_H
#define NCELL_HEAT_SURVEY_H

#include "heat/scene.h"

typedef struct ncell_finding {
    ncell_vector opening; // outward, and as long as the exposed area; 0 if the particle is covered
    float fullness;       // of the space about it, where 1 is right
    bool surrounded;      // it has neighbours on every side
    bool two_sided;       // it is open in the opposite direction too
    bool repeated;        // another point is at the same place
} ncell_finding;

typedef struct ncell_survey {
    int dim;
    int32_t count;
    const ncell_vector *position;
    double *volume;
    ncell_finding *findings;
    const nearcell_box *box;
} ncell_survey;

static inline double ncell_surveyed_width(const ncell_survey *survey, int32_t point) {
    return ncell_side(survey->volume[point], survey->dim);
}

// Sets the findings. Volumes that do not match the points' distances are scaled until they do.
nearcell_status ncell_take_survey(ncell_scene *scene, int body, ncell_survey *survey);

#endif
