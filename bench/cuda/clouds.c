// The GPU benchmark's clouds, made from a fixed seed.
#include "clouds.h"
#include "bench.h"
#include "random.h"

#include <math.h>
#include <string.h>

typedef void shape_function(rng *r, int64_t point, int64_t count, double p[3]);

static void uniform(rng *r, int64_t, int64_t, double p[3]) {
    for (int axis = 0; axis < 3; axis++) {
        p[axis] = rng_unit(r);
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
    } shapes[] = {{"uniform", uniform}, {"plummer", plummer}, {"outliers", outliers}};
    for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++) {
        if (strcmp(name, shapes[k].name) == 0) {
            return shapes[k].function;
        }
    }
    require(false, "unknown shape");
    return nullptr;
}

// Scales the radius until the points have these neighbours.
static void fit_radius(cloud *c, double neighbors) {
    nearcell_error error;
    nearcell_search *search = nullptr;
    require(nearcell_search_create(&search, &error) == NEARCELL_OK, error.message);
    const nearcell_points points = nearcell_points_float(c->xyz, c->count, 3);
    nearcell_options options = NEARCELL_OPTIONS(c->radius);
    for (int step = 0; step < 50; step++) {
        int64_t total = 0;
        require(!nearcell_search_count(search, &points, &options, nullptr, &total, &error),
                error.message);
        const double shortfall = neighbors * (double)c->count / (double)(total + 1);
        if (fabs(shortfall - 1) < 0.005) {
            break;
        }
        options.radius *= cbrt(fmin(shortfall, 8));
    }
    nearcell_search_destroy(search);
    c->radius = (float)options.radius;
}

cloud make_cloud(const char *shape, int64_t count, double neighbors) {
    cloud c = {count, allocate((size_t)count * 3 * sizeof(float)), 1 / sqrt((double)count)};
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
    fit_radius(&c, neighbors);
    return c;
}
