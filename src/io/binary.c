// Coordinates stored as binary numbers, of any type and byte order.
#include "io/reader.h"

#include <math.h>

ncell_number_type ncell_type_named(const ncell_type_names *table, ncell_text name,
                                   bool big_endian) {
    while (table->names && !ncell_is_among(name, table->names)) {
        table++;
    }
    return (ncell_number_type){table->kind, table->size, big_endian};
}

static uint64_t load_bits(const char *bytes, ncell_number_type type) {
    uint64_t bits = 0;
    for (int k = 0; k < type.size; k++) {
        bits = bits << 8 | (unsigned char)bytes[type.big_endian ? k : type.size - 1 - k];
    }
    return bits;
}

double ncell_load_number(const char *bytes, ncell_number_type type) {
    // Constant sizes let the compiler turn the loop above into one load.
    if (type.kind == 'f' && type.size == 4) {
        const uint32_t bits =
            (uint32_t)(type.big_endian ? load_bits(bytes, (ncell_number_type){'f', 4, true})
                                       : load_bits(bytes, (ncell_number_type){'f', 4, false}));
        float value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    if (type.kind == 'f') {
        const uint64_t bits = type.big_endian
                                  ? load_bits(bytes, (ncell_number_type){'f', 8, true})
                                  : load_bits(bytes, (ncell_number_type){'f', 8, false});
        double value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    const uint64_t bits = load_bits(bytes, type);
    const uint64_t sign = type.kind == 'i' ? UINT64_C(0x80) << 8 * (type.size - 1) : 0;
    return bits & sign ? -(double)(2 * sign - bits) : (double)bits;
}

nearcell_status ncell_skip_bytes(ncell_reader *reader, int64_t count, int64_t size,
                                 const char *what) {
    const int64_t left = reader->cursor.end - reader->cursor.at;
    int64_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > left) {
        return NCELL_MALFORMED(reader, 0,
                               "the file is truncated: its %s need %.0f bytes, and %lld are left",
                               what, (double)count * (double)size, (long long)left);
    }
    reader->cursor.at += bytes;
    return NEARCELL_OK;
}

nearcell_status ncell_add_binary_points(ncell_reader *reader, const ncell_binary_column *columns,
                                        int64_t count) {
    bool narrow = true;
    for (int axis = 0; axis < reader->dim; axis++) {
        narrow = narrow && columns[axis].type.kind == 'f' && columns[axis].type.size == 4;
    }
    reader->precision = narrow ? NEARCELL_FLOAT : NEARCELL_DOUBLE;
    NCELL_TRY(ncell_reserve_points(reader, reader->count + count));
    for (int64_t k = 0; k < count; k++) {
        int64_t place = ncell_kept(reader, reader->count + k) * reader->dim;
        if ((reader->count + k) % 65536 == 0) {
            ncell_forget_pages(reader);
        }
        for (int axis = 0; axis < reader->dim; axis++, place++) {
            const ncell_binary_column *column = &columns[axis];
            const double x = ncell_load_number(column->first + k * column->stride, column->type);
            if (!isfinite(x) || (column->type.kind != 'f' && fabs(x) >= 0x1p53)) {
                return NCELL_MALFORMED(
                    reader, 0, "point %lld has %c = %g, which is %s",
                    (long long)(reader->count + k), "xyz"[axis], isnan(x) ? NAN : x,
                    isfinite(x) ? "too large an integer for a double to hold" : "not finite");
            }
            if (narrow) {
                ((float *)reader->xyz)[place] = (float)x;
            } else {
                ((double *)reader->xyz)[place] = x;
            }
        }
        for (int which = reader->dim; which < ncell_columns_read(reader); which++) {
            const ncell_binary_column *column = &columns[which];
            NCELL_TRY(ncell_set_attribute(
                reader, which, reader->count + k,
                ncell_load_number(column->first + k * column->stride, column->type), 0));
        }
    }
    reader->count += count;
    return NEARCELL_OK;
}
