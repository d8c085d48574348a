/* The capsules that DLPack exchanges tensors in, which cffi cannot make. */
#include "native.h"

/* Indexed by `versioned`. A consumer renames the capsule to show that it now owns the tensor. */
static const char* const fresh[] = {"dltensor", "dltensor_versioned"};
static const char* const used[] = {"used_dltensor", "used_dltensor_versioned"};

/* The start of DLPack's DLManagedTensorVersioned. */
typedef struct {
  uint32_t major, minor;
  void *context, *deleter;
  uint64_t flags;
} Versioned;

enum { IS_COPIED = 2 };

/* Importing and discarding the result runs the deleter. */
static void delete_export(void* managed, int versioned) {
  ab_error_free(ab_tensor_from_dlpack(NULL, managed, versioned));
}

static void free_unless_consumed(PyObject* capsule) {
  for (int versioned = 0; versioned < 2; ++versioned) {
    if (PyCapsule_IsValid(capsule, fresh[versioned])) {
      delete_export(PyCapsule_GetPointer(capsule, fresh[versioned]), versioned);
    }
  }
}

static PyObject* to_capsule(PyObject* Py_UNUSED(module), PyObject* arguments) {
  PyObject* tensor;
  int versioned, copied;
  void* managed;
  if (!PyArg_ParseTuple(arguments, "O!pp", &TensorType, &tensor, &versioned, &copied)) return NULL;
  ab_error* error = ab_tensor_to_dlpack(&managed, tensor_of(tensor), versioned);
  if (error) return raise_error(error);
  if (versioned && copied) ((Versioned*)managed)->flags |= IS_COPIED;
  PyObject* capsule = PyCapsule_New(managed, fresh[versioned], free_unless_consumed);
  if (!capsule) delete_export(managed, versioned);
  return capsule;
}

static PyObject* from_capsule(PyObject* Py_UNUSED(module), PyObject* capsule) {
  for (int versioned = 0; versioned < 2; ++versioned) {
    if (!PyCapsule_IsValid(capsule, fresh[versioned])) continue;
    ab_tensor tensor;
    ab_error* error = ab_tensor_from_dlpack(&tensor, PyCapsule_GetPointer(capsule, fresh[versioned]), versioned);
    if (error) return raise_error(error);
    PyCapsule_SetName(capsule, used[versioned]);
    return adopt_tensor(tensor);
  }
  Py_RETURN_NONE;
}

static PyMethodDef capsule_functions[] = {
    {"to_capsule", to_capsule, METH_VARARGS, NULL},
    {"from_capsule", from_capsule, METH_O, NULL},
    {0},
};
