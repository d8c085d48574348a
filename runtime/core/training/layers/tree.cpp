// Layers that hold others, and the functions that build, search and call a tree of layers.
#include "core/training/gradient_access.h"
#include "core/training/layers/making.h"
#include "generated/runtime/closures.h"

using namespace ab;
using namespace ab::layers;

namespace {

LayerRef with_children(LayerRef layer, const std::vector<std::string>& names, c10::ArrayRef<ab_layer> children,
                       const char* argument) {
  if (names.size() != children.size())
    fail(AB_ERROR_VALUE, names.size(), " names do not fit ", children.size(), " layers");
  for (size_t i = 0; i < names.size(); ++i) {
    if (layer->value->find_child(names[i])) fail(AB_ERROR_VALUE, "the name '", names[i], "' is given twice");
    layer->value->set_child(names[i], in::shared(children[i], argument));
  }
  return layer;
}

Tensors run_in_turn(const Layer& self, const Inputs& inputs) {
  Inputs next{inputs.tensors};
  for (const auto& member : self.members()) {
    if (member->child) next.tensors = member->child->value->run(next);
  }
  return next.tensors;
}

// The layer that has the last part of a dotted name, and that part.
std::pair<LayerRef, std::string> owner_of(ab_layer self, const char* dotted) {
  LayerRef owner = in::shared(self, "self");
  std::string_view name = in::string(dotted, "name");
  for (size_t dot; (dot = name.find('.')) != name.npos; name.remove_prefix(dot + 1)) {
    owner = owner->value->child(std::string(name.substr(0, dot)));
  }
  return {owner, std::string(name)};
}

void set_tensor(ab_layer self, const char* name, Member::Role role, ab_tensor tensor, const char* argument) {
  in::object(self, "self")
      .set(std::string(in::string(name, "name")), {role, in::optional_tensor(tensor, argument).value_or(at::Tensor())});
}

void set_mode(ab_layer self, bool is_training) {
  visit(in::object(self, "self"), [&](const auto&, Layer& layer, const auto&) { layer.is_training = is_training; });
}

}  // namespace

LayerRef ab::layers::sequence_of(const char* kind, const ab_layer* layers, int length, const char* const* names,
                                 int names_length) {
  const auto children = in::list(layers, length, "layers");
  std::vector<std::string> keys;
  if (names_length != AB_NONE) keys = in::strings(names, names_length, "names");
  for (int i = 0; names_length == AB_NONE && i < length; ++i) keys.push_back(std::to_string(i));
  return with_children(make_layer(kind, run_in_turn, 0, SIZE_MAX), keys, children, "layers");
}

ab_error* ab_layer_new(ab_layer* result, const char* const* names, int names_len, const ab_layer* children,
                       int children_len, ab_closure forward) {
  return give_layer(__func__, result, [&] {
    const auto pass = [function = closures::ForwardPass(forward, "forward")](const Layer& self, const Inputs& inputs) {
      return Tensors{function(inputs[0], self.is_training)};
    };
    return with_children(make_layer("Layer", pass), in::strings(names, names_len, "names"),
                         in::list(children, children_len, "children"), "children");
  });
}

ab_error* ab_layer_new_multi(ab_layer* result, const char* const* names, int names_len, const ab_layer* children,
                             int children_len, ab_closure forward) {
  return give_layer(__func__, result, [&] {
    const closures::ListForwardPass function(forward, "forward");
    const auto pass = [=](const Layer& self, const Inputs& inputs) {
      return function(inputs.tensors, self.is_training);
    };
    return with_children(make_layer("Layer", pass, 0, SIZE_MAX), in::strings(names, names_len, "names"),
                         in::list(children, children_len, "children"), "children");
  });
}

ab_error* ab_layer_sequential(ab_layer* result, const ab_layer* layers, int layers_len, const char* const* names,
                              int names_len) {
  return give_layer(__func__, result, [&] { return sequence_of("Sequential", layers, layers_len, names, names_len); });
}

ab_error* ab_layer_set_parameter(ab_layer self, const char* name, ab_tensor parameter, int requires_grad) {
  return guarded(__func__, [&] {
    const std::optional<at::Tensor> given = in::optional_tensor(parameter, "parameter");
    if (given && requires_grad && !given->is_floating_point() && !given->is_complex()) {
      fail(AB_ERROR_TYPE, "argument 'parameter' must be floating-point or complex, unless 'requires_grad' is false");
    }
    set_tensor(self, name, Member::kParameter, parameter, "parameter");
    if (!given || given->requires_grad() == (requires_grad != 0)) return;
    training::allocate_autograd_data(*given);
    given->requires_grad_(requires_grad);
  });
}

ab_error* ab_layer_set_buffer(ab_layer self, const char* name, ab_tensor buffer, int persistent) {
  return guarded(__func__, [&] {
    set_tensor(self, name, persistent ? Member::kBuffer : Member::kUnsavedBuffer, buffer, "buffer");
  });
}

ab_error* ab_layer_set_child(ab_layer self, const char* name, ab_layer child) {
  return guarded(__func__, [&] {
    in::object(self, "self")
        .set_child(std::string(in::string(name, "name")), child ? in::shared(child, "child") : LayerRef());
  });
}

ab_error* ab_layer_forward(ab_tensor* result, ab_layer self, ab_tensor input) {
  return guarded(__func__, [&] { give(in::object(self, "self")(in::tensor(input, "input")), out::Tensor(result)); });
}

ab_error* ab_layer_run(ab_tensor** result, int* result_len, ab_layer self, const ab_tensor* inputs, int inputs_len) {
  return guarded(__func__, [&] {
    give(in::object(self, "self").run({in::tensors(inputs, inputs_len, "inputs").vec()}),
         out::Tensors(result, result_len));
  });
}

ab_error* ab_layer_weight(ab_tensor* result, ab_layer self, const char* name) {
  return guarded(__func__, [&] {
    const auto [owner, last] = owner_of(self, name);
    give(owner->value->tensor(last), out::Tensor(result));
  });
}

ab_error* ab_layer_child_names(char*** result, int* result_len, ab_layer self) {
  return guarded(__func__, [&] {
    std::vector<std::string> names;
    for (const auto& member : in::object(self, "self").members()) {
      if (member->child) names.push_back(member.key());
    }
    give(names, out::Strings(result, result_len));
  });
}

ab_error* ab_layer_child(ab_layer* result, ab_layer self, const char* name) {
  return give_layer(__func__, result, [&] {
    const auto [owner, last] = owner_of(self, name);
    return owner->value->child(last);
  });
}

ab_error* ab_layer_train(ab_layer self, int mode) {
  return guarded(__func__, [&] { set_mode(self, mode); });
}

ab_error* ab_layer_eval(ab_layer self) {
  return guarded(__func__, [&] { set_mode(self, false); });
}

ab_error* ab_layer_set_training(ab_layer self, int mode) {
  return guarded(__func__, [&] { in::object(self, "self").is_training = mode; });
}

ab_error* ab_layer_is_training(int* result, ab_layer self) {
  return guarded(__func__, [&] { out::put(result, in::object(self, "self").is_training.load()); });
}

ab_error* ab_layer_to_string(char** result, ab_layer self) {
  return guarded(__func__, [&] {
    std::string text;
    visit(in::object(self, "self"), [&](const std::string& prefix, Layer& layer, const Layer::Members& members) {
      if (!prefix.empty()) {
        text +=
            "\n" + std::string(2 * std::ranges::count(prefix, '.'), ' ') + prefix.substr(0, prefix.size() - 1) + ": ";
      }
      text += layer.kind;
      for (const auto& member : members) {
        if (member->role == Member::kParameter) text += c10::str(" ", member.key(), member->tensor.sizes());
      }
    });
    give(text, out::String(result));
  });
}

ab_error* ab_layer_retain(ab_layer* result, ab_layer self) {
  return give_layer(__func__, result, [&] { return in::shared(self, "self"); });
}

void ab_layer_free(ab_layer self) { retire(self); }
