#include "core/programs/kernels/formula.h"

#include <ATen/ExpandUtils.h>
#include <ATen/TensorIterator.h>

namespace ab::programs::kernels {
namespace {

// Every operation's results for this many elements fit in the first-level cache together.
constexpr int64_t kChunk = 256;
constexpr size_t kMostOperands = kMostOperations + 1;

// Elements at equal distances.
struct Line {
  const float* data;
  int64_t stride;
};

class Formula final : public Kernel {
 public:
  explicit Formula(std::vector<Operation> operations) : operations_(std::move(operations)) {}

  at::Tensor run(const Call& call) const override {
    c10::SmallVector<at::Tensor, 4> operands;
    for (size_t i = 0; i < call.size(); ++i) operands.push_back(call.floats(i));
    at::DimVector sizes(operands[0].sizes());
    for (const at::Tensor& operand : operands) {
      if (operand.sizes() != c10::IntArrayRef(sizes)) sizes = at::infer_size_dimvector(sizes, operand.sizes());
    }
    // The result follows an operand's layout, which keeps channels last. A stride of 0, which a dense tensor may have
    // for a size of 1, would let the other operands decide the iterator's order.
    const auto model = std::ranges::find_if(operands, [&](const at::Tensor& operand) {
      return operand.sizes() == c10::IntArrayRef(sizes) && operand.is_non_overlapping_and_dense() &&
             std::ranges::count(operand.strides(), 0) == 0;
    });
    at::Tensor result = call.empty(sizes, model == operands.end() ? c10::IntArrayRef() : model->strides());
    const auto is_alike = [&](const at::Tensor& operand) {
      if (operand.sizes() != result.sizes()) return operand.numel() == 1;
      return operand.strides() == result.strides() || (operand.is_contiguous() && result.is_contiguous());
    };
    std::ranges::all_of(operands, is_alike) ? run_flat(operands, result) : run_strided(operands, result);
    return result;
  }

 private:
  void run_flat(c10::ArrayRef<at::Tensor> operands, const at::Tensor& result) const {
    float* const out = result.mutable_data_ptr<float>();
    in_parallel(divide_up(result.numel(), kChunk), kChunk * 4, [&](int64_t begin, int64_t end) {
      Line lines[kMostOperands];
      for (size_t i = 0; i < operands.size(); ++i) {
        const int64_t stride = operands[i].numel() != 1;
        lines[i] = {operands[i].const_data_ptr<float>() + begin * kChunk * stride, stride};
      }
      run_line({lines, operands.size()}, out + begin * kChunk, std::min(end * kChunk, result.numel()) - begin * kChunk);
    });
  }

  void run_strided(c10::ArrayRef<at::Tensor> operands, const at::Tensor& result) const {
    at::TensorIteratorConfig config;
    config.set_check_mem_overlap(false).resize_outputs(false).add_output(result);
    for (const at::Tensor& operand : operands) config.add_const_input(operand);
    // The iterator goes in the order of the result's memory, so each line of that is dense.
    config.build().for_each([&](char** data, const int64_t* strides, int64_t length) {
      Line lines[kMostOperands];
      for (size_t i = 0; i < operands.size(); ++i) {
        lines[i] = {reinterpret_cast<const float*>(data[i + 1]), strides[i + 1] / int64_t(sizeof(float))};
      }
      run_line({lines, operands.size()}, reinterpret_cast<float*>(data[0]), length);
    });
  }

  void run_line(std::span<const Line> lines, float* out, int64_t length) const {
    const simd::Routines& simd = simd::routines();
    alignas(64) float gathered[kMostOperands][kChunk], computed[kMostOperations][kChunk];
    simd::Elements operands[kMostOperands], results[kMostOperations];
    const auto elements = [&](const Term& term) {
      if (term.source == Term::Source::kNumber) return simd::Elements{&term.number, true};
      return term.source == Term::Source::kOperand ? operands[term.place] : results[term.place];
    };
    for (int64_t start = 0; start < length; start += kChunk) {
      const int64_t count = std::min(kChunk, length - start);
      for (size_t i = 0; i < lines.size(); ++i) {
        const auto [data, stride] = lines[i];
        operands[i] = {stride > 1 ? gathered[i] : data + start * stride, stride == 0};
        for (int64_t j = 0; stride > 1 && j < count; ++j) gathered[i][j] = data[(start + j) * stride];
      }
      for (size_t i = 0; i < operations_.size(); ++i) {
        const Operation& operation = operations_[i];
        const simd::Elements a = elements(operation.a), b = elements(operation.b);
        float* const to = i + 1 == operations_.size() ? out + start : computed[i];
        results[i] = {to, a.is_repeated && b.is_repeated};
        if (const auto* unary = std::get_if<simd::Unary>(&operation.function)) {
          simd.map(*unary, a.data, to, results[i].is_repeated ? 1 : count);
        } else {
          simd.combine(std::get<simd::Binary>(operation.function), a, b, to, results[i].is_repeated ? 1 : count);
        }
      }
      if (results[operations_.size() - 1].is_repeated) std::fill_n(out + start + 1, count - 1, out[start]);
    }
  }

  const std::vector<Operation> operations_;
};

}  // namespace

std::shared_ptr<Kernel> formula(std::vector<Operation> operations) {
  return std::make_shared<Formula>(std::move(operations));
}

}  // namespace ab::programs::kernels
