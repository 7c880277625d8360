// Finds a spacing that works, for a model whose own is too coarse.
#include "heat/scene/scene.h"

#include <stdlib.h>

// The most particles that are placed, in all the trials together, just to word a refusal.
static constexpr double MOST_TRIED = 4e6;

// At least a fifth finer, and short enough to be typed. It must still divide any period.
static double next_spacing(const ncell_scene *scene, double spacing, double finer) {
    const double wanted = spacing * ncell_least(finer * (1 + 1e-3), 0.8);
    const double given = scene->model->spacing;
    char text[32];
    if (ncell_repeats(scene->lattice.period)) {
        snprintf(text, sizeof text, "%.12g", given / ceil(given / wanted));
    } else {
        const double unit = pow(10, floor(log10(wanted)) - 1);
        snprintf(text, sizeof text, "%.2g", floor(wanted / unit) * unit);
    }
    return strtod(text, nullptr);
}

// In the model's unit. Holes are not taken off unless particles have been counted.
static double volume_of(const ncell_scene *scene) {
    double volume = (double)scene->total;
    for (int k = 0; !scene->particles.position && k < scene->model->body_count; k++) {
        const nearcell_body *body = &scene->model->bodies[k];
        if (!body->hole && !body->cloud &&
            (body->shape.kind != NEARCELL_MESH || scene->parts[k].mesh)) {
            const ncell_shape shape = ncell_body_shape(scene, k);
            volume += ncell_shape_volume(&shape);
        }
    }
    return volume * ncell_spacing_power(&scene->lattice, 0);
}

void ncell_advise_spacing(const ncell_scene *scene) {
    const double volume = volume_of(scene);
    nearcell_heat_model model = *scene->model;
    model.team = nullptr; // the other ranks may not know of the fault
    nearcell_status status = NEARCELL_BAD_DATA;
    bool divided = false;
    for (int k = 0; k < model.body_count; k++) {
        divided |= model.bodies[k].cloud && model.bodies[k].cloud->total;
    }
    double tried = 0;
    for (double finer = scene->finer; finer > 0;) {
        model.spacing = next_spacing(scene, model.spacing, finer);
        tried += volume / pow(model.spacing, model.dim) + MOST_TRIED / 32;
        if (!(tried <= MOST_TRIED) || divided) {
            break;
        }
        ncell_scene trial;
        nearcell_error ignored;
        status = ncell_try_scene(&model, 0, &trial, &ignored);
        finer = trial.finer;
        ncell_free_scene(&trial);
    }
    const nearcell_error cause = *scene->error;
    ncell_describe(scene->error, "%s; it needs %s%.12g%s", cause.message,
                   status == NEARCELL_OK ? "a spacing of " : "", model.spacing,
                   status == NEARCELL_OK ? "" : " or less, by an estimate that could not be tried");
}
