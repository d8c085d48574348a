// A snapshot of an exported program, optimised for inference.
#pragma once

#include "core/programs/exported.h"
#include "core/programs/frozen/initial_buffers.h"
#include "core/programs/frozen/plan.h"
#include "core/programs/frozen/replay.h"

namespace ab::programs {

// It is called and checked as the original is. Its only weights are those that its calls update; the rest are in the
// plan, which a copy of it shares.
class Frozen final : public Exported {
 public:
  explicit Frozen(const Exported& original);

  ab_program_kind kind() const override { return AB_PROGRAM_FROZEN; }
  std::vector<std::string> operators() const override { return plan_->operators(); }
  at::Tensor weight(const std::string& name) const override;
  void save(const std::string& path) const override;
  ExtraFiles extra_files() const override { return *extra_files_; }
  // A copy with buffers of its own, as they were at the freeze.
  ProgramPointer session() const;

  const Plan& plan() const { return *plan_; }
  int64_t graph_count() const { return replayer_ ? replayer_->graph_count() : 0; }
  Seconds profile(const c10::IValue& args, const c10::IValue& kwargs) const;

 private:
  // Leaves only the updated weights among the graph's inputs, as copies. Gives the values of the others, by input.
  std::vector<std::optional<c10::IValue>> separate_constants();
  c10::IValue evaluate(Leaves inputs, c10::function_ref<void(Stack&)> run_graph) const override;
  void run_graph(Stack& stack) const override;
  // Null if its calls cannot be replayed.
  std::shared_ptr<Replayer> new_replayer() const;

  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<const InitialBuffers> initial_buffers_;
  std::shared_ptr<const ExtraFiles> extra_files_;
  std::shared_ptr<Replayer> replayer_;
  // It writes to the caller's tensors or returns views of them, which autograd must hear of.
  bool shares_with_caller_ = false;
};

}  // namespace ab::programs
