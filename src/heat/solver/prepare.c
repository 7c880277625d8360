// Checks what concerns the solver alone, and hides it from the scene.
#include "base/points.h"
#include "heat/solver/curve.h"
#include "heat/solver/solver.h"

#include <stdlib.h>
#include <string.h>

static nearcell_status check_method(const nearcell_heat_model *model, nearcell_error *error) {
    if (model->method < NEARCELL_DEFAULT_METHOD || model->method > NEARCELL_RKL2) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "method is %d, which names none",
                          (int)model->method);
    }
    return model->tolerance == 0 || (model->tolerance >= 1e-12 && model->tolerance <= 0.1)
               ? NEARCELL_OK
               : NCELL_REFUSE(error, ncell_title_of((nearcell_label){}, "tolerance", -1),
                              " is %g; it must be from 1e-12 to 0.1", model->tolerance);
}

// So small that any number of them add up exactly.
static double scrambled(int64_t number) { return (double)(ncell_scramble((uint64_t)number) >> 44); }

static double columns_of(const nearcell_cloud *c) {
    return (!!c->mass + 2 * !!c->smoothing_length + 4 * !!c->temperature + 8 * !!c->material +
            16 * !!c->total) /
           32.0;
}

// The ranks' points must be all of a cloud's, once each. Counts and a sum of scrambled numbers
// tell.
static nearcell_status check_division(const nearcell_heat_model *m, int body,
                                      nearcell_error *error) {
    const nearcell_cloud *cloud = m->bodies[body].cloud;
    const ncell_portion due = ncell_own_portion(m, &(nearcell_cloud){.points.count = cloud->total});
    double sums[2] = {(double)cloud->points.count, 0};
    for (int64_t k = 0; k < cloud->points.count; k++) {
        sums[1] += scrambled(ncell_point_number(cloud, k));
    }
    for (int64_t number = due.first; number < due.end; number++) {
        sums[1] -= scrambled(number);
    }
    NCELL_TRY(ncell_meet_and_sum(m->team, sums, 2, error));
    return sums[0] == (double)cloud->total && sums[1] == 0
               ? NEARCELL_OK
               : NCELL_REFUSE(error, ncell_body_title(m, body),
                              ": the ranks give %.0f points, which are not each of its %lld once",
                              sums[0], (long long)cloud->total);
}

// Folds numbers into one that depends on their order.
static double mix(double sum, const double *numbers, int64_t count) {
    for (int64_t k = 0; k < count; k++) {
        uint64_t bits = 0;
        memcpy(&bits, &numbers[k], sizeof bits);
        sum = (double)(ncell_scramble(bits + (uint64_t)sum) >> 11);
    }
    return sum;
}

#define MIX(sum, ...)                                                                              \
    ((sum) = mix((sum), (const double[]){__VA_ARGS__},                                             \
                 sizeof((const double[]){__VA_ARGS__}) / sizeof(double)))

typedef struct constants {
    double materials, bodies, contacts, boundaries, sources;
} constants;

static constants constants_of(const nearcell_heat_model *m) {
    constants c = {m->material_count, m->body_count, m->contact_count, m->boundary_count,
                   m->source_count};
    for (int k = 0; k < m->material_count; k++) {
        const nearcell_material *s = &m->materials[k];
        MIX(c.materials, s->density, s->specific_heat, s->conductivity, s->latent_heat, s->solidus,
            s->liquidus);
    }
    for (int k = 0; k < m->body_count; k++) {
        const nearcell_body *b = &m->bodies[k];
        const nearcell_shape *s = &b->shape;
        MIX(c.bodies, s->kind, s->radius, b->hole, b->material, b->temperature.constant,
            b->cloud ? (double)ncell_cloud_total(b->cloud) + columns_of(b->cloud) : 0);
        c.bodies = mix(mix(c.bodies, s->start, m->dim), s->end, m->dim);
        c.bodies = mix(c.bodies, s->mesh.corners, s->kind == NEARCELL_MESH ? 9 * s->mesh.count : 0);
    }
    for (int k = 0; k < m->contact_count; k++) {
        MIX(c.contacts, m->contacts[k].resistance);
    }
    for (int k = 0; k < m->boundary_count; k++) {
        const nearcell_boundary *b = &m->boundaries[k];
        MIX(c.boundaries, b->faces, b->fixed, b->temperature.constant, b->flux.constant,
            b->coefficient.constant, b->ambient.constant, b->emissivity.constant,
            b->surroundings.constant);
    }
    for (int k = 0; k < m->source_count; k++) {
        MIX(c.sources, m->sources[k].power.constant, m->sources[k].total, !m->sources[k].beam);
    }
    return c;
}

static nearcell_status check_alike(const nearcell_heat_model *m, nearcell_error *error) {
    const constants c = constants_of(m);
    const ncell_trait traits[] = {{"dim", m->dim},
                                  {"spacing", m->spacing},
                                  {"smoothing", m->smoothing},
                                  {"method", m->method},
                                  {"step", m->step},
                                  {"tolerance", m->tolerance},
                                  {"materials", c.materials},
                                  {"bodies", c.bodies},
                                  {"contacts", c.contacts},
                                  {"boundaries", c.boundaries},
                                  {"sources", c.sources},
                                  {"probes", m->probe_count}};
    NCELL_TRY(ncell_check_traits(m->team, "model", traits, sizeof traits / sizeof *traits, error));
    for (int k = 0; k < m->body_count; k++) {
        NCELL_TRY(m->bodies[k].cloud && m->bodies[k].cloud->total ? check_division(m, k, error)
                                                                  : NEARCELL_OK);
    }
    return NEARCELL_OK;
}

// A point of a body that has no cloud.
static ncell_vector point_of(const nearcell_shape *shape, int dim) {
    ncell_vector point = {};
    for (int axis = 0; axis < dim; axis++) {
        point.at[axis] = shape->kind == NEARCELL_MESH ? shape->mesh.corners[axis]
                         : shape->kind == NEARCELL_SPHERE
                             ? shape->start[axis]
                             : (shape->start[axis] + shape->end[axis]) / 2;
    }
    return point;
}

static double start_of(const nearcell_heat_model *model, const nearcell_body *b, int64_t point) {
    const nearcell_cloud *cloud = b->cloud;
    ncell_vector at = cloud ? (ncell_vector){} : point_of(&b->shape, model->dim);
    for (int axis = 0; cloud && axis < model->dim; axis++) {
        at.at[axis] = ncell_coordinate(&cloud->points, axis, point);
    }
    const double start = cloud && cloud->temperature ? cloud->temperature[point]
                                                     : ncell_evaluate(&b->temperature, at, 0);
    // If particles have such a temperature too, they are refused later.
    const double room = 20 + (model->kelvin ? NCELL_ZERO_CELSIUS : 0);
    return ncell_objection(ncell_temperature_kind(model), start) ? room : start;
}

// Sets the temperature of each material's first particle, and NaN for one that no particle has.
// `starts` has room for three numbers a material.
static nearcell_status find_starts(const nearcell_heat_model *model, double *starts,
                                   nearcell_error *error) {
    const int materials = model->material_count;
    double *own = starts + materials; // the negated place of this rank's first, and of all ranks'
    double *first = own + materials;
    for (int k = 0; k < materials; k++) {
        own[k] = -INFINITY;
    }
    for (int body = 0; body < model->body_count; body++) {
        const nearcell_body *b = &model->bodies[body];
        const nearcell_cloud *cloud = b->cloud;
        const int64_t count = b->hole ? 0 : !cloud ? 1 : cloud->points.count;
        for (int64_t point = 0; point < count; point++) {
            const int k = cloud && cloud->material ? cloud->material[point] : b->material;
            if (isinf(own[k])) {
                own[k] = -(0x1p40 * body + (double)(cloud ? ncell_point_number(cloud, point) : 0));
                starts[k] = start_of(model, b, point);
            }
        }
    }
    memcpy(first, own, (size_t)materials * sizeof *first);
    NCELL_TRY(ncell_meet_and_most(model->team, first, materials, error));
    for (int k = 0; k < materials; k++) {
        starts[k] = !isinf(own[k]) && own[k] == first[k] ? starts[k] : -INFINITY;
    }
    ncell_most_over(model->team, starts, materials);
    for (int k = 0; k < materials; k++) {
        starts[k] = isinf(starts[k]) ? NAN : starts[k];
    }
    return NEARCELL_OK;
}

static nearcell_status make_laws(const nearcell_heat_model *model, nearcell_heat *heat,
                                 ncell_prepared *prepared, double *starts, nearcell_error *error) {
    NCELL_TRY(find_starts(&prepared->model, starts, error));
    heat->conducts_alike = true;
    for (int k = 0; k < model->material_count; k++) {
        nearcell_material *material = &prepared->materials[k];
        const bool used = !isnan(starts[k]);
        if (!used) { // there is no temperature at which its formulas must hold
            material->specific_heat_curve.function = material->conductivity_curve.function =
                nullptr;
        }
        ncell_law *law = &heat->laws[heat->law_count++];
        NCELL_TRY(ncell_make_law(&prepared->model, k, used ? starts[k] : 0, law, error));
        material->specific_heat = law->specific_heat;
        material->conductivity = law->conductivity;
        heat->conducts_alike &= !used || law->conducts_alike;
        heat->varies |= used && (!law->conducts_alike || material->latent_heat > 0 ||
                                 ncell_has_curve(&material->specific_heat_curve));
    }
    // The conductivities are known only now.
    return heat->conducts_alike ? NEARCELL_OK : ncell_check_model(&prepared->model, error);
}

// A beam needs ports wherever it may land.
static nearcell_status cover_surface(ncell_prepared *prepared, nearcell_error *error) {
    nearcell_heat_model *model = &prepared->model;
    bool beams = false;
    for (int k = 0; k < model->source_count; k++) {
        beams |= model->sources[k].beam != nullptr;
        NCELL_TRY(model->sources[k].beam ? ncell_check_beam(model, k, error) : NEARCELL_OK);
    }
    if (!beams) {
        return NEARCELL_OK;
    }
    prepared->boundaries = calloc((size_t)model->boundary_count + 1, sizeof *prepared->boundaries);
    if (!prepared->boundaries) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    for (int k = 0; k < model->boundary_count; k++) {
        prepared->boundaries[k] = model->boundaries[k];
    }
    prepared->boundaries[model->boundary_count++].label.name = "the rest of the surface";
    model->boundaries = prepared->boundaries;
    return NEARCELL_OK;
}

nearcell_status ncell_prepare_model(const nearcell_heat_model *model, nearcell_heat *heat,
                                    ncell_prepared *prepared, nearcell_error *error) {
    *prepared = (ncell_prepared){.model = *model};
    prepared->model.team = heat->team;
    NCELL_TRY(ncell_choose_engine(heat, model->device, error));
    const int count = model->material_count;
    if (!model->materials || count < 1 || count > NEARCELL_MAX_ITEMS) {
        return ncell_check_model(model, error);
    }
    prepared->model.materials = prepared->materials =
        malloc((size_t)count * sizeof *model->materials);
    heat->laws = calloc((size_t)count, sizeof *heat->laws);
    if (!prepared->materials || !heat->laws) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    for (int k = 0; k < count; k++) {
        nearcell_material *m = memcpy(&prepared->materials[k], &model->materials[k], sizeof *m);
        m->specific_heat = ncell_has_curve(&m->specific_heat_curve) ? 1 : m->specific_heat;
        m->conductivity = ncell_has_curve(&m->conductivity_curve) ? 1 : m->conductivity;
    }
    NCELL_TRY(ncell_check_model(&prepared->model, error));
    NCELL_TRY(check_method(model, error));
    NCELL_TRY(heat->team ? check_alike(&prepared->model, error) : NEARCELL_OK);
    double *starts = malloc(3 * (size_t)count * sizeof *starts);
    const nearcell_status status =
        starts ? make_laws(model, heat, prepared, starts, error) : NEARCELL_OUT_OF_MEMORY;
    free(starts);
    return status == NEARCELL_OK ? cover_surface(prepared, error) : status;
}
