// Layers whose input is quantised too, on libtorch's integer products, and the conversions on either side of them.
#include <ATen/ATen.h>
#include <ATen/Version.h>

#include "core/handles/error.h"
#include "core/programs/integers/kernels.h"

namespace ab::programs::integers {
namespace {

const at::Tensor& bytes_at(const kernels::Call& call, size_t place) {
  const at::Tensor& given = call.tensor(place);
  if (!given.is_cpu() || given.layout() != at::kStrided || given.is_nested() ||
      (given.scalar_type() != at::kChar && given.scalar_type() != at::kByte)) {
    fail(AB_ERROR_TYPE, "a tensor is ", given.toString(), ", but was int8 or uint8 on the CPU when exported");
  }
  return given;
}

// The same values in the other dtype of one byte, where the zero point differs by 128.
at::Tensor with_other_sign(const at::Tensor& steps) {
  return steps.view(at::kByte).bitwise_xor(128).view(steps.scalar_type() == at::kChar ? at::kByte : at::kChar);
}

// A scale or a zero point: one for a whole tensor, or one for each of its rows.
class RowNumbers {
 public:
  RowNumbers(const kernels::Call& call, size_t place, int64_t rows) {
    if (!call.has(place)) return;
    const c10::IValue& given = call.value(place);
    if (!given.isTensor() || given.toTensor().numel() == 1) {
      single_ = given.isTensor() ? given.toTensor().item<double>() : given.toScalar().toDouble();
      return;
    }
    each_ = given.toTensor().to(at::kCPU, at::kFloat).contiguous();
    if (each_.numel() != rows)
      fail(AB_ERROR_VALUE, each_.numel(), " scales or zero points do not suit ", rows, " rows");
  }

  bool is_single() const { return !each_.defined(); }
  double operator[](int64_t row) const { return is_single() ? single_ : each_.const_data_ptr<float>()[row]; }

 private:
  double single_ = 0;
  at::Tensor each_;
};

int64_t row_count(const at::Tensor& tensor) {
  return tensor.dim() == 0 ? 1 : c10::multiply_integers(tensor.sizes().slice(0, tensor.dim() - 1));
}

// Calls `convert(input, result, first element, count, scale, zero point)` for stretches that have one scale.
template <class Convert>
at::Tensor convert_elements(const kernels::Call& call, at::Tensor input, c10::ScalarType dtype, Convert convert) {
  const int64_t rows = row_count(input);
  const RowNumbers scales(call, 1, rows), zero_points(call, 2, rows);
  const bool is_single = scales.is_single() && zero_points.is_single();
  if (!is_single || !input.is_non_overlapping_and_dense()) input = input.contiguous();
  const at::Tensor result = call.empty(input.sizes(), input.strides(), dtype);
  if (input.numel() == 0) return result;
  const int64_t length = is_single ? 4096 : input.size(-1), total = input.numel();
  kernels::in_parallel(kernels::divide_up(total, length), 4 * length, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      convert(input, result, row * length, std::min(length, total - row * length), scales[row], zero_points[row]);
    }
  });
  return result;
}

class Quantization final : public kernels::Kernel {
 public:
  Quantization(c10::ScalarType dtype, int64_t least, int64_t most) : dtype_(dtype), least_(least), most_(most) {}

  at::Tensor run(const kernels::Call& call) const override {
    return convert_elements(call, call.floats(0), dtype_,
                            [&](auto& in, auto& out, int64_t first, int64_t count, double scale, double zero_point) {
                              simd::routines().bytes.quantize(in.template const_data_ptr<float>() + first,
                                                              static_cast<int8_t*>(out.data_ptr()) + first, count,
                                                              1 / scale, zero_point, least_, most_);
                            });
  }

 private:
  const c10::ScalarType dtype_;
  const float least_, most_;
};

class Dequantization final : public kernels::Kernel {
 public:
  at::Tensor run(const kernels::Call& call) const override {
    return convert_elements(call, bytes_at(call, 0), at::kFloat,
                            [](auto& in, auto& out, int64_t first, int64_t count, double scale, double zero_point) {
                              simd::routines().bytes.dequantize(static_cast<const int8_t*>(in.const_data_ptr()) + first,
                                                                in.scalar_type() == at::kChar,
                                                                out.template data_ptr<float>() + first, count, scale,
                                                                zero_point);
                            });
  }
};

// activation(out + bias + residual), in place. Either addend may be null.
void finish(float* out, const float* bias, const float* residual, simd::Unary activation, int64_t count) {
  const simd::Routines& simd = simd::routines();
  for (const float* addend : {bias, residual}) {
    if (addend) simd.combine(simd::Binary::kAdd, {out, false}, {addend, false}, out, count);
  }
  if (activation.kind != simd::Unary::Kind::kIdentity) simd.map(activation, out, out, count);
}

const float* floats_from(const at::Tensor& tensor, int64_t first) {
  return tensor.defined() ? tensor.const_data_ptr<float>() + first : nullptr;
}

class IntegerLinear final : public kernels::PackedLayer {
 public:
  explicit IntegerLinear(const QuantizedLayer& layer)
      : matrix_(layer.steps.clone(at::MemoryFormat::Contiguous).t()),
        totals_(layer.steps.sum(1, false, at::kInt)),
        scales_(layer.scales.flatten().clone()),
        bias_(layer.bias.defined() ? layer.bias.clone() : at::Tensor()) {}

  std::shared_ptr<Layer> copy() const override { return std::make_shared<IntegerLinear>(*this); }

  at::Tensor run(const kernels::Call& call) const override {
    const at::Tensor& input = bytes_at(call, 0);
    const int64_t depth = matrix_.size(0), columns = matrix_.size(1), rows = row_count(input);
    if (input.dim() == 0 || input.size(-1) != depth) {
      fail(AB_ERROR_VALUE, "a linear layer of ", depth, " inputs is given the shape ", input.sizes());
    }
    const RowNumbers scales(call, 2, rows), zero_points(call, 3, rows);
    const bool is_signed = input.scalar_type() == at::kChar;
    at::DimVector sizes(input.sizes());
    sizes.back() = columns;
    const at::Tensor result = call.empty(sizes), addend = residual(call, result);
    if (rows == 0) return result;
    // The sums take the result's place, and are converted where they lie.
    at::Tensor sums = at::from_blob(result.data_ptr(), {rows, columns}, at::kInt);
    at::_int_mm_out(sums, (is_signed ? input : with_other_sign(input)).contiguous().view({rows, depth}), matrix_);
    kernels::in_parallel(rows, 8 * columns, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        float* const out = result.data_ptr<float>() + row * columns;
        simd::routines().bytes.rescale(reinterpret_cast<const int32_t*>(out), totals_.const_data_ptr<int32_t>(),
                                       int(zero_points[row]) - (is_signed ? 0 : 128), floats_from(scales_, 0),
                                       scales[row], out, columns);
        finish(out, floats_from(bias_, 0), floats_from(addend, row * columns), activation, columns);
      }
    });
    return result;
  }

 private:
  // The totals are those of each column, which the input's zero point is multiplied by.
  const at::Tensor matrix_, totals_, scales_, bias_;
};

at::Tensor call_operator(const c10::OperatorHandle& op, Stack stack) {
  op.callBoxed(&stack);
  return stack.at(0).toTensor();
}

class IntegerConvolution final : public kernels::Layer {
 public:
  IntegerConvolution(const QuantizedLayer& layer, const ConvolutionOptions& options, const c10::OperatorHandle& pack,
                     const c10::OperatorHandle& convolve)
      : convolve_(convolve), channels_(layer.steps.size(1) * options.groups), is_signed_(options.is_signed) {
    // oneDNN is fast only for an unsigned input.
    const int64_t zero_point = options.zero_point + (is_signed_ ? 128 : 0);
    const at::Tensor scales = layer.scales.flatten().clone();
    const auto [dimensions, down, across] = options.window;
    const std::vector stride{down.stride, across.stride}, padding{down.padding, across.padding},
        dilation{down.dilation, across.dilation};
    const at::Tensor packed = call_operator(pack, {layer.steps.contiguous(), scales, options.scale, zero_point, stride,
                                                   padding, dilation, options.groups, options.likely_sizes});
    arguments_ = {c10::IValue(),
                  options.scale,
                  zero_point,
                  packed,
                  scales,
                  at::zeros(scales.sizes(), at::kLong),
                  layer.bias.defined() ? c10::IValue(layer.bias.clone()) : c10::IValue(),
                  stride,
                  padding,
                  dilation,
                  options.groups,
                  1.0,
                  int64_t(0),
                  at::kFloat,
                  "none",
                  c10::List<std::optional<c10::Scalar>>(),
                  ""};
  }

  at::Tensor run(const kernels::Call& call) const override {
    const at::Tensor& input = bytes_at(call, 0);
    if (input.dim() != 4 || input.size(1) != channels_ || is_signed_ != (input.scalar_type() == at::kChar)) {
      fail(AB_ERROR_VALUE, "a convolution of ", channels_, " channels is given ", input.toString(), input.sizes());
    }
    Stack arguments = arguments_;
    arguments[0] = is_signed_ ? with_other_sign(input) : input;
    const at::Tensor result = call_operator(convolve_, std::move(arguments)), addend = residual(call, result);
    kernels::in_parallel(result.numel(), 4, [&](int64_t begin, int64_t end) {
      finish(result.data_ptr<float>() + begin, nullptr, floats_from(addend, begin), activation, end - begin);
    });
    return result;
  }

 private:
  const c10::OperatorHandle convolve_;
  const int64_t channels_;
  const bool is_signed_;
  Stack arguments_;
};

}  // namespace

bool has_integer_products() {
#ifdef __x86_64__
  if (at::get_cpu_capability() != "AVX512" || !__builtin_cpu_supports("avx512vnni")) return false;
  if (!at::hasMKLDNN() || !at::globalContext().userEnabledMkldnn()) return false;
  // oneDNN can be told to do without VNNI, and then sums pairs of products in 16 bits.
  const at::Tensor largest = at::full({32, 32}, INT8_MAX, at::kChar);
  return at::_int_mm(largest, largest).eq(32 * INT8_MAX * INT8_MAX).all().item<bool>();
#else
  return false;
#endif
}

std::shared_ptr<kernels::PackedLayer> integer_linear(const QuantizedLayer& layer) {
  return std::make_shared<IntegerLinear>(layer);
}

std::shared_ptr<kernels::Layer> integer_convolution(const QuantizedLayer& layer, const ConvolutionOptions& options) {
  const auto pack = c10::Dispatcher::singleton().findSchema({"onednn::qconv_prepack", ""});
  const auto convolve = c10::Dispatcher::singleton().findSchema({"onednn::qconv_pointwise", ""});
  if (!pack || !convolve || pack->schema().arguments().size() != 9 || convolve->schema().arguments().size() != 17) {
    return nullptr;
  }
  return std::make_shared<IntegerConvolution>(layer, options, *pack, *convolve);
}

std::shared_ptr<kernels::Kernel> quantization(c10::ScalarType dtype, int64_t least, int64_t most) {
  return std::make_shared<Quantization>(dtype, least, most);
}

std::shared_ptr<kernels::Kernel> dequantization() { return std::make_shared<Dequantization>(); }

}  // namespace ab::programs::integers
