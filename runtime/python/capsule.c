/* The capsules that DLPack exchanges tensors in, which cffi cannot make. Addresses travel as integers. */
#include <Python.h>

#include <atenbind_core.h>

/* Indexed by `versioned`. A consumer renames the capsule to show that it now owns the tensor. */
static const char* const fresh[] = {"dltensor", "dltensor_versioned"};
static const char* const used[] = {"used_dltensor", "used_dltensor_versioned"};

static void free_unless_consumed(PyObject* capsule) {
  for (int versioned = 0; versioned < 2; ++versioned) {
    if (PyCapsule_IsValid(capsule, fresh[versioned])) {
      /* Importing and discarding the result runs the deleter. */
      ab_error_free(ab_tensor_from_dlpack(NULL, PyCapsule_GetPointer(capsule, fresh[versioned]), versioned));
    }
  }
}

static PyObject* pack(PyObject* module, PyObject* arguments) {
  unsigned long long managed;
  int versioned;
  if (!PyArg_ParseTuple(arguments, "Kp", &managed, &versioned)) return NULL;
  return PyCapsule_New((void*)managed, fresh[versioned], free_unless_consumed);
}

static PyObject* consume(PyObject* module, PyObject* capsule) {
  for (int versioned = 0; versioned < 2; ++versioned) {
    if (!PyCapsule_IsValid(capsule, fresh[versioned])) continue;
    ab_tensor tensor = NULL;
    ab_error* error = ab_tensor_from_dlpack(&tensor, PyCapsule_GetPointer(capsule, fresh[versioned]), versioned);
    if (!error) PyCapsule_SetName(capsule, used[versioned]);
    return PyLong_FromVoidPtr(error ? (char*)error + 1 : (char*)tensor);
  }
  Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"pack", pack, METH_VARARGS, "A DLPack capsule that owns this managed tensor."},
    {"consume", consume, METH_O, "A word for adopt(), or None if this is no unused DLPack capsule."},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_atenbind_capsule", NULL, -1, functions};

PyMODINIT_FUNC PyInit__atenbind_capsule(void) { return PyModule_Create(&definition); }
