#include "simulator/operators/register.h"

#include <torch/csrc/autograd/autograd_not_implemented_fallback.h>
#include <torch/library.h>

#include <list>
#include <utility>

#include "core/error.h"
#include "simulator/aten/launch.h"
#include "simulator/operators/backward.h"
#include "simulator/operators/call.h"

namespace ab::npu_ops {
namespace {

// A layer that knows of other ranks registers a kernel for this. Without one there is a single rank.
constexpr const char* kAllReduce = "all_reduce_(Tensor(a!) partial, str hcom) -> ()";

void all_reduce(const c10::IValue& partial, const c10::IValue& group) {
  static const auto op = c10::Dispatcher::singleton().findSchemaOrThrow("atenbind::all_reduce_", "");
  if (!op.hasKernelForDispatchKey(c10::DispatchKey::PrivateUse1)) return;
  Stack stack{partial, group};
  op.callBoxed(stack);
}

void check_arguments(const c10::FunctionSchema& schema, Values arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const c10::Argument& declared = schema.arguments()[i];
    if (arguments[i].isTensor() && !arguments[i].toTensor().defined() && declared.type() == c10::TensorType::get()) {
      fail(AB_ERROR_TYPE, declared.name(), " must be a tensor, not None");
    }
    for_each_tensor(arguments[i], [&](const at::Tensor& tensor) {
      if (tensor.is_privateuseone()) return;
      fail(AB_ERROR_VALUE, declared.name(), " must be on an npu device, but is on ", tensor.device());
    });
  }
}

class DeviceKernel final : public c10::OperatorKernel {
 public:
  DeviceKernel(const Declaration& declaration, const c10::FunctionSchema& schema)
      : declaration_(declaration), written_(declaration.writes.begin(), declaration.writes.end()) {
    for (size_t i = 0; i < schema.arguments().size(); ++i) {
      const c10::AliasInfo* alias = schema.arguments()[i].alias_info();
      if (alias && alias->isWrite()) written_.push_back(i);
    }
  }

  void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet, Stack* stack) {
    if (!declaration_.kernel)
      fail(AB_ERROR_NOT_IMPLEMENTED, op.operator_name(), " is not implemented: it has no kernel");
    const size_t count = op.schema().arguments().size();
    const Values arguments = torch::jit::last(*stack, count);
    check_arguments(op.schema(), arguments);
    for (size_t position : written_) arguments[position].toTensor().unsafeGetTensorImpl()->bump_version();
    const c10::IValue group = declaration_.collective >= 0 ? arguments[declaration_.collective] : c10::IValue();

    device::launch(op, stack, [this, count, shared = std::exchange(pending_random_state, nullptr)](Stack* aliases) {
      const at::NoGradGuard no_grad;
      const Values cpu = torch::jit::last(*aliases, count);
      Stack results = call_kernel(declaration_, cpu, [&] {
        const auto [seed, offset] = device::next_random_state();
        if (shared) *shared = {seed, offset};
        return kernels::RandomState{seed, offset};
      });
      own_results(results, cpu, written_);
      torch::jit::drop(*aliases, count);
      std::ranges::move(results, std::back_inserter(*aliases));
    });
    if (!group.isNone()) all_reduce(stack->back(), group);
  }

 private:
  const Declaration& declaration_;
  std::vector<size_t> written_;
};

// Never destroyed: other threads may be calling operators while the process exits.
torch::Library& library(const char* name) {
  // Listed so that a leak checker can see that they are still in use.
  static auto& all = *new std::list<torch::Library>;
  return all.emplace_back(torch::Library::FRAGMENT, name, std::nullopt, __FILE__, __LINE__);
}

}  // namespace

void register_all() {
  torch::Library& npu = library("npu");
  torch::Library& internal = library("atenbind");
  internal.def(kAllReduce);
  for (const Declaration& declaration : declarations()) {
    const c10::FunctionSchema schema = torch::schema(declaration.schema);
    npu.def(c10::FunctionSchema(schema));
    if (declaration.in_device) continue;

    const std::string name = c10::toString(schema.operator_name());
    // On the CPU the kernel is reached only to say which argument should have been on the device.
    for (c10::DispatchKey key : {c10::DispatchKey::PrivateUse1, c10::DispatchKey::CPU}) {
      auto kernel = torch::CppFunction::makeFromBoxedFunctor(std::make_unique<DeviceKernel>(declaration, schema));
      npu.impl(name.c_str(), torch::dispatch(key, std::move(kernel)));
    }
    npu.impl(name.c_str(),
             torch::dispatch(c10::DispatchKey::Autograd, declaration.gradients.empty()
                                                             ? torch::autograd::autogradNotImplementedFallback()
                                                             : autograd_kernel(declaration, schema, internal)));
    if (declaration.writes.empty()) continue;
    device::declare_writes(*c10::Dispatcher::singleton().findSchema(schema.operator_name()),
                           std::vector<size_t>(declaration.writes.begin(), declaration.writes.end()));
  }
}

}  // namespace ab::npu_ops
