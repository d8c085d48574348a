// What tells one optimiser from another: its options, its state, and one update.
#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <string>
#include <vector>

namespace ab::training {

using Tensors = std::vector<at::Tensor>;
using Options = std::map<std::string, double, std::less<>>;
// One parameter's tensors, under torch.optim's names.
using State = std::map<std::string, at::Tensor>;

enum class Range { kFlag, kAny, kNotNegative, kBelowOne };

// Parameters of one group, device and dtype, that all have a gradient. Complex ones are seen as pairs of reals.
struct Batch {
  Tensors parameters, gradients;
  std::vector<State*> states;
};

struct Rule {
  const char* name;
  std::vector<std::pair<const char*, Range>> options;
  // Beside "step", each has the shape of its parameter.
  std::vector<std::string> state;
  bool takes_sparse;
  void (*update)(const Batch& batch, const Options& options);
};

extern const Rule kSgd, kAdam, kRmsprop;

void check_options(const Rule& rule, const Options& options);

inline at::Tensor as_real(const at::Tensor& tensor) { return tensor.is_complex() ? at::view_as_real(tensor) : tensor; }

// Splits tensors as the foreach and fused operators want them: positions that share a device and a dtype.
std::vector<std::vector<size_t>> by_device_and_dtype(const Tensors& tensors);

}  // namespace ab::training
