// The top level of a case file.
#include "io/case/case.h"
#include "base/team.h"

#include <strings.h>

static const nearcell_label *label_at(ncell_items items, int index) {
    return (const void *)((const char *)items.first + (size_t)index * items.size);
}

static int find_name(ncell_items items, const char *name) {
    for (int k = 0; k < items.count; k++) {
        if (!strcasecmp(label_at(items, k)->name, name)) {
            return k;
        }
    }
    return -1;
}

nearcell_status ncell_read_reference(ncell_node node, const char *kind, ncell_items items,
                                     int *index) {
    const char *name = nullptr;
    NCELL_TRY(ncell_read_text(node, &name));
    *index = find_name(items, name);
    char names[300] = "";
    for (int k = 0; *index < 0 && k < items.count; k++) {
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", k ? ", " : "",
                 label_at(items, k)->name);
    }
    return *index >= 0
               ? NEARCELL_OK
               : NCELL_WRONG(node, "there is no %s '%.80s'; the case has: %s", kind, name, names);
}

nearcell_status ncell_read_position(nearcell_heat_model *model, ncell_node node,
                                    double position[3]) {
    int count = 1;
    const bool list = ncell_is_a(node, YAML_SEQUENCE_NODE);
    if (!node.yaml || ncell_is_a(node, YAML_MAPPING_NODE)) {
        return NCELL_WRONG(node, "%.80s must be given, as a position such as [0, 0.1, 0]",
                           node.key);
    }
    NCELL_TRY(list ? ncell_count_children(node, YAML_SEQUENCE_NODE, &count) : NEARCELL_OK);
    if (count < 1 || count > 3) {
        return NCELL_WRONG(node,
                           "%.80s has %d numbers; a position has 1, 2 or 3, with decimal points",
                           node.key, count);
    }
    for (int axis = 0; axis < count; axis++) {
        NCELL_TRY(ncell_read_number(list ? ncell_entry(node, axis) : node, NCELL_FINITE,
                                    &position[axis]));
    }
    model->dim = model->dim ? model->dim : count;
    return count == model->dim
               ? NEARCELL_OK
               : NCELL_WRONG(node,
                             "%.80s has %d number%s, but the first position made this a %dD case",
                             node.key, count, count == 1 ? "" : "s", model->dim);
}

nearcell_status ncell_read_field(const nearcell_heat_model *model, ncell_node node,
                                 ncell_quantity kind, nearcell_value *value) {
    NCELL_TRY(ncell_read_value(node, kind, value));
    for (int axis = model->dim; value->function && axis < 3; axis++) {
        if (((const ncell_formula *)value->context)->uses[axis]) {
            return NCELL_WRONG(node, "%.80s uses %c, which a %dD case lacks", node.key, "xyz"[axis],
                               model->dim);
        }
    }
    return NEARCELL_OK;
}

typedef struct section {
    const char *key, *kind;
    yaml_node_type_t type; // in a mapping, the keys are the names
    size_t size;
    ncell_item_reader *read;
} section;

// An item of a list that has no name is called "body 2" or the like.
static nearcell_status read_label(const section *s, ncell_node entry, ncell_items earlier,
                                  nearcell_label *label) {
    constexpr int ROOM = 24;
    constexpr int LONGEST_NAME = 200;
    const ncell_node name = ncell_child(entry, "name");
    char *numbered = ncell_hold(entry.document, ROOM, nullptr);
    *label = (nearcell_label){s->type == YAML_MAPPING_NODE ? entry.key : numbered,
                              ncell_place_of(entry)};
    if (!numbered || !label->place) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    snprintf(numbered, ROOM, "%s %d", s->kind, earlier.count + 1);
    if (s->type == YAML_SEQUENCE_NODE && name.yaml) {
        NCELL_TRY(ncell_read_text(name, &label->name));
    }
    if (strlen(label->name) > LONGEST_NAME) {
        return NCELL_WRONG(entry, "a name may have %d bytes", LONGEST_NAME);
    }
    const int twin = find_name(earlier, label->name);
    return twin < 0 ? NEARCELL_OK
                    : NCELL_WRONG(entry, "there is a %s '%.80s' already, at %.300s", s->kind,
                                  label->name, label_at(earlier, twin)->place);
}

// Returns the items, unless it fails.
static const void *read_section(nearcell_heat_model *model, ncell_node root, section s, int *count,
                                nearcell_status *status) {
    const ncell_node node = ncell_child(root, s.key);
    *status = *status ? *status : ncell_count_children(node, s.type, count);
    char *items = *status ? nullptr : ncell_hold(node.document, (size_t)*count * s.size, nullptr);
    *status = *status || items ? *status : NEARCELL_OUT_OF_MEMORY;
    for (int k = 0; *status == NEARCELL_OK && k < *count; k++) {
        ncell_node entry = ncell_entry(node, k);
        void *item = items + (size_t)k * s.size;
        *status = read_label(&s, entry, (ncell_items){items, s.size, k}, item);
        entry.key = ((const nearcell_label *)item)->name;
        *status = *status ? *status : s.read(model, entry, item);
    }
    return items;
}

static nearcell_status read_items(nearcell_heat_model *m, ncell_node root) {
    const yaml_node_type_t names = YAML_MAPPING_NODE;
    const yaml_node_type_t list = YAML_SEQUENCE_NODE;
    nearcell_status status = NEARCELL_OK;
    m->materials = read_section(
        m, root,
        (section){"materials", "material", names, sizeof *m->materials, ncell_read_material},
        &m->material_count, &status);
    if (status == NEARCELL_OK && !m->material_count) {
        return NCELL_WRONG(ncell_child(root, "materials"), "the case needs materials");
    }
    m->bodies =
        read_section(m, root, (section){"bodies", "body", list, sizeof *m->bodies, ncell_read_body},
                     &m->body_count, &status);
    if (status == NEARCELL_OK && !m->body_count) {
        return NCELL_WRONG(ncell_child(root, "bodies"), "the case needs bodies");
    }
    m->contacts = read_section(
        m, root, (section){"contacts", "contact", list, sizeof *m->contacts, ncell_read_contact},
        &m->contact_count, &status);
    m->boundaries = read_section(
        m, root,
        (section){"boundaries", "boundary", list, sizeof *m->boundaries, ncell_read_boundary},
        &m->boundary_count, &status);
    m->sources = read_section(
        m, root, (section){"sources", "source", list, sizeof *m->sources, ncell_read_source},
        &m->source_count, &status);
    m->probes = read_section(
        m, root, (section){"probes", "probe", names, sizeof *m->probes, ncell_read_probe},
        &m->probe_count, &status);
    return status;
}

static nearcell_status read_settings(nearcell_heat_model *model, ncell_node root) {
    int choice = 0;
    NCELL_TRY(ncell_read_optional(ncell_child(root, "spacing"), NCELL_POSITIVE, &model->spacing));
    NCELL_TRY(
        ncell_read_optional(ncell_child(root, "smoothing"), NCELL_SMOOTHING, &model->smoothing));
    NCELL_TRY(ncell_choose(ncell_child(root, "kernel"), "cubic_spline wendland_c2 cubic wendland",
                           &choice));
    model->options.kernel = choice % 2 ? NEARCELL_WENDLAND_C2 : NEARCELL_CUBIC_SPLINE;
    NCELL_TRY(ncell_choose(ncell_child(root, "corrections"), "all none", &choice));
    model->options.uncorrected = choice;
    NCELL_TRY(ncell_choose(ncell_child(root, "temperature_unit"), "celsius kelvin c k", &choice));
    model->kelvin = choice % 2;
    model->spacing_place = ncell_place_of(ncell_child(root, "spacing"));
    return model->spacing_place ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

static nearcell_status read_range(ncell_node node, double *low, double *high) {
    int count = 0;
    NCELL_TRY(ncell_is_a(node, YAML_SEQUENCE_NODE)
                  ? ncell_count_children(node, YAML_SEQUENCE_NODE, &count)
                  : NEARCELL_OK);
    if (count != 2) {
        return NCELL_WRONG(node, "periodic: %.80s must be a range, such as [0, 0.1]", node.key);
    }
    NCELL_TRY(ncell_read_number(ncell_entry(node, 0), NCELL_FINITE, low));
    NCELL_TRY(ncell_read_number(ncell_entry(node, 1), NCELL_FINITE, high));
    return *low < *high ? NEARCELL_OK
                        : NCELL_WRONG(node, "periodic: the range of %.80s must end above its start",
                                      node.key);
}

// One axis, a list of them, or their ranges by name.
static nearcell_status read_periodic(ncell_node node, nearcell_periodic *periodic) {
    const bool ranged = ncell_is_a(node, YAML_MAPPING_NODE);
    const bool listed = ncell_is_a(node, YAML_SEQUENCE_NODE);
    int count = node.yaml && !ranged;
    NCELL_TRY(listed ? ncell_count_children(node, YAML_SEQUENCE_NODE, &count) : NEARCELL_OK);
    for (int k = 0; k < count; k++) {
        int axis = 0;
        NCELL_TRY(ncell_read_choice(listed ? ncell_entry(node, k) : node, "x y z", &axis));
        periodic->axes[axis] = true;
    }
    NCELL_TRY(ranged ? ncell_check_keys(node, "x y z") : NEARCELL_OK);
    for (int axis = 0; ranged && axis < 3; axis++) {
        const ncell_node range = ncell_child(node, (char[]){"xyz"[axis], 0});
        periodic->axes[axis] = range.yaml != nullptr;
        NCELL_TRY(range.yaml ? read_range(range, &periodic->low[axis], &periodic->high[axis])
                             : NEARCELL_OK);
    }
    periodic->place = ncell_place_of(node);
    return periodic->place ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

static nearcell_status read_case(const char *path, nearcell_case *c, nearcell_error *error) {
    ncell_node root;
    NCELL_TRY(ncell_load_document(c->memory, path, error, &root));
    NCELL_TRY(ncell_check_keys(
        root, "title spacing materials bodies contacts boundaries sources time "
              "probes output temperature_unit kernel smoothing corrections periodic"));
    const char *slash = strrchr(root.document->path, '/');
    c->title = slash ? slash + 1 : root.document->path;
    NCELL_TRY(ncell_child(root, "title").yaml
                  ? ncell_read_text(ncell_child(root, "title"), &c->title)
                  : NEARCELL_OK);
    NCELL_TRY(read_settings(&c->model, root));
    NCELL_TRY(read_periodic(ncell_child(root, "periodic"), &c->model.periodic));
    NCELL_TRY(ncell_read_schedule(c, root));
    root.document->end = c->end;
    root.document->steady = c->steady;
    NCELL_TRY(read_items(&c->model, root));
    ncell_guess_temperatures(&c->model);
    return NEARCELL_OK;
}

nearcell_status nearcell_case_read(const char *path, nearcell_case *heat_case,
                                   nearcell_error *error) {
    return nearcell_case_read_shared(path, nullptr, heat_case, error);
}

nearcell_status nearcell_case_read_shared(const char *path, const nearcell_team *team,
                                          nearcell_case *heat_case, nearcell_error *error) {
    if (!path || !heat_case) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "path or heat_case is NULL");
    }
    *heat_case = (nearcell_case){.model.team = team && team->size > 1 ? team : nullptr,
                                 .memory = calloc(1, sizeof(ncell_document))};
    nearcell_status status = heat_case->memory
                                 ? read_case(path, heat_case, error)
                                 : NCELL_FAIL(error, NEARCELL_OUT_OF_MEMORY, "out of memory");
    status = ncell_agree_at(heat_case->model.team, NCELL_IN_RUN, status, error);
    if (status != NEARCELL_OK) {
        nearcell_case_free(heat_case);
    }
    return status;
}

void nearcell_case_free(nearcell_case *heat_case) {
    if (heat_case && heat_case->memory) {
        ncell_free_document(heat_case->memory);
        free(heat_case->memory);
        *heat_case = (nearcell_case){};
    }
}
