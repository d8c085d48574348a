#include "simulator/operators/backward.h"

#include <ATen/ThreadLocalState.h>
#include <c10/util/ScopeExit.h>

#include <algorithm>
#include <thread>

#include "simulator/aten/launch.h"
#include "simulator/kernels/gradient.h"
#include "simulator/operators/call.h"

namespace ab::npu_ops {
namespace {

using kernels::Tensors;

// That of a new thread: gradients on, and none of the caller's hooks, modes or excluded keys.
const at::ThreadLocalState& pristine_state() {
  static const at::ThreadLocalState* const state = [] {
    const at::ThreadLocalState* made = nullptr;
    std::thread([&] { made = new at::ThreadLocalState(); }).join();
    return made;
  }();
  return *state;
}

// The stack holds the forward arguments, the positions of those that need a gradient, and the results' gradients.
// Leaves a gradient for each of those positions.
void recompute(const Declaration& declaration, kernels::RandomState random, Stack* stack) {
  const Values all(*stack);
  Stack results(1);
  {
    const at::ThreadLocalStateGuard guard(pristine_state());
    Stack arguments = all.slice(0, all.size() - 2).vec();
    Tensors leaves, outputs, grads;
    for (c10::IValue& argument : arguments) {
      if (argument.isTensor() && argument.toTensor().is_inference()) argument = argument.toTensor().clone();
    }
    for (int64_t position : all[all.size() - 2].toIntVector()) {
      leaves.push_back(arguments[position].toTensor().detach().requires_grad_());
      arguments[position] = leaves.back();
    }
    const Stack forward = call_kernel(declaration, arguments, [&] { return random; });
    for (int64_t position : declaration.through) outputs.push_back(forward[position].toTensor());
    for (const c10::IValue& grad : all.back().toListRef())
      grads.push_back(grad.isNone() ? at::Tensor() : grad.toTensor());

    Tensors found = kernels::differentiate(outputs, grads, leaves);
    for (size_t i = 0; i < found.size(); ++i) {
      found[i] = found[i].defined() ? found[i].detach() : at::zeros_like(leaves[i]);
    }
    results[0] = found;
  }
  own_results(results, all, {});
  *stack = std::move(results);
}

// What an autograd node remembers. The tensors are kept apart, where autograd's checks and hooks can reach them.
struct Recorded {
  const Declaration* declaration;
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
    c10::List<kernels::OptionalTensor> seeds;
    for (const at::Tensor& grad : grads) {
      seeds.push_back(grad.defined() ? kernels::OptionalTensor(grad.resolve_neg()) : std::nullopt);
    }
    torch::jit::push(stack, wanted, seeds);
    device::launch(backward, &stack, [declaration = declaration, random = random](Stack* aliases) {
      recompute(*declaration, *random, aliases);
    });

    const Tensors found = stack.back().toTensorVector();
    Tensors result;
    auto next = found.begin();
    for (bool has_gradient : needed) result.push_back(has_gradient ? *next++ : at::Tensor());
    return result;
  }
};

class AutogradKernel final : public c10::OperatorKernel {
 public:
  AutogradKernel(const Declaration& declaration, c10::OperatorHandle backward)
      : declaration_(declaration), backward_(backward) {}

  void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet keys, Stack* stack) {
    const auto run_below = [&] {
      const at::AutoDispatchBelowADInplaceOrView below;
      op.redispatchBoxed(keys & c10::after_autograd_keyset, stack);
    };
    const Values arguments = torch::jit::last(*stack, op.schema().arguments().size());
    bool tracked = false;
    for (int64_t position : declaration_.gradients) {
      for_each_tensor(arguments[position], [&](const at::Tensor& tensor) { tracked |= tensor.requires_grad(); });
    }
    for (const c10::IValue& argument : arguments) {
      for_each_tensor(argument, [](const at::Tensor& tensor) {
        kernels::unsupported(tensor._fw_grad(0).defined(), "forward-mode differentiation of an npu operator");
      });
    }
    if (!tracked || !at::GradMode::is_enabled()) return run_below();

    Recorded recorded{&declaration_, backward_, arguments.vec(), {}, std::make_shared<kernels::RandomState>()};
    Tensors inputs;
    for (int64_t position = 0; position < std::ssize(arguments); ++position) {
      for_each_tensor(arguments[position], [&](const at::Tensor& tensor) {
        inputs.push_back(std::ranges::count(declaration_.gradients, position) ? tensor : tensor.detach());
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
    std::ranges::move(kernels::with_gradient(inputs, declaration_.through, forward, std::move(recorded)),
                      stack->begin() + first_result);
  }

 private:
  const Declaration& declaration_;
  c10::OperatorHandle backward_;
};

}  // namespace

torch::CppFunction autograd_kernel(const Declaration& declaration, const c10::FunctionSchema& schema,
                                   torch::Library& internal) {
  const std::string name = "atenbind" + schema.name().substr(schema.name().find("::")) + "_backward";
  std::vector<c10::Argument> arguments;
  for (const c10::Argument& argument : schema.arguments()) arguments.emplace_back(argument.name(), argument.type());
  arguments.emplace_back("wanted", c10::ListType::ofInts());
  arguments.emplace_back("grad_outputs", c10::ListType::ofOptionalTensors());
  c10::FunctionSchema backward(name, schema.overload_name(), arguments,
                               {c10::Argument("", c10::ListType::ofTensors())});
  backward.setAliasAnalysis(c10::AliasAnalysisKind::FROM_SCHEMA);
  internal.def(std::move(backward));
  const c10::OperatorHandle handle =
      c10::Dispatcher::singleton().findSchemaOrThrow(name.c_str(), schema.overload_name().c_str());
  return torch::CppFunction::makeFromBoxedFunctor(std::make_unique<AutogradKernel>(declaration, handle));
}

}  // namespace ab::npu_ops
