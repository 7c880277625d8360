// probes.csv and energy.csv, and the part of them that the report draws.
#include "io/charconv.h"
#include "io/results/results.h"

#include <errno.h>
#include <stdlib.h>

constexpr int MOST_KEPT = 1024;

const char *ncell_exchange_name(const nearcell_heat_model *model, int index) {
    return ncell_name_of(index < model->boundary_count
                             ? model->boundaries[index].label
                             : model->sources[index - model->boundary_count].label);
}

// A spreadsheet would run a cell that starts like a formula, unless an apostrophe comes first.
static void put_heading(FILE *text, const char *name, const char *unit) {
    const bool quoted = strpbrk(name, ",;\"\r\n\t");
    fprintf(text, ",%s%s", quoted ? "\"" : "", *name && strchr("=+-@\t\r", *name) ? "'" : "");
    for (; *name; name++) {
        fwrite(*name == '"' ? "\"\"" : name, 1, 1 + (*name == '"'), text);
    }
    fprintf(text, "%s%s", unit, quoted ? "\"" : "");
}

static void put_probes_headings(FILE *text, const nearcell_heat_model *model) {
    for (int k = 0; k < model->probe_count; k++) {
        put_heading(text, ncell_name_of(model->probes[k].label), "");
    }
}

static void put_energy_headings(FILE *text, const nearcell_heat_model *model) {
    fputs(",stored_J,supplied_J,imbalance_J", text);
    for (int k = 0; k < model->boundary_count + model->source_count; k++) {
        put_heading(text, ncell_exchange_name(model, k), "_W");
    }
    fputs(ncell_can_melt(model) ? ",molten_m3" : "", text);
}

static bool make_header(const nearcell_heat_model *model,
                        void (*put_headings)(FILE *, const nearcell_heat_model *), char **header) {
    size_t size = 0;
    FILE *text = open_memstream(header, &size);
    if (!text) {
        return false;
    }
    fputs("time", text);
    put_headings(text, model);
    fputs("\n", text);
    const bool whole = !ferror(text);
    return !fclose(text) && whole && *header;
}

static size_t longest_line(const ncell_tables *tables) {
    return (size_t)tables->width * (NCELL_LONGEST_NUMBER + 1) + 1;
}

nearcell_status ncell_plan_tables(const ncell_recording *recording, ncell_tables *tables,
                                  ncell_voucher vouchers[2]) {
    const nearcell_heat_model *model = &recording->heat_case->model;
    tables->recording = recording;
    tables->probes = ncell_journal_at(ncell_path_in(recording->folder, NCELL_PROBES_NAME), "");
    tables->energy = ncell_journal_at(ncell_path_in(recording->folder, NCELL_ENERGY_NAME), "");
    tables->exchanges = model->boundary_count + model->source_count;
    tables->first_probe = NCELL_WATTS + tables->exchanges + ncell_can_melt(model);
    tables->width = tables->first_probe + model->probe_count;
    tables->stride = 1;
    tables->line = malloc(longest_line(tables));
    tables->history = malloc((size_t)tables->width * (MOST_KEPT + 1) * sizeof *tables->history);
    if (!tables->line || !tables->history ||
        !make_header(model, put_probes_headings, &tables->headers[0]) ||
        !make_header(model, put_energy_headings, &tables->headers[1])) {
        return NCELL_FAIL(recording->error, NEARCELL_OUT_OF_MEMORY, "out of memory");
    }
    vouchers[0] = ncell_vouch_for(NCELL_PROBES_NAME, tables->headers[0]);
    vouchers[1] = ncell_vouch_for(NCELL_ENERGY_NAME, tables->headers[1]);
    return NEARCELL_OK;
}

nearcell_status ncell_start_tables(ncell_tables *tables) {
    NCELL_TRY(ncell_start_journal(&tables->probes, tables->headers[0], tables->recording->error));
    return ncell_start_journal(&tables->energy, tables->headers[1], tables->recording->error);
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
    tables->first_stored = tables->count ? tables->first_stored : state->stored;
    double *row = room_for_row(tables);
    row[NCELL_TIME] = tables->last_time = state->time;
    row[NCELL_STORED] = state->stored;
    row[NCELL_SUPPLIED] = state->supplied;
    row[NCELL_IMBALANCE] = state->stored - tables->first_stored - state->supplied;
    for (int column = NCELL_WATTS; column < tables->width; column++) {
        row[column] = column < NCELL_WATTS + tables->exchanges ? state->watts[column - NCELL_WATTS]
                      : column < tables->first_probe ? state->molten
                                                     : state->probes[column - tables->first_probe];
    }
    if (!ncell_leads(tables->recording)) {
        return NEARCELL_OK;
    }
    NCELL_TRY(append_row(tables, &tables->probes, row, tables->first_probe, tables->width));
    return append_row(tables, &tables->energy, row, NCELL_STORED, tables->first_probe);
}

// The reverse of append_row. The numbers read back exactly.
static bool read_row(const ncell_tables *tables, FILE *file, double *row, int begin, int end) {
    if (!fgets(tables->line, (int)longest_line(tables), file)) {
        return false;
    }
    const char *stop = strchr(tables->line, 0);
    const char *at = ncell_from_chars(tables->line, stop, &row[NCELL_TIME]);
    int column = begin;
    for (; column < end && *at == ','; column++) {
        at = ncell_from_chars(at + 1, stop, &row[column]);
    }
    return column == end && *at == '\n';
}

static bool skip_header(FILE *file, const char *header) {
    for (; *header; header++) {
        const int found = fgetc(file);
        if (found == EOF || found != (unsigned char)*header) {
            return false;
        }
    }
    return true;
}

static bool replay(ncell_tables *tables, FILE *probes, FILE *energy) {
    bool sound = skip_header(probes, tables->headers[0]) && skip_header(energy, tables->headers[1]);
    while (sound && ftello(energy) < tables->energy.written.length) {
        double *row = room_for_row(tables);
        sound = read_row(tables, probes, row, tables->first_probe, tables->width) &&
                read_row(tables, energy, row, NCELL_STORED, tables->first_probe);
        if (sound) {
            tables->first_stored = tables->history[NCELL_STORED];
            tables->last_time = row[NCELL_TIME];
        }
    }
    return sound;
}

nearcell_status ncell_replay_tables(ncell_tables *tables) {
    const ncell_recording *recording = tables->recording;
    FILE *probes = fopen(tables->probes.path.text, "re");
    FILE *energy = probes ? fopen(tables->energy.path.text, "re") : nullptr;
    const nearcell_status status =
        !energy ? ncell_cannot("read the tables", recording->folder, errno, recording->error)
        : replay(tables, probes, energy)
            ? NEARCELL_OK
            : NCELL_FAIL(recording->error, NEARCELL_BAD_DATA,
                         "%.400s: the tables have other columns than this case gives them",
                         recording->folder);
    if (energy) {
        fclose(energy);
    }
    if (probes) {
        fclose(probes);
    }
    return status;
}

void ncell_finish_tables(ncell_tables *tables) {
    ncell_close_journal(&tables->probes);
    ncell_close_journal(&tables->energy);
    free(tables->headers[0]);
    free(tables->headers[1]);
    free(tables->line);
    free(tables->history);
}
