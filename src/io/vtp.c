// The layout of a .vtp file.
#include "io/vtp.h"
#include "base/util.h"

// ParaView draws cells, so each point is also a vertex cell.
static void fill_connectivity(const void *context, int64_t first, int count, void *values) {
    (void)context;
    for (int k = 0; k < count; k++) {
        ((int32_t *)values)[k] = (int32_t)(first + k);
    }
}

static void fill_offsets(const void *context, int64_t first, int count, void *values) {
    fill_connectivity(context, first + 1, count, values);
}

// The point data come first, and then these.
enum { POSITIONS, CONNECTIVITY, OFFSETS, FIXED_ARRAYS };

static int list_arrays(const ncell_vtp *vtp,
                       ncell_vtp_array all[NCELL_MOST_ARRAYS + FIXED_ARRAYS]) {
    int count = 0;
    for (; count < NCELL_MOST_ARRAYS && vtp->arrays[count].name; count++) {
        all[count] = vtp->arrays[count];
    }
    all[count + POSITIONS] = vtp->positions;
    all[count + CONNECTIVITY] = (ncell_vtp_array){"connectivity", "Int", 4, 1, fill_connectivity};
    all[count + OFFSETS] = (ncell_vtp_array){"offsets", "Int", 4, 1, fill_offsets};
    return count + FIXED_ARRAYS;
}

static uint64_t bytes_of(const ncell_vtp_array *array, int64_t count) {
    return (uint64_t)(count * array->size * array->components);
}

double ncell_vtp_bytes(const ncell_vtp *vtp) {
    ncell_vtp_array all[NCELL_MOST_ARRAYS + FIXED_ARRAYS];
    double bytes = 0;
    for (int k = list_arrays(vtp, all) - 1; k >= 0; k--) {
        bytes += (double)bytes_of(&all[k], vtp->count);
    }
    return bytes;
}

static void put_xml(ncell_output *output, int64_t points, const ncell_vtp_array *all, int count) {
    static const char *const openings[FIXED_ARRAYS] = {"</PointData>\n<Points>\n",
                                                       "</Points>\n<Verts>\n", ""};
    ncell_print(
        output,
        "<?xml version=\"1.0\"?>\n" NCELL_SIGNATURE "\n"
        "<VTKFile type=\"PolyData\" version=\"1.0\" byte_order=\"%s\" header_type=\"UInt64\">\n"
        "<PolyData>\n<Piece NumberOfPoints=\"%lld\" NumberOfVerts=\"%lld\">\n"
        "<PointData Scalars=\"%s\">\n",
        ncell_host_is_big_endian() ? "BigEndian" : "LittleEndian", (long long)points,
        (long long)points, all[0].name);
    unsigned long long offset = 0;
    for (int k = 0; k < count; k++) {
        const int fixed = k - (count - FIXED_ARRAYS);
        ncell_print(output,
                    "%s<DataArray type=\"%s%d\" Name=\"%s\" NumberOfComponents=\"%d\" "
                    "format=\"appended\" offset=\"%llu\"/>\n",
                    fixed < 0 ? "" : openings[fixed], all[k].type, 8 * all[k].size, all[k].name,
                    all[k].components, offset);
        offset += sizeof(uint64_t) + bytes_of(&all[k], points);
    }
    ncell_print(output, "</Verts>\n</Piece>\n</PolyData>\n<AppendedData encoding=\"raw\">\n_");
}

void ncell_write_vtp(ncell_output *output, const void *context) {
    const ncell_vtp *vtp = context;
    ncell_vtp_array all[NCELL_MOST_ARRAYS + FIXED_ARRAYS];
    const int count = list_arrays(vtp, all);
    put_xml(output, vtp->count, all, count);
    for (int k = 0; k < count; k++) {
        const uint64_t bytes = bytes_of(&all[k], vtp->count);
        ncell_put(output, &bytes, sizeof bytes);
        for (int64_t first = 0; first < vtp->count; first += NCELL_VTP_BATCH) {
            double values[3 * NCELL_VTP_BATCH];
            const int batch = (int)ncell_min(vtp->count - first, NCELL_VTP_BATCH);
            all[k].fill(vtp->context, first, batch, values);
            if (!ncell_put_long(output, values, bytes_of(&all[k], batch),
                                (k + (double)first / (double)vtp->count) / count)) {
                return;
            }
        }
    }
    ncell_print(output, "\n</AppendedData>\n</VTKFile>\n");
}
