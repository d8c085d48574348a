// Operators that are issued now and run later: in a graph, or on a stream that waits for an external event.
//
// The caller needs result tensors at once, and only the kernel knows their shapes. So such an operator is rehearsed: it
// runs, and what it wrote to existing memory is then put back.
#pragma once

#include <map>
#include <set>

#include "npu/simulator/execution/execution.h"

namespace ab::device {

// The earlier contents of the memory that rehearsals have changed. Not thread-safe.
class Undo {
 public:
  Undo() = default;
  Undo(const Undo&) = delete;
  Undo& operator=(const Undo&) = delete;
  ~Undo() { restore(); }

  // Saves what the operator will overwrite, except in memory that was allocated during this `diversion`.
  void prepare(const Frame& frame, uint64_t diversion);
  void restore();

 private:
  struct Entry {
    c10::Storage host;
    int64_t begin;
    std::string bytes;
  };
  bool save(const c10::Storage& host, int64_t begin, int64_t end);

  std::vector<Entry> entries_;
  std::set<std::tuple<const c10::StorageImpl*, int64_t, int64_t>> saved_;
};

// What the tasks of one replay share.
struct ReplayContext {
  const Location* location = nullptr;
  // The state of each random generator when the replay began.
  std::map<const GeneratorState*, RandomState> generators = {};
  Stack scratch = {};  // Reused, to avoid a heap allocation for each task.
};

class Task {
 public:
  // Rehearses the operator, leaving its results on the stack.
  Task(const Kernel& kernel, Frame& frame, Stack* stack, Stream& stream);

  // Runs it on the same memory, with the host values that it was issued with. Only a replay gives `track_and_start`.
  void run(Stream& stream, std::optional<std::pair<StreamKey, Nanos>> track_and_start, ReplayContext& context) const;

  // Makes this task replace a captured one. It writes into that task's results, which the rest of the graph reads.
  void replace(const std::shared_ptr<const Task>& captured);

  const Operator& op() const { return *op_; }
  Actor actor() const { return {op_->name.c_str(), site_}; }
  const Uses& uses() const { return uses_; }
  const std::vector<c10::intrusive_ptr<Allocation>>& allocations() const { return allocations_; }
  Nanos duration() const { return duration_; }

 private:
  void store(const at::Tensor& computed, const at::Tensor& result) const;

  const Operator* op_;
  Site site_;
  Body body_;
  std::vector<Draws::Draw> draws_;
  std::optional<pinned::Transfer> transfer_;
  Stack arguments_;
  std::vector<at::Tensor> aliases_;  // Keeps alive the tensors that the uses point to.
  std::vector<at::Tensor> results_;  // By place; undefined for one that is an argument or a view of one.
  std::optional<c10::OperatorHandle> out_variant_;
  std::shared_ptr<const Task> original_;  // The captured task, if this one replaces it and it has results.
  Uses uses_;
  Uses result_uses_;
  std::vector<c10::intrusive_ptr<Allocation>> allocations_;
  Nanos duration_;
  timeline::Inputs inputs_;
};

}  // namespace ab::device
