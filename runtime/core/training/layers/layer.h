// A part of a network: named parameters, buffers and children, and a forward pass. Safe from any thread.
#pragma once

#include <torch/ordered_dict.h>

#include <atomic>
#include <functional>
#include <mutex>

#include "core/tensors/values.h"

namespace ab::layers {
class Layer;
}

namespace ab {
AB_HANDLE(layer, layers::Layer);
}

namespace ab::layers {

using Tensors = std::vector<at::Tensor>;
using LayerRef = Shared<ab_layer>;

// The arguments of one forward pass. The flags are attention's.
struct Inputs {
  // Undefined for one that was left out.
  at::Tensor operator[](size_t position) const { return position < tensors.size() ? tensors[position] : at::Tensor(); }

  Tensors tensors;
  bool is_causal = false, memory_is_causal = false, need_weights = true, average_weights = true;
};

struct Member {
  enum Role { kParameter, kBuffer, kUnsavedBuffer, kChild };

  Role role;
  at::Tensor tensor;
  LayerRef child;
};

class Layer {
 public:
  // It reads the layer's members at each call, so that one which has been replaced or tied is seen.
  using Forward = std::function<Tensors(const Layer& self, const Inputs& inputs)>;
  using Members = torch::OrderedDict<std::string, Member>;

  Layer(std::string kind, Forward forward, size_t fewest_inputs = 1, size_t most_inputs = 1);

  Tensors run(const Inputs& inputs) const;
  // The first result for one input.
  at::Tensor operator()(const at::Tensor& input) const;

  // A member that holds neither a tensor nor a child removes the one of that name.
  void set(const std::string& name, Member member);
  void set_child(const std::string& name, LayerRef child) { set(name, {Member::kChild, {}, std::move(child)}); }
  // A copy, since a forward pass may change them.
  Members members() const;
  // These two give nothing if there is no such member, and the next two fail.
  at::Tensor find_tensor(const std::string& name) const;
  LayerRef find_child(const std::string& name) const;
  at::Tensor tensor(const std::string& name) const;
  LayerRef child(const std::string& name) const;

  // The name of torch's class.
  const std::string kind;
  std::atomic<bool> is_training = true;

 private:
  bool holds(const Layer& other) const;

  const Forward forward_;
  const size_t fewest_inputs_, most_inputs_;
  mutable std::mutex mutex_;
  Members members_;
};

// Calls `visitor` for a layer and then for all below it. A prefix is empty, or a dotted name and a further dot.
using Visitor = std::function<void(const std::string& prefix, Layer& layer, const Layer::Members& members)>;
void visit(Layer& layer, const Visitor& visitor);

}  // namespace ab::layers
