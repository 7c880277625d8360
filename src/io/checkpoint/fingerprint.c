// Digests of a model as its user gave it. They are part of the file's format: the numbers that go
// in, and their order, cannot change without a new version.
#include "heat/ranks/portion.h"
#include "io/checkpoint/checkpoint.h"

#include <math.h>
#include <zlib.h>

constexpr int SAMPLES = 64;
constexpr int BATCH = 512;

// The bits of 1 + |x| rise steadily with x, as a logarithm would, so numbers of any size count
// alike. Unlike a hash of rounded numbers, the sum has no edges for a last bit to cross.
static void add_scaled(ncell_digest *digest, double x) {
    const double magnitude = 1 + (isfinite(x) ? fabs(x) : 1e300);
    uint64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof bits);
    bits -= UINT64_C(0x3FF) << 52;
    const uint64_t weight = (ncell_scramble(++digest->count) >> 48 | 1) - 32768;
    digest->sum += weight * (x < 0 ? -bits : bits);
}

void ncell_digest_number(ncell_digest *digest, double number) { add_scaled(digest, 1e9 * number); }

bool ncell_digests_agree(uint64_t a, uint64_t b) {
    const uint64_t tolerance = UINT64_C(1) << 34;
    return a - b + tolerance <= 2 * tolerance;
}

typedef struct press {
    const nearcell_heat *heat;
    const nearcell_heat_model *model;
    const ncell_fingerprint *ranges;
    double places[SAMPLES][3];
    ncell_digest digest;
} press;

static void add_numbers(press *p, const double *numbers, int64_t count) {
    for (int64_t k = 0; numbers && k < count; k++) {
        ncell_digest_number(&p->digest, numbers[k]);
    }
}

#define ADD(p, ...)                                                                                \
    add_numbers((p), (const double[]){__VA_ARGS__},                                                \
                sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

static void add_lengths(press *p, const double *lengths, int64_t count) {
    for (int64_t k = 0; k < count; k++) {
        add_scaled(&p->digest, lengths[k] / p->ranges->length);
    }
}

// From 0 to 1, and never a round number, at which a formula is apt to switch.
static double share(int sample) { return (sample + 0.3819660112501051) / SAMPLES; }

static void add_value(press *p, nearcell_value value, bool timed) {
    for (int k = 0; k < SAMPLES; k++) {
        const double time = timed ? share(27 * k % SAMPLES) * p->ranges->horizon : 0;
        ncell_digest_number(&p->digest, value.function
                                            ? value.function(value.context, p->places[k], time)
                                            : value.constant);
    }
}

static void add_curve(press *p, const nearcell_curve *curve) {
    add_numbers(p, curve->temperatures, curve->count);
    add_numbers(p, curve->values, curve->count);
    const double span = p->ranges->hottest - p->ranges->coldest;
    for (int k = 0; !curve->count && curve->function && k < SAMPLES; k++) {
        ncell_digest_number(&p->digest,
                            curve->function(curve->context, p->ranges->coldest + share(k) * span));
    }
}

static double number_of(const press *p, const nearcell_body *body) {
    return body ? (double)(body - p->model->bodies) + 1 : 0;
}

static void add_settings(press *p) {
    const nearcell_heat_model *m = p->model;
    ADD(p, m->dim, m->spacing, m->smoothing, m->method, m->step, m->tolerance, m->kelvin,
        m->options.kernel, m->options.uncorrected, m->periodic.axes[0], m->periodic.axes[1],
        m->periodic.axes[2]);
    add_lengths(p, m->periodic.low, m->dim);
    add_lengths(p, m->periodic.high, m->dim);
}

static void add_materials(press *p) {
    for (int k = 0; k < p->model->material_count; k++) {
        const nearcell_material *m = &p->model->materials[k];
        ADD(p, m->density, m->specific_heat, m->conductivity, m->latent_heat, m->solidus,
            m->liquidus);
        add_curve(p, &m->specific_heat_curve);
        add_curve(p, &m->conductivity_curve);
    }
}

static uint64_t sum_over_ranks(const press *p, uint64_t sum) {
    double halves[2] = {(uint32_t)sum, (uint32_t)(sum >> 32)};
    ncell_sum_over(nearcell_heat_now(p->heat)->team, halves, 2);
    return (uint64_t)halves[0] + ((uint64_t)halves[1] << 32);
}

// Every number has its own place in a digest, so the ranks' sums add up.
static void add_column(press *p, const nearcell_cloud *cloud, const double *values, double scale) {
    ncell_digest own = {};
    for (int64_t k = 0; values && k < cloud->points.count; k++) {
        own.count = p->digest.count + (uint64_t)ncell_point_number(cloud, k);
        ncell_digest_number(&own, scale * values[k]);
    }
    p->digest.sum += cloud->total ? sum_over_ranks(p, own.sum) : own.sum;
    p->digest.count += values ? (uint64_t)ncell_cloud_total(cloud) : 0;
}

// Its positions and materials are among the particles'.
static void add_cloud(press *p, const nearcell_cloud *cloud) {
    add_column(p, cloud, cloud->mass, 1e21); // a grain's is far below 1e-9 kg
    add_column(p, cloud, cloud->smoothing_length, 1);
    add_column(p, cloud, cloud->temperature, 1);
}

static void add_bodies(press *p) {
    for (int k = 0; k < p->model->body_count; k++) {
        const nearcell_body *body = &p->model->bodies[k];
        const nearcell_shape *shape = &body->shape;
        ADD(p, shape->kind, shape->radius, body->hole, body->material);
        add_lengths(p, shape->start, p->model->dim);
        add_lengths(p, shape->end, p->model->dim);
        add_lengths(p, shape->mesh.corners,
                    shape->kind == NEARCELL_MESH ? 9 * shape->mesh.count : 0);
        add_value(p, body->temperature, false);
        if (body->cloud) {
            add_cloud(p, body->cloud);
        }
    }
}

static void add_contacts(press *p) {
    for (int k = 0; k < p->model->contact_count; k++) {
        const nearcell_contact *c = &p->model->contacts[k];
        ADD(p, number_of(p, c->bodies[0]), number_of(p, c->bodies[1]), c->resistance);
    }
}

static void add_boundaries(press *p) {
    for (int k = 0; k < p->model->boundary_count; k++) {
        const nearcell_boundary *b = &p->model->boundaries[k];
        const nearcell_value values[] = {b->temperature, b->flux,       b->coefficient,
                                         b->ambient,     b->emissivity, b->surroundings};
        ADD(p, number_of(p, b->body), b->faces, b->fixed);
        add_value(p, b->where, false);
        for (size_t v = 0; v < sizeof values / sizeof *values; v++) {
            add_value(p, values[v], true);
        }
    }
}

static void add_beam(press *p, const nearcell_beam *beam) {
    ADD(p, beam->sigma, beam->spills, beam->direction[0], beam->direction[1], beam->direction[2]);
    for (int k = 0; k < beam->waypoint_count; k++) {
        ADD(p, beam->path[k].time);
        add_lengths(p, beam->path[k].position, p->model->dim);
    }
    for (int axis = 0; !beam->waypoint_count && axis < p->model->dim; axis++) {
        add_value(p, beam->center[axis], true);
    }
}

static void add_sources(press *p) {
    for (int k = 0; k < p->model->source_count; k++) {
        const nearcell_source *s = &p->model->sources[k];
        ADD(p, number_of(p, s->body), s->total);
        add_value(p, s->where, false);
        add_value(p, s->power, true);
        if (s->beam) {
            add_beam(p, s->beam);
        }
    }
}

static void add_particles(press *p) {
    const nearcell_heat_state *state = nearcell_heat_now(p->heat);
    for (int64_t first = 0; first < state->own_count; first += BATCH) {
        const int64_t count = ncell_min(state->own_count - first, BATCH);
        double positions[BATCH][3];
        int32_t materials[BATCH];
        int64_t numbers[BATCH];
        nearcell_heat_read(p->heat, NEARCELL_POSITION, first, count, positions, nullptr);
        nearcell_heat_read(p->heat, NEARCELL_MATERIAL, first, count, materials, nullptr);
        nearcell_heat_read(p->heat, NEARCELL_NUMBER, first, count, numbers, nullptr);
        for (int64_t k = 0; k < count; k++) {
            p->digest.count = 4 * (uint64_t)numbers[k];
            add_lengths(p, positions[k], 3);
            ncell_digest_number(&p->digest, materials[k]);
        }
    }
    p->digest.sum = sum_over_ranks(p, p->digest.sum);
}

// Three doubles of the particle with this number, if it is this rank's.
static void read_if_own(const nearcell_heat *heat, nearcell_heat_field field, int64_t number,
                        double value[3]) {
    int64_t low = 0;
    for (int64_t high = nearcell_heat_now(heat)->own_count; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (ncell_particle_number(heat, middle) < number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    nearcell_heat_read(heat, field, low, ncell_particle_number(heat, low) == number, value,
                       nullptr);
}

// The particles come first, since they decide where functions are sampled.
static const struct {
    const char *name;
    void (*add)(press *);
} parts[NCELL_MODEL_PARTS] = {
    {"particles (the spacing, shapes, STL or points files)", add_particles},
    {"settings (the method, step, kernel or the like)", add_settings},
    {"materials", add_materials},
    {"bodies (shapes, files or first temperatures)", add_bodies},
    {"contacts", add_contacts},
    {"boundaries", add_boundaries},
    {"sources", add_sources}};

static void fill_parts(ncell_fingerprint *fingerprint, const nearcell_heat *heat,
                       const nearcell_heat_model *model) {
    press p = {heat, model, fingerprint};
    const int64_t count = nearcell_heat_now(heat)->particle_count;
    for (int k = 0; model && k < SAMPLES; k++) {
        read_if_own(heat, NEARCELL_POSITION, (2 * k + 1) * count / SAMPLES / 2, p.places[k]);
        ncell_sum_over(nearcell_heat_now(heat)->team, p.places[k], 3);
        for (int axis = 0; axis < model->dim; axis++) {
            p.places[k][axis] += 1e-7 * share(axis) * fingerprint->length;
        }
    }
    for (int k = 0; k < (model ? NCELL_MODEL_PARTS : 1); k++) {
        p.digest = (ncell_digest){};
        parts[k].add(&p);
        fingerprint->parts[k] = p.digest.sum;
    }
}

static void fill_traits(ncell_fingerprint *fingerprint, const nearcell_heat *heat) {
    const nearcell_heat_state *state = nearcell_heat_now(heat);
    const int64_t samples = ncell_min(state->particle_count, BATCH);
    double flow = 0;
    for (int64_t k = 0; k < samples; k++) {
        double flux[3] = {};
        read_if_own(heat, NEARCELL_HEAT_FLUX,
                    k * (state->particle_count - 1) / ncell_max(samples - 1, 1), flux);
        flow += hypot(hypot(flux[0], flux[1]), flux[2]);
    }
    ncell_sum_over(state->team, &flow, 1);
    const char *release = nearcell_version();
    fingerprint->release = crc32_z(0, (const Bytef *)release, strlen(release));
    memcpy(fingerprint->traits, (double[]){state->stored, state->molten, flow},
           sizeof fingerprint->traits);
}

// Another release may weigh its links or its volumes differently, and must still open the file.
const char *ncell_find_other_trait(const ncell_fingerprint *fingerprint,
                                   const nearcell_heat *heat) {
    static const char *const names[NCELL_TRAITS] = {"heat capacity", "melting",
                                                    "heat flows (conductivities or boundaries)"};
    ncell_fingerprint ours;
    fill_traits(&ours, heat);
    for (int k = 0; ours.release == fingerprint->release && k < NCELL_TRAITS; k++) {
        if (fabs(ours.traits[k] - fingerprint->traits[k]) > 1e-5 * fabs(ours.traits[k])) {
            return names[k];
        }
    }
    return nullptr;
}

ncell_fingerprint ncell_take_fingerprint(const nearcell_heat *heat,
                                         const nearcell_heat_model *model, double horizon) {
    const nearcell_heat_state *state = nearcell_heat_now(heat);
    ncell_fingerprint fingerprint = {state->spacing, horizon, state->coldest, state->hottest};
    for (int axis = 0; axis < 3; axis++) {
        fingerprint.length = fmax(fingerprint.length, state->high[axis] - state->low[axis]);
    }
    fill_parts(&fingerprint, heat, model);
    fill_traits(&fingerprint, heat);
    return fingerprint;
}

const char *ncell_find_difference(const ncell_checkpoint *checkpoint, const nearcell_heat *heat,
                                  const nearcell_heat_model *model) {
    ncell_fingerprint ours = checkpoint->fingerprint;
    fill_parts(&ours, heat, model);
    for (int k = 0; k < NCELL_MODEL_PARTS; k++) {
        if (!ncell_digests_agree(ours.parts[k], checkpoint->fingerprint.parts[k])) {
            return parts[k].name;
        }
    }
    const bool as_many = checkpoint->particle_count == nearcell_heat_now(heat)->particle_count;
    return as_many ? nullptr : "number of particles";
}
