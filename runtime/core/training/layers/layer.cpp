#include "core/training/layers/layer.h"

#include <c10/util/ScopeExit.h>

#include <unordered_set>

namespace ab::layers {
namespace {

constexpr int kDeepestLayer = 200;

void visit_from(Layer& layer, const std::string& prefix, int depth, const Visitor& visitor) {
  if (depth > kDeepestLayer) fail(AB_ERROR_VALUE, "layers nest deeper than the limit of ", kDeepestLayer);
  const Layer::Members members = layer.members();
  visitor(prefix, layer, members);
  for (const auto& member : members) {
    if (member->child) visit_from(*member->child->value, prefix + member.key() + ".", depth + 1, visitor);
  }
}

const char* role_name(Member::Role role) {
  return role == Member::kParameter ? "parameter" : role == Member::kChild ? "child" : "buffer";
}

}  // namespace

void visit(Layer& layer, const Visitor& visitor) { visit_from(layer, "", 0, visitor); }

Layer::Layer(std::string kind, Forward forward, size_t fewest_inputs, size_t most_inputs)
    : kind(std::move(kind)), forward_(std::move(forward)), fewest_inputs_(fewest_inputs), most_inputs_(most_inputs) {}

Tensors Layer::run(const Inputs& inputs) const {
  const size_t count = inputs.tensors.size();
  if (count < fewest_inputs_ || count > most_inputs_) {
    fail(AB_ERROR_VALUE, kind, " takes ", fewest_inputs_,
         most_inputs_ > fewest_inputs_ ? c10::str(" to ", most_inputs_) : "", most_inputs_ == 1 ? " input" : " inputs",
         ", but was given ", count);
  }
  thread_local int depth = 0;
  if (depth > kDeepestLayer) fail(AB_ERROR_VALUE, "layers nest deeper than the limit of ", kDeepestLayer);
  ++depth;
  const auto leave = c10::make_scope_exit([] { --depth; });
  return forward_(*this, inputs);
}

at::Tensor Layer::operator()(const at::Tensor& input) const {
  Tensors results = run({{input}});
  if (results.empty()) fail(AB_ERROR_VALUE, "the forward pass of this ", kind, " gave no result");
  return std::move(results[0]);
}

void Layer::set(const std::string& name, Member member) {
  if (name.empty() || name.find('.') != std::string::npos) {
    fail(AB_ERROR_VALUE, "'", name, "' cannot name a ", role_name(member.role), ": a name is not empty and has no dot");
  }
  if (member.role == Member::kParameter && member.tensor.defined() && !member.tensor.is_leaf()) {
    fail(AB_ERROR_VALUE, "the parameter '", name, "' is not a leaf: detach it first");
  }
  // Two threads that each give one layer to the other would otherwise both find no cycle.
  static std::mutex adopting;
  const std::lock_guard one_at_a_time(adopting);
  if (member.child && member.child->value->holds(*this)) {
    fail(AB_ERROR_VALUE, "the child '", name, "' is this layer or holds it, so the layer would contain itself");
  }
  const bool removes = !member.tensor.defined() && !member.child;
  const std::lock_guard lock(mutex_);
  Member* const old = members_.find(name);
  if (!old) {
    if (!removes) members_.insert(name, std::move(member));
    return;
  }
  if (std::string_view(role_name(old->role)) != role_name(member.role)) {
    fail(AB_ERROR_VALUE, "'", name, "' is a ", role_name(old->role), ", not a ", role_name(member.role));
  }
  // The old member goes with the argument, after the locks, since freeing it may run the host's code.
  std::swap(*old, member);
  if (removes) members_.erase(name);
}

bool Layer::holds(const Layer& other) const {
  std::unordered_set<const Layer*> seen{this};
  for (std::vector<const Layer*> waiting{this}; !waiting.empty();) {
    const Layer* const next = waiting.back();
    waiting.pop_back();
    // Only `set` changes members, and its caller holds the lock that every `set` takes.
    for (const auto& member : next->members_) {
      if (member->child && seen.insert(&*member->child->value).second) waiting.push_back(&*member->child->value);
    }
  }
  return seen.contains(&other);
}

Layer::Members Layer::members() const {
  const std::lock_guard lock(mutex_);
  return members_;
}

at::Tensor Layer::find_tensor(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const Member* const member = members_.find(name);
  return member ? member->tensor : at::Tensor();
}

LayerRef Layer::find_child(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const Member* const member = members_.find(name);
  return member ? member->child : LayerRef();
}

at::Tensor Layer::tensor(const std::string& name) const {
  at::Tensor found = find_tensor(name);
  if (!found.defined()) fail(AB_ERROR_INDEX, "this ", kind, " has no parameter or buffer '", name, "'");
  return found;
}

LayerRef Layer::child(const std::string& name) const {
  LayerRef found = find_child(name);
  if (!found) fail(AB_ERROR_INDEX, "this ", kind, " has no child '", name, "'");
  return found;
}

}  // namespace ab::layers
