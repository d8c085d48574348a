#include "npu/simulator/operators/call.h"

#include <c10/util/ScopeExit.h>

#include <algorithm>

#include "core/handles/error.h"
#include "npu/simulator/operators/arguments.h"

namespace ab::npu_ops {
namespace {

using at::Tensor;
using kernels::Check;
using kernels::Result;
using kernels::Tensors;

// The simulator's kernels need no workspace. This size is a guess, and far below a card's.
constexpr int64_t kWorkspaceBytes = 512;

Tensor blank(const Result& result, at::Device device) {
  const auto options = at::TensorOptions(result.dtype).device(device);
  return device.is_meta() ? at::empty_symint(result.shape.sizes(), options) : at::zeros(result.shape.ints(), options);
}

// Fills the places of `results`, which a kernel returned without data. If they are one list, it takes all.
void fill_blanks(Stack& results, const std::vector<Result>& stated) {
  auto next = stated.begin();
  const auto take = [&]() -> c10::IValue {
    const Result& result = *next++;
    if (result.number) return *result.number;
    return result.argument.defined() ? result.argument : blank(result, at::kMeta);
  };
  for (c10::IValue& result : results) {
    Tensors list(!result.isList() ? 0 : results.size() == 1 ? stated.size() : result.toListRef().size());
    for (Tensor& element : list) element = take().toTensor();
    result = result.isList() ? c10::IValue(list) : take();
  }
}

void fit(Stack& results, const std::vector<Result>& stated) {
  size_t next = 0;
  const auto fitted = [&](const Tensor& tensor) {
    const Result& result = stated.at(next++);
    if (!tensor.defined()) return blank(result, at::kCPU);
    const Tensor cast = tensor.to(result.dtype, false, false, at::MemoryFormat::Preserve);
    return cast.sizes() == result.shape.ints() ? cast : cast.reshape(result.shape.ints());
  };
  for (c10::IValue& result : results) {
    if (result.isTensor()) {
      result = fitted(result.toTensor());
    } else if (result.isList()) {
      Tensors list = result.toTensorVector();
      for (Tensor& element : list) element = fitted(element);
      result = list;
    } else {
      ++next;
    }
  }
}

Tensor store(std::string_view name, const Tensor& out, Tensor result, Adapter adapter) {
  if (adapter == Adapter::kFills && result.sym_numel().maybe_as_int() == 0) return out;
  Check(name, out).like(result);
  if (adapter == Adapter::kFills) Check(name, out).elements({result.sym_numel()});
  // Resizing may move the memory that the result views.
  if (!result.is_meta() && result.is_alias_of(out)) result = result.clone();
  if (adapter == Adapter::kOut && out.sym_sizes() != result.sym_sizes()) out.resize__symint(result.sym_sizes());
  return result.is_meta() ? out : out.copy_(result.reshape(out.sizes()));
}

Stack run(const Declaration& declaration, const c10::FunctionSchema& schema, Values arguments, at::Device device) {
  const Adapter adapter = declaration.adapter;
  Stack copied;
  if (adapter == Adapter::kCopies) {
    arguments = copied = arguments.vec();
    for (int64_t position : declaration.targets) {
      change_tensors(copied[position], [&](Tensor& tensor) {
        tensor = device.is_meta() ? blank(tensor, device) : tensor.clone(at::MemoryFormat::Contiguous);
      });
    }
  }

  const bool computes = !device.is_meta() && adapter != Adapter::kWorkspace;
  const kernels::ResultCollector collector(computes);
  Arguments unboxed(arguments);
  Stack results = declaration.kernel(unboxed);
  // Another operator's kernel may return more than this one does.
  if (adapter == Adapter::kPlain) results.resize(schema.returns().size());
  if (adapter == Adapter::kWorkspace) return {blank({{kWorkspaceBytes}, at::kByte}, device)};
  // A kernel that calls another and returns only its first results has still stated them all. The rest are dropped.
  (computes ? fit : fill_blanks)(results, collector.results());

  if (adapter == Adapter::kCopies) {
    for (int64_t position : declaration.targets) {
      std::erase_if(results, [&](const c10::IValue& result) { return result.is(copied[position]); });
      results.push_back(copied[position]);
    }
    return results;
  }
  for (size_t i = 0; i < declaration.targets.size(); ++i) {
    const int64_t position = declaration.targets[i];
    results[i] =
        store(schema.arguments()[position].name(), arguments[position].toTensor(), results[i].toTensor(), adapter);
  }
  return results;
}

Stack run_with_our_errors(const Declaration& declaration, const c10::FunctionSchema& schema, Values arguments,
                          at::Device device) {
  try {
    return run(declaration, schema, arguments, device);
  } catch (const c10::ValueError& error) {
    fail(AB_ERROR_VALUE, error.msg());
  } catch (const c10::TypeError& error) {
    fail(AB_ERROR_TYPE, error.msg());
  } catch (const c10::IndexError& error) {
    fail(AB_ERROR_INDEX, error.msg());
  }
}

}  // namespace

thread_local SharedRandomState pending_random_state;

Stack call_kernel(const Declaration& declaration, const c10::FunctionSchema& schema, Values arguments,
                  c10::function_ref<kernels::RandomState()> random) {
  const auto restore =
      c10::make_scope_exit([outer = kernels::draw_random_state] { kernels::draw_random_state = outer; });
  kernels::draw_random_state = random;
  return run_with_our_errors(declaration, schema, arguments, at::kCPU);
}

Stack call_without_data(const Declaration& declaration, const c10::FunctionSchema& schema, Values arguments) {
  return run_with_our_errors(declaration, schema, arguments, at::kMeta);
}

void own_results(Stack& results, Values arguments, c10::ArrayRef<size_t> written) {
  std::vector<const c10::StorageImpl*> taken;
  const auto take = [&](const Tensor& tensor) { taken.push_back(tensor.storage().unsafeGetStorageImpl()); };
  for (const c10::IValue& argument : arguments) for_each_tensor(argument, take);
  const auto own = [&](Tensor& result) {
    const auto is_result = [&](size_t position) { return arguments[position].is(result); };
    if (std::ranges::any_of(written, is_result)) return;
    const bool fresh = result.is_contiguous() && result.storage().nbytes() == result.nbytes() &&
                       !std::ranges::count(taken, result.storage().unsafeGetStorageImpl());
    if (!fresh) result = result.clone(at::MemoryFormat::Contiguous);
    take(result);
  };
  for (c10::IValue& result : results) change_tensors(result, own);
}

void replace_top(Stack* stack, size_t count, Stack results) {
  torch::jit::drop(*stack, count);
  std::ranges::move(results, std::back_inserter(*stack));
}

}  // namespace ab::npu_ops
