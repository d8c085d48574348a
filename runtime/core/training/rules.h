// A rule is what differs between optimisers: the options, the state, and the update step.
#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <string>
#include <vector>

namespace ab::training {

using Tensors = std::vector<at::Tensor>;
// One parameter's tensors, under torch.optim's names.
using State = std::map<std::string, at::Tensor>;

// kChoice is a flag that may also be None, in which case the optimiser chooses.
enum class Range { kFlag, kChoice, kAny, kNotNegative, kBelowOne };

// A group's options, as they are for one step.
struct Options {
  double at(std::string_view name) const { return numbers.at(name); }
  // False for a flag that is None, or that the rule does not have.
  bool chose(std::string_view name, bool value) const { return numbers.contains(name) && at(name) == value; }

  std::map<std::string_view, double> numbers;
  // Takes the place of the number "lr", so that a captured step reads it at each replay.
  at::Tensor device_lr;
  // The name of an option whose number came out of a tensor, if there is one.
  std::string_view read_from_tensor;
};

// Parameters of one group, device and dtype, that all have a gradient. Complex ones are seen as pairs of reals.
struct Batch {
  void add(const at::Tensor& parameter, const at::Tensor& gradient, State* state) {
    parameters.push_back(parameter);
    gradients.push_back(gradient);
    states.push_back(state);
  }

  Tensors parameters, gradients;
  std::vector<State*> states;
};

struct Rule {
  const char* name;
  std::vector<std::pair<std::string_view, Range>> options;
  // The names of the state's tensors. Except for "step", each has the shape of its parameter.
  std::vector<std::string> state;
  bool takes_sparse;
  void (*update)(const Batch& batch, const Options& options);
};

extern const Rule kSgd, kAdam, kAdamW, kRmsprop;

// Whether the device's current stream is being captured into a graph, as far as that can be told.
bool is_capturing(c10::Device device);

inline at::Tensor as_real(const at::Tensor& tensor) { return tensor.is_complex() ? at::view_as_real(tensor) : tensor; }

// Splits tensors as the foreach and fused operators want them: positions that share a device and a dtype.
std::vector<std::vector<size_t>> by_device_and_dtype(const Tensors& tensors);

}  // namespace ab::training
