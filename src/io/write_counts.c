// Points with their neighbour counts, as VTK XML PolyData with raw appended arrays.
#include "base/points.h"
#include "base/status.h"
#include "io/output.h"

typedef struct cloud {
    const nearcell_points *points;
    const int32_t *counts;
} cloud;

// ParaView draws cells, so each point is also a vertex cell.
enum { COUNTS, POSITIONS, CONNECTIVITY, OFFSETS, ARRAYS };

static uint64_t array_bytes(const nearcell_points *points, int array) {
    return (uint64_t)points->count *
           (array == POSITIONS ? 3 * ncell_real_size(points->precision) : sizeof(int32_t));
}

static void put_xml(ncell_output *output, const nearcell_points *points) {
    unsigned long long at[ARRAYS] = {0};
    for (int array = 1; array < ARRAYS; array++) {
        at[array] = at[array - 1] + sizeof(uint64_t) + array_bytes(points, array - 1);
    }
    ncell_print(
        output,
        "<?xml version=\"1.0\"?>\n"
        "<VTKFile type=\"PolyData\" version=\"1.0\" byte_order=\"%s\" header_type=\"UInt64\">\n"
        "<PolyData>\n<Piece NumberOfPoints=\"%lld\" NumberOfVerts=\"%lld\">\n"
        "<PointData Scalars=\"neighbors\">\n"
        "<DataArray type=\"Int32\" Name=\"neighbors\" format=\"appended\" offset=\"%llu\"/>\n"
        "</PointData>\n<Points>\n"
        "<DataArray type=\"Float%d\" NumberOfComponents=\"3\" format=\"appended\" "
        "offset=\"%llu\"/>\n"
        "</Points>\n<Verts>\n"
        "<DataArray type=\"Int32\" Name=\"connectivity\" format=\"appended\" offset=\"%llu\"/>\n"
        "<DataArray type=\"Int32\" Name=\"offsets\" format=\"appended\" offset=\"%llu\"/>\n"
        "</Verts>\n</Piece>\n</PolyData>\n<AppendedData encoding=\"raw\">\n_",
        ncell_host_is_big_endian() ? "BigEndian" : "LittleEndian", (long long)points->count,
        (long long)points->count, at[COUNTS], points->precision == NEARCELL_FLOAT ? 32 : 64,
        at[POSITIONS], at[CONNECTIVITY], at[OFFSETS]);
}

static void put_value(ncell_output *output, const cloud *c, int array, int32_t point) {
    if (array != POSITIONS) {
        const int32_t value = array == COUNTS ? c->counts[point] : point + (array == OFFSETS);
        ncell_put(output, &value, sizeof value);
        return;
    }
    static const double zero = 0;
    for (int axis = 0; axis < 3; axis++) {
        ncell_put(output, axis < c->points->dim ? ncell_address(c->points, axis, point) : &zero,
                  ncell_real_size(c->points->precision));
    }
}

static void write_vtp(ncell_output *output, const void *context) {
    const cloud *c = context;
    const int64_t count = c->points->count;
    put_xml(output, c->points);
    for (int array = 0; array < ARRAYS; array++) {
        const uint64_t bytes = array_bytes(c->points, array);
        ncell_put(output, &bytes, sizeof bytes);
        for (int32_t point = 0; point < count; point++) {
            put_value(output, c, array, point);
            if (!ncell_output_check(output, array * count + point, ARRAYS * count)) {
                return;
            }
        }
    }
    ncell_print(output, "\n</AppendedData>\n</VTKFile>\n");
}

nearcell_status nearcell_write_counts(const char *path, const nearcell_points *points,
                                      const int32_t *counts, const nearcell_progress *progress,
                                      nearcell_error *error) {
    if (!path || !points || (!counts && points->count > 0)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "path, points or counts is NULL");
    }
    return ncell_write_file(path, write_vtp, &(cloud){points, counts}, progress, error);
}
