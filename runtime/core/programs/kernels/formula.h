// Elementwise operators in one pass over memory, for float32 on the CPU.
#pragma once

#include <variant>

#include "core/programs/kernels/kernel.h"

namespace ab::programs::kernels {

struct Term {
  enum class Source : uint8_t { kOperand, kNumber, kOperation };

  Source source;
  // Among the kernel's operands, or the earlier operations.
  size_t place = 0;
  float number = 0;
};

struct Operation {
  std::variant<simd::Unary, simd::Binary> function;
  // A unary function has only the first.
  Term a, b = {Term::Source::kNumber};
};

inline constexpr size_t kMostOperations = 16;

// The operands are broadcast, and the last operation gives the result.
std::shared_ptr<Kernel> formula(std::vector<Operation> operations);

}  // namespace ab::programs::kernels
