// The baseline: stubs whose handle is a heap-allocated at::Tensor, as in tch-rs. Each returns an error text or null.
#pragma once

#include <ATen/core/Tensor.h>

extern "C" {
char* heap_add(at::Tensor** result, at::Tensor* self, at::Tensor* other);
char* heap_view(at::Tensor** result, at::Tensor* self, const int64_t* size, int size_len);
char* heap_cat(at::Tensor** result, at::Tensor** tensors, int tensors_len, int64_t dim);
char* heap_sum(at::Tensor** result, at::Tensor* self, const int64_t* dim, int dim_len, int keepdim);
char* heap_mul_(at::Tensor** result, at::Tensor* self, at::Tensor* other);
char* heap_topk(at::Tensor** result, at::Tensor* self, int64_t k, int64_t dim, int largest, int sorted);
char* heap_zeros(at::Tensor** result, const int64_t* size, int size_len, int dtype, int device);
void heap_free(at::Tensor* self);
}
