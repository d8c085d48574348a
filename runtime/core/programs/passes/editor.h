// A graph as the passes see and change it.
#pragma once

#include <list>

#include "core/programs/kernels/kernel.h"

namespace ab::programs::passes {

struct Step : Node {
  // An operator's, as in "add.Tensor" or "npu::npu_swiglu", or a kernel's. It is empty for any other function.
  std::string name;
  // Where there is one, it is called instead.
  std::shared_ptr<kernels::Kernel> kernel = nullptr;

  // Whether it calls one of these operators.
  template <class... Names>
  bool is(const Names&... names) const {
    return op && !kernel && ((name == names) || ...);
  }
  const Operand& operator[](size_t place) const { return operands.at(place); }
  // Its first result.
  Operand result() const;
  bool gives_only_first() const;
  void for_each_result(c10::function_ref<void(Slot)> visit) const;
  // For an opaque step: whether the operand was contiguous when exported, whatever has taken its place since.
  bool was_contiguous(size_t place) const { return place < were_contiguous_.size() && were_contiguous_[place]; }

 private:
  friend class Editor;
  std::list<Step>::iterator place_;
  // How many earlier steps write to memory.
  size_t writes_before_ = 0;
  std::vector<bool> were_contiguous_;
};

// A step that calls one of ATen's operators, with its preconditions. Operands that are left out take their defaults.
Step operator_step(const std::string& name, std::vector<Operand> operands);
// One whose result is new memory.
Step kernel_step(std::string name, std::shared_ptr<kernels::Kernel> kernel, std::vector<Operand> operands);

Operand in_slot(Slot slot);
Operand constant(c10::IValue value);
bool is_constant(const Operand& operand);
bool is_none(const Operand& operand);
// These are undefined or empty unless the operand is such a constant. A tensor of no dimensions counts as a number.
at::Tensor constant_tensor(const Operand& operand);
std::optional<double> constant_number(const Operand& operand);
std::optional<int64_t> constant_integer(const Operand& operand);
std::optional<std::vector<int64_t>> constant_integers(const Operand& operand);

// Weights are constants in the operands. A pure step is removed as soon as nothing uses it, but stays in the list, with
// no name, until the pass ends; so a pass may change the graph while it goes through it.
class Editor {
 public:
  // The inputs that have a constant are dropped, and the others close up.
  Editor(Graph graph, const std::vector<std::optional<c10::IValue>>& constants);

  // The last is named "return", and its operands are the graph's results.
  std::list<Step>& steps() { return steps_; }
  size_t slot_count() const { return values_.size(); }
  const std::vector<Slot>& inputs() const { return inputs_; }

  std::optional<TensorType> type(const Operand& operand) const;
  // It is float32 on the CPU, as the kernels need.
  bool is_float_on_cpu(const Operand& operand) const;
  // The step whose first result it is, if any.
  Step* producer(const Operand& operand) const;
  // A step is there once for each use.
  const std::vector<Step*>& users(const Operand& operand) const;
  // The producer, if `user` could compute the operand for itself: nothing writes to what it reads in between.
  Step* source(const Operand& operand, const Step& user) const;
  // The source, if only one step uses the operand, so that absorbing it saves the work.
  Step* sole_source(const Operand& operand, const Step& user) const;
  bool is_unchanged_between(const Operand& operand, const Step& first, const Step& second) const;

  // Some step writes to its memory.
  bool is_written(const Operand& operand) const { return flag(operand, &Value::is_written); }
  // It may lie in the memory of one of the graph's inputs, such as a cache.
  bool may_view_input(const Operand& operand) const { return flag(operand, &Value::may_view_input); }
  // A result may lie in its memory.
  bool is_returned(const Operand& operand) const { return flag(operand, &Value::is_returned); }
  // It is written, or its strides decide a later value. Whatever replaces it must have the same memory and layout.
  bool is_pinned(const Operand& operand) const { return is_written(operand) || flag(operand, &Value::shows_layout); }

  // The new step takes over the old one's first result, and the others too if it has the same operator.
  void replace(Step& step, Step with);
  void set_operand(Step& step, size_t place, Operand operand);
  Operand insert_before(Step& step, Step added, std::optional<TensorType> type);
  // Every user of `old` gets `with` instead.
  void forward(const Operand& old, const Operand& with);
  void remove(Step& step);
  // Between passes: forgets the removed steps, and works out anew what is written, returned and pinned.
  void settle();

 private:
  struct Value {
    std::optional<TensorType> type;
    Step* producer = nullptr;
    std::vector<Step*> users = {};
    bool is_written = false, may_view_input = false, is_returned = false, shows_layout = false;
  };

  bool flag(const Operand& operand, bool Value::* which) const {
    return operand.slot != kNoSlot && values_[operand.slot].*which;
  }
  void add_uses(Step& step, const std::vector<Operand>& operands);
  void drop_uses(Step& step, std::vector<Operand> operands);
  bool is_dead(const Step& step) const;
  // In memory.cpp.
  void find_written();
  void find_returned_and_pinned();

  std::list<Step> steps_;
  std::vector<Value> values_;
  std::vector<Slot> inputs_;
};

// It may assume something about its operands' layouts, so it gets them as it did when it was exported.
bool is_opaque(const Step& step);

}  // namespace ab::programs::passes
