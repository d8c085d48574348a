#include "simulator/operators/call.h"

#include <algorithm>

#include "core/error.h"

namespace ab::npu_ops {

thread_local SharedRandomState pending_random_state;

void for_each_tensor(const c10::IValue& value, c10::function_ref<void(const at::Tensor&)> visit) {
  if (value.isTensor() && value.toTensor().defined()) visit(value.toTensor());
  if (!value.isList()) return;
  for (const c10::IValue& element : value.toListRef()) for_each_tensor(element, visit);
}

Stack call_kernel(const Declaration& declaration, Values arguments, c10::function_ref<kernels::RandomState()> random) {
  const kernels::RandomScope scope(random);
  try {
    return declaration.kernel(arguments);
  } catch (const c10::ValueError& error) {
    fail(AB_ERROR_VALUE, error.msg());
  } catch (const c10::TypeError& error) {
    fail(AB_ERROR_TYPE, error.msg());
  } catch (const c10::IndexError& error) {
    fail(AB_ERROR_INDEX, error.msg());
  }
}

void own_results(Stack& results, Values arguments, c10::ArrayRef<size_t> written) {
  std::vector<const c10::StorageImpl*> taken;
  const auto take = [&](const at::Tensor& tensor) { taken.push_back(tensor.storage().unsafeGetStorageImpl()); };
  for (const c10::IValue& argument : arguments) for_each_tensor(argument, take);
  const auto own = [&](const at::Tensor& result) {
    const auto is_result = [&](size_t position) { return arguments[position].toTensor().is_same(result); };
    if (!result.defined() || std::ranges::any_of(written, is_result)) return result;
    const bool fresh = result.is_contiguous() && result.storage().nbytes() == result.nbytes() &&
                       !std::ranges::count(taken, result.storage().unsafeGetStorageImpl());
    const at::Tensor owned = fresh ? result : result.clone(at::MemoryFormat::Contiguous);
    take(owned);
    return owned;
  };
  for (c10::IValue& result : results) {
    if (result.isTensor()) result = own(result.toTensor());
    if (!result.isTensorList()) continue;
    std::vector<at::Tensor> list = result.toTensorVector();
    for (at::Tensor& element : list) element = own(element);
    result = list;
  }
}

}  // namespace ab::npu_ops
