// nearcell._core
#include "call.h"

#include <string.h>

static PyObject *operate(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *name = NULL;
    PyObject *request = NULL;
    PyObject *outputs = NULL;
    if (!PyArg_ParseTuple(arguments, "sO!O!", &name, &PyTuple_Type, &request, &PyTuple_Type,
                          &outputs)) {
        return NULL;
    }
    call c = {0};
    const operation op = borrow_operation(&c, request, outputs);
    const nearcell_status status =
        leave_python(&c) ? run_operation(name, strlen(name), &op) : NEARCELL_OK;
    return finish_call(&c, status) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *get_xla_handler(PyObject *module, PyObject *arguments) {
    (void)module;
    int for_gpu = 0;
    if (!PyArg_ParseTuple(arguments, "|p", &for_gpu)) {
        return NULL;
    }
    void *handler = xla_handler(for_gpu);
    return handler ? PyCapsule_New(handler, NULL, NULL) : Py_NewRef(Py_None);
}

static PyObject *version(PyObject *module, PyObject *arguments) {
    (void)module, (void)arguments;
    return PyUnicode_FromString(nearcell_version());
}

static PyMethodDef methods[] = {{"create_search", create_search, METH_NOARGS, NULL},
                                {"search_list", search_list, METH_VARARGS, NULL},
                                {"copy_list", copy_list, METH_VARARGS, NULL},
                                {"create_index", create_index, METH_O, NULL},
                                {"measure", measure, METH_VARARGS, NULL},
                                {"operate", operate, METH_VARARGS, NULL},
                                {"operate_on_gpu", operate_on_gpu, METH_VARARGS, NULL},
                                {"release_gpu_memory", release_gpu_memory, METH_NOARGS, NULL},
                                {"xla_handler", get_xla_handler, METH_VARARGS, NULL},
                                {"create_solver", create_solver, METH_VARARGS, NULL},
                                {"advance_solver", advance_solver, METH_VARARGS, NULL},
                                {"settle_solver", settle_solver, METH_VARARGS, NULL},
                                {"checkpoint_solver", checkpoint_solver, METH_VARARGS, NULL},
                                {"read_stl", read_stl, METH_VARARGS, NULL},
                                {"describe_solver", describe_solver, METH_VARARGS, NULL},
                                {"read_solver", read_solver, METH_VARARGS, NULL},
                                {"heat_rates", heat_rates, METH_VARARGS, NULL},
                                {"version", version, METH_NOARGS, NULL},
                                {NULL, NULL, 0, NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "nearcell._core",
                                 .m_methods = methods};

PyMODINIT_FUNC PyInit__core(void) { return PyModuleDef_Init(&definition); }
