// Includes the file that NCELL_TEMPLATE names, once for float and once for double.

#define VECTOR TYPED(ncell_vector)

#define REAL float
#define INTEGER int32_t
#define TYPED(name) name##_float
#define MATH(name) name##f
#define LIMIT(name) FLT_##name
#include NCELL_TEMPLATE
#undef REAL
#undef INTEGER
#undef TYPED
#undef MATH
#undef LIMIT

#define REAL double
#define INTEGER int64_t
#define TYPED(name) name##_double
#define MATH(name) name
#define LIMIT(name) DBL_##name
#include NCELL_TEMPLATE
#undef REAL
#undef INTEGER
#undef TYPED
#undef MATH
#undef LIMIT

#undef VECTOR
#undef NCELL_TEMPLATE
