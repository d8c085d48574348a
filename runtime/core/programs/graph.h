// A graph ready to run: operators resolved, constants made, and values numbered.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/core/stack.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace ab::programs {

using torch::jit::Stack;

// The place of a value in a call's frame.
using Slot = uint32_t;
inline constexpr Slot kNoSlot = -1;

// One argument: a slot's value, else a list where it has an item type, else the constant.
struct Operand {
  enum class Cast : uint8_t { kNone, kTensor, kInt, kFloat, kBool };

  // What the file gave.
  c10::TypeKind sort = c10::TypeKind::NoneType;
  Slot slot = kNoSlot;
  Cast cast = Cast::kNone;
  // The value is then moved out of its slot, so that it is freed as the operator returns.
  bool is_last_use = false;
  c10::IValue constant;
  std::vector<Operand> items;
  c10::TypePtr item_type;

  c10::IValue take(Stack& frame) const;
  void for_each_slot(const auto& visit) const {
    if (slot != kNoSlot) visit(slot);
    for (const Operand& item : items) item.for_each_slot(visit);
  }
  // Makes the value now, if it needs no slot.
  void fold();
};

// Where one result goes. A list's items each have a slot.
struct Target {
  Slot slot = kNoSlot;
  std::optional<std::vector<Slot>> items;
};

// Replaces the arguments, which are the whole stack, with the results.
using Function = std::function<void(Stack&)>;

struct Node {
  // For errors.
  std::string label;
  // Where there is a function, it is called instead.
  std::optional<c10::OperatorHandle> op;
  Function function;
  std::vector<Operand> operands;
  std::vector<Target> targets;
  // It does nothing but compute its results.
  bool is_pure = false;
  // The places of the operands that it writes to, and of those whose memory its results may share.
  std::vector<size_t> written = {}, viewed = {};

  // `stack` is room for the arguments, and is empty before and after.
  void run(Stack& frame, Stack& stack) const;
};

// What a file says of a tensor. A negative size stands for an expression, the same one wherever it appears.
struct TensorType {
  c10::ScalarType dtype;
  c10::Device device;
  std::vector<int64_t> sizes;
  // Whether it was so for the samples.
  bool is_contiguous = true;

  int64_t rank() const { return sizes.size(); }
  bool is_like(const TensorType& other) const {
    return dtype == other.dtype && device == other.device && sizes == other.sizes;
  }
};

// The inputs have the first slots. A graph does not change once planned, so threads can share it.
struct Graph {
  size_t input_count = 0;
  size_t slot_count = 0;
  std::vector<Node> nodes;
  std::vector<Operand> outputs;
  // By slot, in a graph that was read to be frozen.
  std::vector<std::optional<TensorType>> types;

  // Drops the nodes and results that nothing needs, and marks last uses.
  void plan();
  void run(Stack& stack) const;
};

// Goes through the operands of one node, after those of all later nodes.
void mark_uses(std::vector<Operand>& operands, std::vector<bool>& is_needed);
bool is_written(const c10::Argument& argument);
bool is_pure(const c10::OperatorHandle& op);

}  // namespace ab::programs
