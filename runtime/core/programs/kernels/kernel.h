// What a frozen program calls in place of an operator: directly, with no boxing, and with memory that is reused.
#pragma once

#include <ATen/DimVector.h>
#include <c10/util/FunctionRef.h>

#include "core/programs/graph.h"
#include "core/programs/kernels/buffers.h"
#include "core/programs/simd/routines.h"

namespace ab::programs::kernels {

// One call of a kernel: its operands, read where they lie, and its memory.
class Call {
 public:
  Call(const std::vector<Operand>& operands, const Stack& frame, BufferPool& pool, bool is_result_kept)
      : operands_(operands), frame_(frame), pool_(pool), is_result_kept_(is_result_kept) {}

  size_t size() const { return operands_.size(); }
  // False for None, and past the last operand.
  bool has(size_t place) const;
  const c10::IValue& value(size_t place) const { return value(operands_[place]); }
  const at::Tensor& tensor(size_t place) const { return value(place).toTensor(); }
  int64_t integer(size_t place) const { return integer(operands_[place]); }
  at::DimVector integers(size_t place) const;
  // Fails unless it is float32 in the CPU's memory. The types in a file are only claims, so a kernel checks shapes too.
  at::Tensor floats(size_t place) const;

  // The kernel's result, on the CPU. Without strides it is contiguous; with them it must be dense.
  at::Tensor empty(c10::IntArrayRef sizes, c10::IntArrayRef strides = {}, c10::ScalarType dtype = at::kFloat) const;
  // Any thread may ask.
  Scratch scratch(int64_t floats) const { return {pool_.take(floats * sizeof(float))}; }

 private:
  const c10::IValue& value(const Operand& operand) const {
    return operand.slot == kNoSlot ? operand.constant : frame_[operand.slot];
  }
  int64_t integer(const Operand& operand) const;

  const std::vector<Operand>& operands_;
  const Stack& frame_;
  BufferPool& pool_;
  // The program's caller gets it, and so it must not be one of the pool's blocks.
  const bool is_result_kept_;
};

// Threads and sessions share a kernel, so it does not change once the passes have run.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual at::Tensor run(const Call& call) const = 0;
};

// A kernel that can finish with activation(result + residual). The residual is operand 1, and has the result's shape.
class Layer : public Kernel {
 public:
  virtual bool takes_residual() const { return true; }

  simd::Unary activation;

 protected:
  // Laid out as the result is. Undefined if there is none.
  static at::Tensor residual(const Call& call, const at::Tensor& result);
};

// Runs `body(begin, end)` over [0, count) on libtorch's threads. `cost` is roughly one item's multiplications.
void in_parallel(int64_t count, int64_t cost, c10::function_ref<void(int64_t, int64_t)> body);

inline int64_t divide_up(int64_t number, int64_t divisor) { return (number + divisor - 1) / divisor; }
inline int64_t round_up(int64_t number, int64_t unit) { return divide_up(number, unit) * unit; }

// The tensor itself if the elements of its last dimension are consecutive, and else a copy.
at::Tensor with_dense_rows(at::Tensor tensor);

// Steps through the rows of a tensor, which are along its last dimension, as broadcast to `sizes`.
class RowCursor {
 public:
  RowCursor(const at::Tensor& tensor, c10::IntArrayRef sizes, int64_t first_row);
  const float* next();

 private:
  const float* row_;
  at::DimVector sizes_, strides_, position_;
};

}  // namespace ab::programs::kernels
