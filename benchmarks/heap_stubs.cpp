#include "heap_stubs.h"

#include <ATen/Operators.h>
#include <ATen/core/IListRef.h>

#include <cstring>

using namespace at::_ops;

namespace {

template <class Call>
char* boxed(at::Tensor** result, Call call) {
  try {
    *result = new at::Tensor(call());
    return nullptr;
  } catch (const std::exception& error) {
    return strdup(error.what());
  }
}

}  // namespace

char* heap_add(at::Tensor** result, at::Tensor* self, at::Tensor* other) {
  return boxed(result, [&] { return add_Tensor::call(*self, *other, 1); });
}

char* heap_view(at::Tensor** result, at::Tensor* self, const int64_t* size, int size_len) {
  return boxed(result, [&] { return view::call(*self, c10::fromIntArrayRefSlow(at::IntArrayRef(size, size_len))); });
}

char* heap_cat(at::Tensor** result, at::Tensor** tensors, int tensors_len, int64_t dim) {
  return boxed(result, [&] {
    std::vector<at::Tensor> list;
    list.reserve(tensors_len);
    for (int i = 0; i < tensors_len; ++i) list.push_back(*tensors[i]);
    return cat::call(list, dim);
  });
}

char* heap_sum(at::Tensor** result, at::Tensor* self, const int64_t* dim, int dim_len, int keepdim) {
  return boxed(result, [&] { return sum_dim_IntList::call(*self, at::IntArrayRef(dim, dim_len), keepdim, {}); });
}

char* heap_mul_(at::Tensor** result, at::Tensor* self, at::Tensor* other) {
  return boxed(result, [&] { return mul__Tensor::call(*self, *other); });
}

char* heap_topk(at::Tensor** result, at::Tensor* self, int64_t k, int64_t dim, int largest, int sorted) {
  return boxed(result, [&] {
    auto [values, indices] = topk::call(*self, k, dim, largest, sorted);
    result[1] = new at::Tensor(std::move(indices));
    return std::move(values);
  });
}

char* heap_zeros(at::Tensor** result, const int64_t* size, int size_len, int dtype, int device) {
  return boxed(result, [&] {
    return zeros::call(c10::fromIntArrayRefSlow(at::IntArrayRef(size, size_len)), at::ScalarType(dtype), {},
                       at::Device(at::DeviceType(device)), {});
  });
}

void heap_free(at::Tensor* self) { delete self; }
