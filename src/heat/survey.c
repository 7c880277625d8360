// Measures a cloud against its own volumes.
#include "heat/survey.h"

// How far the volumes may be from the room that the points have. More is taken for a wrong unit.
#define SPARSEST 0.25
#define DENSEST 4.0

static ncell_vector offset_to(const ncell_survey *s, int32_t point, const nearcell_row *row,
                              int32_t k) {
    const ncell_image other = ncell_entry_of(row, k, s->box, s->dim);
    return ncell_offset(s->position[point], s->position[other.slot], other.shift);
}

// Whether a neighbour stands in the next layer out. One beyond that is across a gap.
static bool is_covered(const ncell_survey *s, int32_t point, const nearcell_row *row,
                       ncell_vector normal) {
    const double width = ncell_surveyed_width(s, point);
    for (int32_t k = 0; k < row->count; k++) {
        const ncell_vector offset = offset_to(s, point, row, k);
        const double ahead = ncell_dot(offset, normal);
        if (ahead > 0.75 * width && ahead < 1.8 * width &&
            ncell_dot(offset, offset) - ahead * ahead < 1.5 * width * width) {
            return true;
        }
    }
    return false;
}

// Links that would balance inside a body add up, at its surface, to the area that is open.
static bool survey_point(void *context, int32_t point, const nearcell_row *row, int thread) {
    (void)thread;
    const ncell_survey *s = context;
    const ncell_kernel kernel = {NEARCELL_CUBIC_SPLINE, s->dim};
    const double side = ncell_surveyed_width(s, point);
    const ncell_width width = ncell_width_of(kernel, NCELL_DEFAULT_SMOOTHING * side, 1);
    ncell_finding f = {.surrounded = true};
    ncell_region spread = {0};
    double fullness = 0;
    for (int32_t k = 0; k < row->count; k++) {
        const int32_t other = row->indices[k];
        const ncell_vector offset = offset_to(s, point, row, k);
        const double square = ncell_dot(offset, offset);
        const double weight = s->volume[other] * ncell_slope(kernel, width, sqrt(square));
        f.opening = ncell_along(f.opening, -2 * s->volume[point] * weight, offset);
        f.repeated |= square < 1e-8 * side * side;
        fullness += weight * square / s->dim;
        ncell_enclose(&spread, weight > 0 ? offset : (ncell_vector){{0}});
    }
    const double area = ncell_length(f.opening);
    const bool open = area * side > 0.25 * s->volume[point] &&
                      !is_covered(s, point, row, ncell_times(1 / area, f.opening));
    f.opening = ncell_times(open, f.opening);
    for (int axis = 0; axis < s->dim; axis++) {
        const int sides = (spread.low.at[axis] < -0.6 * side) + (spread.high.at[axis] > 0.6 * side);
        f.surrounded &= sides == 2 && !open;
        if (sides == 0) { // the two openings of a sheet cancel
            f.opening = ncell_axis_vector(axis, s->volume[point] / side);
            f.two_sided = true;
        }
    }
    f.fullness = (float)fullness;
    s->findings[point] = f;
    return fullness < 10 * DENSEST; // with masses in the wrong unit, rows are very long
}

static nearcell_status refuse_scale(const ncell_scene *scene, int body, bool crowded) {
    return NCELL_REFUSE(scene->error, ncell_body_title(scene->model, body),
                        ": its points lie far %s than the %.3g m that %s; check the units",
                        crowded ? "closer together" : "farther apart",
                        scene->parts[body].size * scene->lattice.spacing,
                        scene->model->bodies[body].cloud->mass ? "mass and density give them"
                                                               : "the spacing gives them");
}

// Sets `excess` to the volumes over the room that the points have, or to 1 if that is within
// `slack`.
static nearcell_status look_once(const ncell_scene *scene, int body, ncell_survey *s, double slack,
                                 double *excess) {
    double largest = 0;
    for (int32_t point = 0; point < s->count; point++) {
        largest = ncell_most(largest, s->volume[point]);
    }
    const nearcell_points points = ncell_view(s->position, s->count, s->dim);
    nearcell_options options =
        NEARCELL_OPTIONS(2 * NCELL_DEFAULT_SMOOTHING * ncell_side(largest, s->dim));
    options.threads = scene->model->options.threads;
    ncell_search_images(&options, s->box);
    const nearcell_status status =
        nearcell_search_visit(scene->search, &points, &options, survey_point, s, scene->error);
    NCELL_TRY(status == NEARCELL_CANCELLED ? refuse_scale(scene, body, true) : status);
    double all = 0;
    double inner[3] = {0}; // the count, the sum and the sum of squares
    int32_t repeats = 0;
    for (const ncell_finding *f = s->findings; f < s->findings + s->count; f++) {
        all += f->fullness;
        repeats += f->repeated;
        inner[0] += f->surrounded;
        inner[1] += f->surrounded ? f->fullness : 0;
        inner[2] += f->surrounded ? f->fullness * f->fullness : 0;
    }
    if (repeats > 4 + s->count / 20) {
        return NCELL_REFUSE(scene->error, ncell_body_title(scene->model, body),
                            ": %d of its points share their positions with others; "
                            "does the file hold several frames, or ghost particles?",
                            repeats);
    }
    if (all < SPARSEST / 2 * s->count && s->count > 8) {
        return refuse_scale(scene, body, false);
    }
    const double mean = inner[1] / inner[0];
    const double noise = sqrt(ncell_most(inner[2] / inner[0] - mean * mean, 0) / inner[0]);
    *excess =
        mean / ncell_kappa((ncell_kernel){NEARCELL_CUBIC_SPLINE, s->dim}, NCELL_DEFAULT_SMOOTHING);
    *excess = inner[0] >= 3 && fabs(*excess - 1) > slack + 4 * noise ? *excess : 1;
    return NEARCELL_OK;
}

nearcell_status ncell_take_survey(ncell_scene *scene, int body, ncell_survey *survey) {
    const int most_looks = 6;
    double total = 1;
    for (int look = 1;; look++) {
        double excess = 1;
        NCELL_TRY(look_once(scene, body, survey, look == 1 ? 0.03 : 0.005, &excess));
        if (!(total * excess > SPARSEST && total * excess < DENSEST)) {
            return refuse_scale(scene, body, total * excess > 1);
        }
        if (excess == 1 || scene->model->options.uncorrected || look == most_looks) {
            break;
        }
        total *= excess;
        for (int32_t point = 0; point < survey->count; point++) {
            survey->volume[point] /= excess;
        }
    }
    // Given masses stay what they are.
    scene->parts[body].packing = scene->model->bodies[body].cloud->mass ? total : 1;
    scene->parts[body].size /= ncell_side(total, survey->dim);
    return NEARCELL_OK;
}
