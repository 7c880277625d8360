// What the parts of the heat binding share.
#ifndef EXTENSION_HEAT_H
#define EXTENSION_HEAT_H

#include "call.h"
#include "nearcell/heat.h"

typedef struct solver {
    nearcell_heat *heat;
    int bodies, boundaries, sources, probes;
} solver;

// Converters for PyArg_ParseTuple: to a `solver *`, a nearcell_heat_options and a nearcell_box.
int to_solver(PyObject *capsule, void *result);
int to_heat_options(PyObject *object, void *result);
int to_box(PyObject *object, void *result);

// From the arguments of create_solver. False if an exception is set: heat_model.c
bool build_solver(PyObject *arguments, solver *s);

#endif
