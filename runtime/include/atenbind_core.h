/* The hand-written core of the C API: errors, values, tensors, autograd, generators and threads.
 *
 * A function that can fail returns NULL on success, or an error that the caller frees. Results go through leading
 * pointers; a NULL result pointer discards that result, and on error nothing is written. Handles passed in are
 * borrowed, handles passed out are the caller's, and every free function accepts NULL. */
#ifndef ATENBIND_CORE_H
#define ATENBIND_CORE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Bindings compare this with ab_abi_version(). Additions do not change it. */
#define AB_ABI_VERSION 1

/* None, for an optional enum, device or list length. */
#define AB_NONE (-1)

typedef struct ab_error ab_error;
typedef struct ab_tensor_s* ab_tensor;
typedef struct ab_generator_s* ab_generator;
typedef struct ab_storage_s* ab_storage;
typedef struct ab_stream_s* ab_stream;
typedef struct ab_thread_state_s* ab_thread_state;

typedef int32_t ab_error_kind;
enum {
  AB_ERROR_RUNTIME = 1,
  AB_ERROR_VALUE = 2,
  AB_ERROR_TYPE = 3,
  AB_ERROR_INDEX = 4,
  AB_ERROR_NOT_IMPLEMENTED = 5,
  AB_ERROR_OUT_OF_MEMORY = 6,
  AB_ERROR_UNAVAILABLE = 7,
  AB_ERROR_RACE = 8,
  AB_ERROR_CAPTURE = 9,
  AB_ERROR_LINALG = 10
};

typedef int32_t ab_dtype;
enum {
  AB_UINT8 = 0,
  AB_INT8 = 1,
  AB_INT16 = 2,
  AB_INT32 = 3,
  AB_INT64 = 4,
  AB_FLOAT16 = 5,
  AB_FLOAT32 = 6,
  AB_FLOAT64 = 7,
  AB_COMPLEX32 = 8,
  AB_COMPLEX64 = 9,
  AB_COMPLEX128 = 10,
  AB_BOOL = 11,
  AB_QINT8 = 12,
  AB_QUINT8 = 13,
  AB_QINT32 = 14,
  AB_BFLOAT16 = 15,
  AB_QUINT4X2 = 16,
  AB_QUINT2X4 = 17,
  AB_BITS1X8 = 18,
  AB_BITS2X4 = 19,
  AB_BITS4X2 = 20,
  AB_BITS8 = 21,
  AB_BITS16 = 22,
  AB_FLOAT8_E5M2 = 23,
  AB_FLOAT8_E4M3FN = 24,
  AB_FLOAT8_E5M2FNUZ = 25,
  AB_FLOAT8_E4M3FNUZ = 26,
  AB_UINT16 = 27,
  AB_UINT32 = 28,
  AB_UINT64 = 29,
  AB_UINT1 = 30,
  AB_UINT2 = 31,
  AB_UINT3 = 32,
  AB_UINT4 = 33,
  AB_UINT5 = 34,
  AB_UINT6 = 35,
  AB_UINT7 = 36,
  AB_INT1 = 37,
  AB_INT2 = 38,
  AB_INT3 = 39,
  AB_INT4 = 40,
  AB_INT5 = 41,
  AB_INT6 = 42,
  AB_INT7 = 43,
  AB_FLOAT8_E8M0FNU = 44,
  AB_FLOAT4_E2M1FN_X2 = 45
};

typedef int32_t ab_layout;
enum {
  AB_STRIDED = 0,
  AB_SPARSE_COO = 1,
  AB_SPARSE_CSR = 2,
  AB_MKLDNN = 3,
  AB_SPARSE_CSC = 4,
  AB_SPARSE_BSR = 5,
  AB_SPARSE_BSC = 6,
  AB_JAGGED = 7
};

typedef int32_t ab_memory_format;
enum { AB_CONTIGUOUS_FORMAT = 0, AB_PRESERVE_FORMAT = 1, AB_CHANNELS_LAST = 2, AB_CHANNELS_LAST_3D = 3 };

typedef int32_t ab_qscheme;
enum {
  AB_PER_TENSOR_AFFINE = 0,
  AB_PER_CHANNEL_AFFINE = 1,
  AB_PER_TENSOR_SYMMETRIC = 2,
  AB_PER_CHANNEL_SYMMETRIC = 3,
  AB_PER_CHANNEL_AFFINE_FLOAT_QPARAMS = 4
};

/* One of these constants means the current device of its type. Add 1 + N for device N: npu:1 is AB_NPU + 2. */
typedef int32_t ab_device;
enum { AB_CPU = 0, AB_NPU = 256, AB_CUDA = 512, AB_META = 768, AB_MPS = 1024, AB_XPU = 1280 };

typedef int32_t ab_scalar_kind;
enum { AB_SCALAR_BOOL = 1, AB_SCALAR_INT = 2, AB_SCALAR_UINT = 3, AB_SCALAR_FLOAT = 4, AB_SCALAR_COMPLEX = 5 };

/* A number. BOOL, INT and UINT (as its bit pattern) use `integer`, FLOAT uses `real`, COMPLEX `real` and `imag`. */
typedef struct ab_scalar {
  ab_scalar_kind kind;
  int64_t integer;
  double real;
  double imag;
} ab_scalar;

#ifndef __cplusplus
/* Pointers to scalars that live until the end of the enclosing block: ab_aten_mul_scalar(&y, x, AB_FLOAT_ARG(0.5)). */
#define AB_BOOL_ARG(value) (&(const ab_scalar){AB_SCALAR_BOOL, (value) != 0, 0, 0})
#define AB_INT_ARG(value) (&(const ab_scalar){AB_SCALAR_INT, (value), 0, 0})
#define AB_FLOAT_ARG(value) (&(const ab_scalar){AB_SCALAR_FLOAT, 0, (value), 0})
#endif

/* ---- The library ---- */

int ab_abi_version(void);
/* atenbind's release, and the PyTorch release that the library was compiled against. Static text. */
const char* ab_version(void);
const char* ab_torch_version(void);
/* How many tensor, generator, storage, stream, event and graph handles are out and not yet freed. */
int64_t ab_live_handles(void);
/* Loads a shared object for good: one that registers operators with TORCH_LIBRARY, or a library of further stubs from
 * `atenbind build DIR`, which then shares this library's device and handle count. */
ab_error* ab_load_library(const char* path);
/* Frees a list or string that a call returned. Handles in a list are freed one by one, before or after. */
void ab_list_free(void* list);

/* ---- Errors. The texts live as long as the error. ---- */

/* The operator's name, a colon and the cause, in UTF-8. */
const char* ab_error_message(const ab_error* error);
/* Such as "aten::add.Tensor", or the name of the runtime function. */
const char* ab_error_operator(const ab_error* error);
ab_error_kind ab_error_get_kind(const ab_error* error);
void ab_error_free(ab_error* error);

/* ---- Devices ---- */

/* "cpu", "npu", "npu:1", "cuda:0". */
ab_error* ab_device_parse(ab_device* result, const char* name);
ab_error* ab_device_to_string(char** result, ab_device device);

/* ---- Tensors ---- */

ab_error* ab_dtype_size(int64_t* result, ab_dtype dtype);
/* Copies row-major data; nbytes must be exactly what shape and dtype need. */
ab_error* ab_tensor_from_data(ab_tensor* result, const void* data, size_t nbytes, const int64_t* shape, int ndim,
                              ab_dtype dtype, ab_device device);
/* A number to pass where an operator takes a Tensor. It suits any device and does not widen the result's dtype. */
ab_error* ab_tensor_from_number(ab_tensor* result, const ab_scalar* value);
/* Copies the values out in row-major order; nbytes must equal ab_tensor_nbytes. */
ab_error* ab_tensor_copy_data(ab_tensor self, void* destination, size_t nbytes);
/* Another handle to the same tensor, to be freed by itself. */
ab_error* ab_tensor_retain(ab_tensor* result, ab_tensor self);
/* A handle from a c10::TensorImpl pointer, such as Python torch's Tensor._cdata. The handle is that pointer. */
ab_error* ab_tensor_from_impl(ab_tensor* result, void* impl);
void ab_tensor_free(ab_tensor self);

ab_error* ab_tensor_ndim(int* result, ab_tensor self);
/* ndim is the room in destination and must equal ab_tensor_ndim. Strides count elements. */
ab_error* ab_tensor_shape(ab_tensor self, int64_t* destination, int ndim);
ab_error* ab_tensor_strides(ab_tensor self, int64_t* destination, int ndim);
ab_error* ab_tensor_dtype(ab_dtype* result, ab_tensor self);
ab_error* ab_tensor_device(ab_device* result, ab_tensor self);
ab_error* ab_tensor_layout(ab_layout* result, ab_tensor self);
/* Elements times element size. */
ab_error* ab_tensor_nbytes(size_t* result, ab_tensor self);
/* The memory that the tensor keeps alive, for garbage collectors. Never fails; 0 for NULL. */
size_t ab_tensor_held_bytes(ab_tensor self);
/* The address of the first element, on the tensor's device. */
ab_error* ab_tensor_data_ptr(void** result, ab_tensor self);
ab_error* ab_tensor_storage(ab_storage* result, ab_tensor self);
ab_error* ab_storage_nbytes(size_t* result, ab_storage self);
void ab_storage_free(ab_storage self);
void ab_stream_free(ab_stream self);

/* DLPack, with no copy. `managed` is a DLManagedTensorVersioned, or a DLManagedTensor where versioned is 0. The
 * consumer of an export calls its deleter; a successful import takes that duty over. */
ab_error* ab_tensor_to_dlpack(void** result, ab_tensor self, int versioned);
ab_error* ab_tensor_from_dlpack(ab_tensor* result, void* managed, int versioned);

/* ---- Autograd. Backward passes run on the calling thread. ---- */

ab_error* ab_tensor_requires_grad(int* result, ab_tensor self);
ab_error* ab_tensor_set_requires_grad(ab_tensor self, int requires_grad);
/* Adds to the gradients of the leaves. gradient may be NULL for a tensor of one element. */
ab_error* ab_tensor_backward(ab_tensor self, ab_tensor gradient, int retain_graph, int create_graph);
/* NULL where there is no gradient. */
ab_error* ab_tensor_grad(ab_tensor* result, ab_tensor self);
/* NULL clears it. */
ab_error* ab_tensor_set_grad(ab_tensor self, ab_tensor gradient);
/* The gradient of outputs for each input, leaving the stored gradients alone. gradients_len may be AB_NONE, and
 * gradients may hold NULL. With allow_unused, an input that was not used gets NULL. */
ab_error* ab_autograd_grad(ab_tensor** result, int* result_len, const ab_tensor* outputs, int outputs_len,
                           const ab_tensor* inputs, int inputs_len, const ab_tensor* gradients, int gradients_len,
                           int retain_graph, int create_graph, int allow_unused);

/* Both modes belong to the calling thread. Entering inference mode turns grad mode off, and leaving turns it on. */
int ab_grad_enabled(void);
void ab_set_grad_enabled(int enabled);
int ab_inference_enabled(void);
void ab_set_inference_enabled(int enabled);

/* ---- Random numbers ---- */

/* Seeds the default generators of the CPU and of every npu. */
ab_error* ab_manual_seed(uint64_t seed);
ab_error* ab_generator_new(ab_generator* result, ab_device device, uint64_t seed);
/* The generator that operators use when given none. */
ab_error* ab_generator_default(ab_generator* result, ab_device device);
ab_error* ab_generator_device(ab_device* result, ab_generator self);
ab_error* ab_generator_manual_seed(ab_generator self, uint64_t seed);
ab_error* ab_generator_initial_seed(uint64_t* result, ab_generator self);
/* The state is a uint8 tensor on the CPU. */
ab_error* ab_generator_get_state(ab_tensor* result, ab_generator self);
ab_error* ab_generator_set_state(ab_generator self, ab_tensor state);
/* The position in the seed's sequence. CPU generators have none. */
ab_error* ab_generator_get_offset(uint64_t* result, ab_generator self);
ab_error* ab_generator_set_offset(ab_generator self, uint64_t offset);
void ab_generator_free(ab_generator self);

/* ---- Threads ---- */

/* Threads within one operator, and the pool that runs operators side by side (which can be set only once). */
ab_error* ab_get_num_threads(int* result);
ab_error* ab_set_num_threads(int count);
ab_error* ab_get_num_interop_threads(int* result);
ab_error* ab_set_num_interop_threads(int count);

/* Grad mode, inference mode, autocast, and the current npu and streams, for runtimes that move a task to another
 * thread: save before the move, restore after it. A state can be restored any number of times. */
ab_error* ab_thread_state_save(ab_thread_state* result);
ab_error* ab_thread_state_restore(ab_thread_state state);
void ab_thread_state_free(ab_thread_state state);

#ifdef __cplusplus
}
#endif

#endif
