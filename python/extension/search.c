// The radius search.
#include "call.h"

#include <string.h>

static const char handle_name[] = "nearcell.search";

typedef struct handle {
    nearcell_search *search;
    nearcell_list list; // between search_list and copy_list
} handle;

static void destroy_handle(PyObject *capsule) {
    handle *h = PyCapsule_GetPointer(capsule, handle_name);
    nearcell_search_destroy(h->search);
    PyMem_Free(h);
}

PyObject *create_search(PyObject *module, PyObject *arguments) {
    (void)module, (void)arguments;
    handle *h = PyMem_Calloc(1, sizeof *h);
    PyObject *capsule = h ? PyCapsule_New(h, handle_name, destroy_handle) : PyErr_NoMemory();
    if (!capsule) {
        PyMem_Free(h);
        return NULL;
    }
    call c = {0};
    if (!finish_call(&c, nearcell_search_create(&h->search, &c.error))) {
        Py_CLEAR(capsule);
    }
    return capsule;
}

static int to_handle(PyObject *capsule, void *result) {
    return (*(handle **)result = PyCapsule_GetPointer(capsule, handle_name)) != NULL;
}

static int to_options(PyObject *tuple, void *result) {
    nearcell_options *options = result;
    int flags[4] = {0};
    *options = (nearcell_options)NEARCELL_OPTIONS(0);
    const int parsed = PyArg_ParseTuple(tuple, "dpppii", &options->radius, &flags[0], &flags[1],
                                        &flags[2], &flags[3], &options->threads);
    options->half = flags[0];
    options->exclude_coincident = flags[1];
    options->strict = flags[2];
    options->sort = (nearcell_sort)flags[3];
    return parsed;
}

// Asking the system takes as long as a small search, and a few points cannot need much.
static size_t memory_for(int64_t points) {
    return points > 4096 ? nearcell_available_memory() : SIZE_MAX;
}

PyObject *search_list(PyObject *module, PyObject *arguments) {
    (void)module;
    handle *h = NULL;
    PyObject *object = NULL;
    nearcell_options options;
    if (!PyArg_ParseTuple(arguments, "O&OO&", to_handle, &h, &object, to_options, &options)) {
        return NULL;
    }
    call c = {0};
    const nearcell_points points = points_of(borrow(&c, object, false));
    options.progress = watch_signals(&c);
    nearcell_status status = NEARCELL_OK;
    if (leave_python(&c)) {
        // The rows and their copy in CSR must both fit.
        options.memory_limit = memory_for(points.count) / 9 * 4 + 1;
        status = nearcell_search_list(h->search, &points, &options, &h->list, &c.error);
    }
    return finish_call(&c, status) ? PyLong_FromLongLong(h->list.entry_count) : NULL;
}

PyObject *copy_list(PyObject *module, PyObject *arguments) {
    (void)module;
    handle *h = NULL;
    PyObject *offsets = NULL;
    PyObject *indices = NULL;
    PyObject *order = NULL;
    int threads = 0;
    if (!PyArg_ParseTuple(arguments, "O&OOOi", to_handle, &h, &offsets, &indices, &order,
                          &threads)) {
        return NULL;
    }
    call c = {0};
    const nearcell_csr csr = {borrow(&c, offsets, true).data, borrow(&c, indices, true).data, NULL,
                              NULL};
    void *copy = borrow(&c, order, true).data;
    if (copy && h->list.point_count) {
        memcpy(copy, h->list.order, (size_t)h->list.point_count * sizeof *h->list.order);
    }
    const nearcell_status status =
        leave_python(&c) ? nearcell_list_to_csr(&h->list, &csr, threads, &c.error) : NEARCELL_OK;
    return finish_call(&c, status) ? Py_NewRef(Py_None) : NULL;
}

PyObject *search_count(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *objects[2] = {0};
    nearcell_options options;
    if (!PyArg_ParseTuple(arguments, "OO&O", &objects[0], to_options, &options, &objects[1])) {
        return NULL;
    }
    call c = {0};
    const nearcell_points points = points_of(borrow(&c, objects[0], false));
    int32_t *counts = borrow(&c, objects[1], true).data;
    options.progress = watch_signals(&c);
    nearcell_search *search = NULL;
    nearcell_status status = leave_python(&c) ? take_search(&search, &c.error) : NEARCELL_OK;
    if (search) {
        status = nearcell_search_count(search, &points, &options, counts, NULL, &c.error);
        return_search(search, points.count, 0);
    }
    return finish_call(&c, status) ? Py_NewRef(Py_None) : NULL;
}

PyObject *measure(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *objects[6] = {0};
    nearcell_options options;
    if (!PyArg_ParseTuple(arguments, "OO&OOOOO", &objects[0], to_options, &options, &objects[1],
                          &objects[2], &objects[3], &objects[4], &objects[5])) {
        return NULL;
    }
    call c = {0};
    const nearcell_points points = points_of(borrow(&c, objects[0], false));
    const nearcell_csr csr = {borrow(&c, objects[1], false).data,
                              borrow(&c, objects[2], false).data, borrow(&c, objects[3], true).data,
                              borrow(&c, objects[4], true).data};
    const int32_t *order = borrow(&c, objects[5], false).data;
    options.progress = watch_signals(&c);
    const nearcell_status status =
        leave_python(&c) ? nearcell_csr_measure(&points, &options, &csr, order, &c.error)
                         : NEARCELL_OK;
    return finish_call(&c, status) ? Py_NewRef(Py_None) : NULL;
}
