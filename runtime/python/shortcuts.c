/* The commonest case of the commonest functions in arguments.py, which they replace once the library is loaded.
 * Everything else, and every error, goes on to the Python function, which each has as its `self`. */
#include <Python.h>
#include <structmember.h>

#include <atenbind_core.h>

static PyTypeObject* tensor_class;
static Py_ssize_t slot_offset;

/* Returns the converted value, or NULL to leave it to Python. */
typedef PyObject* Shortcut(PyObject* value);

static PyObject* handle_of(PyObject* value) {
  return Py_TYPE(value) == tensor_class ? Py_XNewRef(*(PyObject**)((char*)value + slot_offset)) : NULL;
}

static int read_integer(PyObject* value, int64_t* result) {
  int overflow = 0;
  if (!PyLong_CheckExact(value)) return 0;
  *result = PyLong_AsLongLongAndOverflow(value, &overflow);
  return !overflow;
}

static int read_handle(PyObject* value, int64_t* result) {
  PyObject* handle = handle_of(value);
  const int found = handle && read_integer(handle, result);
  Py_XDECREF(handle);
  return found;
}

/* A length, and room for that many items. */
static PyObject* packed(int64_t length, size_t item_size, void* items) {
  PyObject* bytes = PyBytes_FromStringAndSize(NULL, sizeof length + length * item_size);
  if (!bytes) return NULL;
  memcpy(PyBytes_AS_STRING(bytes), &length, sizeof length);
  if (items) memcpy(PyBytes_AS_STRING(bytes) + sizeof length, items, length * item_size);
  return bytes;
}

static PyObject* packed_list(PyObject* values, int (*read)(PyObject*, int64_t*)) {
  if (!PyList_CheckExact(values) && !PyTuple_CheckExact(values)) return NULL;
  const Py_ssize_t length = PySequence_Fast_GET_SIZE(values);
  PyObject* bytes = packed(length, sizeof(int64_t), NULL);
  for (Py_ssize_t i = 0; bytes && i < length; ++i) {
    if (!read(PySequence_Fast_GET_ITEM(values, i), (int64_t*)PyBytes_AS_STRING(bytes) + 1 + i)) Py_CLEAR(bytes);
  }
  return bytes;
}

static PyObject* integer_of(PyObject* value) {
  int64_t number;
  return read_integer(value, &number) ? Py_NewRef(value) : NULL;
}

static PyObject* packed_integer(PyObject* value) {
  int64_t number;
  return read_integer(value, &number) ? packed(1, sizeof number, &number) : NULL;
}

static PyObject* real_of(PyObject* value) { return PyFloat_CheckExact(value) ? Py_NewRef(value) : NULL; }
static PyObject* boolean_of(PyObject* value) { return PyBool_Check(value) ? Py_NewRef(value) : NULL; }
static PyObject* integers_of(PyObject* value) { return packed_list(value, read_integer); }
static PyObject* handles_of(PyObject* value) { return packed_list(value, read_handle); }
static PyObject* sized_of(PyObject* value) { return PyLong_Check(value) ? packed_integer(value) : integers_of(value); }
static PyObject* nothing(PyObject* value) { return NULL; }

static PyObject* string_of(PyObject* value) {
  if (!PyUnicode_CheckExact(value) || !PyUnicode_IS_COMPACT_ASCII(value)) return NULL;
  const size_t size = PyUnicode_GET_LENGTH(value);
  return strlen(PyUnicode_DATA(value)) == size ? packed(1, size, PyUnicode_DATA(value)) : NULL;
}

static PyObject* scalar_of(PyObject* value) {
  ab_scalar scalar = {AB_SCALAR_INT, 0, 0, 0};
  if (PyFloat_CheckExact(value)) {
    scalar.kind = AB_SCALAR_FLOAT;
    scalar.real = PyFloat_AS_DOUBLE(value);
  } else if (!read_integer(value, &scalar.integer)) {
    return NULL;
  } else if (scalar.integer == 1) {
    static PyObject* one; /* The default of every alpha and beta. */
    return Py_XNewRef(one ? one : (one = packed(1, sizeof scalar, &scalar)));
  }
  return packed(1, sizeof scalar, &scalar);
}

/* `self` is the Python function and what it gives for None, or None where it refuses that. */
static inline PyObject* convert(PyObject* self, PyObject* const* arguments, Py_ssize_t count, Shortcut* shortcut) {
  if (count == 2) {
    PyObject* for_none = PyTuple_GET_ITEM(self, 1);
    if (arguments[0] == Py_None && for_none != Py_None) return Py_NewRef(for_none);
    PyObject* converted = shortcut(arguments[0]);
    if (converted || PyErr_Occurred()) return converted;
  }
  return PyObject_Vectorcall(PyTuple_GET_ITEM(self, 0), arguments, count, NULL);
}

#define SHORTCUTS(X) \
  X(handle_of)       \
  X(integer_of)      \
  X(packed_integer)  \
  X(real_of) X(boolean_of) X(integers_of) X(handles_of) X(sized_of) X(string_of) X(scalar_of) X(nothing)

#define DEFINE(name)                                                                          \
  static PyObject* try_##name(PyObject* self, PyObject* const* arguments, Py_ssize_t count) { \
    return convert(self, arguments, count, name);                                             \
  }
SHORTCUTS(DEFINE)

#define DESCRIBE(name) {#name, (PyCFunction)(void (*)(void))try_##name, METH_FASTCALL, NULL},
static PyMethodDef shortcuts[] = {SHORTCUTS(DESCRIBE){NULL, NULL, 0, NULL}};

static PyObject* ahead_of(PyObject* module, PyObject* arguments) {
  PyObject *function, *for_none;
  const char* name;
  if (!PyArg_ParseTuple(arguments, "OOs", &function, &for_none, &name)) return NULL;
  for (PyMethodDef* shortcut = shortcuts; shortcut->ml_name; ++shortcut) {
    if (strcmp(shortcut->ml_name, name) == 0) return PyCFunction_New(shortcut, arguments);
  }
  return PyErr_Format(PyExc_KeyError, "no shortcut is called %s", name);
}

static PyObject* bind(PyObject* module, PyObject* arguments) {
  PyMemberDescrObject* slot;
  if (!PyArg_ParseTuple(arguments, "O!O!", &PyType_Type, &tensor_class, &PyMemberDescr_Type, &slot)) return NULL;
  Py_INCREF(tensor_class);
  slot_offset = slot->d_member->offset;
  Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"ahead_of", ahead_of, METH_VARARGS, "ahead_of(function, for_none, shortcut): tries the shortcut first."},
    {"bind", bind, METH_VARARGS, "Takes the Tensor class and its handle slot."},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_atenbind_shortcuts", NULL, -1, functions};

PyMODINIT_FUNC PyInit__atenbind_shortcuts(void) { return PyModule_Create(&definition); }
