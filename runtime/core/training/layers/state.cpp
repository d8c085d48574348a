// The tensors of a tree of layers: listing, saving, loading and moving them.
#include <ATen/MemoryOverlap.h>
#include <ATen/autocast_mode.h>

#include <unordered_set>

#include "core/tensors/elements.h"
#include "core/tensors/printing.h"
#include "core/training/gradient_access.h"
#include "core/training/layers/layer.h"

using namespace ab;
using namespace ab::layers;

namespace {

struct NamedTensors {
  std::vector<std::string> names;
  Tensors tensors;
};

// In torch's order, which has a layer's parameters, then its buffers, then its children's.
NamedTensors tensors_in(ab_layer self, const std::set<Member::Role>& roles, bool tied_once) {
  NamedTensors found;
  std::unordered_set<const c10::TensorImpl*> seen;
  visit(in::object(self, "self"), [&](const std::string& prefix, Layer&, const Layer::Members& members) {
    for (const bool parameters : {true, false}) {
      for (const auto& member : members) {
        if (!roles.contains(member->role) || (member->role == Member::kParameter) != parameters) continue;
        if (tied_once && !seen.insert(member->tensor.unsafeGetTensorImpl()).second) continue;
        found.names.push_back(prefix + member.key());
        found.tensors.push_back(member->tensor);
      }
    }
  });
  return found;
}

NamedTensors parameters_in(ab_layer self) { return tensors_in(self, {Member::kParameter}, true); }
NamedTensors buffers_in(ab_layer self) { return tensors_in(self, {Member::kBuffer, Member::kUnsavedBuffer}, true); }
NamedTensors state_in(ab_layer self) { return tensors_in(self, {Member::kParameter, Member::kBuffer}, false); }

// Why a saved item cannot be copied into the layer's tensor, or nothing if it can.
std::string misfit(const c10::IValue& saved, const at::Tensor& own) {
  if (!saved.isTensor()) return c10::str("is ", kind_name(saved), ", not a tensor");
  const at::Tensor& given = saved.toTensor();
  if (given.layout() != own.layout() || given.is_nested() || given.is_quantized())
    return "has another layout than the layer's";
  if (given.sizes() != own.sizes()) return c10::str("has shape ", given.sizes(), ", but the layer's has ", own.sizes());
  if (given.is_complex() && !own.is_complex()) return "is complex, but the layer's is not";
  if (own.layout() != at::kStrided) return "";
  if (given.is_meta() || !has_memory(given)) return "has no values";
  if (at::has_internal_overlap(own) == at::MemOverlap::Yes) return "goes to a tensor whose elements share memory";
  if (own.is_inference() && !c10::InferenceMode::is_enabled())
    return "goes to a tensor that was made in inference mode";
  return "";
}

// Returns the names that are missing and those that are left over.
std::tuple<std::vector<std::string>, std::vector<std::string>> load_state(ab_layer self, ab_value state, bool strict) {
  const NamedTensors own = state_in(self);
  const c10::IValue& given = in::value(state, "state");
  if (!given.isGenericDict()) fail(AB_ERROR_TYPE, "argument 'state' is ", kind_name(given), ", not a dict");
  const c10::impl::GenericDict saved = given.toGenericDict();

  std::vector<std::string> missing, unexpected, faults;
  std::vector<std::pair<at::Tensor, at::Tensor>> copies;
  for (size_t i = 0; i < own.names.size(); ++i) {
    const std::string& name = own.names[i];
    if (!saved.contains(name)) {
      // Older checkpoints and those of other frontends lack this counter, and torch loads them too.
      if (!("." + name).ends_with(".num_batches_tracked")) missing.push_back(name);
    } else if (const std::string fault = misfit(saved.at(name), own.tensors[i]); !fault.empty()) {
      faults.push_back("'" + name + "' " + fault);
    } else {
      copies.emplace_back(own.tensors[i], saved.at(name).toTensor());
    }
  }
  const std::unordered_set<std::string> names(own.names.begin(), own.names.end());
  for (const auto& entry : saved) {
    if (!entry.key().isString() || !names.contains(entry.key().toStringRef()))
      unexpected.push_back(key_text(entry.key()));
  }
  if (strict && !missing.empty()) faults.push_back("missing: '" + c10::Join("', '", missing) + "'");
  if (strict && !unexpected.empty()) faults.push_back("left over: '" + c10::Join("', '", unexpected) + "'");
  if (!faults.empty()) {
    fail(AB_ERROR_VALUE, "the state does not fit the layer, so nothing was loaded:\n  ", c10::Join("\n  ", faults));
  }

  const at::NoGradGuard no_grad;
  // The state may be the layer's own under other names, and must be read before it is overwritten.
  std::unordered_set<const c10::StorageImpl*> written;
  for (const auto& [to, from] : copies) {
    if (to.has_storage()) written.insert(to.storage().unsafeGetStorageImpl());
  }
  for (auto& [to, from] : copies) {
    if (from.has_storage() && written.contains(from.storage().unsafeGetStorageImpl())) from = from.clone();
  }
  for (const auto& [to, from] : copies) to.copy_(from);
  // Inside torch.autocast, the cached casts of the old weights would otherwise be used again.
  at::autocast::clear_cache();
  return {missing, unexpected};
}

}  // namespace

ab_error* ab_layer_parameter_names(char*** result, int* result_len, ab_layer self) {
  return guarded(__func__, [&] { give(parameters_in(self).names, out::Strings(result, result_len)); });
}

ab_error* ab_layer_parameters(ab_tensor** result, int* result_len, ab_layer self) {
  return guarded(__func__, [&] { give(parameters_in(self).tensors, out::Tensors(result, result_len)); });
}

ab_error* ab_layer_buffer_names(char*** result, int* result_len, ab_layer self) {
  return guarded(__func__, [&] { give(buffers_in(self).names, out::Strings(result, result_len)); });
}

ab_error* ab_layer_buffers(ab_tensor** result, int* result_len, ab_layer self) {
  return guarded(__func__, [&] { give(buffers_in(self).tensors, out::Tensors(result, result_len)); });
}

ab_error* ab_layer_state_dict(ab_value* result, ab_layer self) {
  return guarded(__func__, [&] {
    const NamedTensors own = state_in(self);
    const c10::impl::GenericDict state = make_dict();
    for (size_t i = 0; i < own.names.size(); ++i) state.insert(own.names[i], own.tensors[i].detach());
    give_new(result, state);
  });
}

ab_error* ab_layer_load_state_dict(ab_layer self, ab_value state) {
  return guarded(__func__, [&] { load_state(self, state, true); });
}

ab_error* ab_layer_load_matching(char*** missing, int* missing_len, char*** unexpected, int* unexpected_len,
                                 ab_layer self, ab_value state) {
  return guarded(__func__, [&] {
    give(load_state(self, state, false), out::Strings(missing, missing_len), out::Strings(unexpected, unexpected_len));
  });
}

ab_error* ab_layer_to(ab_layer self, ab_device device, ab_dtype dtype) {
  return guarded(__func__, [&] {
    const std::optional<c10::Device> place = in::optional_device(device, "device");
    const std::optional<c10::ScalarType> type = in::optional_enum<c10::ScalarType>(dtype, "dtype");
    const auto is_real_or_complex = [](c10::ScalarType kind) {
      return c10::isFloatingType(kind) || c10::isComplexType(kind);
    };
    if (type && !is_real_or_complex(*type)) {
      fail(AB_ERROR_TYPE, "argument 'dtype' is ", dtype_name(*type), ", but must be floating-point or complex");
    }
    // All are converted before any is changed, so that running out of memory leaves the layer as it was.
    std::vector<std::pair<at::Tensor, at::Tensor>> changes;
    const NamedTensors own = tensors_in(self, {Member::kParameter, Member::kBuffer, Member::kUnsavedBuffer}, true);
    for (size_t i = 0; i < own.names.size(); ++i) {
      const at::Tensor gradient = own.tensors[i].is_leaf() ? training::gradient_of(own.tensors[i]) : at::Tensor();
      for (const at::Tensor& tensor : {own.tensors[i], gradient}) {
        if (!tensor.defined()) continue;
        // A move in inference mode would otherwise leave weights that can never be trained again.
        const c10::InferenceMode as_it_was_made(tensor.is_inference());
        const at::NoGradGuard no_grad;
        const at::Tensor moved =
            tensor.to(place.value_or(tensor.device()),
                      type && is_real_or_complex(tensor.scalar_type()) ? *type : tensor.scalar_type());
        if (moved.is_same(tensor)) continue;
        if (!at::_has_compatible_shallow_copy_type(tensor, moved)) {
          fail(AB_ERROR_VALUE, "'", own.names[i], "' cannot move in place from ", tensor.device(), " to ",
               moved.device());
        }
        changes.emplace_back(tensor, moved);
      }
    }
    for (const auto& [tensor, moved] : changes) tensor.set_data(moved);
    at::autocast::clear_cache();
  });
}
