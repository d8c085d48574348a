// Functionalisation for any operator that writes its arguments, whether or not its schema says so.
#include <ATen/FunctionalTensorWrapper.h>

#include "npu/simulator/operators/call.h"
#include "npu/simulator/operators/register.h"

namespace ab::npu_ops {
namespace {

namespace functional = at::functionalization::impl;

at::Tensor copy_of(const at::Tensor& tensor) {
  if (!tensor.key_set().has_backend(c10::BackendComponent::MetaBit)) return tensor.clone(at::MemoryFormat::Contiguous);
  return at::empty_symint(tensor.sym_sizes(), tensor.options().device(at::kMeta));
}

void run_on_copies(const c10::OperatorHandle& op, const Positions& written, const c10::OperatorHandle&,
                   c10::DispatchKeySet, Stack* stack) {
  const size_t count = op.schema().arguments().size();
  Stack call = torch::jit::last(*stack, count).vec();
  kernels::Tensors copies, results;
  for (size_t position : written) {
    change_tensors(call[position], [&](at::Tensor& tensor) { tensor = copies.emplace_back(copy_of(tensor)); });
  }
  op.callBoxed(call);
  for (size_t i = 0; i < call.size(); ++i) {
    if (op.schema().returns()[i].alias_info()) continue;
    const at::Tensor& result = call[i].toTensor();
    const auto is_result = [&](const at::Tensor& copy) { return copy.is_same(result); };
    results.push_back(std::ranges::any_of(copies, is_result) ? copy_of(result) : result);
  }
  results.insert(results.end(), copies.begin(), copies.end());
  replace_top(stack, count, {results});
}

void unwrap(at::Tensor& tensor) {
  if (!functional::isFunctionalTensor(tensor)) return;
  functional::sync(tensor);
  tensor = functional::from_functional_tensor(tensor);
}

void functionalize(const c10::OperatorHandle& on_copies, const Positions& written, const c10::OperatorHandle& op,
                   c10::DispatchKeySet, Stack* stack) {
  const c10::FunctionSchema& schema = op.schema();
  const Values arguments = torch::jit::last(*stack, schema.arguments().size());
  kernels::Tensors targets;
  for (size_t position : written) {
    for_each_tensor(arguments[position], [&](const at::Tensor& target) {
      TORCH_CHECK(functional::isFunctionalTensor(target), op.operator_name(), " writes ",
                  schema.arguments()[position].name(), ", which must be an input of the functionalised program");
      targets.push_back(target);
    });
  }
  Stack call = arguments.vec();
  for (c10::IValue& argument : call) change_tensors(argument, unwrap);
  {
    const at::AutoDispatchSkipFunctionalize below;
    on_copies.callBoxed(call);
  }

  const kernels::Tensors values = call.back().toTensorVector();
  auto value = values.end() - std::ssize(targets);
  for (const at::Tensor& target : targets) {
    functional::replace_(target, *value++);
    functional::commit_update(target);
    functional::sync(target);
  }
  Stack results;
  value = values.begin();
  for (const c10::Argument& result : schema.returns()) {
    if (!result.alias_info()) results.emplace_back(functional::to_functional_tensor(*value++));
    for (size_t position : written) {
      const c10::AliasInfo* alias = schema.arguments()[position].alias_info();
      if (alias && result.alias_info() && *alias == *result.alias_info()) results.push_back(arguments[position]);
    }
  }
  replace_top(stack, arguments.size(), std::move(results));
}

}  // namespace

torch::CppFunction functionalize_kernel(const c10::OperatorHandle& op, const Positions& written) {
  const c10::OperatorHandle on_copies = define_derived(op, "_functional");
  implement(on_copies, c10::DispatchKey::CompositeExplicitAutograd, device::boxed_kernel(run_on_copies, op, written));
  return device::boxed_kernel(functionalize, on_copies, written);
}

}  // namespace ab::npu_ops
