// The checks on a model's own numbers.
#include "heat/scene/check.h"
#include "base/parallel.h"
#include "base/points.h"
#include "heat/geometry/mesh.h"
#include "heat/ranks/portion.h"

#include <math.h>

ncell_title ncell_title_of(nearcell_label label, const char *kind, int index) {
    char name[100] = "";
    if (label.name) {
        snprintf(name, sizeof name, " '%.80s'", label.name);
    } else if (index >= 0 && !label.place) {
        snprintf(name, sizeof name, " %d", index);
    }
    ncell_title title;
    snprintf(title.text, sizeof title.text, "%.380s%s%s%s", label.place ? label.place : "",
             label.place ? ": " : "", kind, name);
    return title;
}

void ncell_blame_item(nearcell_error *error, ncell_title title, const char *format, ...) {
    char cause[500];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    ncell_describe(error, "%s%s", title.text, cause);
}

nearcell_status ncell_check_heat_options(const nearcell_heat_options *options,
                                         nearcell_error *error) {
    if (options->kernel != NEARCELL_CUBIC_SPLINE && options->kernel != NEARCELL_WENDLAND_C2) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "kernel is %d, which names none",
                          (int)options->kernel);
    }
    return ncell_check_threads(options->threads, error);
}

typedef struct checker {
    const nearcell_heat_model *model;
    ncell_title title; // of the item in hand
    nearcell_error *error;
} checker;

static nearcell_status check_number(const checker *c, const char *name, ncell_quantity kind,
                                    double value) {
    const char *objection = ncell_objection(kind, value);
    return objection ? NCELL_REFUSE(c->error, c->title, ": %s is %g; it must be %s", name, value,
                                    objection)
                     : NEARCELL_OK;
}

static nearcell_status check_material(const checker *c, const nearcell_material *material) {
    NCELL_TRY(check_number(c, "density", NCELL_POSITIVE, material->density));
    NCELL_TRY(check_number(c, "specific_heat", NCELL_POSITIVE, material->specific_heat));
    NCELL_TRY(check_number(c, "conductivity", NCELL_POSITIVE, material->conductivity));
    // Links are stored as floats, relative to the first material's.
    const double contrast = material->conductivity / c->model->materials[0].conductivity;
    return contrast >= 1e-20 && contrast <= 1e20
               ? NEARCELL_OK
               : NCELL_REFUSE(c->error, c->title,
                              ": conductivity must be within a factor of 1e20 of the first "
                              "material's");
}

static nearcell_status check_mesh(const checker *c, const nearcell_mesh *mesh) {
    if (c->model->dim < 3) {
        return NCELL_REFUSE(c->error, c->title, ": a mesh needs three dimensions");
    }
    if (!mesh->corners || mesh->count < 1 || mesh->count > NCELL_MOST_TRIANGLES) {
        return NCELL_REFUSE(c->error, c->title, ": the mesh has %lld triangles; it needs 1 to %d",
                            mesh->corners ? (long long)mesh->count : 0, NCELL_MOST_TRIANGLES);
    }
    for (int64_t k = 0; k < 9 * mesh->count; k++) {
        if (!(fabs(mesh->corners[k]) < 1e100)) {
            return NCELL_REFUSE(
                c->error, c->title,
                ": triangle %lld has a coordinate of %g; it must be finite, and below 1e100",
                (long long)(k / 9), mesh->corners[k]);
        }
    }
    return NEARCELL_OK;
}

static nearcell_status check_shape(const checker *c, const nearcell_shape *shape) {
    if (shape->kind == NEARCELL_MESH) {
        return check_mesh(c, &shape->mesh);
    }
    const int dim = c->model->dim;
    if (shape->kind < NEARCELL_BOX || shape->kind > NEARCELL_CYLINDER) {
        return NCELL_REFUSE(c->error, c->title,
                            " needs a box, a sphere, a cylinder, a mesh or points");
    }
    bool has_length = shape->kind == NEARCELL_SPHERE;
    for (int axis = 0; axis < dim; axis++) {
        NCELL_TRY(check_number(c, "a coordinate", NCELL_FINITE, shape->start[axis]));
        NCELL_TRY(check_number(c, "a coordinate", NCELL_FINITE, shape->end[axis]));
        if (shape->kind == NEARCELL_BOX && !(shape->start[axis] < shape->end[axis])) {
            return NCELL_REFUSE(c->error, c->title,
                                ": the box runs from %g to %g in %c; its max must exceed its min",
                                shape->start[axis], shape->end[axis], "xyz"[axis]);
        }
        has_length = has_length || shape->start[axis] != shape->end[axis];
    }
    if (shape->kind == NEARCELL_CYLINDER && (dim < 3 || !has_length)) {
        return NCELL_REFUSE(c->error, c->title, ": %s",
                            dim < 3 ? "a cylinder needs three dimensions; in 2D, a sphere is a disc"
                                    : "the cylinder starts where it ends");
    }
    return shape->kind == NEARCELL_BOX ? NEARCELL_OK
                                       : check_number(c, "radius", NCELL_POSITIVE, shape->radius);
}

static nearcell_status check_column(const checker *c, const char *name, ncell_quantity kind,
                                    const nearcell_cloud *cloud, const double *values) {
    for (int64_t k = 0; values && k < cloud->points.count; k++) {
        const char *objection = ncell_objection(kind, values[k]);
        if (objection) {
            return NCELL_REFUSE(c->error, c->title, ": the %s of point %lld is %g; it must be %s",
                                name, (long long)ncell_point_number(cloud, k), values[k],
                                objection);
        }
    }
    return NEARCELL_OK;
}

static nearcell_status check_material_index(const checker *c, int32_t material) {
    return material >= 0 && material < c->model->material_count
               ? NEARCELL_OK
               : NCELL_REFUSE(c->error, c->title, ": material %d is not one of 0 to %d", material,
                              c->model->material_count - 1);
}

static nearcell_status check_cloud(const checker *c, const nearcell_cloud *cloud) {
    const int64_t count = cloud->points.count;
    nearcell_error cause;
    ncell_bounds bounds;
    if (ncell_cloud_total(cloud) == 0) {
        return NCELL_REFUSE(c->error, c->title, " has no points");
    }
    const double last =
        (double)cloud->first + (double)(count - 1) * (double)(cloud->step ? cloud->step : 1);
    if (cloud->total &&
        (cloud->total < 0 || cloud->first < 0 || cloud->step < 0 ||
         (count && last >= (double)cloud->total) || (!c->model->team && count != cloud->total))) {
        return NCELL_REFUSE(c->error, c->title,
                            ": %lld points from number %lld, in steps of %lld, are not %s of %lld",
                            (long long)count, (long long)cloud->first, (long long)cloud->step,
                            c->model->team ? "a part" : "the whole", (long long)cloud->total);
    }
    if (ncell_check_points(&cloud->points, &cause) ||
        ncell_find_bounds(&cloud->points, 1, &bounds, &cause)) {
        return NCELL_REFUSE(c->error, c->title, ": %.400s", cause.message);
    }
    if (cloud->points.dim != c->model->dim) {
        return NCELL_REFUSE(c->error, c->title, " has %lld points in %dD, and the model is in %dD",
                            (long long)count, cloud->points.dim, c->model->dim);
    }
    NCELL_TRY(check_column(c, "mass", NCELL_POSITIVE, cloud, cloud->mass));
    NCELL_TRY(check_column(c, "h", NCELL_POSITIVE, cloud, cloud->smoothing_length));
    NCELL_TRY(check_column(c, "temperature", ncell_temperature_kind(c->model), cloud,
                           cloud->temperature));
    for (int64_t k = 0; cloud->material && k < count; k++) {
        NCELL_TRY(check_material_index(c, cloud->material[k]));
    }
    return NEARCELL_OK;
}

static nearcell_status check_body(const checker *c, const nearcell_body *body) {
    if (body->hole && body->cloud) {
        return NCELL_REFUSE(c->error, c->title, ": a hole is a shape, and cannot have points");
    }
    if (c->model->spacing == 0 && !(body->cloud && body->cloud->mass)) {
        return NCELL_REFUSE(c->error, c->title, " needs a spacing%s",
                            body->cloud ? ", or a mass for each point" : "");
    }
    if (!body->cloud || body->shape.kind != NEARCELL_NO_SHAPE) {
        NCELL_TRY(check_shape(c, &body->shape));
    }
    if (body->cloud) {
        NCELL_TRY(check_cloud(c, body->cloud));
    }
    return body->hole ? NEARCELL_OK : check_material_index(c, body->material);
}

static nearcell_status check_selection(const checker *c, const nearcell_body *body) {
    for (int k = 0; body && k < c->model->body_count; k++) {
        body = body == &c->model->bodies[k] ? nullptr : body;
    }
    return body ? NCELL_REFUSE(c->error, c->title, ": its body is not one of the model's")
                : NEARCELL_OK;
}

static nearcell_status check_contact(const checker *c, const nearcell_contact *contact) {
    if (!contact->bodies[0] || !contact->bodies[1] || contact->bodies[0] == contact->bodies[1]) {
        return NCELL_REFUSE(c->error, c->title, " needs two different bodies");
    }
    for (int k = 0; k < 2; k++) {
        NCELL_TRY(check_selection(c, contact->bodies[k]));
        if (contact->bodies[k]->hole) {
            return NCELL_REFUSE(
                c->error, c->title, ": %.100s is a hole, and touches nothing",
                ncell_body_name(c->model, (int)(contact->bodies[k] - c->model->bodies)).text);
        }
    }
    return check_number(c, "resistance", NCELL_NOT_NEGATIVE, contact->resistance);
}

static bool is_given(nearcell_value value) { return value.function || value.constant != 0; }

static nearcell_status check_boundary(const checker *c, const nearcell_boundary *b) {
    if (b->faces >> 2 * c->model->dim) {
        return NCELL_REFUSE(c->error, c->title, " names a face that a %dD model lacks",
                            c->model->dim);
    }
    if (b->fixed && (is_given(b->flux) || is_given(b->coefficient) || is_given(b->emissivity))) {
        return NCELL_REFUSE(c->error, c->title,
                            ": a fixed temperature leaves no room for a flux, convection or "
                            "radiation");
    }
    if (!b->fixed && is_given(b->temperature)) {
        return NCELL_REFUSE(c->error, c->title, " has a temperature, but is not `fixed`");
    }
    return check_selection(c, b->body);
}

static nearcell_status check_list(nearcell_error *error, const char *name, const void *items,
                                  int count, int least) {
    return count >= least && count <= NEARCELL_MAX_ITEMS && (items || !count)
               ? NEARCELL_OK
               : NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "the model has %d %s; it needs %d to %d",
                            items ? count : 0, name, least, NEARCELL_MAX_ITEMS);
}

static nearcell_status check_settings(const nearcell_heat_model *m, nearcell_error *error) {
    NCELL_TRY(ncell_check_heat_options(&m->options, error));
    NCELL_TRY(check_list(error, "materials", m->materials, m->material_count, 1));
    NCELL_TRY(check_list(error, "bodies", m->bodies, m->body_count, 1));
    NCELL_TRY(check_list(error, "contacts", m->contacts, m->contact_count, 0));
    NCELL_TRY(check_list(error, "boundaries", m->boundaries, m->boundary_count, 0));
    NCELL_TRY(check_list(error, "sources", m->sources, m->source_count, 0));
    NCELL_TRY(check_list(error, "probes", m->probes, m->probe_count, 0));
    if (m->dim < 1 || m->dim > 3) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "dim is %d; it must be 1, 2 or 3", m->dim);
    }
    const checker c = {m, {"the model"}, error};
    NCELL_TRY(m->smoothing != 0 ? check_number(&c, "smoothing", NCELL_SMOOTHING, m->smoothing)
                                : NEARCELL_OK);
    NCELL_TRY(check_number(&c, "spacing", NCELL_NOT_NEGATIVE, m->spacing));
    return check_number(&c, "step", NCELL_NOT_NEGATIVE, m->step);
}

static nearcell_status check_periodic_axis(const nearcell_heat_model *model, int axis,
                                           nearcell_error *error) {
    const ncell_title title = ncell_periodic_title(model);
    const double low = model->periodic.low[axis];
    const double high = model->periodic.high[axis];
    const char name = "xyz"[axis];
    if (axis >= model->dim) {
        return NCELL_REFUSE(error, title, " names %c, which a %dD model lacks", name, model->dim);
    }
    if (ncell_has_range(&model->periodic, axis)) {
        return low < high && isfinite(high - low)
                   ? NEARCELL_OK
                   : NCELL_REFUSE(error, title,
                                  ": %c runs from %g to %g; a range must be finite, "
                                  "and end above its start",
                                  name, low, high);
    }
    for (int k = 0; k < model->body_count; k++) {
        if (model->bodies[k].shape.kind == NEARCELL_NO_SHAPE) {
            return NCELL_REFUSE(error, title,
                                ": points do not show where a period ends; give %c a "
                                "range, as in {%c: [0, 0.1]}",
                                name, name);
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_check_model(const nearcell_heat_model *model, nearcell_error *error) {
    NCELL_TRY(check_settings(model, error));
    checker c = {.model = model, .error = error};
    for (int k = 0; k < model->material_count; k++) {
        c.title = ncell_title_of(model->materials[k].label, "material", k);
        NCELL_TRY(check_material(&c, &model->materials[k]));
    }
    for (int k = 0; k < model->body_count; k++) {
        c.title = ncell_body_title(model, k);
        NCELL_TRY(check_body(&c, &model->bodies[k]));
    }
    for (int axis = 0; axis < 3; axis++) {
        NCELL_TRY(model->periodic.axes[axis] ? check_periodic_axis(model, axis, error)
                                             : NEARCELL_OK);
    }
    for (int k = 0; k < model->contact_count; k++) {
        c.title = ncell_title_of(model->contacts[k].label, "contact", k);
        NCELL_TRY(check_contact(&c, &model->contacts[k]));
    }
    for (int k = 0; k < model->boundary_count; k++) {
        c.title = ncell_title_of(model->boundaries[k].label, "boundary", k);
        NCELL_TRY(check_boundary(&c, &model->boundaries[k]));
    }
    for (int k = 0; k < model->source_count; k++) {
        c.title = ncell_title_of(model->sources[k].label, "source", k);
        NCELL_TRY(check_selection(&c, model->sources[k].body));
    }
    for (int k = 0; k < model->probe_count * model->dim; k++) {
        const nearcell_probe *probe = &model->probes[k / model->dim];
        c.title = ncell_title_of(probe->label, "probe", k / model->dim);
        NCELL_TRY(check_number(&c, "a coordinate", NCELL_FINITE, probe->position[k % model->dim]));
    }
    return NEARCELL_OK;
}
