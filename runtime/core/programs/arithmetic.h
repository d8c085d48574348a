// Arithmetic on sizes, with Python's meaning. A graph's nodes, its shapes and its guards each spell it differently.
#pragma once

#include <ATen/core/ivalue.h>

#include <string_view>

namespace ab::programs {

using Numbers = c10::ArrayRef<c10::IValue>;

struct Arithmetic {
  // Between spaces. The first is the one that is shown.
  std::string_view names;
  // Two stands for two or more, which are folded from the left.
  size_t arity;
  c10::IValue (*function)(Numbers);

  std::string_view name() const { return names.substr(0, names.find(' ')); }
  bool takes(size_t count) const { return arity == 2 ? count >= 2 : count == arity; }
  c10::IValue apply(Numbers numbers) const;
};

// By a name such as "//", "_operator.floordiv" or "FloorDiv". Null if there is none.
const Arithmetic* find_arithmetic(std::string_view name);

}  // namespace ab::programs
