/* Errors of the library as exceptions. */
#include "native.h"

static PyObject *make_exception, *wrong_type_error;

PyObject* raise_error(ab_error* error) {
  /* Python code that torch ran during the call, such as a hook, leaves its own exception on the thread. */
  if (!PyErr_Occurred() && !raise_failure(ab_error_token(error))) {
    PyObject* exception = PyObject_CallFunction(make_exception, "iyy", ab_error_get_kind(error),
                                                ab_error_message(error), ab_error_operator(error));
    if (exception) PyErr_SetObject((PyObject*)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
  }
  ab_error_free(error);
  return NULL;
}

bool is_wrong_type_raised(void) { return PyErr_ExceptionMatches(wrong_type_error); }

static PyObject* raise_error_at(PyObject* Py_UNUSED(module), PyObject* address) {
  ab_error* error = PyLong_AsVoidPtr(address);
  return PyErr_Occurred() ? NULL : raise_error(error);
}

static PyObject* use_errors(PyObject* Py_UNUSED(module), PyObject* arguments) {
  if (!PyArg_ParseTuple(arguments, "OO", &make_exception, &wrong_type_error)) return NULL;
  Py_INCREF(arguments);
  Py_RETURN_NONE;
}

static PyMethodDef error_functions[] = {
    {"raise_error", raise_error_at, METH_O, NULL},
    {"use_errors", use_errors, METH_VARARGS, NULL},
    {0},
};
