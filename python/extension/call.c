// Buffers, the GIL, signals and exceptions.
#include "call.h"

#include <time.h>

typedef struct borrowed {
    Py_buffer view;
    struct borrowed *next;
} borrowed;

// DLPack's DLTensor, with which a capsule of the name "dltensor" starts. Its layout is frozen.
typedef struct dl_tensor {
    char *data;
    int32_t device_type, device_id, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    const int64_t *shape, *strides;
    uint64_t byte_offset;
} dl_tensor;

// The capsule is not consumed, so it keeps the tensor, and lets it go when it goes itself.
static array array_in(PyObject *capsule) {
    const dl_tensor *t = PyCapsule_GetPointer(capsule, "dltensor");
    return t ? contiguous_array(t->data ? t->data + t->byte_offset : nullptr, t->ndim, t->shape,
                                t->bits / 8, true)
             : (array){};
}

array borrow(call *c, PyObject *object, bool writable) {
    array a = {};
    if (object == Py_None || PyErr_Occurred()) {
        return a;
    }
    if (PyCapsule_CheckExact(object)) {
        return array_in(object);
    }
    borrowed *b = PyMem_Malloc(sizeof *b);
    if (!b) {
        PyErr_NoMemory();
        return a;
    }
    if (PyObject_GetBuffer(object, &b->view,
                           writable ? PyBUF_C_CONTIGUOUS | PyBUF_WRITABLE : PyBUF_STRIDES)) {
        PyMem_Free(b);
        return a;
    }
    b->next = c->borrowed;
    c->borrowed = b;
    a = (array){b->view.buf, {1, 1}, {0, 0}, b->view.itemsize};
    for (int axis = 0; axis < 2 && axis < b->view.ndim; axis++) {
        a.shape[axis] = b->view.shape[axis];
        a.strides[axis] = b->view.strides[axis];
    }
    return a;
}

bool leave_python(call *c) {
    c->thread = PyErr_Occurred() ? nullptr : PyEval_SaveThread();
    return c->thread;
}

// Taking the GIL can mean waiting for another thread, so it is done seldom.
static bool check_signals(void *context, double) {
    const double interval = 0.05;
    call *c = context;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    const double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
    c->checked = c->checked > 0 ? c->checked : now;
    if (now - c->checked < interval) {
        return true;
    }
    PyEval_RestoreThread(c->thread);
    const bool raised = PyErr_Occurred() || PyErr_CheckSignals();
    c->thread = PyEval_SaveThread();
    c->checked = raised ? c->checked : now;
    return !raised;
}

nearcell_progress watch_signals(call *c) { return (nearcell_progress){check_signals, c}; }

bool finish_call(call *c, nearcell_status status) {
    if (c->thread) {
        PyEval_RestoreThread(c->thread);
    }
    while (c->borrowed) {
        borrowed *b = c->borrowed;
        c->borrowed = b->next;
        PyBuffer_Release(&b->view);
        PyMem_Free(b);
    }
    if (status != NEARCELL_OK && !PyErr_Occurred()) {
        PyObject *kind = status == NEARCELL_OUT_OF_MEMORY  ? PyExc_MemoryError
                         : status == NEARCELL_FILE_ERROR   ? PyExc_OSError
                         : status == NEARCELL_DEVICE_ERROR ? PyExc_RuntimeError
                                                           : PyExc_ValueError;
        PyErr_Format(kind, "%s", c->error.message);
    }
    return !PyErr_Occurred();
}
