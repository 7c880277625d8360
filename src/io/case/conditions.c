// A case's contacts, boundaries, sources and probes.
#include "io/case/case.h"

static nearcell_status find_body(const nearcell_heat_model *model, ncell_node name,
                                 const nearcell_body **body) {
    int index = 0;
    NCELL_TRY(ncell_read_reference(
        name, "body", (ncell_items){model->bodies, sizeof **body, model->body_count}, &index));
    *body = &model->bodies[index];
    return NEARCELL_OK;
}

nearcell_status ncell_read_contact(nearcell_heat_model *model, ncell_node node, void *item) {
    nearcell_contact *contact = item;
    const ncell_node bodies = ncell_child(node, "bodies");
    const ncell_node resistance = ncell_child(node, "resistance");
    const ncell_node conductance = ncell_child(node, "conductance");
    NCELL_TRY(ncell_check_keys(node, "name bodies resistance conductance"));
    if (!ncell_is_a(bodies, YAML_SEQUENCE_NODE) || ncell_length_of(bodies) != 2) {
        return NCELL_WRONG(
            bodies, "%.80s needs the names of two bodies, as in bodies: [chip, sink]", node.key);
    }
    for (int k = 0; k < 2; k++) {
        NCELL_TRY(find_body(model, ncell_entry(bodies, k), &contact->bodies[k]));
    }
    if (!resistance.yaml == !conductance.yaml) {
        return NCELL_WRONG(
            node, "%.80s needs either a resistance, in K m^2/W, or a conductance, in W/(m^2 K)",
            node.key);
    }
    if (resistance.yaml) {
        return ncell_read_number(resistance, NCELL_NOT_NEGATIVE, &contact->resistance);
    }
    double value = 0;
    NCELL_TRY(ncell_read_number(conductance, NCELL_POSITIVE, &value));
    contact->resistance = 1 / value;
    return NEARCELL_OK;
}

static nearcell_status read_selection(const nearcell_heat_model *model, ncell_node node,
                                      const nearcell_body **body, nearcell_value *where) {
    const ncell_node name = ncell_child(node, "body");
    const ncell_node formula = ncell_child(node, "where");
    NCELL_TRY(name.yaml ? find_body(model, name, body) : NEARCELL_OK);
    if (!formula.yaml) {
        return NEARCELL_OK;
    }
    NCELL_TRY(ncell_read_field(model, formula, NCELL_FINITE, where));
    return where->function && where->ignores_time
               ? NEARCELL_OK
               : NCELL_WRONG(formula,
                             "where must be a formula of x, y and z, such as \"z > 0.01\"; "
                             "to follow the time, put the test in the value");
}

// Heat may come in short pulses. A formula of time alone is cheap enough to watch closely.
static nearcell_status read_heat(const nearcell_heat_model *model, ncell_node node,
                                 nearcell_value *value) {
    NCELL_TRY(ncell_read_field(model, node, NCELL_FINITE, value));
    value->resolution = value->ignores_position ? 1e-6 * node.document->end : 0;
    return NEARCELL_OK;
}

static nearcell_status read_faces(ncell_node node, unsigned *faces) {
    const bool list = ncell_is_a(node, YAML_SEQUENCE_NODE);
    int count = node.yaml != nullptr;
    NCELL_TRY(list ? ncell_count_children(node, YAML_SEQUENCE_NODE, &count) : NEARCELL_OK);
    for (int k = 0; k < count || (list && k == 0); k++) {
        int face = 0;
        NCELL_TRY(ncell_read_choice(list && count ? ncell_entry(node, k) : node,
                                    "xmin xmax ymin ymax zmin zmax", &face));
        *faces |= 1U << face;
    }
    return NEARCELL_OK;
}

// Convection and radiation each have a strength and an ambient temperature.
typedef struct law {
    const char *key, *keys, *strength;
    ncell_quantity kind;
} law;

static nearcell_status read_law(const nearcell_heat_model *model, ncell_node boundary, law form,
                                nearcell_value *strength, nearcell_value *ambient) {
    const ncell_node node = ncell_child(boundary, form.key);
    if (!node.yaml) {
        return NEARCELL_OK;
    }
    NCELL_TRY(ncell_check_keys(node, form.keys));
    NCELL_TRY(ncell_read_field(model, ncell_child(node, form.strength), form.kind, strength));
    return ncell_read_field(model, ncell_child(node, "ambient"), ncell_temperature_kind(model),
                            ambient);
}

nearcell_status ncell_read_boundary(nearcell_heat_model *model, ncell_node node, void *item) {
    nearcell_boundary *b = item;
    const ncell_node temperature = ncell_child(node, "temperature");
    const ncell_node flux = ncell_child(node, "flux");
    bool insulated = false;
    NCELL_TRY(ncell_check_keys(
        node, "name body face where temperature flux convection radiation insulated"));
    NCELL_TRY(read_selection(model, node, &b->body, &b->where));
    NCELL_TRY(read_faces(ncell_child(node, "face"), &b->faces));
    NCELL_TRY(ncell_read_flag(ncell_child(node, "insulated"), &insulated));
    b->fixed = temperature.yaml;
    const bool exchanges =
        flux.yaml || ncell_child(node, "convection").yaml || ncell_child(node, "radiation").yaml;
    if (b->fixed + exchanges + insulated != 1) {
        return NCELL_WRONG(node,
                           "%.80s must have just one of: a temperature; any of flux, convection "
                           "and radiation; or `insulated: true`",
                           node.key);
    }
    if (b->fixed) {
        return ncell_read_field(model, temperature, ncell_temperature_kind(model), &b->temperature);
    }
    NCELL_TRY(flux.yaml ? read_heat(model, flux, &b->flux) : NEARCELL_OK);
    NCELL_TRY(read_law(
        model, node, (law){"convection", "coefficient ambient", "coefficient", NCELL_NOT_NEGATIVE},
        &b->coefficient, &b->ambient));
    return read_law(model, node,
                    (law){"radiation", "emissivity ambient", "emissivity", NCELL_FRACTION},
                    &b->emissivity, &b->surroundings);
}

nearcell_status ncell_read_source(nearcell_heat_model *model, ncell_node node, void *item) {
    nearcell_source *source = item;
    const ncell_node power = ncell_child(node, "power");
    const ncell_node density = ncell_child(node, "power_density");
    NCELL_TRY(ncell_check_keys(node, "name body where beam power power_density"));
    NCELL_TRY(read_selection(model, node, &source->body, &source->where));
    const ncell_node beam = ncell_child(node, "beam");
    if (beam.yaml && (source->body || source->where.function || !power.yaml || density.yaml)) {
        return NCELL_WRONG(node,
                           "%.80s is a beam: it needs a power, in W, and has no body, where or "
                           "power_density",
                           node.key);
    }
    NCELL_TRY(beam.yaml ? ncell_read_beam(model, beam, &source->beam) : NEARCELL_OK);
    if (!power.yaml == !density.yaml) {
        return NCELL_WRONG(node, "%.80s needs either a power, in W, or a power_density, in W/m^3",
                           node.key);
    }
    source->total = power.yaml && !beam.yaml;
    NCELL_TRY(read_heat(model, power.yaml ? power : density, &source->power));
    if (power.yaml && source->power.function && !source->power.ignores_position) {
        return NCELL_WRONG(power, "power is a total, and cannot vary with position%s",
                           beam.yaml ? "" : "; give a power_density");
    }
    // They share the columns of energy.csv.
    for (int k = 0; k < model->boundary_count; k++) {
        if (!strcmp(model->boundaries[k].label.name, source->label.name)) {
            return NCELL_WRONG(node, "'%.80s' is the name of a boundary already", node.key);
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_read_probe(nearcell_heat_model *model, ncell_node node, void *item) {
    return strcmp(node.key, "time")
               ? ncell_read_position(model, node, ((nearcell_probe *)item)->position)
               : NCELL_WRONG(node, "'time' heads the first column of probes.csv; rename the probe");
}
