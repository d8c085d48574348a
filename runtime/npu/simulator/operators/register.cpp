#include "npu/simulator/operators/register.h"

#include <torch/csrc/autograd/autograd_not_implemented_fallback.h>

#include <utility>

#include "core/handles/error.h"
#include "npu/kernels/common/exchange.h"
#include "npu/simulator/operators/call.h"

namespace ab::npu_ops {
namespace {

using Key = c10::DispatchKey;
using Role = device::Operator::Role;

Positions written_by(const Declaration& declaration, const c10::FunctionSchema& schema) {
  Positions written(declaration.writes.begin(), declaration.writes.end());
  for (size_t i = 0; i < schema.arguments().size(); ++i) {
    const c10::AliasInfo* alias = schema.arguments()[i].alias_info();
    if (alias && alias->isWrite()) written.push_back(i);
  }
  return written;
}

void check_arguments(const Declaration& declaration, const c10::FunctionSchema& schema, Values arguments,
                     bool has_data) {
  if (!declaration.kernel) {
    fail(AB_ERROR_NOT_IMPLEMENTED, schema.operator_name(), " is not implemented: ", declaration.why_absent);
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    const c10::Argument& declared = schema.arguments()[i];
    if (arguments[i].isTensor() && !arguments[i].toTensor().defined() && declared.type() == c10::TensorType::get()) {
      fail(AB_ERROR_TYPE, declared.name(), " must be a tensor, not None");
    }
    if (!has_data || std::ranges::count(declaration.host, static_cast<int64_t>(i))) continue;
    for_each_tensor(arguments[i], [&](const at::Tensor& tensor) {
      if (tensor.is_privateuseone()) return;
      fail(AB_ERROR_VALUE, declared.name(), " must be on an npu device, but is on ", tensor.device());
    });
  }
}

void run_on_device(const Declaration& declaration, const Positions& written, const c10::OperatorHandle& op,
                   c10::DispatchKeySet keys, Stack* stack) {
  const c10::FunctionSchema& schema = op.schema();
  const size_t count = schema.arguments().size();
  const Values arguments = torch::jit::last(*stack, count);
  const auto is_meta = [](const c10::IValue& value) { return value.isDevice() && value.toDevice().is_meta(); };
  const bool has_data = !keys.has_backend(c10::BackendComponent::MetaBit) && std::ranges::none_of(arguments, is_meta);
  check_arguments(declaration, schema, arguments, has_data);
  for (size_t position : written) {
    for_each_tensor(arguments[position],
                    [](const at::Tensor& tensor) { tensor.unsafeGetTensorImpl()->bump_version(); });
  }
  if (!has_data) return replace_top(stack, count, call_without_data(declaration, schema, arguments));

  const SharedRandomState shared = std::exchange(pending_random_state, nullptr);
  device::launch(op, stack, [&declaration, &written, &schema, count, shared](Stack* aliases) {
    const at::NoGradGuard no_grad;
    const Values cpu = torch::jit::last(*aliases, count);
    Stack results = call_kernel(declaration, schema, cpu, [&] {
      const auto [seed, offset] = device::next_random_state();
      if (shared) *shared = {seed, offset};
      return kernels::RandomState{seed, offset};
    });
    own_results(results, cpu, written);
    replace_top(aliases, count, std::move(results));
  });
}

void define(const Declaration& declaration) {
  const c10::FunctionSchema schema = torch::schema(declaration.schema);
  std::vector tags{at::Tag::pt2_compliant_tag};
  if (declaration.random) tags.push_back(at::Tag::nondeterministic_seeded);
  device::definitions(*schema.getNamespace()).def(c10::FunctionSchema(schema), std::as_const(tags));
  if (declaration.in_device) return;

  const c10::OperatorHandle op = *c10::Dispatcher::singleton().findSchema(schema.operator_name());
  const Positions written = written_by(declaration, schema);
  // One kernel for every backend: it also serves meta tensors and calls with no tensor, and says which argument should
  // have been on the device.
  implement(op, Key::CompositeExplicitAutograd, device::boxed_kernel(run_on_device, declaration, written));
  implement(op, Key::Autograd,
            declaration.gradients.empty() ? torch::autograd::autogradNotImplementedFallback()
                                          : autograd_kernel(declaration, op));
  if (!declaration.kernel) return;
  if (!written.empty()) implement(op, Key::Functionalize, functionalize_kernel(op, written));
  for (int64_t position : declaration.writes) device::describe(op).roles.at(position) = Role::kWrite;
  for (int64_t position : declaration.host) device::describe(op).roles.at(position) = Role::kReadAnywhere;
  for (int64_t position : declaration.indexed) device::describe(op).indexed.push_back(position);
}

}  // namespace

void implement(const c10::OperatorHandle& op, Key key, torch::CppFunction kernel) {
  torch::Library& library = device::definitions(*op.schema().getNamespace());
  library.impl(c10::toString(op.operator_name()).c_str(), torch::dispatch(key, std::move(kernel)));
}

c10::OperatorHandle define_derived(const c10::OperatorHandle& op, std::string_view suffix,
                                   c10::ArrayRef<c10::Argument> more) {
  const c10::FunctionSchema& schema = op.schema();
  std::vector<c10::Argument> arguments;
  for (const c10::Argument& argument : schema.arguments()) {
    arguments.emplace_back(argument.name(), argument.type(), argument.real_type());
  }
  arguments.insert(arguments.end(), more.begin(), more.end());
  c10::FunctionSchema derived(c10::str("atenbind", schema.name().substr(schema.name().find("::")), suffix),
                              schema.overload_name(), arguments, {c10::Argument("", c10::ListType::ofTensors())});
  derived.setAliasAnalysis(c10::AliasAnalysisKind::FROM_SCHEMA);
  device::definitions("atenbind").def(c10::FunctionSchema(derived));
  return *c10::Dispatcher::singleton().findSchema(derived.operator_name());
}

void register_all() {
  device::definitions("atenbind").def(kernels::kExchangeSchema);
  for (const Declaration& declaration : declarations()) define(declaration);
}

}  // namespace ab::npu_ops
