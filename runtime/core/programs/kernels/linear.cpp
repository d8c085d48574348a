#include "core/handles/error.h"
#include "core/programs/kernels/layers.h"
#include "core/programs/kernels/matrix.h"

namespace ab::programs::kernels {
namespace {

class Linear final : public PackedLayer {
 public:
  explicit Linear(PackedMatrix matrix) : matrix_(std::move(matrix)) {}

  std::shared_ptr<Layer> copy() const override { return std::make_shared<Linear>(*this); }

  at::Tensor run(const Call& call) const override {
    at::Tensor input = call.floats(0);
    if (input.dim() == 0 || input.size(-1) != matrix_.depth()) {
      fail(AB_ERROR_VALUE, "a linear layer of ", matrix_.depth(), " inputs is given the shape ", input.sizes());
    }
    input = with_dense_rows(std::move(input));
    at::DimVector sizes(input.sizes());
    sizes.back() = matrix_.columns();
    at::Tensor result = call.empty(sizes);
    const at::Tensor addend = residual(call, result);
    const auto locate = [&](int64_t first, std::span<const float*> starts) {
      RowCursor cursor(input, input.sizes(), first);
      for (const float*& start : starts) start = cursor.next();
    };
    const simd::Run whole{0, matrix_.depth()};
    matrix_.multiply({input.numel() / matrix_.depth(),
                      locate,
                      {&whole, 1},
                      result.mutable_data_ptr<float>(),
                      addend.defined() ? addend.const_data_ptr<float>() : nullptr,
                      activation});
    return result;
  }

 private:
  const PackedMatrix matrix_;
};

}  // namespace

Packing linear(const at::Tensor& weight, const at::Tensor& bias) {
  return {PackedMatrix::size(weight.size(0), weight.size(1)),
          [=](at::Tensor memory) { return std::make_shared<Linear>(PackedMatrix(weight, bias, std::move(memory))); }};
}

}  // namespace ab::programs::kernels
