// A heat model. nearcell/_packing.py gives each part as a tuple, in the order of nearcell/heat.h.
#include "heat.h"

#include <math.h>

constexpr int LISTS = 6; // materials, bodies, contacts, boundaries, sources and probes

// An exception stays set, and the NaN makes the solver stop. The format takes the first numbers.
static double call_python(PyObject *function, const char *format, const double numbers[4]) {
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *result = PyErr_Occurred() ? nullptr
                                        : PyObject_CallFunction(function, format, numbers[0],
                                                                numbers[1], numbers[2], numbers[3]);
    double value = result ? PyFloat_AsDouble(result) : NAN;
    value = PyErr_Occurred() ? NAN : value;
    Py_XDECREF(result);
    PyGILState_Release(gil);
    return value;
}

static double call_function(void *function, const double position[3], double time) {
    return call_python(function, "dddd", (double[4]){position[0], position[1], position[2], time});
}

static double call_curve(void *function, double temperature) {
    return call_python(function, "(d)", (double[4]){temperature});
}

// A number, or a function with whether it ignores position and time. Python keeps it alive.
static int to_value(PyObject *object, void *result) {
    nearcell_value *value = result;
    if (!PyTuple_Check(object)) {
        *value = (nearcell_value){.constant = PyFloat_AsDouble(object)};
        return !PyErr_Occurred();
    }
    PyObject *function = nullptr;
    int ignores[2] = {};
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

int to_heat_options(PyObject *object, void *result) {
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

int to_box(PyObject *object, void *result) {
    nearcell_box *box = result;
    return PyArg_ParseTuple(object, "O&O&O&O&", to_axes, box->periodic, to_position,
                            box->vectors[0], to_position, box->vectors[1], to_position,
                            box->vectors[2]);
}

typedef struct building {
    call call;
    nearcell_heat_model model;
    nearcell_cloud *clouds; // the next that is free
    nearcell_beam *beams;
} building;

typedef void item_parser(building *b, PyObject *tuple, void *item);

// A number, a function, or an array of two rows: the temperatures and the values.
static void parse_property(building *b, PyObject *object, double *constant, nearcell_curve *curve) {
    if (PyFloat_Check(object)) {
        *constant = PyFloat_AsDouble(object);
    } else if (PyCallable_Check(object)) {
        *curve = (nearcell_curve){.function = call_curve, .context = object};
    } else {
        const array table = borrow(&b->call, object, false);
        const double *first = table.data;
        *curve =
            (nearcell_curve){first, first ? first + table.shape[1] : nullptr, (int)table.shape[1]};
    }
}

static void parse_material(building *b, PyObject *tuple, void *item) {
    nearcell_material *m = item;
    PyObject *properties[2] = {};
    if (PyArg_ParseTuple(tuple, "zdOOddd", &m->label.name, &m->density, &properties[0],
                         &properties[1], &m->latent_heat, &m->solidus, &m->liquidus)) {
        parse_property(b, properties[0], &m->specific_heat, &m->specific_heat_curve);
        parse_property(b, properties[1], &m->conductivity, &m->conductivity_curve);
    }
}

static void parse_body(building *b, PyObject *tuple, void *item) {
    nearcell_body *body = item;
    PyObject *arrays[6] = {};
    int kind = 0;
    if (PyArg_ParseTuple(tuple, "z(iO&O&dO)(OOOOO)O&iO&", &body->label.name, &kind, to_position,
                         body->shape.start, to_position, body->shape.end, &body->shape.radius,
                         &arrays[5], &arrays[0], &arrays[1], &arrays[2], &arrays[3], &arrays[4],
                         to_flag, &body->hole, &body->material, to_value, &body->temperature)) {
        call *c = &b->call;
        nearcell_cloud *cloud = b->clouds++;
        *cloud =
            (nearcell_cloud){points_of(borrow(c, arrays[0], false)),
                             borrow(c, arrays[1], false).data, borrow(c, arrays[2], false).data,
                             borrow(c, arrays[3], false).data, borrow(c, arrays[4], false).data};
        body->cloud = arrays[0] == Py_None ? nullptr : cloud;
        const array corners = borrow(c, arrays[5], false);
        body->shape.mesh = (nearcell_mesh){corners.data, corners.shape[0]};
        body->shape.kind = (nearcell_shape_kind)kind;
    }
}

static const nearcell_body *body_at(const building *b, int index) {
    return index < 0 ? nullptr : &b->model.bodies[index];
}

static void parse_contact(building *b, PyObject *tuple, void *item) {
    nearcell_contact *contact = item;
    int bodies[2] = {-1, -1};
    PyArg_ParseTuple(tuple, "ziid", &contact->label.name, &bodies[0], &bodies[1],
                     &contact->resistance);
    contact->bodies[0] = body_at(b, bodies[0]);
    contact->bodies[1] = body_at(b, bodies[1]);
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

// Its path is None, or an array whose rows are t, x, y and z.
static const nearcell_beam *parse_beam(building *b, PyObject *tuple) {
    nearcell_beam *beam = b->beams++;
    PyObject *rows = Py_None;
    PyArg_ParseTuple(tuple, "dO&O(O&O&O&)O&", &beam->sigma, to_position, beam->direction, &rows,
                     to_value, &beam->center[0], to_value, &beam->center[1], to_value,
                     &beam->center[2], to_flag, &beam->spills);
    const array path = borrow(&b->call, rows, false);
    beam->path = path.data;
    beam->waypoint_count = (int)path.shape[0];
    return beam;
}

static void parse_source(building *b, PyObject *tuple, void *item) {
    nearcell_source *s = item;
    int body = -1;
    PyObject *beam = Py_None;
    PyArg_ParseTuple(tuple, "ziO&O&O&O", &s->label.name, &body, to_value, &s->where, to_value,
                     &s->power, to_flag, &s->total, &beam);
    s->body = body_at(b, body);
    s->beam = beam == Py_None ? nullptr : parse_beam(b, beam);
}

static void parse_probe(building *, PyObject *tuple, void *item) {
    nearcell_probe *probe = item;
    PyArg_ParseTuple(tuple, "zO&", &probe->label.name, to_position, probe->position);
}

// Release the result with PyMem_Free.
static void *allocate(Py_ssize_t count, size_t size) {
    void *items = PyMem_Calloc((size_t)count + 1, size);
    return items ? items : PyErr_NoMemory();
}

static void *parse_items(building *b, PyObject *tuples, size_t size, item_parser *parse,
                         int *count) {
    *count = PyErr_Occurred() ? 0 : (int)PyTuple_Size(tuples);
    char *items = allocate(*count, size);
    for (int k = 0; items && k < *count && !PyErr_Occurred(); k++) {
        parse(b, PyTuple_GetItem(tuples, k), items + (size_t)k * size);
    }
    return items;
}

static bool build(building *b, PyObject *const lists[LISTS], solver *s) {
    nearcell_heat_model *m = &b->model;
    void *owned[LISTS + 2] = {b->clouds = allocate(PyTuple_Size(lists[1]), sizeof *b->clouds),
                              b->beams = allocate(PyTuple_Size(lists[4]), sizeof *b->beams)};
    m->materials = owned[2] =
        parse_items(b, lists[0], sizeof *m->materials, parse_material, &m->material_count);
    m->bodies = owned[3] = parse_items(b, lists[1], sizeof *m->bodies, parse_body, &m->body_count);
    m->contacts = owned[4] =
        parse_items(b, lists[2], sizeof *m->contacts, parse_contact, &m->contact_count);
    m->boundaries = owned[5] =
        parse_items(b, lists[3], sizeof *m->boundaries, parse_boundary, &m->boundary_count);
    m->sources = owned[6] =
        parse_items(b, lists[4], sizeof *m->sources, parse_source, &m->source_count);
    m->probes = owned[7] =
        parse_items(b, lists[5], sizeof *m->probes, parse_probe, &m->probe_count);
    m->options.progress = watch_signals(&b->call);
    *s = (solver){nullptr, m->body_count, m->boundary_count, m->source_count, m->probe_count};
    const bool built = finish_call(&b->call, leave_python(&b->call)
                                                 ? nearcell_heat_create(m, &s->heat, &b->call.error)
                                                 : NEARCELL_OK);
    for (int k = 0; k < LISTS + 2; k++) {
        PyMem_Free(owned[k]);
    }
    return built;
}

bool build_solver(PyObject *arguments, solver *s) {
    building b = {};
    nearcell_heat_model *m = &b.model;
    PyObject *lists[LISTS] = {};
    PyTypeObject *tuple = &PyTuple_Type;
    int method = 0;
    const bool parsed = PyArg_ParseTuple(
        arguments, "idd(idd)O&O&sO&O!O!O!O!O!O!", &m->dim, &m->spacing, &m->smoothing, &method,
        &m->step, &m->tolerance, to_flag, &m->kelvin, to_heat_options, &m->options, &m->device,
        to_periodic, &m->periodic, tuple, &lists[0], tuple, &lists[1], tuple, &lists[2], tuple,
        &lists[3], tuple, &lists[4], tuple, &lists[5]);
    m->method = (nearcell_method)method;
    return parsed && build(&b, lists, s);
}
