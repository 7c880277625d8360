// Measures a cloud against its own volumes.
#include "heat/scene/survey.h"

// How far the volumes may be from the room that the points have. More is taken for a wrong unit.
static constexpr double SPARSEST = 0.25;
static constexpr double DENSEST = 4.0;

static inline ncell_vector offset_to(const ncell_survey *s, int32_t point, const nearcell_row *row,
                                     int32_t k) {
    if (!row->shifts) {
        return ncell_minus(s->position[row->indices[k]], s->position[point]);
    }
    const ncell_image other = ncell_entry_of(row, k, s->box, s->dim);
    return ncell_offset(s->position[point], s->position[other.slot], other.shift);
}

// In widths. A neighbour that is farther ahead is across a gap, and not in the next layer.
static constexpr double NEXT_LAYER = 1.8;
// Of the face of a cell.
static constexpr double LEAST_OPENING = 0.25;

static double clearance_of(const ncell_survey *s, int32_t point, const nearcell_row *row,
                           ncell_vector normal) {
    const double width = ncell_surveyed_width(s, point);
    double nearest = INFINITY;
    for (int32_t k = 0; k < row->count && nearest >= NEXT_LAYER * width; k++) {
        const ncell_vector offset = offset_to(s, point, row, k);
        const double ahead = ncell_dot(offset, normal);
        if (ahead > 0.75 * width &&
            ncell_dot(offset, offset) - ahead * ahead < 1.5 * width * width) {
            nearest = ncell_least(ahead, nearest);
        }
    }
    return nearest / width;
}

// An opening is summed in whole multiples of this part of a cell's face. On a lattice, its last bit
// can decide a test, so that must not depend on the order of a row, which a rank's window changes.
static constexpr double GRAIN = 0x1p-48;

// Links that would balance inside a body add up, at its surface, to the area that is open.
static bool survey_point(void *context, int32_t point, const nearcell_row *row, int) {
    const ncell_survey *s = context;
    if (!ncell_surveys(s, point)) {
        return true;
    }
    const ncell_kernel kernel = {NEARCELL_CUBIC_SPLINE, s->dim};
    const double side = ncell_surveyed_width(s, point);
    const ncell_width width = ncell_width_of(kernel, NCELL_DEFAULT_SMOOTHING * side, 1);
    ncell_finding f = {.heir = -1, .layers = 2};
    ncell_region spread = {};
    ncell_vector grains = {};
    double fullness = 0;
    double chance = 0;
    const double per_axis = 1.0 / s->dim;
    for (int32_t k = 0; k < row->count; k++) {
        const int32_t other = row->indices[k];
        const ncell_vector offset = offset_to(s, point, row, k);
        const double square = ncell_dot(offset, offset);
        const double weight = s->volume[other] * ncell_slope(kernel, width, sqrt(square));
        for (int axis = 0; axis < 3; axis++) {
            grains.at[axis] += rint(-2 / GRAIN * side * weight * offset.at[axis]);
        }
        f.repeated |= square < 1e-8 * side * side;
        const double share = weight * square * per_axis;
        fullness += share;
        chance += share * share;
        ncell_enclose(&spread, weight > 0 ? offset : (ncell_vector){});
    }
    f.opening = ncell_times(GRAIN * s->volume[point] / side, grains);
    const double area = ncell_length(f.opening);
    if (area * side > LEAST_OPENING * s->volume[point]) {
        f.clearance = (float)clearance_of(s, point, row, ncell_times(1 / area, f.opening));
    }
    for (int axis = 0; axis < s->dim; axis++) {
        const double behind = -spread.low.at[axis] / side;
        const double ahead = spread.high.at[axis] / side;
        const double depth = f.clearance > NEXT_LAYER ? 0 : ncell_least(behind, ahead);
        f.layers = (int8_t)ncell_least(f.layers, (depth > 0.6) + (depth > 1.6));
        if (ncell_most(behind, ahead) <= 0.6) { // the two openings of a sheet cancel
            f.opening = ncell_axis_vector(axis, s->volume[point] / side);
            f.two_sided = true;
        }
    }
    f.fullness = (float)fullness;
    f.chance = (float)chance;
    s->findings[point] = f;
    return fullness < 10 * DENSEST; // with masses in the wrong unit, rows are very long
}

static nearcell_status refuse_scale(const ncell_scene *scene, int body, double size, bool crowded) {
    return NCELL_REFUSE(scene->error, ncell_body_title(scene->model, body),
                        ": its points lie far %s than the %.3g m that %s; check the units",
                        crowded ? "closer together" : "farther apart",
                        size * scene->lattice.spacing,
                        scene->model->bodies[body].cloud->mass ? "mass and density give them"
                                                               : "the spacing gives them");
}

double ncell_widest(const ncell_survey *s) {
    double largest = 0;
    for (int32_t point = 0; point < s->count; point++) {
        largest = ncell_most(largest, s->volume[point]);
    }
    ncell_most_over(s->territory->team, &largest, 1);
    return ncell_side(largest, s->dim);
}

static nearcell_status visit_rows(const ncell_scene *scene, ncell_survey *s,
                                  nearcell_visitor *visitor) {
    const nearcell_points points = ncell_view(s->position, s->count, s->dim);
    nearcell_options options = NEARCELL_OPTIONS(2 * NCELL_DEFAULT_SMOOTHING * ncell_widest(s));
    options.threads = scene->model->options.threads;
    ncell_search_images(&options, s->box);
    return nearcell_search_visit(scene->search, &points, &options, visitor, s, scene->error);
}

// Sums over the particles that have some number of layers about them.
typedef struct tally {
    double count, fullness, square, chance;
} tally;

static tally tally_of(const ncell_survey *s, int layers) {
    double sums[4][2] = {};
    for (int32_t point = 0; point < s->count; point++) {
        const ncell_finding *f = &s->findings[point];
        const double terms[4] = {1, f->fullness, (double)f->fullness * f->fullness, f->chance};
        const bool counts = f->layers >= layers && ncell_surveys(s, point);
        for (int k = 0; counts && k < 4; k++) {
            ncell_add(sums[k], terms[k]);
        }
    }
    double totals[4];
    for (int k = 0; k < 4; k++) {
        totals[k] = ncell_total(s->territory->team, sums[k]);
    }
    return (tally){totals[0], totals[1], totals[2], totals[3]};
}

// The volumes over the room that the points have, or 1 if that may be within `slack`.
static double excess_of(ncell_survey *s, double slack) {
    const tally deep = tally_of(s, 2);
    const bool thin = deep.count < 3;
    const tally t = thin ? tally_of(s, 1) : deep;
    if (t.count < 3) {
        return 1;
    }
    const double mean = t.fullness / t.count;
    const double variance = ncell_most(t.square / t.count - mean * mean, 0);
    s->disorder = ncell_least(variance * t.count / t.chance, 1);
    const double excess =
        mean / ncell_kappa((ncell_kernel){NEARCELL_CUBIC_SPLINE, s->dim}, NCELL_DEFAULT_SMOOTHING);
    // Points that jostle, or that lack a second layer, seem to have more room than they do.
    const double bias = excess < 1 ? sqrt(variance) + (thin ? 0.1 : 0) : 0;
    return fabs(excess - 1) > slack + bias + 4 * sqrt(variance / t.count) ? excess : 1;
}

static nearcell_status look_once(const ncell_scene *scene, int body, ncell_survey *s,
                                 double given_size) {
    const nearcell_status status = visit_rows(scene, s, survey_point);
    NCELL_TRY(status == NEARCELL_CANCELLED ? refuse_scale(scene, body, given_size, true) : status);
    double sums[2] = {}; // of the fullness, and the repeats
    for (int32_t point = 0; point < s->count; point++) {
        if (ncell_surveys(s, point)) {
            sums[0] += s->findings[point].fullness;
            sums[1] += s->findings[point].repeated;
        }
    }
    NCELL_TRY(ncell_meet_and_sum(s->territory->team, sums, 2, scene->error));
    ncell_refresh(&s->fringe, s->findings, sizeof *s->findings);
    if (sums[1] > 4 + floor(s->total / 20)) {
        return NCELL_REFUSE(scene->error, ncell_body_title(scene->model, body),
                            ": %.0f of its points share their positions with others; "
                            "does the file hold several frames, or ghost particles?",
                            sums[1]);
    }
    return sums[0] < SPARSEST / 2 * s->total && s->total > 8
               ? refuse_scale(scene, body, given_size, false)
               : NEARCELL_OK;
}

void ncell_rescale_cloud(ncell_scene *scene, int body, ncell_survey *survey, double excess) {
    for (int32_t point = 0; point < survey->count; point++) {
        survey->volume[point] /= excess;
    }
    survey->rescaled = true;
    // Given masses stay what they are.
    scene->parts[body].packing *= scene->model->bodies[body].cloud->mass ? excess : 1;
    scene->parts[body].size /= ncell_side(excess, survey->dim);
}

// Disorder leaves small gaps and openings everywhere, which are no surface.
static void mark_exposed(const ncell_survey *s) {
    const double gap =
        ncell_least(NEXT_LAYER + 10 * ncell_most(s->disorder - NCELL_CLOSE_PACKED, 0),
                    2 * NCELL_DEFAULT_SMOOTHING);
    const double wide = LEAST_OPENING + 2 * sqrt(s->disorder);
    for (int32_t point = 0; point < s->count; point++) {
        ncell_finding *f = &s->findings[point];
        f->exposed =
            f->two_sided || isinf(f->clearance) ||
            (f->clearance > gap &&
             ncell_length(f->opening) * ncell_surveyed_width(s, point) > wide * s->volume[point]);
    }
}

nearcell_status ncell_take_survey(ncell_scene *scene, int body, ncell_survey *survey) {
    const int most_looks = 6;
    const double given_size = scene->parts[body].size;
    double total = 1;
    for (int look = 1;; look++) {
        NCELL_TRY(look_once(scene, body, survey, given_size));
        const double excess = excess_of(survey, look == 1 ? NCELL_VOLUME_SLACK : 0.005);
        total *= excess;
        if (!(total > SPARSEST && total < DENSEST)) {
            return refuse_scale(scene, body, given_size, total > 1);
        }
        if (excess == 1 || scene->model->options.uncorrected || look == most_looks) {
            mark_exposed(survey);
            return NEARCELL_OK;
        }
        ncell_rescale_cloud(scene, body, survey, excess);
    }
}

static ncell_vector normal_of(const ncell_finding *f) {
    return ncell_times(1 / ncell_length(f->opening), f->opening);
}

// From how the normals of its exposed neighbours turn.
static double curvature_at(const ncell_survey *s, int32_t point, const nearcell_row *row) {
    const ncell_vector normal = normal_of(&s->findings[point]);
    double turn = 0;
    double spread = 0;
    for (int32_t k = 0; k < row->count; k++) {
        const ncell_finding *other = &s->findings[row->indices[k]];
        if (other->exposed && !other->two_sided && ncell_dot(other->opening, normal) > 0) {
            const ncell_vector offset = offset_to(s, point, row, k);
            turn += ncell_dot(ncell_minus(normal_of(other), normal), offset);
            spread += ncell_dot(offset, offset);
        }
    }
    return spread > 0 ? (s->dim - 1) * turn / spread : 0;
}

static void find_heir(const ncell_survey *s, int32_t point, const nearcell_row *row) {
    ncell_finding *f = &s->findings[point];
    double nearest = 1.8 * ncell_surveyed_width(s, point);
    for (int32_t k = 0; k < row->count; k++) {
        const ncell_finding *other = &s->findings[row->indices[k]];
        if (other->exposed && !other->two_sided) {
            const double distance = ncell_length(offset_to(s, point, row, k));
            // The order of a row depends on the window, so it must not settle a tie.
            if (distance < nearest || (distance == nearest && row->indices[k] < f->heir)) {
                nearest = distance;
                f->heir = row->indices[k];
            }
        }
    }
}

static bool look_along_surface(void *context, int32_t point, const nearcell_row *row, int) {
    const ncell_survey *s = context;
    ncell_finding *f = &s->findings[point];
    if (!f->exposed) {
        find_heir(s, point, row);
    } else if (!f->two_sided) {
        f->curvature = (float)curvature_at(s, point, row);
    }
    return true;
}

nearcell_status ncell_gather_openings(const ncell_scene *scene, ncell_survey *survey) {
    NCELL_TRY(visit_rows(scene, survey, look_along_surface));
    for (const ncell_finding *f = survey->findings; f < survey->findings + survey->count; f++) {
        if (f->heir >= 0) {
            ncell_vector *opening = &survey->findings[f->heir].opening;
            const double gain = ncell_dot(f->opening, *opening) / ncell_dot(*opening, *opening);
            *opening = ncell_times(1 + ncell_most(gain, -0.5), *opening);
        }
    }
    // Openings measure the surface at half their own mean depth, which is 0.6 widths.
    for (int32_t point = 0; point < survey->count; point++) {
        ncell_finding *f = &survey->findings[point];
        const double gain = 0.3 * ncell_surveyed_width(survey, point) * f->curvature;
        f->opening = ncell_times(1 / (1 - ncell_most(ncell_least(gain, 0.25), -0.4)), f->opening);
    }
    NCELL_TRY(ncell_meet(survey->territory->team, scene->error));
    ncell_refresh(&survey->fringe, survey->findings, sizeof *survey->findings);
    return NEARCELL_OK;
}
