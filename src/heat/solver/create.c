// Makes a solver from a model. What can be refused is refused before the links are made.
#include "base/memory.h"
#include "base/parallel.h"
#include "heat/links/links.h"
#include "heat/solver/solver.h"

#include <stdlib.h>
#include <string.h>

static nearcell_status allocate_lists(nearcell_heat *heat, const nearcell_heat_model *model) {
    const size_t exchanges = (size_t)model->boundary_count + (size_t)model->source_count + 1;
    const size_t probes = (size_t)model->probe_count + 1;
    heat->exchanges = calloc(exchanges, sizeof *heat->exchanges);
    heat->probes = calloc(probes, sizeof *heat->probes);
    heat->body_particles = calloc((size_t)model->body_count, sizeof *heat->body_particles);
    heat->body_volume = calloc((size_t)model->body_count + 2 * exchanges + probes, sizeof(double));
    heat->body_titles = calloc((size_t)model->body_count, sizeof *heat->body_titles);
    if (!heat->body_titles || !heat->exchanges || !heat->probes || !heat->body_particles ||
        !heat->body_volume) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    for (int k = 0; k < model->body_count; k++) {
        heat->body_titles[k] = ncell_body_title(model, k);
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

static nearcell_status describe(nearcell_heat *heat, const ncell_scene *scene) {
    const ncell_particles *p = &scene->particles;
    const ncell_lattice *lattice = &scene->lattice;
    heat->lattice = *lattice;
    heat->kernel = scene->kernel;
    heat->has_contacts = scene->model->contact_count > 0;
    heat->smoothing = scene->smoothing;
    heat->absolute_zero = scene->model->kelvin ? 0 : -NCELL_ZERO_CELSIUS;
    heat->link_unit = ncell_link_unit(scene);
    heat->threads = ncell_threads_for_rows(scene->model->options.threads, heat->particles.count);
    heat->state.particle_count = scene->total;
    heat->state.own_count = heat->particles.count;
    heat->state.team = heat->team;
    heat->state.spacing = lattice->spacing;
    heat->state.reach = scene->reach * lattice->spacing;
    memcpy(heat->state.low, ncell_formula_position(lattice, scene->bounds.low).at,
           sizeof heat->state.low);
    memcpy(heat->state.high, ncell_formula_position(lattice, scene->bounds.high).at,
           sizeof heat->state.high);
    for (int32_t slot = 0; slot < p->count; slot++) {
        heat->body_volume[p->body[slot]] += ncell_is_own(scene, slot) ? p->volume[slot] : 0;
    }
    for (int k = 0; k < scene->model->body_count; k++) {
        heat->body_particles[k] = scene->parts[k].total;
        heat->body_volume[k] *= ncell_spacing_power(lattice, 0);
    }
    return ncell_meet_and_sum(heat->team, heat->body_volume, scene->model->body_count,
                              scene->error);
}

static nearcell_status connect(nearcell_heat *heat, ncell_scene *scene,
                               const ncell_surface *surface, bool lit) {
    for (int k = 0; k < heat->boundary_count; k++) {
        ncell_set_boundary(scene->model, k, &heat->exchanges[k]);
        heat->exchanges[k].lit = lit;
        heat->exchanges[k].implicit = lit && k + 1 == heat->boundary_count;
        heat->exchanges[k].laws = heat->conducts_alike ? nullptr : heat->laws;
    }
    NCELL_TRY(
        ncell_connect_boundaries(surface, heat->exchanges, heat->boundary_area, &scene->openings));
    for (int k = 0; k < scene->model->source_count; k++) {
        ncell_exchange *exchange = &heat->exchanges[heat->boundary_count + k];
        *exchange = ncell_source_exchange(scene->model, k);
        NCELL_TRY(scene->model->sources[k].beam
                      ? NEARCELL_OK
                      : ncell_connect_source(scene, k, exchange, &heat->source_volume[k]));
    }
    for (int k = 0; k < heat->exchange_count; k++) {
        NCELL_TRY(ncell_index_ports(&heat->exchanges[k], heat->particles.count));
        for (const ncell_field *field = heat->exchanges[k].fields;
             field < heat->exchanges[k].fields + NCELL_FIELDS; field++) {
            heat->watched |= lit || (field->courses && field->each);
        }
        NCELL_TRY(ncell_fix_exchange(&heat->exchanges[k], &scene->lattice,
                                     scene->particles.position, scene->error));
    }
    NCELL_TRY(lit ? ncell_aim_beams(scene, heat->exchanges, &heat->beams) : NEARCELL_OK);
    // Only to find a fault early. A team's solver has no positions of its own yet.
    NCELL_TRY(heat->team ? NEARCELL_OK
                         : ncell_sample_forcing(heat, (ncell_period){0, 0}, scene->error));
    for (int k = 0; k < heat->probe_count; k++) {
        NCELL_TRY(ncell_place_probe(surface, heat->exchanges, k, &heat->probes[k]));
    }
    return NEARCELL_OK;
}

static nearcell_status set_temperatures(nearcell_heat *heat, const ncell_scene *scene, int body) {
    const ncell_particles *p = &scene->particles;
    const nearcell_body *b = &scene->model->bodies[body];
    const ncell_title title = ncell_body_title(scene->model, body);
    const bool given = b->cloud && b->cloud->temperature;
    ncell_field field =
        ncell_field_of(b->temperature, "the temperature", ncell_temperature_kind(scene->model));
    double temperature = 0;
    const ncell_part *part = &scene->parts[body];
    for (int32_t k = part->first; k < part->first + part->count; k++) {
        const int32_t slot = p->slot[k];
        if (!given && (k == part->first || !field.value.ignores_position)) {
            NCELL_TRY(ncell_sample(&field,
                                   ncell_formula_position(&scene->lattice, p->position[slot]), 0,
                                   &temperature, &title, scene->error));
        }
        if (ncell_is_own(scene, slot)) {
            heat->stages[0].as[NCELL_DEGREES][ncell_seat_of(scene, slot)] =
                given ? scene->temperatures[k] : temperature;
        }
    }
    return NEARCELL_OK;
}

static nearcell_status find_stable_step(nearcell_heat *heat, const ncell_scene *scene) {
    double *totals = heat->now.as[NCELL_LEVEL]; // each particle's conductance to all around it
    ncell_sum_rows(&heat->matrix, totals);
    for (int32_t slot = 0; slot < heat->particles.count; slot++) {
        heat->response[slot] = totals[slot]; // kept until it is set
    }
    for (int k = 0; k < heat->boundary_count; k++) {
        ncell_add_conductances(&heat->exchanges[k], 1 / heat->link_unit, totals);
    }
    const nearcell_heat_model *model = scene->model;
    const ncell_particles *p = &heat->particles;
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
    double most[2] = {fastest, lone};
    NCELL_TRY(ncell_meet_and_most(heat->team, most, 2, scene->error));
    heat->stable_step = 1 / most[0];
    // A lone particle has no links to hold its step down, but still needs accuracy.
    heat->lone_step = 0.002 / most[1];
    memset(totals, 0, ((size_t)p->count + NCELL_BLOCK_ROWS) * sizeof *totals);
    return NEARCELL_OK;
}

static void choose_method(nearcell_heat *heat, const ncell_scene *scene) {
    const nearcell_heat_model *model = scene->model;
    // A run's error goes as the tolerance to the power 2/3. So it falls as that of the spacing
    // does.
    const ncell_vector extent = ncell_minus(scene->bounds.high, scene->bounds.low);
    const double cells = ncell_most(ncell_most(extent.at[0], extent.at[1]), extent.at[2]);
    heat->usual_tolerance = ncell_least(ncell_most(1 / ncell_cube(cells, 3), 1e-7), 1e-5);
    heat->method = model->method != NEARCELL_DEFAULT_METHOD ? model->method
                   : model->step > 0                        ? NEARCELL_EULER
                                                            : NEARCELL_RKL2;
    heat->given_step = model->step;
    heat->tolerance = model->tolerance;
    heat->step_title = ncell_title_of((nearcell_label){nullptr, model->step_place}, "step", -1);
}

// With no team, the solver has the scene's own particles.
static nearcell_status assemble(nearcell_heat *heat, ncell_scene *scene, ncell_surface *surface,
                                bool lit) {
    const nearcell_heat_model *model = scene->model;
    NCELL_TRY(heat->team ? ncell_give_seats(scene, &heat->particles.held) : NEARCELL_OK);
    const int32_t count = heat->particles.count =
        heat->team ? scene->owned : scene->particles.count;
    NCELL_TRY(allocate_lists(heat, model));
    NCELL_TRY(describe(heat, scene));
    choose_method(heat, scene);
    NCELL_TRY(ncell_survey_surface(scene, surface));
    NCELL_TRY(connect(heat, scene, surface, lit));
    NCELL_TRY(ncell_allocate_values(heat, &heat->stages[0]));
    for (int body = 0; body < model->body_count; body++) {
        NCELL_TRY(set_temperatures(heat, scene, body));
    }
    free(scene->temperatures);
    scene->temperatures = nullptr;
    if (!scene->has_clouds || model->body_count == 1) { // or links must find what covers a wall
        nearcell_cells_free(&scene->cells);
        NCELL_TRY(heat->team ? ncell_narrow_window(scene) : NEARCELL_OK);
    }

    NCELL_TRY(ncell_link_particles(scene, &heat->matrix));
    NCELL_TRY(heat->team ? ncell_order_chunks(&heat->matrix) : NEARCELL_OK);
    if (!heat->conducts_alike && (model->material_count > 1 || model->contact_count > 0)) {
        NCELL_TRY(ncell_find_bridges(scene, &heat->matrix, heat->laws, &heat->bridges));
    }

    NCELL_TRY(heat->team ? ncell_seat_particles(scene, &heat->particles, &heat->fringe)
                         : NEARCELL_OK);
    for (int k = 0; k < heat->boundary_count; k++) {
        heat->exchanges[k].material = heat->particles.material;
    }
    NCELL_TRY(ncell_allocate_values(heat, &heat->now));
    heat->response = ncell_allocate(count, sizeof *heat->response);
    heat->tallies = ncell_allocate(ncell_chunks(count), sizeof *heat->tallies);
    NCELL_TRY(heat->response && heat->tallies ? find_stable_step(heat, scene)
                                              : NEARCELL_OUT_OF_MEMORY);
    NCELL_TRY(ncell_take_up(heat, NCELL_DEGREES,
                            (nearcell_heat_clock){.lowest = INFINITY, .highest = -INFINITY},
                            scene->error));
    return ncell_check_euler_step(heat, scene->error);
}

static nearcell_status build(nearcell_heat *heat, const ncell_prepared *prepared,
                             nearcell_error *error) {
    nearcell_error cause = {""};
    ncell_scene scene;
    ncell_surface surface = {};
    nearcell_status status = ncell_build_scene(&prepared->model, &scene, &cause);
    if (status == NEARCELL_OK) {
        heat->particles = heat->team ? heat->particles : scene.particles;
        status = assemble(heat, &scene, &surface, prepared->boundaries != nullptr);
        scene.particles = heat->team ? scene.particles : (ncell_particles){};
    }
    ncell_free_surface(&surface);
    ncell_free_scene(&scene);
    if (status != NEARCELL_OK) {
        ncell_describe(error, "%s", cause.message);
    }
    return scene.too_large ? status : ncell_explain(status, scene.total, error);
}

nearcell_status nearcell_heat_create(const nearcell_heat_model *model, nearcell_heat **heat,
                                     nearcell_error *error) {
    if (!model || !heat) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "model or heat is NULL");
    }
    const nearcell_team *team = model->team && model->team->size > 1 ? model->team : nullptr;
    *heat = calloc(1, sizeof **heat);
    if (*heat) {
        (*heat)->team = team;
    }
    ncell_prepared prepared = {};
    nearcell_status status = ncell_explain(
        *heat ? ncell_prepare_model(model, *heat, &prepared, error) : NEARCELL_OUT_OF_MEMORY, 0,
        error);
    if (status == NEARCELL_OK) {
        status = build(*heat, &prepared, error);
    }
    if (status == NEARCELL_OK) {
        status = (*heat)->engine.backend->open(&(*heat)->engine, error);
    }
    free(prepared.materials);
    free(prepared.boundaries);
    status = ncell_conclude(team, status, error);
    if (status != NEARCELL_OK) {
        nearcell_heat_destroy(*heat);
        *heat = nullptr;
    }
    return status;
}

void nearcell_heat_destroy(nearcell_heat *heat) {
    if (!heat) {
        return;
    }
    if (heat->engine.backend) {
        heat->engine.backend->close(&heat->engine);
    }
    for (int k = 0; k < heat->exchange_count; k++) {
        ncell_free_exchange(&heat->exchanges[k]);
    }
    for (int k = 0; k < heat->probe_count; k++) {
        free(heat->probes[k].taps);
    }
    ncell_free_particles(&heat->particles);
    ncell_free_fringe(&heat->fringe);
    ncell_free_matrix(&heat->matrix);
    ncell_free_bridges(&heat->bridges);
    ncell_free_beams(&heat->beams);
    ncell_free_values(&heat->now);
    ncell_free_values(&heat->stages[0]);
    for (int k = 0; k < heat->law_count; k++) {
        free(heat->laws[k].bands);
        free(heat->laws[k].index);
    }
    free(heat->laws);
    free(heat->response);
    free(heat->tallies);
    free(heat->body_titles);
    free(heat->exchanges);
    free(heat->probes);
    free(heat->body_particles);
    free(heat->body_volume);
    free(heat);
}
