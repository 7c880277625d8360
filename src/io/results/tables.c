// probes.csv and energy.csv, and the part of them that the report draws.
#include "io/charconv.h"
#include "io/results/results.h"

#include <stdlib.h>

enum { MOST_KEPT = 1024 };

const char *ncell_exchange_name(const nearcell_heat_model *model, int index) {
    return ncell_name_of(index < model->boundary_count
                             ? model->boundaries[index].label
                             : model->sources[index - model->boundary_count].label);
}

// A spreadsheet would run a cell that starts like a formula, unless an apostrophe comes first.
static void put_heading(ncell_output *output, const char *name, const char *unit) {
    const bool quoted = strpbrk(name, ",;\"\r\n\t");
    ncell_print(output, ",%s%s", quoted ? "\"" : "", *name && strchr("=+-@\t\r", *name) ? "'" : "");
    for (; *name; name++) {
        ncell_put_long(output, *name == '"' ? "\"\"" : name, 1 + (*name == '"'), 0);
    }
    ncell_print(output, "%s%s", unit, quoted ? "\"" : "");
}

static void write_probes_header(ncell_output *output, const void *context) {
    const nearcell_heat_model *model = context;
    ncell_print(output, "time");
    for (int k = 0; k < model->probe_count; k++) {
        put_heading(output, ncell_name_of(model->probes[k].label), "");
    }
    ncell_print(output, "\n");
}

static void write_energy_header(ncell_output *output, const void *context) {
    const nearcell_heat_model *model = context;
    ncell_print(output, "time,stored_J,supplied_J,imbalance_J");
    for (int k = 0; k < model->boundary_count + model->source_count; k++) {
        put_heading(output, ncell_exchange_name(model, k), "_W");
    }
    ncell_print(output, "\n");
}

nearcell_status ncell_start_tables(const ncell_recording *recording, ncell_tables *tables) {
    const nearcell_heat_model *model = &recording->heat_case->model;
    tables->recording = recording;
    tables->first_probe = NCELL_WATTS + model->boundary_count + model->source_count;
    tables->width = tables->first_probe + model->probe_count;
    tables->first_stored = recording->state->stored;
    tables->stride = 1;
    tables->line = malloc((size_t)tables->width * (NCELL_LONGEST_NUMBER + 1));
    tables->history = malloc((size_t)tables->width * (MOST_KEPT + 1) * sizeof *tables->history);
    if (!tables->line || !tables->history) {
        return NCELL_FAIL(recording->error, NEARCELL_OUT_OF_MEMORY, "out of memory");
    }
    NCELL_TRY(ncell_open_journal(&tables->probes,
                                 ncell_path_in(recording->folder, NCELL_PROBES_NAME), "",
                                 write_probes_header, model, recording->error));
    return ncell_open_journal(&tables->energy, ncell_path_in(recording->folder, NCELL_ENERGY_NAME),
                              "", write_energy_header, model, recording->error);
}

static nearcell_status append_row(ncell_tables *tables, ncell_journal *journal, const double *row,
                                  int begin, int end) {
    char *at = ncell_double_to_chars(tables->line, row[NCELL_TIME]);
    for (int column = begin; column < end; column++) {
        *at++ = ',';
        at = ncell_double_to_chars(at, row[column]);
    }
    *at++ = '\n';
    return ncell_append(journal, tables->line, (size_t)(at - tables->line),
                        tables->recording->error);
}

// Row n goes after the kept rows before it. When the history is full, every other row goes.
static double *room_for_row(ncell_tables *tables) {
    const size_t width = (size_t)tables->width;
    if (tables->count > MOST_KEPT * tables->stride) {
        for (size_t k = 1; k <= MOST_KEPT / 2; k++) {
            memcpy(tables->history + k * width, tables->history + 2 * k * width,
                   width * sizeof(double));
        }
        tables->stride *= 2;
    }
    tables->kept = (int)((tables->count + tables->stride - 1) / tables->stride) + 1;
    tables->count++;
    return tables->history + (size_t)(tables->kept - 1) * width;
}

nearcell_status ncell_add_row(ncell_tables *tables) {
    const nearcell_heat_state *state = tables->recording->state;
    double *row = room_for_row(tables);
    row[NCELL_TIME] = state->time;
    row[NCELL_STORED] = state->stored;
    row[NCELL_SUPPLIED] = state->supplied;
    row[NCELL_IMBALANCE] = state->stored - tables->first_stored - state->supplied;
    for (int column = NCELL_WATTS; column < tables->width; column++) {
        row[column] = column < tables->first_probe ? state->watts[column - NCELL_WATTS]
                                                   : state->probes[column - tables->first_probe];
    }
    NCELL_TRY(append_row(tables, &tables->probes, row, tables->first_probe, tables->width));
    return append_row(tables, &tables->energy, row, NCELL_STORED, tables->first_probe);
}

void ncell_finish_tables(ncell_tables *tables) {
    ncell_close_journal(&tables->probes);
    ncell_close_journal(&tables->energy);
    free(tables->line);
    free(tables->history);
}
