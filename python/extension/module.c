// nearcell._core
#include "call.h"

#include <string.h>

static PyObject *operate(PyObject *, PyObject *arguments) {
    const char *name = nullptr;
    PyObject *request = nullptr;
    PyObject *outputs = nullptr;
    if (!PyArg_ParseTuple(arguments, "sO!O!", &name, &PyTuple_Type, &request, &PyTuple_Type,
                          &outputs)) {
        return nullptr;
    }
    call c = {};
    const operation op = borrow_operation(&c, request, outputs);
    const nearcell_status status =
        leave_python(&c) ? run_operation(name, strlen(name), &op) : NEARCELL_OK;
    return finish_call(&c, status) ? Py_NewRef(Py_None) : nullptr;
}

static PyObject *get_xla_handler(PyObject *, PyObject *arguments) {
    int for_gpu = 0;
    if (!PyArg_ParseTuple(arguments, "|p", &for_gpu)) {
        return nullptr;
    }
    void *handler = xla_handler(for_gpu);
    return handler ? PyCapsule_New(handler, nullptr, nullptr) : Py_NewRef(Py_None);
}

static PyObject *version(PyObject *, PyObject *) {
    return PyUnicode_FromString(nearcell_version());
}

static PyMethodDef methods[] = {{"create_search", create_search, METH_NOARGS, nullptr},
                                {"search_list", search_list, METH_VARARGS, nullptr},
                                {"copy_list", copy_list, METH_VARARGS, nullptr},
                                {"create_index", create_index, METH_O, nullptr},
                                {"measure", measure, METH_VARARGS, nullptr},
                                {"operate", operate, METH_VARARGS, nullptr},
                                {"operate_on_gpu", operate_on_gpu, METH_VARARGS, nullptr},
                                {"release_gpu_memory", release_gpu_memory, METH_NOARGS, nullptr},
                                {"xla_handler", get_xla_handler, METH_VARARGS, nullptr},
                                {"create_solver", create_solver, METH_VARARGS, nullptr},
                                {"advance_solver", advance_solver, METH_VARARGS, nullptr},
                                {"settle_solver", settle_solver, METH_VARARGS, nullptr},
                                {"checkpoint_solver", checkpoint_solver, METH_VARARGS, nullptr},
                                {"read_stl", read_stl, METH_VARARGS, nullptr},
                                {"describe_solver", describe_solver, METH_VARARGS, nullptr},
                                {"read_solver", read_solver, METH_VARARGS, nullptr},
                                {"heat_rates", heat_rates, METH_VARARGS, nullptr},
                                {"version", version, METH_NOARGS, nullptr},
                                {nullptr, nullptr, 0, nullptr}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "nearcell._core",
                                 .m_methods = methods};

PyMODINIT_FUNC PyInit__core() { return PyModuleDef_Init(&definition); }
