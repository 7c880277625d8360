// The columns of a point file that give particles their own properties.
#include "heat/scene/quantity.h"
#include "io/reader.h"

#include <math.h>

static const char *const names_of[NCELL_ATTRIBUTES] = {
    "mass m masses", "h smoothing smoothinglength hsml", "temperature temp t t0",
    "material mat materialid matid"};

const char *ncell_column_name(const ncell_reader *reader, int which) {
    static const char *const names[] = {"x", "y",           "z",        "mass",
                                        "h", "temperature", "material", "radius"};
    return names[which < reader->dim ? which : 3 + (int)reader->found[which - reader->dim]];
}

nearcell_status ncell_check_unit(const ncell_reader *reader, int which, ncell_text unit,
                                 int64_t line) {
    const ncell_attributes *a = reader->attributes;
    if (!a || ncell_is_empty(unit)) {
        return NEARCELL_OK;
    }
    const ncell_attribute kind =
        which < reader->dim ? NCELL_SMOOTHING_LENGTH : reader->found[which - reader->dim];
    const char *const allowed[NCELL_ATTRIBUTES] = {"kg", "m meter meters metre metres",
                                                   a->model->kelvin ? "k kelvin"
                                                                    : "c celsius degc \xC2\xB0"
                                                                      "c \xE2\x84\x83",
                                                   "id name index"};
    const char *const advice[NCELL_ATTRIBUTES] = {
        "convert it to kg", "give `points` a scale to metres, as in {file: ..., scale: 0.001}",
        a->model->kelvin ? "the case is in kelvin" : "the case is in Celsius", "rename it"};
    return ncell_is_among(unit, allowed[kind]) || (kind == NCELL_SMOOTHING_LENGTH && a->scaled)
               ? NEARCELL_OK
               : NCELL_MALFORMED(reader, line, "%s (column %d) is in '%.*s'; %s",
                                 ncell_column_name(reader, which), reader->columns[which] + 1,
                                 NCELL_QUOTE(unit), advice[kind]);
}

// What follows the name proper is taken for its unit.
static ncell_text unit_of(const ncell_name_parts *parts) {
    const int proper = parts->count > 1 && ncell_text_is(parts->words[1], "length") ? 2 : 1;
    return parts->count > proper ? parts->words[proper] : parts->unit;
}

static ncell_name_parts proper_parts(ncell_text name) {
    name.begin += ncell_starts_with(name, "initial") ? strlen("initial") : 0;
    return ncell_parts_of(name);
}

static bool is_time(const ncell_name_parts *parts) {
    return parts->count && ncell_text_length(parts->words[0]) == 1 && *parts->words[0].begin == 't';
}

static nearcell_status check_for_time(const ncell_reader *reader, const ncell_text *names,
                                      int count, int64_t line) {
    bool settled = !reader->attributes;
    for (int k = 0; k < reader->found_count; k++) {
        settled |= reader->found[k] == NCELL_TEMPERATURE;
    }
    for (int k = 0; !settled && k < count; k++) {
        const ncell_name_parts parts = ncell_parts_of(names[k]);
        if (is_time(&parts)) {
            return NCELL_MALFORMED(reader, line,
                                   "column 't' may be a time or a temperature; name it in full");
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_choose_attributes(ncell_reader *reader, const ncell_text *names, int count,
                                        int64_t line) {
    for (int axis = 0; axis < reader->dim; axis++) {
        NCELL_TRY(ncell_check_unit(reader, axis, ncell_parts_of(names[reader->columns[axis]]).unit,
                                   line));
    }
    for (int kind = 0; reader->attributes && kind < NCELL_ATTRIBUTES; kind++) {
        const int which = ncell_columns_read(reader);
        for (int k = 0; k < count; k++) {
            const ncell_name_parts parts = proper_parts(names[k]);
            if (!parts.count || is_time(&parts) ||
                !ncell_is_among(parts.words[0], names_of[kind])) {
                continue;
            }
            if (ncell_columns_read(reader) > which) {
                return NCELL_MALFORMED(reader, line,
                                       "'%.*s' and '%.*s' may both be the %s; rename one",
                                       NCELL_QUOTE(names[reader->columns[which]]),
                                       NCELL_QUOTE(names[k]), ncell_column_name(reader, which));
            }
            reader->columns[which] = k;
            reader->found[reader->found_count++] = (ncell_attribute)kind;
            NCELL_TRY(ncell_check_unit(reader, which, unit_of(&parts), line));
        }
    }
    return check_for_time(reader, names, count, line);
}

static const char *objection_to(const ncell_reader *reader, ncell_attribute kind, double value) {
    if (kind == NCELL_RADIUS) {
        return value >= 0 && isfinite(value) ? nullptr : "finite, and 0 or more";
    }
    const nearcell_heat_model *model = reader->attributes->model;
    if (kind == NCELL_MATERIAL) {
        return value >= 0 && value < model->material_count && value == floor(value)
                   ? nullptr
                   : "the name of one of the case's materials, or its number from 0";
    }
    return ncell_objection(
        kind == NCELL_TEMPERATURE ? ncell_temperature_kind(model) : NCELL_POSITIVE, value);
}

nearcell_status ncell_set_attribute(ncell_reader *reader, int which, int64_t point, double value,
                                    int64_t line) {
    const ncell_attribute kind = reader->found[which - reader->dim];
    const char *objection = objection_to(reader, kind, value);
    (*ncell_values_of(reader, kind))[ncell_kept(reader, point)] = value;
    return objection ? NCELL_MALFORMED(reader, line, "the %s of point %lld is %g; it must be %s",
                                       ncell_column_name(reader, which), (long long)point, value,
                                       objection)
                     : NEARCELL_OK;
}

nearcell_status ncell_parse_attribute(ncell_reader *reader, const ncell_text *row, int64_t line,
                                      int which) {
    const ncell_text text = row[reader->columns[which]];
    double value = 0;
    if (reader->found[which - reader->dim] != NCELL_MATERIAL) {
        NCELL_TRY(ncell_take_number(reader, row, line, which, &value));
        return ncell_set_attribute(reader, which, reader->count, value, line);
    }
    const nearcell_heat_model *model = reader->attributes->model;
    for (int k = 0; k < model->material_count; k++) {
        if (ncell_text_is(text, model->materials[k].label.name)) {
            return ncell_set_attribute(reader, which, reader->count, k, line);
        }
    }
    return ncell_parse_number(text, &value)
               ? ncell_set_attribute(reader, which, reader->count, value, line)
               : NCELL_MALFORMED(reader, line, "the case has no material '%.*s'",
                                 NCELL_QUOTE(text));
}
