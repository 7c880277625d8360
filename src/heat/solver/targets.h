// The ports that can be seen from one direction, laid out on the plane across it.
#ifndef NCELL_HEAT_SOLVER_TARGETS_H
#define NCELL_HEAT_SOLVER_TARGETS_H

#include "heat/scene/scene.h"
#include "heat/solver/exchange.h"

typedef struct ncell_target {
    int64_t line; // at[1], in widths
    double at[2], depth;
    double tilt[2];         // its normal, on the plane
    double area;            // as it is seen, in spacings; negative if it faces away
    int32_t boundary, port; // the port is -1 if it is another rank's
} ncell_target;

typedef struct ncell_targets {
    ncell_target *all; // by line, and then along it
    int64_t count;
    ncell_vector across[2]; // the axes of the plane; 0 if the model lacks them
    ncell_vector period;    // at right angles to the direction
    double width;           // of the widest particle
} ncell_targets;

// `direction` has a length of 1.
nearcell_status ncell_find_targets(const ncell_scene *scene, const ncell_exchange *boundaries,
                                   ncell_vector direction, ncell_targets *targets);

// Gives the targets and their periodic images within `radius` of the line through a position, each
// with the square of its distance.
typedef void ncell_target_visitor(void *context, const ncell_target *target, double square);
void ncell_visit_targets(const ncell_targets *targets, ncell_vector position, double radius,
                         ncell_target_visitor *visitor, void *context);

#endif
