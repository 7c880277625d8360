// The heat solver, and the rates of particles that move.
#include "heat.h"

static const char solver_name[] = "nearcell.solver";

static void destroy_solver(PyObject *capsule) {
    solver *s = PyCapsule_GetPointer(capsule, solver_name);
    nearcell_heat_destroy(s->heat);
    PyMem_Free(s);
}

PyObject *create_solver(PyObject *, PyObject *arguments) {
    solver *s = PyMem_Calloc(1, sizeof *s);
    if (!s) {
        return PyErr_NoMemory();
    }
    PyObject *capsule = PyCapsule_New(s, solver_name, destroy_solver);
    if (!capsule) {
        PyMem_Free(s);
    } else if (!build_solver(arguments, s)) {
        Py_CLEAR(capsule);
    }
    return capsule;
}

int to_solver(PyObject *capsule, void *result) {
    return (*(solver **)result = PyCapsule_GetPointer(capsule, solver_name)) != nullptr;
}

PyObject *advance_solver(PyObject *, PyObject *arguments) {
    solver *s = nullptr;
    double time = 0;
    if (!PyArg_ParseTuple(arguments, "O&d", to_solver, &s, &time)) {
        return nullptr;
    }
    call c = {};
    const nearcell_progress progress = watch_signals(&c);
    const nearcell_status status =
        leave_python(&c) ? nearcell_heat_advance(s->heat, time, &progress, &c.error) : NEARCELL_OK;
    return finish_call(&c, status) ? Py_NewRef(Py_None) : nullptr;
}

PyObject *settle_solver(PyObject *, PyObject *arguments) {
    solver *s = nullptr;
    if (!PyArg_ParseTuple(arguments, "O&", to_solver, &s)) {
        return nullptr;
    }
    call c = {};
    const nearcell_progress progress = watch_signals(&c);
    const nearcell_status status =
        leave_python(&c) ? nearcell_heat_steady(s->heat, &progress, &c.error) : NEARCELL_OK;
    return finish_call(&c, status) ? Py_NewRef(Py_None) : nullptr;
}

PyObject *describe_solver(PyObject *, PyObject *arguments) {
    solver *s = nullptr;
    if (!PyArg_ParseTuple(arguments, "O&", to_solver, &s)) {
        return nullptr;
    }
    const nearcell_heat_state *now = nearcell_heat_now(s->heat);
    const Py_ssize_t size = sizeof(double);
    return Py_BuildValue("(LdLLdddd)(y#y#y#y#)", (long long)now->particle_count, now->time,
                         (long long)now->steps, (long long)now->sweeps, now->stable_step,
                         now->stored, now->supplied, now->molten, now->body_volume,
                         size * s->bodies, now->boundary_area, size * s->boundaries, now->watts,
                         size * (s->boundaries + s->sources), now->probes, size * s->probes);
}

PyObject *read_solver(PyObject *, PyObject *arguments) {
    solver *s = nullptr;
    int field = 0;
    PyObject *object = nullptr;
    if (!PyArg_ParseTuple(arguments, "O&iO", to_solver, &s, &field, &object)) {
        return nullptr;
    }
    call c = {};
    const array values = borrow(&c, object, true);
    const nearcell_status status = leave_python(&c)
                                       ? nearcell_heat_read(s->heat, (nearcell_heat_field)field, 0,
                                                            values.shape[0], values.data, &c.error)
                                       : NEARCELL_OK;
    return finish_call(&c, status) ? Py_NewRef(Py_None) : nullptr;
}

static nearcell_property property_of(call *c, PyObject *object) {
    if (PyFloat_Check(object)) {
        return (nearcell_property){.constant = PyFloat_AsDouble(object)};
    }
    const array values = borrow(c, object, false);
    return (nearcell_property){values.data, (ptrdiff_t)values.strides[0], 0};
}

PyObject *heat_rates(PyObject *, PyObject *arguments) {
    PyObject *o[8] = {};
    nearcell_heat_options options = {};
    nearcell_box box = {};
    if (!PyArg_ParseTuple(arguments, "O(OOOOOO)O&O&O", &o[0], &o[1], &o[2], &o[3], &o[4], &o[5],
                          &o[6], to_heat_options, &options, to_box, &box, &o[7])) {
        return nullptr;
    }
    call c = {};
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
    nearcell_search *search = nullptr;
    nearcell_status status = leave_python(&c) ? take_search(&search, &c.error) : NEARCELL_OK;
    if (search) {
        status = nearcell_heat_rates(search, &particles, &options, rates, &c.error);
        return_search(search, particles.points.count, 0);
    }
    return finish_call(&c, status) ? Py_NewRef(Py_None) : nullptr;
}
