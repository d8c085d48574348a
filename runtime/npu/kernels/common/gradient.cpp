#include "npu/kernels/common/gradient.h"

#include <ATen/ThreadLocalState.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>

#include <algorithm>
#include <thread>

namespace ab::kernels {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct Rule : torch::CustomClassHolder {
  Backward backward;
  std::vector<int64_t> differentiable;
};

// The thread-local state of a new thread: gradients on, and none of the caller's hooks, modes or excluded keys.
const at::ThreadLocalState& pristine_state() {
  static const at::ThreadLocalState* const state = [] {
    const at::ThreadLocalState* made = nullptr;
    std::thread([&] { made = new at::ThreadLocalState(); }).join();
    return made;
  }();
  return *state;
}

}  // namespace

// Its name is what users see as a tensor's grad_fn.
struct NpuOperator : torch::autograd::Function<NpuOperator> {
  static variable_list forward(AutogradContext* context, at::TensorList inputs,
                               c10::function_ref<variable_list()> compute, const c10::intrusive_ptr<Rule>& rule) {
    variable_list outputs = compute();
    variable_list constant;
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (!std::ranges::count(rule->differentiable, static_cast<int64_t>(i))) constant.push_back(outputs[i]);
    }
    context->mark_non_differentiable(constant);
    context->set_materialize_grads(false);
    context->save_for_backward(inputs.vec());
    context->saved_data["rule"] = at::IValue::make_capsule(rule);
    return outputs;
  }

  static variable_list backward(AutogradContext* context, const variable_list& all_grads) {
    const variable_list inputs = context->get_saved_variables();
    const auto rule = c10::static_intrusive_pointer_cast<Rule>(context->saved_data["rule"].toCapsule());
    std::vector<bool> needed;
    for (size_t i = 0; i < inputs.size(); ++i) needed.push_back(context->needs_input_grad(i));
    variable_list grads;
    for (int64_t position : rule->differentiable) grads.push_back(all_grads[position]);

    variable_list result;
    {
      const at::NoGradGuard no_grad;
      result = rule->backward(inputs, grads, needed);
    }
    if (at::GradMode::is_enabled()) refuse_second_derivative(result);
    result.resize(inputs.size() + 2);  // One for each argument of forward that is not a tensor.
    return result;
  }

 private:
  // Under create_graph the gradients would otherwise pass for constants, and second derivatives be silently wrong.
  static void refuse_second_derivative(variable_list& grads) {
    const Backward refuse = [](at::TensorList, at::TensorList, const std::vector<bool>&) -> variable_list {
      C10_THROW_ERROR(NotImplementedError, "the second derivative of an npu operator is not supported");
    };
    for (at::Tensor& grad : grads) {
      if (!grad.defined()) continue;
      const at::Tensor leaf = grad.detach().requires_grad_();
      grad = with_gradient(leaf, 0, [&] { return variable_list{leaf.detach()}; }, refuse)[0];
    }
  }
};

variable_list with_gradient(at::TensorList inputs, at::IntArrayRef differentiable,
                            c10::function_ref<variable_list()> forward, Backward backward) {
  const auto rule = c10::make_intrusive<Rule>();
  rule->backward = std::move(backward);
  rule->differentiable = differentiable.vec();
  return NpuOperator::apply(inputs, forward, rule);
}

at::Tensor savable(const at::Tensor& tensor) {
  const c10::InferenceMode off(false);
  return tensor.is_inference() ? tensor.clone() : tensor;
}

variable_list pull_back(at::TensorList inputs, at::TensorList grads,
                        c10::function_ref<variable_list(const variable_list&)> forward) {
  const at::ThreadLocalStateGuard guard(pristine_state());
  variable_list leaves, roots, seeds;
  for (const at::Tensor& input : inputs) leaves.push_back(savable(input).detach().requires_grad_());
  const variable_list outputs = forward(leaves);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!grads[i].defined() || !outputs[i].requires_grad()) continue;
    roots.push_back(outputs[i]);
    seeds.push_back(grads[i].reshape(outputs[i].sizes()));
  }
  variable_list found(leaves.size());
  if (!roots.empty() && !leaves.empty()) {
    found = torch::autograd::grad(roots, leaves, seeds, /*retain_graph=*/false, /*create_graph=*/false,
                                  /*allow_unused=*/true);
  }
  for (size_t i = 0; i < found.size(); ++i)
    found[i] = found[i].defined() ? found[i].detach() : at::zeros_like(leaves[i]);
  return found;
}

Tensors gradients_of(const Tensors& inputs, const Tensor& grad, c10::function_ref<Tensor(const Tensors&)> forward) {
  for (const Tensor& input : inputs) Check("each operand", input).dtype(kFloats);
  Check("the gradient", grad).dtype(kFloats);
  if (!yields(std::vector<Result>(inputs.begin(), inputs.end()))) return {};
  return pull_back(inputs, f32(grad), [&](const Tensors& leaves) {
    const Tensor result = forward(leaves);
    Check("the gradient", grad).shape(result);
    return Tensors{result};
  });
}

}  // namespace ab::kernels
