// Makes a solver from a model. What can be refused is refused before the links are made.
#include "base/memory.h"
#include "base/parallel.h"
#include "heat/links.h"
#include "heat/solver.h"

#include <stdlib.h>
#include <string.h>

// Of the stable step. At that limit the finest ripple would never die down.
#define CHOSEN_SHARE 0.5

static double *padded(int32_t count) {
    const int64_t size = (int64_t)count + (int64_t)2 * NCELL_VALUE_PADDING;
    double *array = ncell_allocate(size, sizeof *array);
    return array ? (double *)memset(array, 0, (size_t)size * sizeof *array) + NCELL_VALUE_PADDING
                 : NULL;
}

static void free_padded(double *array) { free(array ? array - NCELL_VALUE_PADDING : NULL); }

static nearcell_status allocate_lists(nearcell_heat *heat, const nearcell_heat_model *model) {
    const size_t exchanges = (size_t)model->boundary_count + (size_t)model->source_count + 1;
    const size_t probes = (size_t)model->probe_count + 1;
    heat->exchanges = calloc(exchanges, sizeof *heat->exchanges);
    heat->probes = calloc(probes, sizeof *heat->probes);
    heat->body_particles = calloc((size_t)model->body_count, sizeof *heat->body_particles);
    heat->body_volume = calloc((size_t)model->body_count + 2 * exchanges + probes, sizeof(double));
    heat->conductivity = calloc((size_t)model->material_count, sizeof *heat->conductivity);
    if (!heat->conductivity || !heat->exchanges || !heat->probes || !heat->body_particles ||
        !heat->body_volume) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    for (int k = 0; k < model->material_count; k++) {
        heat->conductivity[k] = model->materials[k].conductivity;
    }
    heat->boundary_count = model->boundary_count;
    heat->exchange_count = model->boundary_count + model->source_count;
    heat->probe_count = model->probe_count;
    heat->state.body_particles = heat->body_particles;
    heat->state.body_volume = heat->body_volume;
    heat->state.boundary_area = heat->boundary_area = heat->body_volume + model->body_count;
    heat->state.source_volume = heat->source_volume =
        heat->boundary_area + model->boundary_count + 1;
    heat->state.watts = heat->watts = heat->boundary_area + exchanges;
    heat->state.probes = heat->readings = heat->watts + exchanges;
    return NEARCELL_OK;
}

static void describe(nearcell_heat *heat, const ncell_scene *scene) {
    const ncell_particles *p = &scene->particles;
    const ncell_lattice *lattice = &scene->lattice;
    heat->lattice = *lattice;
    heat->kernel = scene->kernel;
    heat->smoothing = scene->smoothing;
    heat->absolute_zero = scene->model->kelvin ? 0 : -NCELL_ZERO_CELSIUS;
    heat->link_unit = ncell_link_unit(scene);
    heat->threads =
        ncell_threads_for(scene->model->options.threads, p->count, (int64_t)3 * NCELL_CHUNK / 2);
    heat->state.particle_count = p->count;
    heat->state.spacing = lattice->spacing;
    heat->state.reach = scene->reach * lattice->spacing;
    memcpy(heat->state.low, ncell_formula_position(lattice, scene->bounds.low).at,
           sizeof heat->state.low);
    memcpy(heat->state.high, ncell_formula_position(lattice, scene->bounds.high).at,
           sizeof heat->state.high);
    for (int32_t slot = 0; slot < p->count; slot++) {
        heat->body_volume[p->body[slot]] += p->volume[slot];
    }
    for (int k = 0; k < scene->model->body_count; k++) {
        heat->body_particles[k] = scene->parts[k].count;
        heat->body_volume[k] *= ncell_spacing_power(lattice, 0);
    }
}

static nearcell_status connect(nearcell_heat *heat, const ncell_surface *surface) {
    const ncell_scene *scene = surface->scene;
    for (int k = 0; k < heat->boundary_count; k++) {
        heat->exchanges[k] = ncell_boundary_exchange(scene->model, k);
    }
    NCELL_TRY(ncell_connect_boundaries(surface, heat->exchanges, heat->boundary_area));
    for (int k = 0; k < scene->model->source_count; k++) {
        ncell_exchange *exchange = &heat->exchanges[heat->boundary_count + k];
        *exchange = ncell_source_exchange(scene->model, k);
        NCELL_TRY(ncell_connect_source(scene, k, exchange, &heat->source_volume[k]));
    }
    for (int k = 0; k < heat->exchange_count; k++) {
        NCELL_TRY(ncell_index_contacts(&heat->exchanges[k], scene->particles.count));
        NCELL_TRY(ncell_sample_exchange(&heat->exchanges[k], &scene->lattice,
                                        scene->particles.position, (ncell_period){0, 0}, true,
                                        scene->error));
    }
    for (int k = 0; k < heat->probe_count; k++) {
        NCELL_TRY(ncell_place_probe(surface, heat->exchanges, k, &heat->probes[k]));
    }
    return NEARCELL_OK;
}

static nearcell_status set_temperatures(nearcell_heat *heat, const ncell_scene *scene, int body) {
    const ncell_particles *p = &scene->particles;
    const nearcell_body *b = &scene->model->bodies[body];
    const ncell_title title = ncell_body_title(scene->model, body);
    const double *given = b->cloud ? b->cloud->temperature : NULL;
    ncell_field field =
        ncell_field_of(b->temperature, "the temperature", ncell_temperature_kind(scene->model));
    double temperature = 0;
    for (int32_t k = 0; k < scene->parts[body].count; k++) {
        const int32_t slot = p->slot[scene->parts[body].first + k];
        if (!given && (k == 0 || !field.value.ignores_position)) {
            NCELL_TRY(ncell_sample(&field,
                                   ncell_formula_position(&scene->lattice, p->position[slot]),
                                   (ncell_period){0, 0}, &temperature, &title, scene->error));
        }
        heat->temperature[slot] = given ? given[k] : temperature;
    }
    return NEARCELL_OK;
}

// With three digits, and no larger, so that it can be pasted into a case.
static double round_down(double step) {
    const double unit = pow(10, floor(log10(step)) - 2);
    return floor(step / unit) * unit;
}

static nearcell_status choose_step(nearcell_heat *heat, const ncell_scene *scene) {
    double *totals = heat->spare; // each particle's conductance to all that is around it
    ncell_sum_rows(&heat->matrix, totals);
    for (int32_t slot = 0; slot < scene->particles.count; slot++) {
        heat->response[slot] = totals[slot]; // kept until it is set
    }
    for (int k = 0; k < heat->boundary_count; k++) {
        ncell_add_conductances(&heat->exchanges[k], 1 / heat->link_unit, totals);
    }
    const nearcell_heat_model *model = scene->model;
    const ncell_particles *p = &scene->particles;
    const double unit = ncell_spacing_power(&scene->lattice, 0);
    double fastest = 0;
    double lone = 0; // the same, among particles that have no links
    for (int32_t slot = 0; slot < p->count; slot++) {
        const nearcell_material *material = &model->materials[p->material[slot]];
        const double per_volume =
            material->density * material->specific_heat * scene->parts[p->body[slot]].packing;
        const bool linked = heat->response[slot] > 0;
        heat->response[slot] = heat->link_unit / (per_volume * p->volume[slot] * unit);
        fastest = ncell_most(fastest, totals[slot] * heat->response[slot]);
        lone = linked ? lone : ncell_most(lone, totals[slot] * heat->response[slot]);
        if (!isnormal(heat->response[slot])) {
            return NCELL_REFUSE(scene->error,
                                ncell_title_of(material->label, "material", p->material[slot]),
                                ": its properties are beyond the range of doubles");
        }
    }
    heat->state.stable_step = 1 / fastest;
    if (model->step > heat->state.stable_step * (1 + 1e-6)) {
        return NCELL_REFUSE(
            scene->error, ncell_title_of((nearcell_label){NULL, model->step_place}, "step", -1),
            " %g is unstable; the largest stable step is %.3g. Leave it out to have "
            "one chosen",
            model->step, round_down(heat->state.stable_step));
    }
    // A lone particle has no links to hold its step down, but still needs accuracy.
    heat->state.step =
        model->step > 0 ? model->step : ncell_least(CHOSEN_SHARE / fastest, 0.002 / lone);
    return NEARCELL_OK;
}

static nearcell_status assemble(nearcell_heat *heat, ncell_scene *scene, ncell_surface *surface) {
    const int32_t count = scene->particles.count;
    describe(heat, scene);
    NCELL_TRY(ncell_survey_surface(scene, surface));
    NCELL_TRY(connect(heat, surface));
    nearcell_cells_free(&scene->cells);

    heat->temperature = padded(count);
    NCELL_TRY(heat->temperature ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    for (int body = 0; body < scene->model->body_count; body++) {
        NCELL_TRY(set_temperatures(heat, scene, body));
    }
    NCELL_TRY(ncell_link_particles(scene, &heat->matrix));

    heat->spare = padded(count);
    heat->response = ncell_allocate(count, sizeof *heat->response);
    heat->tallies = ncell_allocate(ncell_chunks(count), sizeof *heat->tallies);
    NCELL_TRY(heat->spare && heat->response && heat->tallies ? choose_step(heat, scene)
                                                             : NEARCELL_OUT_OF_MEMORY);
    heat->particles = scene->particles;
    scene->particles = (ncell_particles){0};
    return ncell_observe(heat, scene->error);
}

nearcell_status nearcell_heat_create(const nearcell_heat_model *model, nearcell_heat **heat,
                                     nearcell_error *error) {
    if (!model || !heat) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "model or heat is NULL");
    }
    *heat = NULL;
    NCELL_TRY(ncell_check_model(model, error));
    nearcell_error cause = {""};
    ncell_scene scene;
    ncell_surface surface = {0};
    nearcell_status status = ncell_build_scene(model, &scene, &cause);
    const int32_t count = scene.particles.count;
    if (status == NEARCELL_OK) {
        *heat = calloc(1, sizeof **heat);
        status = *heat ? allocate_lists(*heat, model) : NEARCELL_OUT_OF_MEMORY;
    }
    if (status == NEARCELL_OK) {
        status = assemble(*heat, &scene, &surface);
    }
    ncell_free_surface(&surface);
    ncell_free_scene(&scene);
    if (status != NEARCELL_OK) {
        nearcell_heat_destroy(*heat);
        *heat = NULL;
        ncell_describe(error, "%s", cause.message);
    }
    return scene.too_large ? status : ncell_explain(status, count, error);
}

void nearcell_heat_destroy(nearcell_heat *heat) {
    if (!heat) {
        return;
    }
    for (int k = 0; k < heat->exchange_count; k++) {
        ncell_free_exchange(&heat->exchanges[k]);
    }
    for (int k = 0; k < heat->probe_count; k++) {
        free(heat->probes[k].taps);
    }
    ncell_free_particles(&heat->particles);
    ncell_free_matrix(&heat->matrix);
    free_padded(heat->temperature);
    free_padded(heat->spare);
    free(heat->response);
    free(heat->tallies);
    free(heat->conductivity);
    free(heat->exchanges);
    free(heat->probes);
    free(heat->body_particles);
    free(heat->body_volume);
    free(heat);
}
