// A GPU operation on arrays that came by DLPack.
#include "call.h"
#include "gpu.h"

#include <string.h>

typedef struct asking {
    call call;
    PyObject *allocator; // gives a tuple of outputs for a number of entries
    PyObject *outputs;
} asking;

static bool make_room(gpu_operation *g, int64_t entries) {
    asking *a = g->context;
    PyEval_RestoreThread(a->call.thread);
    a->outputs = PyObject_CallFunction(a->allocator, "L", (long long)entries);
    for (Py_ssize_t k = 0; a->outputs && k < 2 && k < PyTuple_Size(a->outputs); k++) {
        g->op.outputs[1 + k] = borrow(&a->call, PyTuple_GetItem(a->outputs, k), true);
    }
    return leave_python(&a->call);
}

PyObject *operate_on_gpu(PyObject *, PyObject *arguments) {
    const char *name = nullptr;
    PyObject *request = nullptr;
    PyObject *outputs = nullptr;
    PyObject *stream = nullptr;
    int device = 0;
    asking a = {};
    if (!PyArg_ParseTuple(arguments, "sO!O!iO!O", &name, &PyTuple_Type, &request, &PyTuple_Type,
                          &outputs, &device, &PyLong_Type, &stream, &a.allocator)) {
        return nullptr;
    }
    gpu_operation g = {.device = device,
                       .stream = PyLong_AsVoidPtr(stream),
                       .make_room = a.allocator == Py_None ? nullptr : make_room,
                       .context = &a};
    g.op = borrow_operation(&a.call, request, outputs);
    const nearcell_status status =
        leave_python(&a.call) ? run_gpu_operation(name, strlen(name), &g) : NEARCELL_OK;
    const bool done = finish_call(&a.call, status);
    Py_XDECREF(a.outputs);
    return done ? Py_NewRef(Py_None) : nullptr;
}

PyObject *release_gpu_memory(PyObject *, PyObject *) {
    call c = {};
    leave_python(&c);
    destroy_idle_gpus();
    return finish_call(&c, NEARCELL_OK) ? Py_NewRef(Py_None) : nullptr;
}
