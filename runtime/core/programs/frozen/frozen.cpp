#include "core/programs/frozen/frozen.h"

#include <ATen/core/LegacyTypeDispatch.h>
#include <c10/core/GradMode.h>
#include <c10/core/InferenceMode.h>

#include "core/tensors/elements.h"

namespace ab::programs {

Frozen::Frozen(const Exported& original) : Exported(original) {
  if (!objects_.empty()) {
    fail(AB_ERROR_NOT_IMPLEMENTED,
         "a program that holds an object of a C++ class cannot be frozen: it cannot be copied");
  }
  // The snapshot must not depend on the modes that the caller happens to be in.
  const Unrecorded unrecorded;
  const c10::InferenceMode ordinary_tensors(false);
  const c10::AutoGradMode no_history(false);
  const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);

  const Effects effects = effects_of(graph_);
  for (size_t i = 0; i < sources_.size(); ++i) {
    shares_with_caller_ |= sources_[i].party == Party::kCaller && (effects.is_written[i] || effects.is_viewed[i]);
  }
  for (const Sink& sink : sinks_)
    shares_with_caller_ |= sink.replaced && sources_[*sink.replaced].party == Party::kCaller;

  Graph graph = read_for_freezing();
  graph_ = {};
  extra_files_ = std::make_shared<ExtraFiles>(original.extra_files());
  records_.clear();
  plan_ = std::make_shared<Plan>(std::move(graph), separate_constants());
  initial_buffers_ = std::make_shared<InitialBuffers>(weights_);
  replayer_ = new_replayer();
}

ProgramPointer Frozen::session() const {
  const Unrecorded unrecorded;
  const c10::InferenceMode ordinary_tensors(false);
  const auto session = std::make_shared<Frozen>(*this);
  initial_buffers_->restore(session->weights_);
  session->replayer_ = new_replayer();
  return session;
}

std::shared_ptr<Replayer> Frozen::new_replayer() const {
  // A graph works on copies of the caller's tensors.
  if (shares_with_caller_ || !plan_->is_replayable()) return nullptr;
  std::vector<bool> is_buffer;
  for (const Source& source : sources_) is_buffer.push_back(source.party == Party::kWeights);
  return std::make_shared<Replayer>(std::move(is_buffer));
}

void Frozen::run_graph(Stack& stack) const {
  const auto run_steps = [&](Stack& inputs) { plan_->run(inputs); };
  replayer_ ? replayer_->run(stack, run_steps) : run_steps(stack);
}

std::vector<std::optional<c10::IValue>> Frozen::separate_constants() {
  const std::vector<StoredWeight> all = std::exchange(weights_, {});
  const std::vector<size_t> updated = std::exchange(updated_weights_, {});
  weights_by_name_.clear();
  std::vector<std::optional<c10::IValue>> constants;
  std::vector<size_t> new_places;
  Snapshot snapshot;
  for (Source source : std::exchange(sources_, {})) {
    new_places.push_back(sources_.size());
    constants.emplace_back();
    if (source.party == Party::kWeights) {
      const StoredWeight& weight = all[source.index];
      const auto changes_it = [&](size_t other) {
        return other == source.index || share_storage(all[other].tensor, weight.tensor);
      };
      if (std::ranges::none_of(updated, changes_it)) {
        constants.back() = weight.tensor.detach();
        continue;
      }
      source.index = weights_.size();
      weights_by_name_.emplace(weight.name, source.index);
      updated_weights_.push_back(source.index);
      weights_.emplace_back(weight).tensor = snapshot.copy(weight.tensor);
    }
    sources_.push_back(source);
  }
  for (Sink& sink : sinks_) {
    if (sink.replaced) sink.replaced = new_places[*sink.replaced];
  }
  for (auto& [unread, read] : merged_inputs_) unread = new_places[unread], read = new_places[read];
  return constants;
}

c10::IValue Frozen::evaluate(Leaves inputs, c10::function_ref<void(Stack&)> run_graph) const {
  if (is_recording()) {
    fail(AB_ERROR_CAPTURE,
         "a frozen program cannot be recorded, since its kernels are not operators: record the original");
  }
  for (std::optional<c10::IValue>& input : inputs) {
    if (input && input->isTensor() && input->toTensor().requires_grad()) input = input->toTensor().detach();
  }
  const c10::AutoGradMode no_history(false);
  const c10::DispatchKeySet skipped = c10::autograd_dispatch_keyset | c10::autocast_dispatch_keyset;
  const c10::impl::ExcludeDispatchKeyGuard below(shares_with_caller_ ? skipped
                                                                     : skipped.add(c10::DispatchKey::ADInplaceOrView));
  return Exported::evaluate(std::move(inputs), run_graph);
}

Seconds Frozen::profile(const c10::IValue& args, const c10::IValue& kwargs) const {
  Seconds seconds;
  evaluate(signature_->parameters().bind(args, kwargs), [&](Stack& stack) { plan_->run(stack, &seconds); });
  return seconds;
}

at::Tensor Frozen::weight(const std::string& name) const {
  const at::Tensor found = Exported::weight(name);
  if (found.defined()) return found;
  fail(AB_ERROR_INDEX, "the program has no weight '", name,
       "': once frozen, it shows only those that its calls update");
}

void Frozen::save(const std::string&) const {
  fail(AB_ERROR_NOT_IMPLEMENTED,
       "a frozen program cannot be saved, since it is made for this processor: save the original, and freeze it after "
       "loading");
}

}  // namespace ab::programs
