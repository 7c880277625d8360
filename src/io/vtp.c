// The layout of a .vtp file.
#include "io/vtp.h"
#include "base/util.h"

#include <stdlib.h>
#include <zlib.h>

// ParaView draws cells, so each point is also a vertex cell.
static void fill_connectivity(const void *, int64_t first, int count, void *values) {
    for (int k = 0; k < count; k++) {
        ((int32_t *)values)[k] = (int32_t)(first + k);
    }
}

static void fill_offsets(const void *context, int64_t first, int count, void *values) {
    fill_connectivity(context, first + 1, count, values);
}

// The point data come first, and then these.
enum { POSITIONS, CONNECTIVITY, OFFSETS, FIXED_ARRAYS };

static int list_arrays(const ncell_vtp *vtp, ncell_vtp_array all[NCELL_ALL_ARRAYS]) {
    int count = 0;
    for (; count < NCELL_MOST_ARRAYS && vtp->arrays[count].name; count++) {
        all[count] = vtp->arrays[count];
    }
    all[count + POSITIONS] = vtp->positions;
    all[count + CONNECTIVITY] =
        (ncell_vtp_array){"connectivity", "Int", 4, 1, fill_connectivity, true};
    all[count + OFFSETS] = (ncell_vtp_array){"offsets", "Int", 4, 1, fill_offsets, true};
    return count + FIXED_ARRAYS;
}

static uint64_t bytes_of(const ncell_vtp_array *array, int64_t count) {
    return (uint64_t)(count * array->size * array->components);
}

static int batch_at(const ncell_vtp *vtp, int64_t first) {
    return (int)ncell_min(vtp->count - first, NCELL_VTP_BATCH);
}

// The header has the number of blocks, the size of a whole one and of a partial last one, and then
// each one's size when compressed.
static bool pack(const ncell_vtp *vtp, const ncell_vtp_array *array, z_stream *stream,
                 ncell_packed *packed) {
    const uint64_t blocks = (uint64_t)(vtp->count + NCELL_VTP_BATCH - 1) / NCELL_VTP_BATCH;
    const uLong bound = deflateBound(stream, bytes_of(array, NCELL_VTP_BATCH));
    packed->size = (3 + blocks) * sizeof(uint64_t);
    packed->bytes = packed->bytes ? packed->bytes : malloc(packed->size + blocks * bound);
    uint64_t *header = (void *)packed->bytes;
    if (!header) {
        return false;
    }
    *header++ = blocks;
    *header++ = bytes_of(array, NCELL_VTP_BATCH);
    *header++ = bytes_of(array, vtp->count % NCELL_VTP_BATCH);
    for (int64_t first = 0; first < vtp->count; first += NCELL_VTP_BATCH) {
        double values[3 * NCELL_VTP_BATCH];
        array->fill(vtp->context, first, batch_at(vtp, first), values);
        deflateReset(stream);
        stream->next_in = (void *)values;
        stream->avail_in = (uInt)bytes_of(array, batch_at(vtp, first));
        stream->next_out = packed->bytes + packed->size;
        stream->avail_out = (uInt)bound;
        deflate(stream, Z_FINISH);
        packed->size += *header++ = stream->total_out;
    }
    return true;
}

bool ncell_pack_vtp(ncell_vtp *vtp) {
    ncell_vtp_array all[NCELL_ALL_ARRAYS];
    bool whole = true;
    for (int k = list_arrays(vtp, all) - 1; k >= 0 && whole; k--) {
        if (!all[k].constant || !vtp->packed[k].bytes) {
            // Each block clears the hash table, so a small one is quicker.
            const int memory_level = 4;
            z_stream stream = {};
            whole = deflateInit2(&stream, all[k].constant ? Z_BEST_SPEED : Z_NO_COMPRESSION,
                                 Z_DEFLATED, MAX_WBITS, memory_level, Z_DEFAULT_STRATEGY) == Z_OK &&
                    pack(vtp, &all[k], &stream, &vtp->packed[k]);
            deflateEnd(&stream);
        }
    }
    return whole;
}

void ncell_free_vtp(ncell_vtp *vtp) {
    for (int k = 0; k < NCELL_ALL_ARRAYS; k++) {
        free(vtp->packed[k].bytes);
    }
}

static uint64_t stored_bytes(const ncell_vtp *vtp, const ncell_vtp_array *all, int k) {
    return vtp->packed[k].bytes ? vtp->packed[k].size
                                : sizeof(uint64_t) + bytes_of(&all[k], vtp->count);
}

double ncell_vtp_bytes(const ncell_vtp *vtp) {
    ncell_vtp_array all[NCELL_ALL_ARRAYS];
    double bytes = 0;
    for (int k = list_arrays(vtp, all) - 1; k >= 0; k--) {
        bytes += (double)stored_bytes(vtp, all, k);
    }
    return bytes;
}

static void put_xml(ncell_output *output, const ncell_vtp *vtp, const ncell_vtp_array *all,
                    int count) {
    static const char *const openings[FIXED_ARRAYS] = {"</PointData>\n<Points>\n",
                                                       "</Points>\n<Verts>\n", ""};
    ncell_print(
        output,
        "<?xml version=\"1.0\"?>\n" NCELL_SIGNATURE "\n"
        "<VTKFile type=\"PolyData\" version=\"1.0\" byte_order=\"%s\" header_type=\"UInt64\"%s>\n"
        "<PolyData>\n<Piece NumberOfPoints=\"%lld\" NumberOfVerts=\"%lld\">\n"
        "<PointData Scalars=\"%s\">\n",
        ncell_host_is_big_endian() ? "BigEndian" : "LittleEndian",
        vtp->packed[0].bytes ? " compressor=\"vtkZLibDataCompressor\"" : "", (long long)vtp->count,
        (long long)vtp->count, all[0].name);
    unsigned long long offset = 0;
    for (int k = 0; k < count; k++) {
        const int fixed = k - (count - FIXED_ARRAYS);
        ncell_print(output,
                    "%s<DataArray type=\"%s%d\" Name=\"%s\" NumberOfComponents=\"%d\" "
                    "format=\"appended\" offset=\"%llu\"/>\n",
                    fixed < 0 ? "" : openings[fixed], all[k].type, 8 * all[k].size, all[k].name,
                    all[k].components, offset);
        offset += stored_bytes(vtp, all, k);
    }
    ncell_print(output, "</Verts>\n</Piece>\n</PolyData>\n<AppendedData encoding=\"raw\">\n_");
}

static void put_raw(ncell_output *output, const ncell_vtp *vtp, const ncell_vtp_array *array,
                    double done, double share) {
    const uint64_t bytes = bytes_of(array, vtp->count);
    ncell_put_long(output, &bytes, sizeof bytes, done);
    for (int64_t first = 0; first < vtp->count && !output->failure; first += NCELL_VTP_BATCH) {
        double values[3 * NCELL_VTP_BATCH];
        array->fill(vtp->context, first, batch_at(vtp, first), values);
        ncell_put_long(output, values, bytes_of(array, batch_at(vtp, first)),
                       done + share * (double)first / (double)vtp->count);
    }
}

void ncell_write_vtp(ncell_output *output, const void *context) {
    const ncell_vtp *vtp = context;
    ncell_vtp_array all[NCELL_ALL_ARRAYS];
    const int count = list_arrays(vtp, all);
    put_xml(output, vtp, all, count);
    for (int k = 0; k < count; k++) {
        if (vtp->packed[k].bytes) {
            ncell_put_long(output, vtp->packed[k].bytes, vtp->packed[k].size, (double)k / count);
        } else {
            put_raw(output, vtp, &all[k], (double)k / count, 1.0 / count);
        }
    }
    ncell_print(output, "\n</AppendedData>\n</VTKFile>\n");
}

static void declare(ncell_output *output, const ncell_vtp_array *array) {
    ncell_print(output, "<PDataArray type=\"%s%d\" Name=\"%s\" NumberOfComponents=\"%d\"/>\n",
                array->type, 8 * array->size, array->name, array->components);
}

void ncell_begin_pvtp(ncell_output *output, const ncell_vtp *vtp) {
    ncell_print(output,
                "<?xml version=\"1.0\"?>\n" NCELL_SIGNATURE "\n"
                "<VTKFile type=\"PPolyData\" version=\"1.0\">\n<PPolyData GhostLevel=\"0\">\n"
                "<PPointData Scalars=\"%s\">\n",
                vtp->arrays[0].name);
    for (int k = 0; k < NCELL_MOST_ARRAYS && vtp->arrays[k].name; k++) {
        declare(output, &vtp->arrays[k]);
    }
    ncell_print(output, "</PPointData>\n<PPoints>\n");
    declare(output, &vtp->positions);
    ncell_print(output, "</PPoints>\n");
}

void ncell_end_pvtp(ncell_output *output) { ncell_print(output, "</PPolyData>\n</VTKFile>\n"); }
