// STL files and checkpoints. They need the file library, which a build may lack.
#include "heat.h"

#ifdef NEARCELL_WITH_IO
#include "nearcell/io.h"

PyObject *read_stl(PyObject *, PyObject *arguments) {
    const char *path = nullptr;
    double scale = 0;
    if (!PyArg_ParseTuple(arguments, "yd", &path, &scale)) {
        return nullptr;
    }
    call c = {};
    nearcell_mesh mesh = {};
    const nearcell_status status =
        leave_python(&c) ? nearcell_read_stl(path, scale, &mesh, &c.error) : NEARCELL_OK;
    const Py_ssize_t size = mesh.count * (Py_ssize_t)sizeof(double[9]);
    PyObject *corners = finish_call(&c, status)
                            ? PyByteArray_FromStringAndSize((const char *)mesh.corners, size)
                            : nullptr;
    nearcell_mesh_free(&mesh);
    return corners;
}

PyObject *checkpoint_solver(PyObject *, PyObject *arguments) {
    solver *s = nullptr;
    const char *path = nullptr;
    int load = 0;
    if (!PyArg_ParseTuple(arguments, "O&yp", to_solver, &s, &path, &load)) {
        return nullptr;
    }
    call c = {};
    const nearcell_status status = !leave_python(&c) ? NEARCELL_OK
                                   : load            ? nearcell_heat_load(s->heat, path, &c.error)
                                                     : nearcell_heat_save(s->heat, path, &c.error);
    return finish_call(&c, status) ? Py_NewRef(Py_None) : nullptr;
}
#else
static PyObject *refuse(const char *need) {
    return PyErr_Format(PyExc_RuntimeError,
                        "%s need the file library, and nearcell was built without it; install a "
                        "C++ compiler and the development files of libyaml, muParser, libpng and "
                        "zlib, and then nearcell again",
                        need);
}

PyObject *read_stl(PyObject *, PyObject *) { return refuse("STL files"); }

PyObject *checkpoint_solver(PyObject *, PyObject *) { return refuse("checkpoints"); }
#endif
