// Runs an operator in a run without values: its Meta kernel gives the shapes, and the results' memory is never touched.
#include <ATen/ATen.h>

#include "core/handles/error.h"
#include "generated/runtime/namespaces.h"
#include "npu/simulator/execution/execution.h"
#include "npu/simulator/memory/values.h"

namespace ab::device {
namespace {

[[noreturn]] void refuse_to_read(std::string_view what) {
  fail(AB_ERROR_RUNTIME, "NPU fit: ", what, current_site().clause(),
       " needs the values of a tensor, but with --fit or ATENBIND_NPU_VALUES=off only tensors of integers of up to ",
       "1 MiB, made from others like them, have any. Leave the read out of this run.");
}

at::Tensor over(c10::Storage storage, const at::Tensor& like, c10::DispatchKey key) {
  auto result = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), c10::DispatchKeySet(key), like.dtype());
  result.unsafeGetTensorImpl()->set_sizes_and_strides(like.sizes(), like.strides(), like.storage_offset());
  return result;
}

// The same call on meta tensors.
class MetaCall {
 public:
  MetaCall(const Operator& op, c10::ArrayRef<c10::IValue> arguments) : stack(arguments.vec()) {
    for (size_t i = 0; i < stack.size(); ++i) {
      if (stack[i].isDevice()) stack[i] = c10::Device(c10::kMeta);
      if (stack[i].isGenerator()) stack[i] = c10::IValue();
      change_tensors(stack[i], [&](at::Tensor& tensor) {
        // What the program gave on the CPU stays there: a scalar promotes differently, and lengths may be read.
        if (!is_untouched_kind(tensor.storage()) && (tensor.dim() == 0 || op.roles[i] == Operator::Role::kReadAnywhere))
          return;
        const c10::Storage storage(c10::Storage::use_byte_size_t(), tensor.storage().nbytes(),
                                   c10::GetAllocator(c10::kMeta), /*resizable=*/true);
        pairs_.emplace_back(over(storage, tensor, c10::DispatchKey::Meta), tensor);
        tensor = pairs_.back().first;
      });
    }
  }

  // Gives out arguments their new shapes, and replaces the results on `stack` by CPU tensors.
  void bring_back() {
    for (const auto& [meta, host] : pairs_) {
      if (meta.sizes() == host.sizes()) continue;
      if (const size_t nbytes = meta.storage().nbytes(); nbytes > host.storage().nbytes()) {
        host.storage().set_data_ptr_noswap(std::move(untouched_storage(nbytes).mutable_data_ptr()));
        host.storage().set_nbytes(nbytes);
      }
      host.unsafeGetTensorImpl()->set_sizes_and_strides(meta.sizes(), meta.strides(), meta.storage_offset());
    }
    for (c10::IValue& result : stack) {
      change_tensors(result, [&](at::Tensor& tensor) {
        const auto given = std::ranges::find_if(pairs_, [&](const auto& pair) { return pair.first.is_same(tensor); });
        if (given != pairs_.end()) {
          tensor = given->second;
        } else {
          tensor = over(untouched_storage(tensor.storage().nbytes()), tensor, c10::DispatchKey::CPU);
          mark_values(tensor.storage(), false);
        }
      });
    }
  }

  Stack stack;

 private:
  std::vector<std::pair<at::Tensor, at::Tensor>> pairs_;  // Each meta tensor with the one that it stands for.
};

bool all_tensors(c10::ArrayRef<c10::IValue> values, c10::function_ref<bool(const at::Tensor&)> test) {
  bool all = true;
  for (const c10::IValue& value : values)
    for_each_tensor(value, [&](const at::Tensor& tensor) { all = all && test(tensor); });
  return all;
}

}  // namespace

bool can_follow_indices(const Operator& op, c10::ArrayRef<c10::IValue> arguments) {
  if (simulator->settings.values) return true;
  // A kernel that reports its own indices does not run.
  return op.indexed.empty() && all_tensors(arguments.slice(1), [](const at::Tensor& tensor) {
           return !c10::isIntegralType(tensor.scalar_type(), /*includeBool=*/true) || holds_values(tensor);
         });
}

void run_for_shapes(const Operator& op, Stack* stack, c10::function_ref<void()> compute) {
  const Stack arguments = torch::jit::last(*stack, op.roles.size()).vec();
  const auto mark = [](c10::ArrayRef<c10::IValue> values, bool held) {
    for (const c10::IValue& value : values) {
      for_each_tensor(value, [&](const at::Tensor& tensor) {
        // A result that was computed has the CPU's allocator, and one that is an argument has its mark already.
        if (!held || !is_untouched_kind(tensor.storage())) mark_values(tensor.storage(), held);
      });
    }
  };
  const auto compute_results = [&] {
    compute();
    if (!op.copies) mark(torch::jit::last(*stack, op.schema.returns().size()), true);
  };
  const bool known = all_tensors(arguments, holds_values);
  const bool download = op.copies && !is_untouched_kind(arguments[0].toTensor().storage());
  if (download || op.makes_host_wait(arguments.data())) {
    if (!known)
      refuse_to_read(download ? "a copy to the host" : op.name == "aten::_local_scalar_dense" ? "item()" : op.name);
    return compute_results();
  }

  Stack results;
  if (op.copies || op.collective) {
    if (known) return compute_results();
    if (op.copies) {
      arguments[1].toTensor().expand_as(arguments[0].toTensor());  // For its check of the shapes.
      results.push_back(arguments[0]);
    }
  } else {
    MetaCall call(op, arguments);
    bool has_shapes = false;
    try {
      op.handle.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::Meta), &call.stack);
      has_shapes = true;
    } catch (const c10::NotImplementedError& error) {
      if (known && !op.schema.is_mutable()) return compute_results();
      // An operator that works in place needs no Meta kernel. The npu's own all have one, which has refused this call.
      if (!op.schema.name().ends_with('_') || op.schema.returns().size() > 1 || is_npu_operator(op.name)) {
        fail(AB_ERROR_NOT_IMPLEMENTED, "NPU fit: ", op.name, " cannot give its shapes without values: ", error.msg());
      }
      results.assign(op.schema.returns().size(), arguments[0]);
    }
    if (has_shapes) {
      const auto is_small = [](const at::Tensor& t) { return can_hold_values(t.scalar_type(), t.storage().nbytes()); };
      if (known && all_tensors(call.stack, is_small)) return compute_results();
      call.bring_back();
      results = std::move(call.stack);
    }
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (op.writes(i, arguments.data())) mark({arguments[i]}, false);
  }
  torch::jit::drop(*stack, arguments.size());
  std::ranges::move(results, std::back_inserter(*stack));
}

}  // namespace ab::device
