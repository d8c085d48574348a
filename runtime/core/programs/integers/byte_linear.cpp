// libtorch has no fast product of float32 and int8: `_weight_int8pack_mm` takes three times as long as float32 alone.
#include <ATen/ATen.h>

#include "core/handles/error.h"
#include "core/programs/integers/kernels.h"

namespace ab::programs::integers {
namespace {

// So many rows of a panel are widened at a time, and stay in the cache while a block of the input goes past.
constexpr int64_t kMostWidenedDepth = 512, kMostRowsInBlock = 240;

// From [outputs, length] to [panels, length, panel's width].
at::Tensor in_panels(const at::Tensor& matrix) {
  const int64_t width = simd::routines().panel_width, count = matrix.size(0), whole = count / width * width;
  const at::Tensor panels =
      kernels::allocate_weights(kernels::round_up(count, width) * matrix.size(1), matrix.scalar_type())
          .view({-1, matrix.size(1), width});
  panels.slice(0, 0, whole / width).copy_(matrix.slice(0, 0, whole).unflatten(0, {whole / width, width}).mT());
  if (whole < count) panels[-1].zero_().slice(1, 0, count - whole).copy_(matrix.slice(0, whole).t());
  return panels;
}

class ByteLinear final : public kernels::PackedLayer {
 public:
  explicit ByteLinear(const QuantizedLayer& layer)
      : columns_(layer.steps.size(0)),
        depth_(layer.steps.size(1)),
        groups_(layer.scales.size(1)),
        steps_(in_panels(layer.steps)),
        zero_points_(in_panels(layer.zero_points)),
        scales_(in_panels(layer.scales)),
        bias_(layer.bias.defined() ? in_panels(layer.bias.unsqueeze(1)) : at::Tensor()) {}

  std::shared_ptr<Layer> copy() const override { return std::make_shared<ByteLinear>(*this); }

  at::Tensor run(const kernels::Call& call) const override {
    at::Tensor input = call.floats(0);
    if (input.dim() == 0 || input.size(-1) != depth_) {
      fail(AB_ERROR_VALUE, "a linear layer of ", depth_, " inputs is given the shape ", input.sizes());
    }
    input = kernels::with_dense_rows(std::move(input));
    at::DimVector sizes(input.sizes());
    sizes.back() = columns_;
    at::Tensor result = call.empty(sizes);
    const at::Tensor addend = residual(call, result);
    const int64_t count = input.numel() / depth_, width = simd::routines().panel_width, panels = steps_.size(0);
    if (count == 0) return result;
    const int64_t blocks = kernels::divide_up(count, kMostRowsInBlock), height = kernels::divide_up(count, blocks);
    const Output whole{result.mutable_data_ptr<float>(), addend.defined() ? addend.const_data_ptr<float>() : nullptr};

    // A task is one panel for one block of rows.
    kernels::in_parallel(blocks * panels, (height + 2) * depth_ * width / 4, [&](int64_t begin, int64_t end) {
      const kernels::Scratch scratch = call.scratch(kMostWidenedDepth * width);
      const float* starts[kMostRowsInBlock];
      for (int64_t task = begin; task < end; ++task) {
        const int64_t row = task / panels * height, panel = task % panels, place = row * columns_ + panel * width;
        const std::span rows(starts, std::min(height, count - row));
        if (task == begin || panel == 0) {
          kernels::RowCursor cursor(input, input.sizes(), row);
          for (const float*& start : rows) start = cursor.next();
        }
        const Output output{whole.out + place, whole.residual ? whole.residual + place : nullptr};
        rows.size() <= simd::kMostByteRows ? multiply_few(rows, panel, output, scratch.data())
                                           : multiply_many(rows, panel, output, scratch.data());
      }
    });
    return result;
  }

 private:
  struct Output {
    float* out;
    const float* residual;
  };

  simd::BytePanel panel_at(int64_t panel) const {
    const int64_t column = panel * simd::routines().panel_width;
    return {steps_.const_data_ptr<int8_t>() + column * depth_, zero_points_.const_data_ptr<int8_t>() + column * groups_,
            scales_.const_data_ptr<float>() + column * groups_, depth_, depth_ / groups_};
  }

  void multiply_few(std::span<const float* const> rows, int64_t panel, Output output, float* sums) const {
    const simd::Routines& simd = simd::routines();
    const int64_t column = panel * simd.panel_width, count = std::min<int64_t>(simd.panel_width, columns_ - column);
    simd.bytes.multiply(panel_at(panel), rows, sums);
    for (size_t r = 0; r < rows.size(); ++r, sums += simd.panel_width) {
      for (const float* addend : {bias_.defined() ? bias_.const_data_ptr<float>() + column : nullptr,
                                  output.residual ? output.residual + r * columns_ : nullptr}) {
        if (addend) simd.combine(simd::Binary::kAdd, {sums, false}, {addend, false}, sums, count);
      }
      simd.map(activation, sums, output.out + r * columns_, count);
    }
  }

  void multiply_many(std::span<const float* const> rows, int64_t panel, Output output, float* widened) const {
    const simd::Routines& simd = simd::routines();
    const int64_t column = panel * simd.panel_width;
    const int64_t length = kernels::divide_up(depth_, kernels::divide_up(depth_, kMostWidenedDepth));
    for (int64_t start = 0; start < depth_; start += length) {
      const simd::Run run{start, std::min(length, depth_ - start)};
      simd.bytes.widen(panel_at(panel), run.offset, run.length, widened);
      const int count = std::min<int64_t>(simd.panel_width, columns_ - column);
      simd::Product product{rows, {&run, 1}, widened, simd.panel_width, count, output.out, columns_};
      product.accumulates = start > 0;
      if (start + length >= depth_) {
        product.bias = bias_.defined() ? bias_.const_data_ptr<float>() + column : nullptr;
        product.residual = output.residual;
        product.activation = activation;
      }
      simd.multiply(product);
    }
  }

  const int64_t columns_, depth_, groups_;
  const at::Tensor steps_, zero_points_, scales_, bias_;
};

}  // namespace

std::shared_ptr<kernels::PackedLayer> byte_linear(const QuantizedLayer& layer) {
  return std::make_shared<ByteLinear>(layer);
}

}  // namespace ab::programs::integers
