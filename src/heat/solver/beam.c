// Follows beams along their paths, and lays their power on what they reach.
#include "heat/solver/beam.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

// In sigmas: where the flux is cut off, and how far the axis moves between deposits.
static constexpr double TAIL = 5.0;
static constexpr double STRIDE = 0.25;

static ncell_vector direction_of(const nearcell_beam *beam, int dim) {
    ncell_vector direction = {};
    memcpy(direction.at, beam->direction, (size_t)dim * sizeof(double));
    const double length = ncell_length(direction);
    return length == 0 ? ncell_axis_vector(dim - 1, -1) : ncell_times(1 / length, direction);
}

static const char *fault_of(const nearcell_heat_model *model, const nearcell_source *source) {
    const nearcell_beam *beam = source->beam;
    const ncell_vector direction = direction_of(beam, model->dim);
    for (int axis = 0; axis < model->dim; axis++) {
        if (model->periodic.axes[axis] && direction.at[axis] != 0) {
            return "a beam must be at right angles to each periodic axis";
        }
    }
    if (ncell_objection(NCELL_POSITIVE, beam->sigma) || !(ncell_length(direction) > 0.5)) {
        return "a beam needs a positive sigma, and a finite direction";
    }
    if (source->body || source->where.function) {
        return "a beam heats whatever is in its way, and cannot have `body` or `where`";
    }
    return beam->waypoint_count == 0 || (beam->waypoint_count > 1 && beam->path)
               ? nullptr
               : "a path needs two waypoints or more; give a beam that stands still a center";
}

nearcell_status ncell_check_beam(const nearcell_heat_model *model, int source,
                                 nearcell_error *error) {
    const nearcell_beam *beam = model->sources[source].beam;
    const ncell_title title = ncell_title_of(model->sources[source].label, "source", source);
    const char *fault = fault_of(model, &model->sources[source]);
    if (fault) {
        return NCELL_REFUSE(error, title, ": %s", fault);
    }
    for (int k = 0; k < beam->waypoint_count; k++) {
        const nearcell_waypoint *point = &beam->path[k];
        double sum = point->time;
        for (int axis = 0; axis < model->dim; axis++) {
            sum += point->position[axis];
        }
        if (!isfinite(sum) || (k > 0 && point->time < point[-1].time)) {
            return NCELL_REFUSE(error, title, ": waypoint %d %s", k + 1,
                                isfinite(sum) ? "is earlier than the one before" : "is not finite");
        }
    }
    return NEARCELL_OK;
}

// A beam during one leg of its path.
typedef struct shot {
    ncell_beams *beams;
    ncell_beam *beam;
    ncell_grain grain;
    int leg; // the waypoint that ends it
    nearcell_error *error;
    // Of the deposit in hand.
    int moment;
    double seen, nearest, scale;
} shot;

static nearcell_status axis_at(const shot *s, double time, ncell_vector *position) {
    ncell_beam *beam = s->beam;
    double world[3] = {};
    for (int axis = 0; axis < s->beams->lattice.dim; axis++) {
        if (beam->path) {
            const nearcell_waypoint *from = &beam->path[s->leg - 1];
            const double span = from[1].time - from->time;
            const double share = span > 0 ? (time - from->time) / span : 1;
            world[axis] = (1 - share) * from->position[axis] + share * from[1].position[axis];
        } else {
            NCELL_TRY(ncell_sample(&beam->center[axis], (ncell_vector){}, time, &world[axis],
                                   &beam->source->title, s->error));
        }
    }
    *position = ncell_to_lattice(&s->beams->lattice, world);
    return NEARCELL_OK;
}

static double weight_of(const shot *s, const ncell_target *target, double square) {
    return target->area * exp(-square / (2 * s->beam->sigma * s->beam->sigma));
}

static void find_nearest(void *context, const ncell_target *, double square) {
    shot *s = context;
    s->nearest = ncell_least(s->nearest, square);
}

static nearcell_status check_aim(shot *s, ncell_vector axis, double time) {
    const ncell_beam *beam = s->beam;
    s->nearest = INFINITY;
    ncell_visit_targets(&beam->targets, axis, 1.25 * beam->targets.width, find_nearest, s);
    if (beam->spills || s->nearest < INFINITY) {
        return NEARCELL_OK;
    }
    const ncell_vector at = ncell_formula_position(&s->beams->lattice, axis);
    return NCELL_REFUSE(s->error, beam->source->title,
                        ": the beam's axis misses every body at t = %.6g, when it goes through "
                        "(%.6g, %.6g, %.6g). Correct it, or set `spills` to lose what passes by",
                        time, at.at[0], at.at[1], at.at[2]);
}

static void measure(void *context, const ncell_target *target, double square) {
    shot *s = context;
    s->seen += weight_of(s, target, square);
}

static void light(void *context, const ncell_target *target, double square) {
    const shot *s = context;
    ncell_beams *beams = s->beams;
    if (target->port < 0) {
        return;
    }
    int64_t *glow = &beams->glow_of[beams->first_port[target->boundary] + target->port];
    if (*glow < 0) {
        *glow = beams->glow_count++;
        beams->glows[*glow] = (ncell_glow){.boundary = target->boundary, .port = target->port};
    }
    beams->glows[*glow].flux.at[s->moment] +=
        s->scale * weight_of(s, target, square) /
        beams->boundaries[target->boundary].measure[target->port];
}

// The weights are scaled to add up to 1, so the power is exact at any spacing.
static nearcell_status deposit(shot *s, int moment, ncell_vector axis, double watts, double time) {
    ncell_beam *beam = s->beam;
    if (watts == 0) {
        return NEARCELL_OK;
    }
    axis = ncell_wrap(beam->targets.period, axis);
    NCELL_TRY(check_aim(s, axis, time));
    s->seen = 0;
    ncell_visit_targets(&beam->targets, axis, TAIL * beam->sigma, measure, s);
    const double whole = pow(sqrt(2 * M_PI) * beam->sigma, s->beams->lattice.dim - 1);
    // Where next to nothing spills, the sum falls short only by the error of its quadrature.
    const bool all = !beam->spills || s->seen > 0.999 * whole;
    s->moment = moment;
    s->scale = watts / (all ? s->seen : whole);
    beam->watts.at[moment] += all ? watts : s->scale * s->seen;
    ncell_visit_targets(&beam->targets, axis, TAIL * beam->sigma, light, s);
    return NEARCELL_OK;
}

// Finds the leg that starts at a time, or goes on through it.
static void find_leg(shot *s, double time) {
    s->leg = 0;
    for (int end = s->beam->waypoint_count; s->leg < end;) {
        const int middle = (s->leg + end) / 2;
        if (s->beam->path[middle].time <= time) {
            s->leg = middle + 1;
        } else {
            end = middle;
        }
    }
}

static bool is_on(const shot *s) {
    return !s->beam->path || (s->leg > 0 && s->leg < s->beam->waypoint_count);
}

static nearcell_status power_over(const shot *s, ncell_period period, double *watts) {
    ncell_field *power = &s->beam->power;
    const ncell_title *title = &s->beam->source->title;
    NCELL_TRY(ncell_sample(power, (ncell_vector){}, period.start, watts, title, s->error));
    if (period.end > period.start && !power->value.ignores_time) {
        ncell_course course = {{*watts}};
        NCELL_TRY(
            ncell_follow(power, (ncell_vector){}, period, s->grain, &course, title, s->error));
        *watts = course.at[NCELL_MEAN];
    }
    return NEARCELL_OK;
}

static nearcell_status shine_at(shot *s, int moment, double time) {
    find_leg(s, time);
    // It is still on at its last waypoint, where a run often ends.
    s->leg -= s->beam->path && s->leg == s->beam->waypoint_count &&
              time <= s->beam->path[s->leg - 1].time * (1 + 1e-12);
    double watts = 0;
    ncell_vector axis = {};
    NCELL_TRY(is_on(s) ? power_over(s, (ncell_period){time, time}, &watts) : NEARCELL_OK);
    NCELL_TRY(is_on(s) ? axis_at(s, time, &axis) : NEARCELL_OK);
    return deposit(s, moment, axis, watts, time);
}

// Shortens a slice of time until the axis moves no more than a stride in it, or it is a jump.
static nearcell_status fit_slice(const shot *s, ncell_period *slice, ncell_vector *middle) {
    ncell_vector start;
    NCELL_TRY(axis_at(s, slice->start, &start));
    for (int halvings = 0;; halvings++) {
        const double time = (slice->start + slice->end) / 2;
        ncell_vector end;
        NCELL_TRY(axis_at(s, slice->end, &end));
        NCELL_TRY(axis_at(s, time, middle));
        const double moved =
            ncell_length(ncell_minus(*middle, start)) + ncell_length(ncell_minus(end, *middle));
        if (moved <= STRIDE * s->beam->sigma || halvings == 20 || time <= slice->start) {
            return NEARCELL_OK;
        }
        slice->end = time;
    }
}

// Slices in which the axis hardly moves share one deposit, at their centre of energy.
static nearcell_status shine_over(shot *s, ncell_period period) {
    ncell_vector centre = {};
    double gathered = 0;
    // No round share of the period, lest a formula's cycles fall just between the looks.
    const double grain =
        ncell_least(2 * s->grain.varied, (period.end - period.start) / (10 * M_PI));
    for (ncell_period slice = {period.start, period.start}; slice.end < period.end;) {
        slice = (ncell_period){slice.end, period.end};
        find_leg(s, slice.start);
        if (s->beam->path && s->leg < s->beam->waypoint_count) {
            slice.end = ncell_least(slice.end, s->beam->path[s->leg].time);
        } else if (!s->beam->path && slice.start + grain > slice.start) {
            slice.end = ncell_least(slice.end, slice.start + grain);
        }
        if (!is_on(s)) {
            continue;
        }
        ncell_vector middle;
        double watts = 0;
        NCELL_TRY(fit_slice(s, &slice, &middle));
        NCELL_TRY(power_over(s, slice, &watts));
        watts *= (slice.end - slice.start) / (period.end - period.start);
        if (ncell_length(ncell_minus(middle, centre)) > STRIDE / 2 * s->beam->sigma) {
            NCELL_TRY(deposit(s, NCELL_MEAN, centre, gathered, slice.start));
            gathered = 0;
        }
        gathered += watts;
        centre =
            ncell_along(centre, gathered > 0 ? watts / gathered : 1, ncell_minus(middle, centre));
    }
    return deposit(s, NCELL_MEAN, centre, gathered, period.end);
}

nearcell_status ncell_sample_beams(ncell_beams *beams, ncell_period period, ncell_grain grain,
                                   nearcell_error *error) {
    for (int64_t k = 0; k < beams->glow_count; k++) {
        const ncell_glow *glow = &beams->glows[k];
        beams->glow_of[beams->first_port[glow->boundary] + glow->port] = -1;
        beams->boundaries[glow->boundary].light[glow->port] = 0;
    }
    beams->glow_count = 0;
    for (int k = 0; k < beams->count; k++) {
        shot s = {.beams = beams, .beam = &beams->all[k], .grain = grain, .error = error};
        s.beam->watts = (ncell_course){};
        s.beam->power.peak = 0;
        NCELL_TRY(shine_at(&s, NCELL_END, period.end));
        if (period.end > period.start) {
            NCELL_TRY(shine_at(&s, NCELL_START, period.start));
            NCELL_TRY(shine_over(&s, period));
        }
    }
    return NEARCELL_OK;
}

void ncell_blend_beams(const ncell_beams *beams, ncell_blend blend) {
    for (int64_t k = 0; k < beams->glow_count; k++) {
        const ncell_glow *glow = &beams->glows[k];
        beams->boundaries[glow->boundary].light[glow->port] = ncell_blended(&glow->flux, blend);
    }
    for (int k = 0; k < beams->count; k++) {
        beams->all[k].source->beamed = ncell_blended(&beams->all[k].watts, blend);
    }
}

// So that a path that leaves the part is refused before the run, and not hours into it.
static nearcell_status check_path(shot *s) {
    const double most_looks = 1e5; // on a leg
    const ncell_beam *beam = s->beam;
    for (s->leg = 1; s->leg < beam->waypoint_count && !beam->spills; s->leg++) {
        const ncell_period leg = {beam->path[s->leg - 1].time, beam->path[s->leg].time};
        ncell_vector ends[2];
        NCELL_TRY(axis_at(s, leg.start, &ends[0]));
        NCELL_TRY(axis_at(s, leg.end, &ends[1]));
        const ncell_vector way = ncell_minus(ends[1], ends[0]);
        const int looks = (int)ncell_least(ceil(ncell_length(way)) + 1, most_looks);
        for (int k = 0; k < looks && leg.end > leg.start; k++) {
            const double share = (k + 0.5) / looks;
            const double time = leg.start + share * (leg.end - leg.start);
            const bool shines = ncell_evaluate(&beam->power.value, (ncell_vector){}, time) > 0;
            const ncell_vector axis =
                ncell_wrap(beam->targets.period, ncell_along(ends[0], share, way));
            NCELL_TRY(shines && time >= 0 ? check_aim(s, axis, time) : NEARCELL_OK);
        }
    }
    return NEARCELL_OK;
}

static ncell_field field_of_time(nearcell_value value, const char *name, ncell_quantity kind) {
    value.ignores_position = true;
    return ncell_field_of(value, name, kind);
}

static nearcell_status aim(const ncell_scene *scene, const nearcell_source *source,
                           ncell_beams *beams, ncell_beam *beam) {
    const nearcell_beam *given = source->beam;
    beam->power = field_of_time(source->power, "the power", NCELL_NOT_NEGATIVE);
    beam->spills = given->spills;
    for (int axis = 0; axis < 3; axis++) {
        beam->center[axis] = field_of_time(given->center[axis], "the center", NCELL_FINITE);
    }
    if (given->waypoint_count) {
        const size_t size = (size_t)given->waypoint_count * sizeof *beam->path;
        beam->path = malloc(size);
        NCELL_TRY(beam->path ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
        memcpy(beam->path, given->path, size);
        beam->waypoint_count = given->waypoint_count;
    }
    NCELL_TRY(ncell_find_targets(scene, beams->boundaries, direction_of(given, scene->lattice.dim),
                                 &beam->targets));
    // A port takes the mean over its width. A still narrower beam would fall between ports.
    const double width = beam->targets.width;
    beam->sigma =
        ncell_most(hypot(given->sigma / scene->lattice.spacing, width / sqrt(12)), width / 2);
    for (int axis = 0; axis < 3; axis++) {
        const double period = beam->targets.period.at[axis];
        if (period > 0 && beam->sigma > 100 * period) {
            return NCELL_REFUSE(scene->error, beam->source->title,
                                ": the beam is over 100 periods wide; use a flux");
        }
    }
    return check_path(&(shot){.beams = beams, .beam = beam, .error = scene->error});
}

nearcell_status ncell_aim_beams(const ncell_scene *scene, ncell_exchange *exchanges,
                                ncell_beams *beams) {
    const nearcell_heat_model *model = scene->model;
    *beams =
        (ncell_beams){.all = calloc((size_t)model->source_count, sizeof *beams->all),
                      .lattice = scene->lattice,
                      .boundaries = exchanges,
                      .first_port = calloc((size_t)model->boundary_count + 1, sizeof(int64_t))};
    NCELL_TRY(beams->all && beams->first_port ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    for (int k = 0; k < model->boundary_count; k++) {
        beams->first_port[k + 1] = beams->first_port[k] + exchanges[k].count;
    }
    const int64_t ports = beams->first_port[model->boundary_count] + 1;
    beams->glows = ncell_allocate(ports, sizeof *beams->glows);
    beams->glow_of = ncell_allocate(ports, sizeof *beams->glow_of);
    NCELL_TRY(beams->glows && beams->glow_of ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    memset(beams->glow_of, -1, (size_t)ports * sizeof *beams->glow_of);
    for (int k = 0; k < model->source_count; k++) {
        if (model->sources[k].beam) {
            ncell_beam *beam = &beams->all[beams->count++];
            beam->source = &exchanges[model->boundary_count + k];
            NCELL_TRY(aim(scene, &model->sources[k], beams, beam));
        }
    }
    return NEARCELL_OK;
}

void ncell_free_beams(ncell_beams *beams) {
    for (int k = 0; k < beams->count; k++) {
        free(beams->all[k].path);
        free(beams->all[k].targets.all);
    }
    free(beams->all);
    free(beams->glows);
    free(beams->first_port);
    free(beams->glow_of);
}
