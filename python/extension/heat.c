// The heat solver. nearcell/heat.py gives each part of a model as a tuple, in the order of heat.h.
#include "nearcell/heat.h"
#include "call.h"

#include <math.h>

static const char solver_name[] = "nearcell.solver";

typedef struct solver {
    nearcell_heat *heat;
    int bodies, boundaries, sources, probes;
} solver;

// An exception stays set, and the NaN makes the solver stop.
static double call_function(void *function, const double position[3], double time) {
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *result = PyErr_Occurred() ? NULL
                                        : PyObject_CallFunction(function, "dddd", position[0],
                                                                position[1], position[2], time);
    double value = result ? PyFloat_AsDouble(result) : NAN;
    value = PyErr_Occurred() ? NAN : value;
    Py_XDECREF(result);
    PyGILState_Release(gil);
    return value;
}

// A number, or a function with whether it ignores position and time. Python keeps it alive.
static int to_value(PyObject *object, void *result) {
    nearcell_value *value = result;
    if (!PyTuple_Check(object)) {
        *value = (nearcell_value){.constant = PyFloat_AsDouble(object)};
        return !PyErr_Occurred();
    }
    PyObject *function = NULL;
    int ignores[2] = {0};
    const int parsed = PyArg_ParseTuple(object, "Opp", &function, &ignores[0], &ignores[1]);
    *value = (nearcell_value){0, call_function, function, ignores[0], ignores[1], 0};
    return parsed;
}

static int to_flag(PyObject *object, void *result) {
    *(bool *)result = object == Py_True;
    return 1;
}

static int to_position(PyObject *object, void *result) {
    double *at = result;
    return PyArg_ParseTuple(object, "ddd", &at[0], &at[1], &at[2]);
}

static int to_heat_options(PyObject *object, void *result) {
    nearcell_heat_options *options = result;
    int kernel = 0;
    const int parsed = PyArg_ParseTuple(object, "iO&i", &kernel, to_flag, &options->uncorrected,
                                        &options->threads);
    options->kernel = (nearcell_kernel)kernel;
    return parsed;
}

static int to_axes(PyObject *object, void *result) {
    bool *axes = result;
    return PyArg_ParseTuple(object, "O&O&O&", to_flag, &axes[0], to_flag, &axes[1], to_flag,
                            &axes[2]);
}

static int to_periodic(PyObject *object, void *result) {
    nearcell_periodic *p = result;
    return PyArg_ParseTuple(object, "O&O&O&", to_axes, p->axes, to_position, p->low, to_position,
                            p->high);
}

static int to_box(PyObject *object, void *result) {
    nearcell_box *box = result;
    return PyArg_ParseTuple(object, "O&O&O&O&", to_axes, box->periodic, to_position,
                            box->vectors[0], to_position, box->vectors[1], to_position,
                            box->vectors[2]);
}

typedef struct building {
    call call;
    nearcell_heat_model model;
    nearcell_cloud *clouds;
} building;

typedef void item_parser(building *b, PyObject *tuple, void *item);

static void parse_material(building *b, PyObject *tuple, void *item) {
    (void)b;
    nearcell_material *m = item;
    PyArg_ParseTuple(tuple, "zddd", &m->label.name, &m->density, &m->specific_heat,
                     &m->conductivity);
}

static void parse_body(building *b, PyObject *tuple, void *item) {
    nearcell_body *body = item;
    PyObject *arrays[5] = {0};
    int kind = 0;
    if (PyArg_ParseTuple(tuple, "z(iO&O&d)(OOOOO)O&iO&", &body->label.name, &kind, to_position,
                         body->shape.start, to_position, body->shape.end, &body->shape.radius,
                         &arrays[0], &arrays[1], &arrays[2], &arrays[3], &arrays[4], to_flag,
                         &body->hole, &body->material, to_value, &body->temperature)) {
        call *c = &b->call;
        nearcell_cloud *cloud = b->clouds++;
        *cloud =
            (nearcell_cloud){points_of(borrow(c, arrays[0], false)),
                             borrow(c, arrays[1], false).data, borrow(c, arrays[2], false).data,
                             borrow(c, arrays[3], false).data, borrow(c, arrays[4], false).data};
        body->cloud = arrays[0] == Py_None ? NULL : cloud;
        body->shape.kind = (nearcell_shape_kind)kind;
    }
}

static const nearcell_body *body_at(const building *b, int index) {
    return index < 0 ? NULL : &b->model.bodies[index];
}

static void parse_boundary(building *b, PyObject *tuple, void *item) {
    nearcell_boundary *e = item;
    int body = -1;
    PyArg_ParseTuple(tuple, "ziIO&O&O&O&O&O&O&O&", &e->label.name, &body, &e->faces, to_value,
                     &e->where, to_flag, &e->fixed, to_value, &e->temperature, to_value, &e->flux,
                     to_value, &e->coefficient, to_value, &e->ambient, to_value, &e->emissivity,
                     to_value, &e->surroundings);
    e->body = body_at(b, body);
}

static void parse_source(building *b, PyObject *tuple, void *item) {
    nearcell_source *s = item;
    int body = -1;
    PyArg_ParseTuple(tuple, "ziO&O&O&", &s->label.name, &body, to_value, &s->where, to_value,
                     &s->power, to_flag, &s->total);
    s->body = body_at(b, body);
}

static void parse_probe(building *b, PyObject *tuple, void *item) {
    (void)b;
    nearcell_probe *probe = item;
    PyArg_ParseTuple(tuple, "zO&", &probe->label.name, to_position, probe->position);
}

// Release the result with PyMem_Free.
static void *parse_items(building *b, PyObject *tuples, size_t size, item_parser *parse,
                         int *count) {
    *count = PyErr_Occurred() ? 0 : (int)PyTuple_Size(tuples);
    char *items = PyMem_Calloc((size_t)*count + 1, size);
    if (!items) {
        PyErr_NoMemory();
    }
    for (int k = 0; items && k < *count && !PyErr_Occurred(); k++) {
        parse(b, PyTuple_GetItem(tuples, k), items + (size_t)k * size);
    }
    return items;
}

static void destroy_solver(PyObject *capsule) {
    solver *s = PyCapsule_GetPointer(capsule, solver_name);
    nearcell_heat_destroy(s->heat);
    PyMem_Free(s);
}

static bool build(building *b, PyObject *const lists[5], solver *s) {
    nearcell_heat_model *m = &b->model;
    void *owned[6] = {b->clouds =
                          PyMem_Calloc((size_t)PyTuple_Size(lists[1]) + 1, sizeof *b->clouds)};
    if (!b->clouds) {
        PyErr_NoMemory();
    }
    m->materials = owned[1] =
        parse_items(b, lists[0], sizeof *m->materials, parse_material, &m->material_count);
    m->bodies = owned[2] = parse_items(b, lists[1], sizeof *m->bodies, parse_body, &m->body_count);
    m->boundaries = owned[3] =
        parse_items(b, lists[2], sizeof *m->boundaries, parse_boundary, &m->boundary_count);
    m->sources = owned[4] =
        parse_items(b, lists[3], sizeof *m->sources, parse_source, &m->source_count);
    m->probes = owned[5] =
        parse_items(b, lists[4], sizeof *m->probes, parse_probe, &m->probe_count);
    m->options.progress = watch_signals(&b->call);
    *s = (solver){NULL, m->body_count, m->boundary_count, m->source_count, m->probe_count};
    const bool built = finish_call(&b->call, leave_python(&b->call)
                                                 ? nearcell_heat_create(m, &s->heat, &b->call.error)
                                                 : NEARCELL_OK);
    for (int k = 0; k < 6; k++) {
        PyMem_Free(owned[k]);
    }
    return built;
}

PyObject *create_solver(PyObject *module, PyObject *arguments) {
    (void)module;
    building b = {0};
    nearcell_heat_model *m = &b.model;
    PyObject *lists[5] = {0};
    PyTypeObject *tuple = &PyTuple_Type;
    if (!PyArg_ParseTuple(arguments, "idddO&O&O&O!O!O!O!O!", &m->dim, &m->spacing, &m->smoothing,
                          &m->step, to_flag, &m->kelvin, to_heat_options, &m->options, to_periodic,
                          &m->periodic, tuple, &lists[0], tuple, &lists[1], tuple, &lists[2], tuple,
                          &lists[3], tuple, &lists[4])) {
        return NULL;
    }
    solver *s = PyMem_Calloc(1, sizeof *s);
    if (!s) {
        return PyErr_NoMemory();
    }
    PyObject *capsule = PyCapsule_New(s, solver_name, destroy_solver);
    if (!capsule) {
        PyMem_Free(s);
    } else if (!build(&b, lists, s)) {
        Py_CLEAR(capsule);
    }
    return capsule;
}

static int to_solver(PyObject *capsule, void *result) {
    return (*(solver **)result = PyCapsule_GetPointer(capsule, solver_name)) != NULL;
}

PyObject *advance_solver(PyObject *module, PyObject *arguments) {
    (void)module;
    solver *s = NULL;
    double time = 0;
    if (!PyArg_ParseTuple(arguments, "O&d", to_solver, &s, &time)) {
        return NULL;
    }
    call c = {0};
    const nearcell_progress progress = watch_signals(&c);
    const nearcell_status status =
        leave_python(&c) ? nearcell_heat_advance(s->heat, time, &progress, &c.error) : NEARCELL_OK;
    return finish_call(&c, status) ? Py_NewRef(Py_None) : NULL;
}

PyObject *describe_solver(PyObject *module, PyObject *arguments) {
    (void)module;
    solver *s = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", to_solver, &s)) {
        return NULL;
    }
    const nearcell_heat_state *now = nearcell_heat_now(s->heat);
    const Py_ssize_t size = sizeof(double);
    return Py_BuildValue("(LdLddd)(y#y#y#y#)", (long long)now->particle_count, now->time,
                         (long long)now->steps, now->stable_step, now->stored, now->supplied,
                         now->body_volume, size * s->bodies, now->boundary_area,
                         size * s->boundaries, now->watts, size * (s->boundaries + s->sources),
                         now->probes, size * s->probes);
}

PyObject *read_solver(PyObject *module, PyObject *arguments) {
    (void)module;
    solver *s = NULL;
    int field = 0;
    PyObject *object = NULL;
    if (!PyArg_ParseTuple(arguments, "O&iO", to_solver, &s, &field, &object)) {
        return NULL;
    }
    call c = {0};
    const array values = borrow(&c, object, true);
    const nearcell_status status = leave_python(&c)
                                       ? nearcell_heat_read(s->heat, (nearcell_heat_field)field, 0,
                                                            values.shape[0], values.data, &c.error)
                                       : NEARCELL_OK;
    return finish_call(&c, status) ? Py_NewRef(Py_None) : NULL;
}

static nearcell_property property_of(call *c, PyObject *object) {
    if (PyFloat_Check(object)) {
        return (nearcell_property){.constant = PyFloat_AsDouble(object)};
    }
    const array values = borrow(c, object, false);
    return (nearcell_property){values.data, (ptrdiff_t)values.strides[0], 0};
}

PyObject *heat_rates(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *o[8] = {0};
    nearcell_heat_options options = {0};
    nearcell_box box = {0};
    if (!PyArg_ParseTuple(arguments, "O(OOOOOO)O&O&O", &o[0], &o[1], &o[2], &o[3], &o[4], &o[5],
                          &o[6], to_heat_options, &options, to_box, &box, &o[7])) {
        return NULL;
    }
    call c = {0};
    const nearcell_particles particles = {points_of(borrow(&c, o[0], false)),
                                          property_of(&c, o[1]),
                                          property_of(&c, o[2]),
                                          property_of(&c, o[3]),
                                          property_of(&c, o[4]),
                                          property_of(&c, o[5]),
                                          property_of(&c, o[6]),
                                          &box};
    double *rates = borrow(&c, o[7], true).data;
    options.progress = watch_signals(&c);
    nearcell_search *search = NULL;
    nearcell_status status = leave_python(&c) ? take_search(&search, &c.error) : NEARCELL_OK;
    if (search) {
        status = nearcell_heat_rates(search, &particles, &options, rates, &c.error);
        return_search(search, particles.points.count, 0);
    }
    return finish_call(&c, status) ? Py_NewRef(Py_None) : NULL;
}
