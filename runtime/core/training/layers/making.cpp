#include "core/training/layers/making.h"

namespace ab::layers {

Checked::Checked(const std::string& name, const char* overload)
    : op_(c10::Dispatcher::singleton().findSchemaOrThrow(("aten::" + name).c_str(), overload)),
      checked_(find_checked_call(op_)) {}

Tensors Checked::operator()(torch::jit::Stack stack) const {
  checked_ ? checked_(stack) : op_.callBoxed(stack);
  Tensors results;
  for (c10::IValue& result : stack) results.push_back(std::move(result).toTensor());
  return results;
}

LayerRef make_layer(std::string kind, Layer::Forward forward, size_t fewest_inputs, size_t most_inputs) {
  return make_object<ab_layer>(std::move(kind), std::move(forward), fewest_inputs, most_inputs);
}

LayerRef with_weights_of(const torch::nn::Module& module, LayerRef layer) {
  for (const auto& item : module.named_parameters(false)) layer->value->set(item.key(), {Member::kParameter, *item});
  for (const auto& item : module.named_buffers(false)) layer->value->set(item.key(), {Member::kBuffer, *item});
  return layer;
}

ab_error* give_layer(const char* function, ab_layer* result, c10::function_ref<LayerRef()> make) noexcept {
  return guarded(function, [&] {
    LayerRef made = make();
    if (result) *result = issue<ab_layer>(made.release());
  });
}

int64_t checked_size(int64_t size, const char* name, int64_t lowest) {
  if (size < lowest || size > INT32_MAX) {
    fail(AB_ERROR_VALUE, "argument '", name, "' has ", size, ", but must be from ", lowest, " to ", INT32_MAX);
  }
  return size;
}

double checked_probability(double p, const char* name) {
  if (!(p >= 0 && p <= 1)) fail(AB_ERROR_VALUE, "argument '", name, "' is ", p, ", but must be from 0 to 1");
  return p;
}

std::vector<int64_t> per_dimension(const int64_t* items, int length, const char* name, int64_t lowest,
                                   std::optional<size_t> dimensions) {
  std::vector<int64_t> sizes = in::list(items, length, name).vec();
  for (const int64_t size : sizes) checked_size(size, name, lowest);
  if (dimensions && length == 1) sizes.resize(*dimensions, sizes[0]);
  if (dimensions ? sizes.size() != *dimensions : length < 1 || length > 3) {
    fail(AB_ERROR_VALUE, "argument '", name, "' has ", length, " numbers, but needs one for each of ",
         dimensions ? std::to_string(*dimensions) : "1 to 3", " dimensions");
  }
  return sizes;
}

}  // namespace ab::layers
