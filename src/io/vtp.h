// Points for ParaView, as VTK XML PolyData with appended binary arrays.
#ifndef NCELL_IO_VTP_H
#define NCELL_IO_VTP_H

#include "io/output.h"

constexpr int NCELL_VTP_BATCH = 1024;
constexpr int NCELL_MOST_ARRAYS = 8;
constexpr int NCELL_ALL_ARRAYS = NCELL_MOST_ARRAYS + 3;

typedef struct ncell_vtp_array {
    const char *name;
    const char *type; // "Int" or "Float"
    int size;         // of a component, in bytes
    int components;   // 1 or 3
    // Gives the values of up to NCELL_VTP_BATCH points.
    void (*fill)(const void *context, int64_t first, int count, void *values);
    bool constant; // the same in every file of a series
} ncell_vtp_array;

// An array as VTK stores it when a file is compressed.
typedef struct ncell_packed {
    unsigned char *bytes;
    size_t size;
} ncell_packed;

typedef struct ncell_vtp {
    int64_t count;
    ncell_vtp_array positions;
    ncell_vtp_array arrays[NCELL_MOST_ARRAYS]; // up to one with no name; ParaView shows the first
    const void *context;
    ncell_packed packed[NCELL_ALL_ARRAYS]; // zeros for a file that is not compressed
} ncell_vtp;

// For a series, before each file. Constant arrays are compressed, once; the others are only
// wrapped, since measured values hardly compress. False if memory runs out.
bool ncell_pack_vtp(ncell_vtp *vtp);
void ncell_free_vtp(ncell_vtp *vtp);

// Without the few hundred bytes of XML.
double ncell_vtp_bytes(const ncell_vtp *vtp);

// Its context is an ncell_vtp.
ncell_writer ncell_write_vtp;

// A .pvtp file joins pieces with these arrays. Their <Piece> elements go between the two calls.
void ncell_begin_pvtp(ncell_output *output, const ncell_vtp *vtp);
void ncell_end_pvtp(ncell_output *output);

#endif
