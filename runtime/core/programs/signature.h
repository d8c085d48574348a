// What an exported program takes and gives, and the checks on a call's inputs.
#pragma once

#include "core/programs/expression.h"
#include "core/programs/format.h"
#include "core/programs/program.h"
#include "core/programs/tree.h"

namespace ab::programs {

class Signature {
 public:
  // `inputs` and `results` are the graph's arguments that the caller gives and gets.
  Signature(const Json& model, const std::vector<const Json*>& inputs, const std::vector<const Json*>& results,
            Placement& placement);

  const Parameters& parameters() const { return parameters_; }
  const Tree& results() const { return results_; }
  // The inputs other than constants, whose tensors `from_tensors` takes.
  std::vector<std::string> input_names() const;
  Leaves from_tensors(at::TensorList tensors) const;
  // Fills in the constants that were left out, and fails unless the inputs suit the program.
  void check(Leaves& inputs) const;
  Description describe() const;

 private:
  struct Leaf {
    Port port;
    // Of a tensor; or the one value of a number.
    std::vector<Expression> sizes;
  };

  // Something that a guard reads from an input. Other variables are symbols.
  struct Probe {
    enum class Property { kValue, kSize, kStride, kOffset };
    size_t variable, leaf;
    Property property;
    int64_t dimension;
  };

  struct Range {
    Expression size;
    std::optional<int64_t> least, most;
  };

  Leaf read_leaf(std::string name, const Json& argument, const Json& graph, Placement& placement);
  Expression read_size(const Json& size);
  Expression symbol(c10::ArrayRef<c10::IValue> path);
  Expression probe(c10::ArrayRef<c10::IValue> path);
  const Tree* find_input(c10::ArrayRef<c10::IValue>& path) const;

  void check_kind(const Leaf& leaf, std::optional<c10::IValue>& input) const;
  void check_size(size_t leaf, size_t dimension, int64_t size, std::vector<c10::IValue>& variables) const;
  // " (s0 is x.shape[1])", for the symbols in an expression.
  std::string explain(const Expression& expression) const;

  Parameters parameters_;
  Tree results_;
  std::vector<Leaf> inputs_, outputs_;
  std::map<std::string, size_t> symbols_;
  std::vector<Probe> probes_;
  size_t variable_count_ = 0;
  std::vector<Range> ranges_;
  std::vector<Expression> guards_;
};

}  // namespace ab::programs
