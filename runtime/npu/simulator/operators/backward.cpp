// Gradients for any kernel: the backward pass runs it again on the CPU aliases, under autograd.
#include <c10/util/ScopeExit.h>

#include <algorithm>
#include <utility>

#include "npu/kernels/common/gradient.h"
#include "npu/simulator/operators/call.h"
#include "npu/simulator/operators/register.h"

namespace ab::npu_ops {
namespace {

using kernels::Tensors;

// The stack holds the forward arguments, the positions of those that need a gradient, the positions of the results that
// have one, and those gradients. Returns a gradient for each such argument.
Tensors recompute(const Declaration& declaration, const c10::FunctionSchema& schema, const SharedRandomState& random,
                  Values all) {
  Stack arguments = all.slice(0, all.size() - 3).vec();
  const std::vector<int64_t> wanted = all[all.size() - 3].toIntVector();
  Tensors inputs;
  for (int64_t position : wanted) inputs.push_back(arguments[position].toTensor());
  return kernels::pull_back(inputs, all.back().toTensorVector(), [&](const Tensors& leaves) {
    for (c10::IValue& argument : arguments) {
      change_tensors(argument, [](at::Tensor& tensor) { tensor = kernels::savable(tensor); });
    }
    for (size_t i = 0; i < wanted.size(); ++i) arguments[wanted[i]] = leaves[i];
    const Stack forward = call_kernel(declaration, schema, arguments, [&] {
      kernels::unsupported(!random, "the gradient of an npu operator's dropout in a traced program");
      return *random;
    });
    Tensors outputs;
    for (int64_t position : all[all.size() - 2].toIntVector()) outputs.push_back(forward[position].toTensor());
    return outputs;
  });
}

void launch_backward(const Declaration& declaration, const c10::FunctionSchema& forward, const c10::OperatorHandle& op,
                     c10::DispatchKeySet, Stack* stack) {
  const size_t count = op.schema().arguments().size();
  device::launch(
      op, stack,
      [&declaration, &forward, count, random = std::exchange(pending_random_state, nullptr)](Stack* aliases) {
        const Values all = torch::jit::last(*aliases, count);
        Stack results{recompute(declaration, forward, random, all)};
        own_results(results, all, {});
        replace_top(aliases, count, std::move(results));
      });
}

void backward_without_data(const c10::OperatorHandle& op, Stack* stack) {
  const Values all = torch::jit::last(*stack, op.schema().arguments().size());
  Tensors grads;
  for (int64_t position : all[all.size() - 3].toIntVector()) {
    const at::Tensor& input = all[position].toTensor();
    grads.push_back(at::empty_symint(input.sym_sizes(), input.options().device(at::kMeta)));
  }
  replace_top(stack, all.size(), {grads});
}

// What an autograd node remembers. The tensors are kept apart, where autograd's checks and hooks can reach them.
struct Recorded {
  c10::IntArrayRef through;
  c10::OperatorHandle backward;
  Stack arguments;
  std::vector<int64_t> tensor_positions;
  SharedRandomState random;

  Tensors operator()(at::TensorList tensors, at::TensorList grads, const std::vector<bool>& needed) const {
    Stack stack = arguments;
    std::vector<int64_t> wanted;
    for (size_t i = 0; i < tensors.size(); ++i) {
      stack[tensor_positions[i]] = tensors[i];
      if (needed[i]) wanted.push_back(tensor_positions[i]);
    }
    std::vector<int64_t> seeded;
    Tensors seeds;
    for (size_t i = 0; i < grads.size(); ++i) {
      if (!grads[i].defined()) continue;
      seeded.push_back(through[i]);
      seeds.push_back(grads[i].resolve_neg());
    }
    torch::jit::push(stack, wanted, seeded, seeds);
    pending_random_state = random;
    const auto forget = c10::make_scope_exit([] { pending_random_state.reset(); });
    backward.callBoxed(stack);

    const Tensors found = stack.back().toTensorVector();
    Tensors result;
    auto next = found.begin();
    for (bool has_gradient : needed) result.push_back(has_gradient ? *next++ : at::Tensor());
    return result;
  }
};

void run_with_autograd(const Declaration& declaration, const c10::OperatorHandle& backward,
                       const c10::OperatorHandle& op, c10::DispatchKeySet keys, Stack* stack) {
  const auto run_below = [&] {
    const at::AutoDispatchBelowADInplaceOrView below;
    op.redispatchBoxed(keys & c10::after_autograd_keyset, stack);
  };
  const Values arguments = torch::jit::last(*stack, op.schema().arguments().size());
  bool tracked = false;
  for (int64_t position : declaration.gradients) {
    for_each_tensor(arguments[position], [&](const at::Tensor& tensor) { tracked |= tensor.requires_grad(); });
  }
  for (const c10::IValue& argument : arguments) {
    for_each_tensor(argument, [](const at::Tensor& tensor) {
      kernels::unsupported(tensor._fw_grad(0).defined(), "forward-mode differentiation of an npu operator");
    });
  }
  if (!tracked || !at::GradMode::is_enabled()) return run_below();

  Recorded recorded{declaration.through, backward, arguments.vec(), {}, std::make_shared<kernels::RandomState>()};
  Tensors inputs;
  for (int64_t position = 0; position < std::ssize(arguments); ++position) {
    for_each_tensor(arguments[position], [&](const at::Tensor& tensor) {
      inputs.push_back(std::ranges::count(declaration.gradients, position) ? tensor : tensor.detach());
      recorded.tensor_positions.push_back(position);
      recorded.arguments[position] = c10::IValue();
    });
  }
  const size_t first_result = stack->size() - arguments.size();
  const auto forward = [&, random = recorded.random] {
    pending_random_state = random;
    const auto forget = c10::make_scope_exit([] { pending_random_state.reset(); });
    run_below();
    // In every schema with a gradient, the tensors come before the other results.
    Tensors outputs;
    for (size_t i = first_result; i < stack->size() && (*stack)[i].isTensor(); ++i) {
      outputs.push_back(std::move((*stack)[i]).toTensor());
    }
    return outputs;
  };
  // The stack may move as it grows, so its iterator is taken afterwards.
  Tensors outputs = kernels::with_gradient(inputs, declaration.through, forward, std::move(recorded));
  std::ranges::move(outputs, stack->begin() + first_result);
}

}  // namespace

torch::CppFunction autograd_kernel(const Declaration& declaration, const c10::OperatorHandle& op) {
  const c10::OperatorHandle backward = define_derived(op, "_backward",
                                                      {{"wanted", c10::ListType::ofInts()},
                                                       {"outputs", c10::ListType::ofInts()},
                                                       {"grad_outputs", c10::ListType::ofTensors()}});
  implement(backward, c10::DispatchKey::PrivateUse1, device::boxed_kernel(launch_backward, declaration, op.schema()));
  implement(backward, c10::DispatchKey::Meta, torch::CppFunction::makeFromBoxedFunction<backward_without_data>());
  for (int64_t position : declaration.host)
    device::describe(backward).roles.at(position) = device::Operator::Role::kReadAnywhere;
  return device::boxed_kernel(run_with_autograd, declaration, backward);
}

}  // namespace ab::npu_ops
