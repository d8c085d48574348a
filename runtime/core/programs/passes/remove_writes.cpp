// An elementwise operator that writes over a value which nothing else can see, as `relu_` or `+=` does in most
// networks, becomes the form that gives a new tensor. The other passes leave written values alone.
#include "core/programs/passes/passes.h"

namespace ab::programs::passes {
namespace {

bool has_plain_form(const Step& step) {
  return step.is("add_.Tensor", "add_.Scalar", "sub_.Tensor", "sub_.Scalar", "mul_.Tensor", "mul_.Scalar",
                 "div_.Tensor", "div_.Scalar", "relu_", "relu6_", "hardtanh_", "clamp_", "clamp_min_", "clamp_max_",
                 "leaky_relu_", "elu_", "gelu_", "silu_", "sigmoid_", "tanh_", "hardswish_", "hardsigmoid_", "exp_",
                 "neg_", "abs_", "sqrt_", "rsqrt_");
}

// The plain form would otherwise promote or broadcast where the write does not.
bool keeps_type(const Editor& graph, const Step& step) {
  const std::optional<TensorType> target = graph.type(step[0]);
  if (!target || !c10::isFloatingType(target->dtype) || step.result().slot == kNoSlot) return false;
  if (!step.name.ends_with(".Tensor")) return true;
  if (step[1].sort != c10::TypeKind::TensorType)
    return step[1].sort != c10::TypeKind::ComplexType && target->rank() > 0;
  const std::optional<TensorType> other = graph.type(step[1]);
  if (!other || other->dtype != target->dtype || other->rank() > target->rank()) return false;
  return std::equal(other->sizes.rbegin(), other->sizes.rend(), target->sizes.rbegin(),
                    [](int64_t size, int64_t wanted) { return size == 1 || size == wanted; });
}

}  // namespace

int remove_writes(Editor& graph) {
  int count = 0;
  std::set<const Step*> passed;
  for (Step& step : graph.steps()) {
    passed.insert(&step);
    if (!has_plain_form(step) || !keeps_type(graph, step)) continue;
    const Step* const maker = graph.producer(step[0]);
    if (!maker || !maker->is_pure || !maker->viewed.empty()) continue;
    const auto has_finished = [&](const Step* user) {
      return user == &step || (passed.contains(user) && user->viewed.empty() && !is_opaque(*user));
    };
    if (!std::ranges::all_of(graph.users(step[0]), has_finished)) continue;
    std::string name = step.name;
    name.erase(std::min(name.find('.'), name.size()) - 1, 1);
    graph.replace(step, operator_step(name, step.operands));
    ++count;
  }
  return count;
}

}  // namespace ab::programs::passes
