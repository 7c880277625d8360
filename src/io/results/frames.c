// The frames, the series that gives their times, and the grid that gives their cell ids.
#include "io/results/results.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const char series_footer[] = "</Collection>\n</VTKFile>\n";

static void read_field(const void *context, nearcell_heat_field field, int64_t first, int count,
                       void *values) {
    nearcell_heat_read(((const ncell_frames *)context)->recording->heat, field, first, count,
                       values, nullptr);
}

static void fill_positions(const void *context, int64_t first, int count, void *values) {
    read_field(context, NEARCELL_POSITION, first, count, values);
}

static void fill_temperatures(const void *context, int64_t first, int count, void *values) {
    read_field(context, NEARCELL_TEMPERATURE, first, count, values);
}

static void fill_materials(const void *context, int64_t first, int count, void *values) {
    read_field(context, NEARCELL_MATERIAL, first, count, values);
}

static void fill_fluxes(const void *context, int64_t first, int count, void *values) {
    read_field(context, NEARCELL_HEAT_FLUX, first, count, values);
}

static void fill_liquid_fractions(const void *context, int64_t first, int count, void *values) {
    read_field(context, NEARCELL_LIQUID_FRACTION, first, count, values);
}

static void fill_numbers(const void *context, int64_t first, int count, void *values) {
    read_field(context, NEARCELL_NUMBER, first, count, values);
}

static void fill_cell_ids(const void *context, int64_t first, int count, void *values) {
    double positions[NCELL_VTP_BATCH][3];
    fill_positions(context, first, count, positions);
    for (int k = 0; k < count; k++) {
        ((uint64_t *)values)[k] =
            nearcell_grid_cell_id(&((const ncell_frames *)context)->grid, positions[k]);
    }
}

static nearcell_status pack_frame(ncell_frames *frames) {
    return ncell_explain(ncell_pack_vtp(&frames->vtp) ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY,
                         frames->vtp.count, frames->recording->error);
}

nearcell_status ncell_plan_frames(const ncell_recording *recording, ncell_frames *frames) {
    const nearcell_heat_state *state = recording->state;
    double corners[6];
    memcpy(corners, state->low, sizeof state->low);
    memcpy(corners + 3, state->high, sizeof state->high);
    nearcell_points box = nearcell_points_double(corners, 2, 3);
    box.dim = recording->heat_case->model.dim;
    frames->recording = recording;
    frames->vtp = (ncell_vtp){state->own_count,
                              {"position", "Float", 8, 3, fill_positions, true},
                              {{"temperature", "Float", 8, 1, fill_temperatures, false},
                               {"material", "Int", 4, 1, fill_materials, true},
                               {"cell_id", "Int", 8, 1, fill_cell_ids, true}},
                              .context = frames};
    ncell_vtp_array *more = frames->vtp.arrays + 3;
    if (state->team) {
        *more++ = (ncell_vtp_array){"number", "Int", 8, 1, fill_numbers, true};
    }
    if (recording->heat_case->heat_flux) {
        *more++ = (ncell_vtp_array){"heat_flux", "Float", 8, 3, fill_fluxes, false};
    }
    if (ncell_can_melt(&recording->heat_case->model)) {
        *more = (ncell_vtp_array){"liquid_fraction", "Float", 8, 1, fill_liquid_fractions, false};
    }
    frames->series =
        ncell_journal_at(ncell_path_in(recording->folder, NCELL_SERIES_NAME), series_footer);
    NCELL_TRY(nearcell_grid_cover(&box, state->reach, &frames->grid, recording->error));
    return pack_frame(frames);
}

// An image with no data, whose cells are numbered as the grid's are. ParaView draws its box.
static void write_grid(ncell_output *output, const void *context) {
    const ncell_frames *frames = context;
    const nearcell_grid *grid = &frames->grid;
    const int dim = frames->recording->heat_case->model.dim;
    char extent[80];
    snprintf(extent, sizeof extent, "0 %lld 0 %lld 0 %lld", (long long)grid->dims[0],
             dim > 1 ? (long long)grid->dims[1] : 0, dim > 2 ? (long long)grid->dims[2] : 0);
    ncell_print(output,
                "<?xml version=\"1.0\"?>\n" NCELL_SIGNATURE "\n"
                "<VTKFile type=\"ImageData\" version=\"1.0\">\n"
                "<ImageData WholeExtent=\"%s\" Origin=\"%.17g %.17g %.17g\" Spacing=\"%.17g %.17g "
                "%.17g\">\n"
                "<Piece Extent=\"%s\"/>\n</ImageData>\n</VTKFile>\n",
                extent, grid->origin[0], grid->origin[1], grid->origin[2], grid->cell_size,
                grid->cell_size, grid->cell_size, extent);
}

nearcell_status ncell_start_frames(ncell_frames *frames, const ncell_voucher vouchers[2]) {
    const ncell_recording *recording = frames->recording;
    char header[200 + 2 * sizeof *vouchers];
    snprintf(header, sizeof header,
             "<?xml version=\"1.0\"?>\n" NCELL_SIGNATURE "\n"
             "<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n%s%s",
             vouchers[0].text, vouchers[1].text);
    NCELL_TRY(ncell_start_journal(&frames->series, header, recording->error));
    return ncell_write_file(ncell_path_in(recording->folder, NCELL_GRID_NAME).text, write_grid,
                            frames, nullptr, recording->error);
}

typedef struct frame_name {
    char text[60];
} frame_name;

// Of the file that this rank writes its particles to, or else of the one that the series names.
static frame_name name_of(const ncell_frames *frames, int64_t frame, bool own) {
    const nearcell_team *team = frames->recording->state->team;
    frame_name name;
    if (team && own) {
        snprintf(name.text, sizeof name.text, NCELL_PIECE_NAME, (long long)frame,
                 (long long)team->rank);
    } else {
        snprintf(name.text, sizeof name.text, team ? NCELL_LIST_NAME : NCELL_FRAME_NAME,
                 (long long)frame);
    }
    return name;
}

static void write_list(ncell_output *output, const void *context) {
    const ncell_frames *frames = context;
    ncell_begin_pvtp(output, &frames->vtp);
    for (int rank = 0; rank < frames->recording->state->team->size; rank++) {
        ncell_print(output, "<Piece Source=\"" NCELL_PIECE_NAME "\"/>\n", (long long)frames->count,
                    (long long)rank);
        ncell_output_check(output, 0, 1);
    }
    ncell_end_pvtp(output);
}

// The series names a frame only once that is whole.
nearcell_status ncell_add_frame(ncell_frames *frames) {
    const ncell_recording *recording = frames->recording;
    const nearcell_team *team = recording->state->team;
    const frame_name name = name_of(frames, frames->count, false);
    NCELL_TRY(pack_frame(frames));
    NCELL_TRY(ncell_meet(team, recording->error));
    NCELL_TRY(ncell_write_file(
        ncell_path_in(recording->folder, name_of(frames, frames->count, true).text).text,
        ncell_write_vtp, &frames->vtp, nullptr, recording->error));
    NCELL_TRY(ncell_meet(team, recording->error));
    if (team && ncell_leads(recording)) {
        NCELL_TRY(ncell_write_file(ncell_path_in(recording->folder, name.text).text, write_list,
                                   frames, nullptr, recording->error));
    }
    frames->count++;
    char record[120 + sizeof series_footer];
    const int size = snprintf(record, sizeof record, "<DataSet timestep=\"%.15g\" file=\"%s\"/>\n",
                              recording->state->time, name.text);
    return ncell_leads(recording)
               ? ncell_append(&frames->series, record, (size_t)size, recording->error)
               : NEARCELL_OK;
}

// A user may have moved some away, to make room.
static nearcell_status sync_file(const ncell_recording *recording, const char *name) {
    const ncell_path path = ncell_path_in(recording->folder, name);
    const int descriptor = open(path.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const int failure = descriptor < 0 ? errno : ncell_sync(descriptor);
    if (descriptor >= 0) {
        close(descriptor);
    }
    return failure && failure != ENOENT
               ? ncell_cannot("write", path.text, failure, recording->error)
               : NEARCELL_OK;
}

nearcell_status ncell_sync_frames(ncell_frames *frames) {
    const ncell_recording *recording = frames->recording;
    for (; frames->synced <= frames->count; frames->synced++) {
        const int64_t frame = frames->synced - 1;
        if (ncell_leads(recording)) {
            NCELL_TRY(sync_file(recording,
                                frame < 0 ? NCELL_GRID_NAME : name_of(frames, frame, false).text));
        }
        if (recording->state->team && frame >= 0) {
            NCELL_TRY(sync_file(recording, name_of(frames, frame, true).text));
        }
    }
    return NEARCELL_OK;
}
