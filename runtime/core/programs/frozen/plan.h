// The optimised graph of a frozen program, with its constants.
#pragma once

#include "core/programs/passes/editor.h"

namespace ab::programs {

// By the name of a kernel or operator.
using Seconds = std::map<std::string, double>;

// It does not change once made, so threads and sessions share it.
class Plan {
 public:
  // The inputs that have a constant are no longer inputs. The plan shares no memory with those constants.
  Plan(Graph graph, const std::vector<std::optional<c10::IValue>>& constants);

  // Replaces the inputs with the results. Adds each step's time to `seconds`, if given.
  void run(Stack& stack, Seconds* seconds = nullptr) const;

  // The passes that changed something, in order, and how much.
  const std::vector<std::pair<std::string, int>>& optimizations() const { return optimizations_; }
  std::vector<std::string> operators() const;
  bool is_replayable() const { return is_replayable_; }

 private:
  struct Instruction {
    passes::Step step;
    std::string shown_name;
    bool is_result_kept;
    // The slots that a kernel is the last to use. An operator takes its own out of the frame.
    std::vector<Slot> freed = {};
  };

  void optimize(passes::Editor& graph);
  void execute(const Instruction& instruction, Stack& frame, Stack& stack) const;

  std::vector<std::pair<std::string, int>> optimizations_;
  std::vector<Instruction> instructions_;
  std::vector<Operand> outputs_;
  size_t slot_count_ = 0;
  bool is_replayable_ = false;
  const std::shared_ptr<kernels::BufferPool> pool_ = std::make_shared<kernels::BufferPool>();
};

// Copies tensors out of memory that someone else may change. Those that shared memory share the copy.
class Snapshot {
 public:
  at::Tensor copy(const at::Tensor& tensor);

 private:
  std::map<const c10::StorageImpl*, c10::Storage> copies_;
};

}  // namespace ab::programs
