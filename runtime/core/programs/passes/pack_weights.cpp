// Gives linear layers and convolutions to kernels that keep their weights in the order of use. Images then have their
// channels last, so max pooling goes to a kernel for that layout too.
#include "core/programs/passes/passes.h"
#include "core/programs/passes/patterns.h"

namespace ab::programs::passes {
namespace {

std::optional<kernels::Window> convolution_window(const Step& step, const at::Tensor& weight) {
  const int64_t dimensions = weight.dim() - 2;
  if (!step.is("convolution") && step.name[4] - '0' != dimensions) return std::nullopt;
  const Operand size = constant(weight.sizes().slice(2).vec());
  if (!step.name.ends_with(".padding")) return window_of(dimensions, size, step[3], step[4], step[5]);
  std::optional<kernels::Window> window =
      window_of(dimensions, size, step[3], constant(std::vector<int64_t>{0}), step[5]);
  if (!window || step[4].constant == "valid") return window;
  for (simd::Slide* slide : {&window->down, &window->across}) {
    // An even span is padded more on one side.
    if (step[4].constant != "same" || slide->stride != 1 || slide->span() % 2 == 0) return std::nullopt;
    slide->padding = slide->span() / 2;
  }
  return window;
}

struct Candidate {
  const char* name;
  kernels::Packing packing;
};

std::optional<Candidate> candidate_of(const Editor& graph, const Step& step) {
  const std::optional<Weights> weights = weights_of(step);
  if (!weights || !graph.is_float_on_cpu(step[0]) || !graph.is_float_on_cpu(step[1])) return std::nullopt;
  const auto& [weight, bias] = *weights;
  // Its result is contiguous either way, so it may be pinned.
  if (step.is("linear")) return Candidate{"packed_linear", kernels::linear(weight, bias)};
  const std::optional<kernels::Window> window = convolution_window(step, weight);
  const std::optional<int64_t> groups = constant_integer(step.operands.back());
  if (!window || graph.is_pinned(step.result())) return std::nullopt;
  if (groups == 1) {
    if (const auto fast = kernels::winograd_convolution(weight, bias, *window))
      return Candidate{"winograd_convolution", *fast};
    return Candidate{"packed_convolution", kernels::direct_convolution(weight, bias, *window)};
  }
  if (groups != weight.size(0) || weight.size(1) != 1) return std::nullopt;
  return Candidate{"depthwise_convolution", kernels::depthwise_convolution(weight, bias, *window)};
}

bool replace_pooling(Editor& graph, Step& step) {
  if (!step.is("max_pool2d") || !graph.is_float_on_cpu(step[0]) || graph.is_pinned(step.result())) return false;
  const bool has_stride = constant_integers(step[2]) != std::vector<int64_t>{};
  const std::optional<kernels::Window> window = window_of(2, step[1], step[has_stride ? 2 : 1], step[3], step[4]);
  if (!window || constant_integer(step[5]) != 0) return false;
  if (window->down.padding > window->down.size / 2 || window->across.padding > window->across.size / 2) return false;
  graph.replace(step, kernel_step("max_pooling", kernels::max_pooling(*window), {step[0]}));
  return true;
}

// Layers that a model calls more than once have the same key.
std::string key_of(const Step& step) {
  std::ostringstream key;
  key << step.name;
  for (size_t place = 1; place < step.operands.size(); ++place) {
    const at::Tensor tensor = constant_tensor(step[place]);
    if (!tensor.defined()) key << ' ' << step[place].constant;
    if (tensor.defined())
      key << ' ' << tensor.const_data_ptr() << tensor.sizes() << tensor.strides() << tensor.is_neg();
  }
  return key.str();
}

}  // namespace

int pack_weights(Editor& graph) {
  struct Shared {
    Candidate candidate;
    std::vector<Step*> steps;
  };
  // In the order of their first use, so that one layer's last loads fetch the next one's first weights.
  std::vector<Shared> layers;
  std::map<std::string, size_t> places;
  int64_t size = 0, count = 0;
  for (Step& step : graph.steps()) {
    count += replace_pooling(graph, step);
    std::optional<Candidate> candidate = candidate_of(graph, step);
    if (!candidate) continue;
    const auto [place, is_new] = places.emplace(key_of(step), layers.size());
    if (is_new) size += candidate->packing.size, layers.push_back({std::move(*candidate), {}});
    layers[place->second].steps.push_back(&step);
  }

  const at::Tensor memory = kernels::allocate_weights(size);
  int64_t used = 0;
  for (auto& [candidate, steps] : layers) {
    const kernels::Packing packing = std::move(candidate.packing);
    const std::shared_ptr<kernels::PackedLayer> layer = packing.pack(memory.narrow(0, used, packing.size));
    used += packing.size;
    for (Step* step : steps) graph.replace(*step, kernel_step(candidate.name, layer->copy(), {(*step)[0]})), ++count;
  }
  return count;
}

}  // namespace ab::programs::passes
