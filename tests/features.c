// Gives a scene boxes, a batch, a second set, radii, types or a number of nearest, in any mix.
#include "random.h"
#include "scenes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int MOST_SYSTEMS = 9;
constexpr int MOST_TYPES = 70;

typedef struct features {
    nearcell_box boxes[MOST_SYSTEMS];
    double cutoffs[MOST_TYPES * MOST_TYPES];
    nearcell_points targets;
    double labels[]; // room for radii, and then for systems and types
} features;

static bool one_in(rng *r, int odds) { return rng_below(r, odds) == 0; }

// Square, or tilted and turned, and then perhaps mirrored and sheared by whole cells.
static nearcell_box draw_box(rng *r, int dim, double side) {
    nearcell_box box = {};
    const bool square = one_in(r, 2);
    for (int a = 0; a < dim; a++) {
        box.periodic[a] = !one_in(r, 4);
        box.vectors[a][a] = side * (one_in(r, 2) ? 1 : 0.6 + rng_unit(r)) * (one_in(r, 6) ? -1 : 1);
        for (int b = 0; !square && b < a; b++) {
            box.vectors[a][b] = side * (rng_unit(r) - 0.5);
        }
    }
    const double angle = square || dim < 2 ? 0 : 6 * rng_unit(r);
    for (int a = 0; a < dim; a++) {
        const double x = box.vectors[a][0];
        box.vectors[a][0] = cos(angle) * x - sin(angle) * box.vectors[a][dim - 1];
        box.vectors[a][dim - 1] += sin(angle) * x + (cos(angle) - 1) * box.vectors[a][dim - 1];
    }
    const int shear = dim > 1 && one_in(r, 4) ? rng_below(r, 13) - 6 : 0;
    for (int a = 0; a < dim; a++) {
        box.vectors[dim - 1][a] += shear * box.vectors[0][a];
    }
    for (int a = 0; a < dim; a++) {
        box.vectors[a][0] = box.periodic[a] ? box.vectors[a][0] : NAN;
    }
    return box;
}

// All alike, within a factor of 3 or 100, or with a few giants and a few of 0.
static void draw_radii(rng *r, const scene *s, void *radii) {
    const int kind = rng_below(r, 4);
    for (int64_t point = 0; point < s->points.count; point++) {
        const double u = rng_unit(r);
        const double factors[] = {1, 0.4 + 0.8 * u, 1.5 * pow(100, -u),
                                  u < 3.0 / (double)s->points.count ? 4
                                  : u > 0.9                         ? 0
                                                                    : 0.5};
        const double radius =
            s->options.radius * factors[kind] / (s->options.rule == NEARCELL_RULE_SUM ? 2 : 1);
        if (s->points.precision == NEARCELL_FLOAT) {
            ((float *)radii)[point] = (float)radius;
        } else {
            ((double *)radii)[point] = radius;
        }
    }
}

static const int32_t *draw_numbers(rng *r, int32_t *numbers, int64_t count, int32_t limit) {
    const bool in_order = one_in(r, 2);
    for (int64_t point = 0; point < count; point++) {
        numbers[point] = in_order ? (int32_t)(point * limit / count) : rng_below(r, limit);
    }
    return numbers;
}

static void draw_reach(rng *r, scene *s, int32_t *types, bool tame) {
    nearcell_options *o = &s->options;
    features *f = s->features;
    const int kind = rng_below(r, 8);
    if (kind < 2) {
        o->rule = (nearcell_rule)rng_below(r, 3);
        o->half = o->half && o->rule != NEARCELL_RULE_QUERY;
        if (!tame) {
            o->radius /= 4;
        }
        draw_radii(r, s, f->labels);
        o->labels.radii = f->labels;
        o->radius *= 4; // the largest, for measuring
    } else if (kind == 2) {
        o->type_count = one_in(r, 4) ? MOST_TYPES : 1 + rng_below(r, 4);
        o->labels.types = draw_numbers(r, types, s->points.count, o->type_count);
        o->cutoffs = f->cutoffs;
        for (int k = 0; k < o->type_count * o->type_count; k++) {
            const int mirror = k % o->type_count * o->type_count + k / o->type_count;
            f->cutoffs[k] =
                o->half && mirror < k ? f->cutoffs[mirror] : o->radius * rng_below(r, 5) / 4;
        }
    } else if (kind < 5) {
        o->nearest = 1 + rng_below(r, one_in(r, 4) ? 150 : 20);
        o->radius = tame && !one_in(r, 3) ? INFINITY : o->radius;
        o->half = o->exclude_coincident = false;
    }
}

// The second set overlaps the first, so that some queries lie on points.
static void split(rng *r, scene *s) {
    nearcell_options *o = &s->options;
    nearcell_points *targets = &s->features->targets;
    const int64_t skipped = rng_below(r, s->points.count + 1);
    const size_t size = s->points.precision == NEARCELL_FLOAT ? sizeof(float) : sizeof(double);
    *targets = s->points;
    targets->count -= skipped;
    for (int axis = 0; axis < targets->dim && targets->count; axis++) {
        targets->axis[axis] = (const char *)targets->axis[axis] + skipped * targets->stride;
    }
    o->target_labels = (nearcell_labels){
        o->labels.batch ? o->labels.batch + skipped : nullptr,
        o->labels.radii ? (const char *)o->labels.radii + (size_t)skipped * size : nullptr,
        o->labels.types ? o->labels.types + skipped : nullptr};
    s->points.count = one_in(r, 6) ? s->points.count > 0 : rng_below(r, s->points.count + 1);
    s->points.count /= one_in(r, 4) && s->points.count > 100 ? 40 : 1; // few and far between
    o->targets = targets;
    o->half = false;
}

scene make_featured_scene(uint64_t seed, int32_t most_points) {
    rng r = {~seed};
    const bool tame = !one_in(&r, 4);
    const bool boxed = tame && !one_in(&r, 4);
    const bool cramped = boxed && most_points < 10000 && one_in(&r, 3);
    scene s = make_scene(seed, cramped ? 30 : most_points, tame);
    if (s.crowded && s.points.count > 10000) {
        free(s.memory);
        s = make_scene(seed, 1000, tame);
    }
    nearcell_options *o = &s.options;
    const int64_t count = s.points.count;
    s.features = calloc(1, sizeof(features) + 2 * (size_t)count * sizeof(double));
    int32_t *numbers = (int32_t *)(s.features->labels + count);
    if (one_in(&r, 4)) {
        o->systems = 1 + rng_below(&r, MOST_SYSTEMS);
        o->labels.batch = draw_numbers(&r, numbers, count, o->systems);
    }
    for (int k = 0; boxed && k < MOST_SYSTEMS; k++) {
        const double usual = pow(1 + (double)count / 6, 1.0 / s.points.dim);
        const double radii = cramped ? 0.4 + 3 * rng_unit(&r) : ceil(usual * (0.7 + rng_unit(&r)));
        s.features->boxes[k] = draw_box(&r, s.points.dim, o->radius * radii);
        o->boxes = s.features->boxes;
    }
    o->shifts = (nearcell_shifts)rng_below(&r, 3);
    draw_reach(&r, &s, numbers + count, tame);
    if (one_in(&r, 4)) {
        split(&r, &s);
    }
    return s;
}

void free_scene(scene *s) {
    free(s->memory);
    free(s->features);
}
