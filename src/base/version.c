// The version of the library as built.
#include "nearcell/core.h"

const char *nearcell_version() { return NEARCELL_VERSION; }
