// The rows of codegen/abi/preconditions.yaml, in the form that the generator gives them.
#pragma once

#include <span>
#include <vector>

#include "core/preconditions/checks.h"

namespace ab::needs {

struct Check {
  std::vector<const char*> names;
  // Takes the arguments of those names.
  void (*run)(const Argument* given);
};

struct Row {
  std::vector<const char*> patterns;
  std::vector<Check> checks;
  std::vector<const char*> contiguous;
  std::vector<const char*> contiguous_rows;
  std::vector<const char*> contiguous_or_transposed;
};

std::span<const Row> table();

}  // namespace ab::needs
