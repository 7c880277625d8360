// The radius search, and the index that it may be given.
#include "call.h"
#include "question.h"

#include <string.h>

static const char handle_name[] = "nearcell.search";
static const char index_name[] = "nearcell.index";

typedef struct handle {
    nearcell_search *search;
    nearcell_list list;      // between search_list and copy_list
    int64_t points, entries; // the most that it has served
} handle;

static void destroy_handle(PyObject *capsule) {
    handle *h = PyCapsule_GetPointer(capsule, handle_name);
    return_search(h->search, h->points, h->entries);
    PyMem_Free(h);
}

PyObject *create_search(PyObject *, PyObject *) {
    handle *h = PyMem_Calloc(1, sizeof *h);
    PyObject *capsule = h ? PyCapsule_New(h, handle_name, destroy_handle) : PyErr_NoMemory();
    if (!capsule) {
        PyMem_Free(h);
        return nullptr;
    }
    call c = {};
    if (!finish_call(&c, take_search(&h->search, &c.error))) {
        Py_CLEAR(capsule);
    }
    return capsule;
}

static int to_handle(PyObject *capsule, void *result) {
    return (*(handle **)result = PyCapsule_GetPointer(capsule, handle_name)) != nullptr;
}

operation borrow_operation(call *c, PyObject *request, PyObject *outputs) {
    operation op = {.progress = watch_signals(c), .error = &c->error};
    PyObject *inputs = nullptr;
    PyObject *settings = nullptr;
    PyObject *index = Py_None;
    if (!PyArg_ParseTuple(request, "O!O!|O", &PyTuple_Type, &inputs, &PyTuple_Type, &settings,
                          &index)) {
        return op;
    }
    op.index = index == Py_None ? nullptr : PyCapsule_GetPointer(index, index_name);
    for (Py_ssize_t k = 0; k < PyTuple_Size(settings) && k < MOST_SETTINGS && !PyErr_Occurred();
         k++) {
        op.settings[k] = PyLong_AsLongLong(PyTuple_GetItem(settings, k));
    }
    for (Py_ssize_t k = 0; k < PyTuple_Size(inputs) && k < MOST_ARRAYS; k++) {
        op.inputs[k] = borrow(c, PyTuple_GetItem(inputs, k), false);
    }
    for (Py_ssize_t k = 0; outputs && k < PyTuple_Size(outputs) && k < MOST_ARRAYS; k++) {
        op.outputs[k] = borrow(c, PyTuple_GetItem(outputs, k), true);
    }
    return op;
}

static void destroy_index(PyObject *capsule) {
    nearcell_index_destroy(PyCapsule_GetPointer(capsule, index_name));
}

// Finishes the call. False if an exception is set.
static bool ask_outside_python(call *c, const operation *op, answerer *answer, void *context) {
    return finish_call(c, leave_python(c) ? ask(op, answer, context) : NEARCELL_OK);
}

static nearcell_status make_index(question *q, void *index) {
    return nearcell_index_create(&q->points, &q->options, index, q->op->error);
}

PyObject *create_index(PyObject *, PyObject *request) {
    call c = {};
    const operation op = borrow_operation(&c, request, nullptr);
    nearcell_index *index = nullptr;
    PyObject *capsule = ask_outside_python(&c, &op, make_index, (void *)&index)
                            ? PyCapsule_New(index, index_name, destroy_index)
                            : nullptr;
    nearcell_index_destroy(capsule ? nullptr : index);
    return capsule;
}

// Asking the system takes as long as a small search, so a list is first tried within a sure limit.
static nearcell_status make_list(question *q, void *context) {
    handle *h = context;
    nearcell_error *error = q->op->error;
    const bool small = q->points.count <= 4096 && !q->options.index && !q->options.targets;
    q->options.shifts = NEARCELL_SHIFTS_IF_NEEDED;
    q->options.memory_limit = 64 << 20;
    nearcell_status status =
        small || q->points.count <= 16
            ? nearcell_search_list(h->search, &q->points, &q->options, &h->list, error)
            : NEARCELL_OUT_OF_MEMORY;
    if (status == NEARCELL_OUT_OF_MEMORY) {
        // The rows and their copy in CSR must both fit.
        q->options.memory_limit = nearcell_available_memory() / 9 * 4 + 1;
        status = nearcell_search_list(h->search, &q->points, &q->options, &h->list, error);
    }
    const int64_t points = q->points.count + (q->options.targets ? q->options.targets->count : 0);
    const int64_t entries = h->list.entry_count * (h->list.has_shifts ? 4 : 1);
    h->points = points > h->points ? points : h->points;
    h->entries = entries > h->entries ? entries : h->entries;
    return status;
}

PyObject *search_list(PyObject *, PyObject *arguments) {
    handle *h = nullptr;
    PyObject *request = nullptr;
    if (!PyArg_ParseTuple(arguments, "O&O!", to_handle, &h, &PyTuple_Type, &request)) {
        return nullptr;
    }
    call c = {};
    const operation op = borrow_operation(&c, request, nullptr);
    return ask_outside_python(&c, &op, make_list, h)
               ? Py_BuildValue("Li", (long long)h->list.entry_count, h->list.has_shifts)
               : nullptr;
}

PyObject *copy_list(PyObject *, PyObject *arguments) {
    handle *h = nullptr;
    PyObject *objects[4] = {};
    int threads = 0;
    if (!PyArg_ParseTuple(arguments, "O&OOOOi", to_handle, &h, &objects[0], &objects[1],
                          &objects[2], &objects[3], &threads)) {
        return nullptr;
    }
    call c = {};
    const nearcell_csr csr = {borrow(&c, objects[0], true).data, borrow(&c, objects[1], true).data,
                              .shifts = borrow(&c, objects[2], true).data};
    void *order = borrow(&c, objects[3], true).data;
    if (order && h->list.point_count) {
        memcpy(order, h->list.order, (size_t)h->list.point_count * sizeof *h->list.order);
    }
    const nearcell_status status =
        leave_python(&c) ? nearcell_list_to_csr(&h->list, &csr, threads, &c.error) : NEARCELL_OK;
    return finish_call(&c, status) ? Py_NewRef(Py_None) : nullptr;
}

typedef struct measuring {
    double radius;
    const int32_t *order;
    int32_t *known_shifts;
    nearcell_csr csr;
} measuring;

static nearcell_status measure_rows(question *q, void *context) {
    const measuring *m = context;
    q->options.radius = m->radius;
    q->options.shifts = m->known_shifts ? NEARCELL_SHIFTS_YES : NEARCELL_SHIFTS_NO;
    return nearcell_csr_measure(&q->points, &q->options, &m->csr, m->order, q->op->error);
}

PyObject *measure(PyObject *, PyObject *arguments) {
    PyObject *objects[6] = {};
    double radius = 0;
    if (!PyArg_ParseTuple(arguments, "O!dOOOOO!", &PyTuple_Type, &objects[0], &radius, &objects[1],
                          &objects[2], &objects[3], &objects[4], &PyTuple_Type, &objects[5])) {
        return nullptr;
    }
    call c = {};
    const operation op = borrow_operation(&c, objects[0], objects[5]);
    measuring m = {radius, borrow(&c, objects[4], false).data, borrow(&c, objects[3], false).data};
    m.csr = (nearcell_csr){borrow(&c, objects[1], false).data, borrow(&c, objects[2], false).data,
                           op.outputs[0].data, op.outputs[1].data,
                           m.known_shifts ? m.known_shifts : op.outputs[2].data};
    return ask_outside_python(&c, &op, measure_rows, &m) ? Py_NewRef(Py_None) : nullptr;
}
