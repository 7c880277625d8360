// One call from Python: the buffers that it borrows, and its time without the GIL.
#ifndef EXTENSION_CALL_H
#define EXTENSION_CALL_H

#include <Python.h>

#include "array.h"

// Starts zeroed. After a failure the rest is skipped, and finish_call raises it.
typedef struct call {
    struct borrowed *borrowed;
    PyThreadState *thread;
    double checked; // for signals, at this time
    nearcell_error error;
} call;

// Takes a buffer, or the DLPack capsule of a contiguous array on a GPU. The array is empty for
// None, and after a failure. It lasts until the call is finished.
array borrow(call *c, PyObject *object, bool writable);

// Lets go of the GIL, unless the call has failed.
bool leave_python(call *c);

// Cancels when a signal's handler raises, as Ctrl-C's does.
nearcell_progress watch_signals(call *c);

// Takes the GIL back, and returns the buffers. False if an exception is set.
bool finish_call(call *c, nearcell_status status);

// A request is a tuple of arrays, one of settings, and perhaps an index. `outputs` may be NULL.
operation borrow_operation(call *c, PyObject *request, PyObject *outputs);

// The module's functions, which _core.pyi describes.
PyObject *create_search(PyObject *module, PyObject *arguments);
PyObject *search_list(PyObject *module, PyObject *arguments);
PyObject *copy_list(PyObject *module, PyObject *arguments);
PyObject *create_index(PyObject *module, PyObject *request);
PyObject *measure(PyObject *module, PyObject *arguments);
PyObject *operate_on_gpu(PyObject *module, PyObject *arguments);
PyObject *release_gpu_memory(PyObject *module, PyObject *arguments);
PyObject *create_solver(PyObject *module, PyObject *arguments);
PyObject *advance_solver(PyObject *module, PyObject *arguments);
PyObject *settle_solver(PyObject *module, PyObject *arguments);
PyObject *checkpoint_solver(PyObject *module, PyObject *arguments);
PyObject *read_stl(PyObject *module, PyObject *arguments);
PyObject *describe_solver(PyObject *module, PyObject *arguments);
PyObject *read_solver(PyObject *module, PyObject *arguments);
PyObject *heat_rates(PyObject *module, PyObject *arguments);

#endif
