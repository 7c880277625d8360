// Clouds that are hard in different ways. Each is drawn for a radius near 1, then moved and scaled.
#include "scenes.h"
#include "random.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct drawing {
    rng random;
    int dim;
    bool narrow, tame;
    int32_t count;
    double radius;
    double side; // of a box that gives a usual density
    double (*xyz)[3];
} drawing;

static double centred(drawing *d) { return rng_unit(&d->random) - 0.5; }

static void uniform(drawing *d, int32_t point) {
    for (int axis = 0; axis < 3; axis++) {
        d->xyz[point][axis] = d->side * centred(d);
    }
}

// The radius is the distance to one of the shells, so many pairs lie exactly on it.
static void lattice(drawing *d, int32_t point) {
    static const double squares[] = {1, 2, 3, 4, 5, 9};
    const int32_t side = (int32_t)ceil(pow(d->count, 1.0 / d->dim));
    const double spacing = d->count % 2 ? 0.5 : 0.3; // exact, or rounded this way and that
    d->radius = spacing * sqrt(squares[d->count / 2 % 6]);
    for (int32_t axis = 0, rest = point; axis < 3; axis++, rest /= side) {
        d->xyz[point][axis] = spacing * (rest % side);
    }
}

// Each point is within a few roundings of the radius from an earlier one, in any direction.
static void on_the_edge(drawing *d, int32_t point) {
    uniform(d, point);
    double length = 0;
    for (int axis = 0; axis < d->dim; axis++) {
        length = hypot(length, d->xyz[point][axis]);
    }
    const int32_t other = point ? rng_below(&d->random, point) : 0;
    const double error = ldexp(centred(d), -rng_below(&d->random, d->narrow ? 12 : 40) - 13);
    for (int axis = 0; point % 8 && axis < 3; axis++) {
        d->xyz[point][axis] =
            d->xyz[other][axis] + d->xyz[point][axis] / length * d->radius * (1 + error);
    }
}

// The same, in columns so long and empty that the filter's error is at its largest.
static void edge_of_filament(drawing *d, int32_t point) {
    on_the_edge(d, point);
    if (point % 8 == 0) {
        d->xyz[point][0] = 2.0 * d->count * centred(d);
        d->xyz[point][1] = d->xyz[point][2] = centred(d);
    }
}

static void cluster(drawing *d, int32_t point) {
    uniform(d, point);
    const double pull = pow(rng_unit(&d->random), 2) / (rng_unit(&d->random) + 1e-3);
    for (int axis = 0; axis < 3; axis++) {
        d->xyz[point][axis] *= pull;
    }
}

static void flat(drawing *d, int32_t point) {
    uniform(d, point);
    d->xyz[point][d->count % 3] *= d->count % 2 ? 0 : 1.5 / d->side;
}

static void outliers(drawing *d, int32_t point) {
    uniform(d, point);
    if (rng_below(&d->random, 20) == 0) {
        const int power = rng_below(&d->random, d->tame ? 10 : d->narrow ? 128 : 1024);
        d->xyz[point][rng_below(&d->random, 3)] = ldexp(centred(d), power);
    }
}

// Small groups, spread over more cells than a key can number.
static void islands(drawing *d, int32_t point) {
    const int32_t other = point && point % 3 ? rng_below(&d->random, point) : point;
    for (int axis = 0; axis < 3; axis++) {
        d->xyz[point][axis] = other == point
                                  ? ldexp(centred(d), 8 + rng_below(&d->random, d->tame ? 2 : 40))
                                  : d->xyz[other][axis] + 2.5 * centred(d);
    }
}

// A few positions, some one rounding apart, each repeated many times in no order.
static void copies(drawing *d, int32_t point) {
    uniform(d, point);
    if (point == 1) {
        memcpy(d->xyz[1], d->xyz[0], sizeof *d->xyz);
        d->xyz[1][0] *= 1 + (d->narrow ? FLT_EPSILON : DBL_EPSILON);
    } else if (point > 3 && rng_below(&d->random, 8)) {
        memcpy(d->xyz[point], d->xyz[rng_below(&d->random, 1 + d->count % 4)], sizeof *d->xyz);
    }
}

// Distances of every size down to the least that the precision holds.
static void specks(drawing *d, int32_t point) {
    const int power = -rng_below(&d->random, d->narrow ? 150 : 1075);
    for (int axis = 0; axis < 3; axis++) {
        d->xyz[point][axis] = point % 4 ? d->side * centred(d) : ldexp(centred(d), power);
    }
}

static const struct {
    const char *name;
    void (*draw)(drawing *, int32_t);
} shapes[] = {{"uniform", uniform},   {"lattice", lattice}, {"on the edge", on_the_edge},
              {"cluster", cluster},   {"flat", flat},       {"edge of filament", edge_of_filament},
              {"outliers", outliers}, {"islands", islands}, {"copies", copies},
              {"specks", specks}};
constexpr int SHAPES = sizeof shapes / sizeof *shapes;

// Half the scenes are moved far off, and half are put in a unit whose squares are out of range.
static void move_and_scale(drawing *d) {
    const int bits = d->narrow ? FLT_MANT_DIG : DBL_MANT_DIG;
    const int top = d->narrow ? FLT_MAX_EXP : DBL_MAX_EXP;
    const double largest = d->narrow ? FLT_MAX : DBL_MAX;
    const int powers[] = {top * 9 / 16, -top * 11 / 16, top - 3, -top - bits / 2};
    const int power = rng_below(&d->random, 2) ? powers[rng_below(&d->random, d->tame ? 2 : 4)] : 0;
    const double offset = rng_below(&d->random, 2)
                              ? ldexp(centred(d), rng_below(&d->random, d->tame ? bits / 2 : bits))
                              : 0;
    d->radius = ldexp(d->radius, power);
    for (int32_t point = 0; point < d->count; point++) {
        for (int axis = 0; axis < 3; axis++) {
            const double x = ldexp(d->xyz[point][axis] + offset, power);
            d->xyz[point][axis] = fmax(-largest, fmin(largest, x));
        }
    }
}

// Interleaved, separate arrays, unaligned records, or interleaved backwards.
static void lay_out(drawing *d, scene *s) {
    const ptrdiff_t size = d->narrow ? sizeof(float) : sizeof(double);
    const ptrdiff_t record = d->dim * size;
    const ptrdiff_t layouts[4][3] = {{record, size, 0}, // stride, step between axes, start
                                     {size, d->count * size, 0},
                                     {record + 3, size, 3},
                                     {-record, size, d->count ? (d->count - 1) * record : 0}};
    const int chosen = rng_below(&d->random, 4);
    const ptrdiff_t *layout = layouts[chosen];
    // No spare bytes, so that a sanitizer sees any read past the end.
    s->memory = malloc(d->count ? (size_t)(d->count * (chosen == 2 ? record + 3 : record)) : 32);
    s->points = (nearcell_points){
        {nullptr}, layout[0], d->count, d->dim, d->narrow ? NEARCELL_FLOAT : NEARCELL_DOUBLE};
    for (int axis = 0; axis < d->dim; axis++) {
        char *first = (char *)s->memory + layout[2] + axis * layout[1];
        s->points.axis[axis] = first;
        for (int32_t point = 0; point < d->count; point++) {
            const float narrow = (float)d->xyz[point][axis];
            const void *value = d->narrow ? (const void *)&narrow : &d->xyz[point][axis];
            memcpy(first + point * layout[0], value, (size_t)size);
        }
    }
}

scene make_scene(uint64_t seed, int32_t most_points, bool tame) {
    drawing d = {.random = {seed},
                 .dim = 1 + (int)(seed / SHAPES % 3),
                 .narrow = seed / SHAPES / 3 % 2,
                 .tame = tame};
    d.count = rng_below(&d.random, 8) ? most_points - rng_below(&d.random, most_points * 3 / 4)
                                      : rng_below(&d.random, 40);
    d.radius = 0.75 + rng_unit(&d.random) / 2;
    d.side = pow(d.count / exp(4 * rng_unit(&d.random) - 1), 1.0 / d.dim);
    d.xyz = malloc(((size_t)d.count + 1) * sizeof *d.xyz);
    for (int32_t point = 0; point < d.count; point++) {
        shapes[seed % SHAPES].draw(&d, point);
    }
    move_and_scale(&d);

    scene s = {.shape = shapes[seed % SHAPES].name, .options = NEARCELL_OPTIONS(d.radius)};
    s.crowded = shapes[seed % SHAPES].draw == copies || shapes[seed % SHAPES].draw == specks;
    lay_out(&d, &s);
    free(d.xyz);
    s.options.half = rng_below(&d.random, 3) == 0;
    s.options.strict = rng_below(&d.random, 3) == 0;
    s.options.exclude_coincident = rng_below(&d.random, 3) == 0;
    s.options.distances = rng_below(&d.random, 3) == 0;
    s.options.vectors = rng_below(&d.random, 4) == 0;
    s.options.sort = (nearcell_sort)(rng_below(&d.random, 2) ? 0 : 1 + rng_below(&d.random, 2));
    return s;
}
