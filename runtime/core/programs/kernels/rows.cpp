// Kernels that work along the last dimension: norms and the rotary embedding.
#include <ATen/ExpandUtils.h>

#include "core/handles/error.h"
#include "core/programs/kernels/layers.h"

namespace ab::programs::kernels {
namespace {

// The operand, with dense rows of that length.
at::Tensor rows_of_length(const Call& call, size_t place, int64_t length) {
  at::Tensor tensor = call.floats(place);
  if (tensor.dim() == 0 || tensor.size(-1) != length) {
    fail(AB_ERROR_VALUE, "a tensor has the shape ", tensor.sizes(), ", but its last size must be ", length);
  }
  return with_dense_rows(std::move(tensor));
}

class Normalization final : public Kernel {
 public:
  Normalization(int64_t length, bool is_centred, float epsilon)
      : length_(length), is_centred_(is_centred), epsilon_(epsilon) {}

  at::Tensor run(const Call& call) const override {
    const at::Tensor input = rows_of_length(call, 0, length_), weight = row(call, 1), bias = row(call, 2);
    at::Tensor result = call.empty(input.sizes());
    float* const out = result.mutable_data_ptr<float>();
    const auto data = [](const at::Tensor& t) { return t.defined() ? t.const_data_ptr<float>() : nullptr; };
    in_parallel(input.numel() / length_, length_ * 4, [&](int64_t begin, int64_t end) {
      RowCursor cursor(input, input.sizes(), begin);
      for (int64_t i = begin; i < end; ++i) {
        simd::routines().normalize(cursor.next(), out + i * length_, length_, is_centred_, epsilon_, data(weight),
                                   data(bias));
      }
    });
    return result;
  }

 private:
  at::Tensor row(const Call& call, size_t place) const {
    if (!call.has(place)) return {};
    at::Tensor given = rows_of_length(call, place, length_);
    if (given.dim() != 1) fail(AB_ERROR_VALUE, "a norm's weight or bias has the shape ", given.sizes());
    return given;
  }

  const int64_t length_;
  const bool is_centred_;
  const float epsilon_;
};

class RotaryEmbedding final : public Kernel {
 public:
  at::Tensor run(const Call& call) const override {
    const at::Tensor input = with_dense_rows(call.floats(0));
    const int64_t length = input.size(-1);
    if (length == 0 || length % 2) fail(AB_ERROR_VALUE, "the shape ", input.sizes(), " has no two halves to rotate");
    const at::Tensor cos = rows_of_length(call, 1, length), sin = rows_of_length(call, 2, length);
    const at::DimVector sizes =
        at::infer_size_dimvector(input.sizes(), at::infer_size_dimvector(cos.sizes(), sin.sizes()));
    at::Tensor result = call.empty(sizes);
    float* const out = result.mutable_data_ptr<float>();
    in_parallel(result.numel() / length, length * 4, [&](int64_t begin, int64_t end) {
      RowCursor inputs(input, sizes, begin), cosines(cos, sizes, begin), sines(sin, sizes, begin);
      for (int64_t i = begin; i < end; ++i) {
        simd::routines().rotate(inputs.next(), cosines.next(), sines.next(), out + i * length, length / 2);
      }
    });
    return result;
  }
};

}  // namespace

std::shared_ptr<Kernel> normalization(int64_t length, bool is_centred, double epsilon) {
  return std::make_shared<Normalization>(length, is_centred, epsilon);
}

std::shared_ptr<Kernel> rotary_embedding() { return std::make_shared<RotaryEmbedding>(); }

}  // namespace ab::programs::kernels
