// Which instruction set to run on.
#ifndef NCELL_BASE_CPU_H
#define NCELL_BASE_CPU_H

#include "nearcell/core.h"

// From the slowest to the fastest.
typedef enum ncell_isa {
    NCELL_PORTABLE,
    NCELL_NEON,
    NCELL_AVX2,
    NCELL_AVX512,
    NCELL_ISAS
} ncell_isa;

// Initialises a table with the address of name_portable, name_avx2 and so on, as this CPU has them.
#if defined(__x86_64__)
#define NCELL_BY_ISA(name)                                                                         \
    {[NCELL_PORTABLE] = &name##_portable,                                                          \
     [NCELL_AVX2] = &name##_avx2,                                                                  \
     [NCELL_AVX512] = &name##_avx512}
#elif defined(__aarch64__)
#define NCELL_BY_ISA(name) {[NCELL_PORTABLE] = &name##_portable, [NCELL_NEON] = &name##_neon}
#else
#define NCELL_BY_ISA(name) {[NCELL_PORTABLE] = &name##_portable}
#endif

const char *ncell_isa_name(ncell_isa isa);

// The one that NEARCELL_ISA names, or else the fastest that this CPU runs.
nearcell_status ncell_choose_isa(ncell_isa *isa, nearcell_error *error);

#endif
