// The benchmark's clouds, made from a fixed seed.
#include "bench.h"
#include "nearcell/grid.h"
#include "random.h"

#include <math.h>
#include <string.h>

typedef void shape_function(rng *r, int64_t point, int64_t count, double p[3]);

static void uniform(rng *r, int64_t, int64_t, double p[3]) {
    for (int axis = 0; axis < 3; axis++) {
        p[axis] = rng_unit(r);
    }
}

static void exact_lattice(rng *, int64_t point, int64_t count, double p[3]) {
    const int64_t side = (int64_t)ceil(cbrt((double)count) - 1e-9);
    for (int axis = 0; axis < 3; axis++, point /= side) {
        p[axis] = (double)(point % side);
    }
}

// Each coordinate moves by up to a quarter of the spacing.
static void lattice(rng *r, int64_t point, int64_t count, double p[3]) {
    exact_lattice(r, point, count, p);
    for (int axis = 0; axis < 3; axis++) {
        p[axis] += (rng_unit(r) - 0.5) / 2;
    }
}

// With its whole halo, which reaches a thousand scale radii at a million points.
static void plummer(rng *r, int64_t, int64_t, double p[3]) {
    const double distance = 1 / sqrt(pow(rng_unit(r), -2.0 / 3) - 1);
    const double cosine = 2 * rng_unit(r) - 1;
    const double angle = 2 * M_PI * rng_unit(r);
    p[0] = distance * sqrt(1 - cosine * cosine) * cos(angle);
    p[1] = distance * sqrt(1 - cosine * cosine) * sin(angle);
    p[2] = distance * cosine;
}

// About one radius thick.
static void sheet(rng *r, int64_t point, int64_t count, double p[3]) {
    uniform(r, point, count, p);
    p[2] *= 4 / sqrt((double)count);
}

static void outliers(rng *r, int64_t point, int64_t count, double p[3]) {
    uniform(r, point, count, p);
    for (int axis = 0; point < 10 && axis < 3; axis++) {
        p[axis] = (p[axis] - 0.5) * 1e30;
    }
}

static shape_function *shape_named(const char *name) {
    static const struct {
        const char *name;
        shape_function *function;
    } shapes[] = {{"uniform", uniform}, {"lattice", lattice},   {"plummer", plummer},
                  {"sheet", sheet},     {"outliers", outliers}, {"exact lattice", exact_lattice}};
    for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++) {
        if (strcmp(name, shapes[k].name) == 0) {
            return shapes[k].function;
        }
    }
    require(false, "unknown shape");
    return nullptr;
}

nearcell_options options_for(const cloud *c) {
    nearcell_options options = NEARCELL_OPTIONS(c->radius);
    options.labels.radii = c->radii;
    options.rule = c->radii ? NEARCELL_RULE_MAX : NEARCELL_RULE_QUERY;
    return options;
}

// Scales the radius, and any radii, until the points have these neighbours.
static void fit_radius(cloud *c, double neighbors) {
    nearcell_error error;
    nearcell_search *search = nullptr;
    require(nearcell_search_create(&search, &error) == NEARCELL_OK, error.message);
    const nearcell_points points = nearcell_points_float(c->xyz, c->count, 3);
    nearcell_options options = options_for(c);
    for (int step = 0; step < 50; step++) {
        int64_t total = 0;
        require(!nearcell_search_count(search, &points, &options, nullptr, &total, &error),
                error.message);
        const double shortfall = neighbors * (double)c->count / (double)(total + 1);
        if (fabs(shortfall - 1) < 0.005) {
            break;
        }
        const double factor = cbrt(fmin(shortfall, 8));
        options.radius *= factor;
        for (int64_t point = 0; c->radii && point < c->count; point++) {
            c->radii[point] *= (float)factor;
        }
    }
    nearcell_search_destroy(search);
    c->radius = (float)options.radius;
}

cloud make_cloud(const char *shape, int64_t count, double neighbors) {
    cloud c = {count, allocate((size_t)count * 3 * sizeof(float)), 1 / sqrt((double)count),
               nullptr};
    shape_function *function = shape_named(shape);
    rng r = {1};
    for (int64_t point = 0; point < count; point++) {
        double p[3];
        function(&r, point, count, p);
        const int64_t place = rng_below(&r, point + 1);
        for (int axis = 0; axis < 3; axis++) {
            c.xyz[3 * point + axis] = place < point ? c.xyz[3 * place + axis] : 0;
            c.xyz[3 * place + axis] = (float)p[axis];
        }
    }
    // Two spacings put six of each point's 32 neighbours exactly on the radius.
    if (function == exact_lattice) {
        c.radius = 2;
    } else {
        fit_radius(&c, neighbors);
    }
    return c;
}

cloud make_cloud_with_radii(bool graded, double span, int64_t count, double neighbors) {
    cloud c = {count, allocate((size_t)count * 4 * sizeof(float)), 0, nullptr};
    c.radii = c.xyz + 3 * count;
    rng r = {1};
    for (int64_t point = 0; point < count; point++) {
        double p[3];
        uniform(&r, point, count, p);
        const double size =
            graded ? 1 / sqrt(1 - p[0] * (1 - 1 / (span * span))) : pow(span, rng_unit(&r));
        p[0] = graded ? (size - 1) / (span - 1) : p[0];
        for (int axis = 0; axis < 3; axis++) {
            c.xyz[3 * point + axis] = (float)p[axis];
        }
        c.radii[point] = (float)(size / span / cbrt((double)count));
    }
    fit_radius(&c, neighbors);
    return c;
}

cloud sorted_cloud(const cloud *source) {
    cloud c = {source->count, allocate((size_t)source->count * 4 * sizeof(float)), source->radius,
               nullptr};
    c.radii = source->radii ? c.xyz + 3 * c.count : nullptr;
    const nearcell_points points = nearcell_points_float(source->xyz, c.count, 3);
    const nearcell_options options = options_for(source);
    nearcell_error error;
    nearcell_search *search = nullptr;
    nearcell_list list;
    require(
        !nearcell_search_create(&search, &error) &&
            !nearcell_search_list(search, &points, &options, &list, &error) &&
            !nearcell_reorder(list.order, c.count, 3 * sizeof(float), source->xyz, c.xyz, &error) &&
            !(c.radii &&
              nearcell_reorder(list.order, c.count, sizeof(float), source->radii, c.radii, &error)),
        error.message);
    nearcell_search_destroy(search);
    return c;
}
