// CPU detection.
#include "base/cpu.h"
#include "base/status.h"

#include <stdlib.h>
#include <strings.h>

const char *ncell_isa_name(ncell_isa isa) {
    static const char *const names[NCELL_ISAS] = {"portable", "neon", "avx2", "avx512"};
    return names[isa];
}

static bool runs(ncell_isa isa) {
    switch (isa) {
#if defined(__x86_64__)
    case NCELL_AVX512:
#ifdef NCELL_EMULATE_AVX512
        return true;
#else
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl");
#endif
    case NCELL_AVX2:
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
               __builtin_cpu_supports("bmi2");
#elif defined(__aarch64__)
    case NCELL_NEON:
#endif
    case NCELL_PORTABLE:
        return true;
    default:
        return false;
    }
}

nearcell_status ncell_choose_isa(ncell_isa *isa, nearcell_error *error) {
    const char *wanted = getenv("NEARCELL_ISA");
    const bool forced = wanted && *wanted;
    for (int candidate = NCELL_ISAS - 1; candidate >= 0; candidate--) {
        *isa = (ncell_isa)candidate;
        if (forced ? strcasecmp(wanted, ncell_isa_name(*isa)) == 0 : runs(*isa)) {
            return runs(*isa)
                       ? NEARCELL_OK
                       : NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                                    "NEARCELL_ISA is %s, which this CPU lacks; unset it", wanted);
        }
    }
    return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                      "NEARCELL_ISA is '%s'; use avx512, avx2, neon or portable, or unset it",
                      wanted);
}
