/* The life of a Tensor, and results on their way to Python.
 *
 * Tensor is a Python class, so that importing it builds nothing, with one slot: the handle as an int. `bind` gives it
 * a destructor in C, since __del__ would cost a fifth of a small operator's time. */
#include <Python.h>
#include <structmember.h>

#include <atenbind_core.h>

static PyTypeObject* tensor_class;
static Py_ssize_t slot_offset;
static PyObject* raise_error;

static PyObject** handle_slot(PyObject* tensor) { return (PyObject**)((char*)tensor + slot_offset); }

static void tensor_free(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  PyObject_ClearWeakRefs(self);
  if (*handle_slot(self)) {
    ab_tensor_free(PyLong_AsVoidPtr(*handle_slot(self)));
    Py_DECREF(*handle_slot(self));
  }
  type->tp_free(self);
  Py_DECREF(type);
}

/* A Tensor that owns the handle; `number` is the handle as an int. */
static PyObject* wrap(ab_tensor handle, PyObject* number) {
  PyObject* tensor = number ? tensor_class->tp_alloc(tensor_class, 0) : NULL;
  if (!tensor) {
    ab_tensor_free(handle);
    return NULL;
  }
  /* It is in no cycle, and the collector must not empty its slot. */
  PyObject_GC_UnTrack(tensor);
  *handle_slot(tensor) = Py_NewRef(number);
  return tensor;
}

static PyObject* tensor_or_none(ab_tensor handle) {
  if (!handle) Py_RETURN_NONE;
  PyObject* number = PyLong_FromVoidPtr(handle);
  PyObject* tensor = wrap(handle, number);
  Py_XDECREF(number);
  return tensor;
}

static PyObject* fail(const void* error) { return PyObject_CallFunction(raise_error, "K", (unsigned long long)error); }

/* The glue returns one word: an address, 0 for none, or an error's address plus one. */
static PyObject* adopt(PyObject* module, PyObject* word) {
  char* address = PyLong_AsVoidPtr(word);
  if (!address) return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
  return (uintptr_t)address & 1 ? fail(address - 1) : wrap((ab_tensor)address, word);
}

typedef union {
  ab_tensor tensor;
  ab_tensor* tensors;
  int64_t wide;
  int32_t narrow;
  double real;
} Word;

static PyObject* tensor_list(ab_tensor* items, int length) {
  PyObject* list = PyList_New(length);
  for (int i = 0; list && i < length; ++i) {
    PyObject* item = tensor_or_none(items[i]);
    PyList_SET_ITEM(list, i, item);
    if (!item) Py_CLEAR(list);
  }
  ab_list_free(items);
  return list;
}

static PyObject* read_word(char code, const Word* word) {
  switch (code) {
    case 't':
      return tensor_or_none(word->tensor);
    case 'T':
      return tensor_list(word[0].tensors, word[1].narrow);
    case 'd':
      return PyFloat_FromDouble(word->real);
    case '?':
      return PyBool_FromLong(word->narrow);
    case 'i':
      return PyLong_FromLong(word->narrow);
    default:
      return PyLong_FromLongLong(word->wide);
  }
}

static PyObject* take(PyObject* module, PyObject* const* arguments, Py_ssize_t count) {
  if (count < 2) return PyErr_Format(PyExc_TypeError, "take() needs a word and its codes");
  Py_ssize_t length;
  const char* codes = PyUnicode_AsUTF8AndSize(arguments[1], &length);
  char* block = codes ? PyLong_AsVoidPtr(arguments[0]) : NULL;
  if (!block) return PyErr_Occurred() ? NULL : PyErr_NoMemory();
  if ((uintptr_t)block & 1) return fail(block - 1);
  PyTypeObject* named = count > 2 ? (PyTypeObject*)arguments[2] : NULL;
  PyObject* values = named ? named->tp_alloc(named, length) : PyTuple_New(length);
  const Word* word = (const Word*)block;
  for (Py_ssize_t i = 0; values && i < length; word += codes[i++] == 'T' ? 2 : 1) {
    PyObject* value = read_word(codes[i], word);
    PyTuple_SET_ITEM(values, i, value);
    if (!value) Py_CLEAR(values);
  }
  free(block);
  return values;
}

static PyObject* shape(PyObject* module, PyObject* handle) {
  const ab_tensor tensor = PyLong_AsVoidPtr(handle);
  int ndim = 0;
  ab_error* error = ab_tensor_ndim(&ndim, tensor);
  int64_t* sizes = PyMem_New(int64_t, ndim);
  if (!error && sizes) error = ab_tensor_shape(tensor, sizes, ndim);
  PyObject* values = error ? fail(error) : sizes ? PyTuple_New(ndim) : PyErr_NoMemory();
  for (int i = 0; values && i < ndim; ++i) {
    PyObject* size = PyLong_FromLongLong(sizes[i]);
    PyTuple_SET_ITEM(values, i, size);
    if (!size) Py_CLEAR(values);
  }
  PyMem_Free(sizes);
  return values;
}

static PyObject* bind(PyObject* module, PyObject* arguments) {
  PyMemberDescrObject* slot;
  if (!PyArg_ParseTuple(arguments, "O!O!O", &PyType_Type, &tensor_class, &PyMemberDescr_Type, &slot, &raise_error)) {
    return NULL;
  }
  Py_INCREF(arguments); /* Keeps all three for good. */
  slot_offset = slot->d_member->offset;
  tensor_class->tp_dealloc = tensor_free;
  Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"adopt", adopt, METH_O, "The Tensor that owns this handle, None for 0; raises an error word."},
    {"take", (PyCFunction)(void (*)(void))take, METH_FASTCALL,
     "take(word, codes[, named tuple class]): reads and frees a block of results; raises an error word.\n"
     "t is a tensor, T a list of them, q an int64, i an int32, ? a bool and d a double."},
    {"shape", shape, METH_O, "The shape of the tensor with this handle."},
    {"bind", bind, METH_VARARGS, "Takes the Tensor class, its handle slot and the function that raises errors."},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_atenbind_handle", NULL, -1, functions};

PyMODINIT_FUNC PyInit__atenbind_handle(void) { return PyModule_Create(&definition); }
