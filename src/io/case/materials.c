// A case's materials.
#include "io/case/case.h"

// A row is [T, value] in a list, or T: value in a mapping.
static nearcell_status read_row(const nearcell_heat_model *model, ncell_node table, int index,
                                double *temperature, double *value) {
    const bool keyed = ncell_is_a(table, YAML_MAPPING_NODE);
    const ncell_node row = ncell_entry(table, index);
    if (!keyed && (!ncell_is_a(row, YAML_SEQUENCE_NODE) || ncell_length_of(row) != 2)) {
        return NCELL_WRONG(row,
                           "row %d of %.80s must be [temperature, value], with decimal points, as "
                           "in [[20, 14.5], [800, 25]]",
                           index + 1, table.key);
    }
    ncell_node first = keyed ? ncell_entry_key(table, index) : ncell_entry(row, 0);
    ncell_node second = keyed ? row : ncell_entry(row, 1);
    first.key = "a table's temperature";
    second.key = table.key;
    NCELL_TRY(ncell_read_number(first, ncell_temperature_kind(model), temperature));
    return ncell_read_number(second, NCELL_POSITIVE, value);
}

static nearcell_status read_property(const nearcell_heat_model *model, ncell_node node,
                                     double *constant, nearcell_curve *curve) {
    if (!ncell_length_of(node)) {
        return ncell_read_property(node, constant, curve);
    }
    int count = 0;
    NCELL_TRY(ncell_count_children(node, node.yaml->type, &count));
    double *temperatures = ncell_hold(node.document, 2 * (size_t)count * sizeof(double), nullptr);
    if (!temperatures) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    double *values = temperatures + count;
    for (int k = 0; k < count; k++) {
        NCELL_TRY(read_row(model, node, k, &temperatures[k], &values[k]));
        if (k && temperatures[k] < temperatures[k - 1]) {
            return NCELL_WRONG(ncell_entry(node, k),
                               "the temperatures of %.80s must rise, but %g follows %g", node.key,
                               temperatures[k], temperatures[k - 1]);
        }
    }
    *curve = (nearcell_curve){.temperatures = temperatures, .values = values, .count = count};
    return NEARCELL_OK;
}

static nearcell_status read_melting(const nearcell_heat_model *model, ncell_node node,
                                    nearcell_material *material) {
    const ncell_node heat = ncell_child(node, "latent_heat");
    const ncell_node point = ncell_child(node, "melting_point");
    const ncell_node solidus = ncell_child(node, "solidus");
    const ncell_node liquidus = ncell_child(node, "liquidus");
    const bool ranged = solidus.yaml || liquidus.yaml;
    if (!heat.yaml && !point.yaml && !ranged) {
        return NEARCELL_OK;
    }
    if (!heat.yaml || (point.yaml != nullptr) == ranged) {
        return NCELL_WRONG(node,
                           "to melt, %.80s needs a latent_heat, and either a melting_point or a "
                           "solidus and a liquidus",
                           node.key);
    }
    const ncell_quantity kind = ncell_temperature_kind(model);
    NCELL_TRY(ncell_read_number(heat, NCELL_NOT_NEGATIVE, &material->latent_heat));
    NCELL_TRY(ncell_read_number(ranged ? solidus : point, kind, &material->solidus));
    NCELL_TRY(ncell_read_number(ranged ? liquidus : point, kind, &material->liquidus));
    return material->solidus <= material->liquidus
               ? NEARCELL_OK
               : NCELL_WRONG(liquidus, "the liquidus, %g, is below the solidus, %g",
                             material->liquidus, material->solidus);
}

nearcell_status ncell_read_material(nearcell_heat_model *model, ncell_node node, void *item) {
    nearcell_material *m = item;
    NCELL_TRY(ncell_check_keys(
        node, "density specific_heat conductivity latent_heat melting_point solidus liquidus"));
    NCELL_TRY(ncell_read_number(ncell_child(node, "density"), NCELL_POSITIVE, &m->density));
    NCELL_TRY(read_property(model, ncell_child(node, "specific_heat"), &m->specific_heat,
                            &m->specific_heat_curve));
    NCELL_TRY(read_property(model, ncell_child(node, "conductivity"), &m->conductivity,
                            &m->conductivity_curve));
    return read_melting(model, node, m);
}
