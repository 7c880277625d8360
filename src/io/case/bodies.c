// A case's bodies.
#include "base/points.h"
#include "io/case/case.h"
#include "io/reader.h"

#include <limits.h>

typedef struct shape_form {
    const char *key, *keys, *start, *end;
} shape_form;

static const shape_form forms[] = {
    [NEARCELL_BOX] = {"box", "min max", "min", "max"},
    [NEARCELL_SPHERE] = {"sphere", "center radius", "center", nullptr},
    [NEARCELL_CYLINDER] = {"cylinder", "start end radius", "start", "end"},
    [NEARCELL_MESH] = {.key = "stl"}};

// A file by its name alone, or with other keys.
typedef struct named_file {
    const char *name;
    char path[PATH_MAX + 1];
    double scale;
} named_file;

// A relative path starts from the case's folder.
static nearcell_status read_named_file(ncell_node node, const char *keys, named_file *file) {
    const bool keyed = ncell_is_a(node, YAML_MAPPING_NODE);
    NCELL_TRY(keyed ? ncell_check_keys(node, keys) : NEARCELL_OK);
    NCELL_TRY(ncell_read_text(keyed ? ncell_child(node, "file") : node, &file->name));
    const char *from = node.document->path;
    const char *slash = *file->name == '/' ? nullptr : strrchr(from, '/');
    snprintf(file->path, sizeof file->path, "%.*s%s", slash ? (int)(slash + 1 - from) : 0, from,
             file->name);
    file->scale = 1;
    return ncell_read_optional(ncell_child(node, "scale"), NCELL_POSITIVE, &file->scale);
}

static void release_mesh(void *mesh) { nearcell_mesh_free(mesh); }

static nearcell_status read_stl(nearcell_heat_model *model, ncell_node node, nearcell_mesh *mesh) {
    named_file file;
    NCELL_TRY(read_named_file(node, "file scale translate", &file));
    if (model->dim && model->dim != 3) {
        return NCELL_WRONG(node, "an STL file is 3D, but the first position made this a %dD case",
                           model->dim);
    }
    model->dim = 3;
    const ncell_node translate = ncell_child(node, "translate");
    double shift[3] = {};
    NCELL_TRY(translate.yaml ? ncell_read_position(model, translate, shift) : NEARCELL_OK);
    nearcell_mesh *held = ncell_hold(node.document, sizeof *held, release_mesh);
    if (!held) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    nearcell_error cause;
    const nearcell_status status = nearcell_read_stl(file.path, file.scale, held, &cause);
    if (status != NEARCELL_OK) {
        ncell_blame_node(node, "%.500s", cause.message);
        return status;
    }
    for (int64_t k = 0; k < 9 * held->count; k++) {
        ((double *)held->corners)[k] += shift[k % 3];
    }
    *mesh = *held;
    return NEARCELL_OK;
}

static nearcell_status read_shape(nearcell_heat_model *model, ncell_node body,
                                  nearcell_shape *shape) {
    for (nearcell_shape_kind kind = NEARCELL_BOX; kind <= NEARCELL_MESH; kind++) {
        const shape_form *form = &forms[kind];
        const ncell_node node = ncell_child(body, form->key);
        if (!node.yaml) {
            continue;
        }
        if (shape->kind) {
            return NCELL_WRONG(node, "a body has one shape; start another body with a dash");
        }
        shape->kind = kind;
        if (kind == NEARCELL_MESH) {
            return read_stl(model, node, &shape->mesh);
        }
        NCELL_TRY(ncell_check_keys(node, form->keys));
        NCELL_TRY(ncell_read_position(model, ncell_child(node, form->start), shape->start));
        if (form->end) {
            NCELL_TRY(ncell_read_position(model, ncell_child(node, form->end), shape->end));
        }
        if (kind != NEARCELL_BOX) {
            NCELL_TRY(
                ncell_read_number(ncell_child(node, "radius"), NCELL_POSITIVE, &shape->radius));
        }
    }
    return NEARCELL_OK;
}

typedef struct imported {
    nearcell_cloud cloud;
    nearcell_point_file file;
    ncell_attributes attributes;
} imported;

static void release_imported(void *data) {
    imported *i = data;
    nearcell_point_file_free(&i->file);
    for (int k = 0; k < NCELL_ATTRIBUTES; k++) {
        free(i->attributes.values[k]);
    }
}

static nearcell_status make_cloud(ncell_document *document, imported *i, double scale) {
    const nearcell_points points = i->file.points;
    double *const *values = i->attributes.values;
    double *xyz = ncell_hold(document, (size_t)(points.count * points.dim) * sizeof *xyz, nullptr);
    int32_t *materials = ncell_hold(document, (size_t)points.count * sizeof *materials, nullptr);
    if (!xyz || !materials) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    for (int64_t point = 0; point < points.count; point++) {
        for (int axis = 0; axis < points.dim; axis++) {
            xyz[point * points.dim + axis] = scale * ncell_coordinate(&points, axis, point);
        }
        if (values[NCELL_SMOOTHING_LENGTH]) {
            values[NCELL_SMOOTHING_LENGTH][point] *= scale;
        }
        materials[point] = values[NCELL_MATERIAL] ? (int32_t)values[NCELL_MATERIAL][point] : 0;
    }
    i->cloud =
        (nearcell_cloud){nearcell_points_double(xyz, points.count, points.dim), values[NCELL_MASS],
                         values[NCELL_SMOOTHING_LENGTH], values[NCELL_TEMPERATURE],
                         values[NCELL_MATERIAL] ? materials : nullptr};
    const nearcell_team *team = i->attributes.model->team;
    if (team) {
        i->cloud.first = team->rank;
        i->cloud.step = team->size;
        i->cloud.total = i->attributes.total;
    }
    nearcell_point_file_free(&i->file);
    return NEARCELL_OK;
}

static nearcell_status load_points(ncell_node node, const char *path, imported *i) {
    nearcell_error cause;
    const nearcell_status status =
        ncell_read_particles(path, nullptr, &i->attributes, &i->file, &cause);
    if (status != NEARCELL_OK) {
        // The advice about the command's options does not apply.
        const bool advises = strstr(cause.message, " --dim") || strstr(cause.message, " --columns");
        const char *advice = advises ? strrchr(cause.message, ';') : nullptr;
        ncell_blame_node(
            node, "%.*s%s", advice ? (int)(advice - cause.message) : 500, cause.message,
            advises ? "; head the columns x, y, z, mass, h, material and temperature" : "");
    }
    return status;
}

// Programs write 2D points with a z of 0.
static bool is_flat(const nearcell_team *team, const nearcell_points *points) {
    int64_t point = 0;
    while (point < points->count && ncell_coordinate(points, points->dim - 1, point) == 0) {
        point++;
    }
    double deep = point < points->count;
    ncell_most_over(team, &deep, 1);
    return deep == 0;
}

static nearcell_status read_points(nearcell_heat_model *model, ncell_node node,
                                   nearcell_body *body) {
    named_file file;
    NCELL_TRY(read_named_file(node, "file scale", &file));
    imported *i = ncell_hold(node.document, sizeof *i, release_imported);
    if (!i) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    i->attributes = (ncell_attributes){.model = model, .scaled = ncell_child(node, "scale").yaml};
    NCELL_TRY(load_points(node, file.path, i));
    nearcell_points *points = &i->file.points;
    NCELL_TRY(ncell_meet(model->team, node.document->error));
    if (!i->attributes.total) {
        return NCELL_WRONG(node, "%.300s has no points", file.name);
    }
    while (points->dim > (model->dim ? model->dim : 1) && is_flat(model->team, points)) {
        points->dim--;
    }
    model->dim = model->dim ? model->dim : points->dim;
    body->cloud = &i->cloud;
    return make_cloud(node.document, i, file.scale);
}

nearcell_status ncell_read_body(nearcell_heat_model *model, ncell_node node, void *item) {
    nearcell_body *body = item;
    const ncell_node points = ncell_child(node, "points");
    const ncell_node material = ncell_child(node, "material");
    const ncell_node temperature = ncell_child(node, "temperature");
    NCELL_TRY(
        ncell_check_keys(node, "name box sphere cylinder stl points hole material temperature"));
    NCELL_TRY(read_shape(model, node, &body->shape));
    NCELL_TRY(ncell_read_flag(ncell_child(node, "hole"), &body->hole));
    if (!body->shape.kind && !points.yaml) {
        return NCELL_WRONG(node, "%.80s needs a box, a sphere, a cylinder, an stl or points",
                           node.key);
    }
    if (body->hole) {
        return material.yaml || temperature.yaml || points.yaml
                   ? NCELL_WRONG(node, "a hole has no points, material or temperature")
                   : NEARCELL_OK;
    }
    NCELL_TRY(points.yaml ? read_points(model, points, body) : NEARCELL_OK);
    if (material.yaml || !body->cloud || !body->cloud->material) {
        const ncell_items materials = {model->materials, sizeof *model->materials,
                                       model->material_count};
        NCELL_TRY(ncell_read_reference(material, "material", materials, &body->material));
    }
    if (!temperature.yaml && node.document->steady) {
        body->temperature.constant = NAN; // until the boundaries are known
        return NEARCELL_OK;
    }
    return temperature.yaml || !body->cloud || !body->cloud->temperature
               ? ncell_read_field(model, temperature, ncell_temperature_kind(model),
                                  &body->temperature)
               : NEARCELL_OK;
}

// The temperature that is nearest a room's, since formulas are likeliest to hold there.
static double first_guess(const nearcell_heat_model *model) {
    const double room = 20 + (model->kelvin ? NCELL_ZERO_CELSIUS : 0);
    double guess = INFINITY;
    for (int k = 0; k < model->boundary_count; k++) {
        const nearcell_boundary *b = &model->boundaries[k];
        const nearcell_value *value = b->fixed ? &b->temperature : &b->ambient;
        if ((b->fixed || b->coefficient.function || b->coefficient.constant > 0) &&
            !value->function && fabs(value->constant - room) < fabs(guess - room)) {
            guess = value->constant;
        }
    }
    return isinf(guess) ? room : guess;
}

void ncell_guess_temperatures(const nearcell_heat_model *model) {
    const double guess = first_guess(model);
    for (int k = 0; k < model->body_count; k++) {
        nearcell_body *body = (nearcell_body *)&model->bodies[k];
        if (isnan(body->temperature.constant)) {
            body->temperature.constant = guess;
        }
    }
}
