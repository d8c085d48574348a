// The facts of runtime/npu/limits/, as the generated table holds them.
#pragma once

#include <cstdint>
#include <span>

namespace ab::device {

struct Fact {
  enum Kind : uint8_t { kKernel, kDtypes, kRank, kAbsent, kUncapturable, kDerivative };

  Kind kind;
  uint8_t chips;  // A bit for each, in the order of kChips.
  const char* argument;
  const char* value;
  const char* source;
};

struct OperatorFact {
  const char* name;  // With its overload. The facts of "*" hold for every operator.
  const Fact* fact;
};

// Sorted by name.
std::span<const OperatorFact> operator_facts();

}  // namespace ab::device
