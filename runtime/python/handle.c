/* Who frees a tensor's handle. A class with __del__ would do the same, at a fifth of a small operator's time. */
#include <Python.h>

#include <atenbind_core.h>

typedef struct {
  PyObject_HEAD ab_tensor tensor;
} Handle;

static PyTypeObject* tensor_class;
static PyObject* handle_slot;
static PyObject* raise_error;

static void handle_free(PyObject* self) {
  ab_tensor_free(((Handle*)self)->tensor);
  PyObject_Free(self);
}

/* cffi and struct read a handle as its address. */
static PyObject* handle_address(PyObject* self) { return PyLong_FromVoidPtr(((Handle*)self)->tensor); }

static PyNumberMethods handle_as_number = {.nb_int = handle_address, .nb_index = handle_address};

static PyTypeObject handle_class = {
    .ob_base = {.ob_base = {.ob_refcnt = 1}},
    .tp_name = "atenbind._Handle",
    .tp_basicsize = sizeof(Handle),
    .tp_dealloc = handle_free,
    .tp_as_number = &handle_as_number,
    .tp_flags = Py_TPFLAGS_DEFAULT,
};

/* The glue returns one word: a handle, 0 for no tensor, or an error's address plus one. */
static PyObject* adopt(PyObject* module, PyObject* word) {
  const uintptr_t address = (uintptr_t)PyLong_AsVoidPtr(word);
  if (address == 0) return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
  if (address & 1) return PyObject_CallFunction(raise_error, "K", (unsigned long long)address - 1);
  Handle* handle = PyObject_New(Handle, &handle_class);
  if (!handle) {
    ab_tensor_free((ab_tensor)address);
    return NULL;
  }
  handle->tensor = (ab_tensor)address;
  PyObject* tensor = tensor_class->tp_alloc(tensor_class, 0);
  if (tensor && Py_TYPE(handle_slot)->tp_descr_set(handle_slot, tensor, (PyObject*)handle) < 0) Py_CLEAR(tensor);
  Py_DECREF(handle);
  return tensor;
}

static PyObject* bind(PyObject* module, PyObject* arguments) {
  if (!PyArg_ParseTuple(arguments, "O!O!O", &PyType_Type, &tensor_class, &PyMemberDescr_Type, &handle_slot,
                        &raise_error)) {
    return NULL;
  }
  Py_INCREF(arguments); /* Keeps all three for good. */
  Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"adopt", adopt, METH_O, "The Tensor that owns this handle, None for 0; raises an error word."},
    {"bind", bind, METH_VARARGS, "Takes the Tensor class, its handle slot and the function that raises errors."},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_atenbind_handle", NULL, -1, functions};

PyMODINIT_FUNC PyInit__atenbind_handle(void) {
  return PyType_Ready(&handle_class) < 0 ? NULL : PyModule_Create(&definition);
}
