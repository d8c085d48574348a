#include "core/programs/portable.h"

#include <ATen/ATen.h>

#include <algorithm>
#include <map>

namespace ab::programs {
namespace {

// A call's arguments, by the names in its schema.
class NamedArguments {
 public:
  NamedArguments(const c10::FunctionSchema& schema, const Stack& stack) : schema_(schema), stack_(stack) {}

  // None where this operator has no such argument.
  c10::IValue operator[](const char* name) const {
    const std::optional<int> place = schema_.argumentIndexWithName(name);
    return place ? stack_[*place] : c10::IValue();
  }

  at::Tensor tensor(const char* name) const { return (*this)[name].toOptional<at::Tensor>().value_or(at::Tensor()); }
  const std::string& operator_name() const { return schema_.name(); }

 private:
  const c10::FunctionSchema& schema_;
  const Stack& stack_;
};

Stack general_attention(const NamedArguments& given) {
  const at::Tensor query = given.tensor("query"), key = given.tensor("key");
  at::Tensor mask = given["attn_mask"].isNone() ? given.tensor("attn_bias") : given.tensor("attn_mask");
  bool is_causal = given["is_causal"].toBool();
  // CUDA's flash attention lines up the last query with the last key, and the others the first with the first.
  const bool ends_together = given.operator_name() == "aten::_scaled_dot_product_flash_attention";
  const int64_t shift = ends_together ? key.size(-2) - query.size(-2) : 0;
  if (is_causal && (mask.defined() || shift != 0)) {
    const at::Tensor future = at::full({query.size(-2), key.size(-2)}, -INFINITY, query.options()).triu(shift + 1);
    mask = mask.defined() ? mask + future : future;
    is_causal = false;
  }
  return {at::scaled_dot_product_attention(
      query, key, given.tensor("value"), mask.defined() ? std::optional(mask) : std::nullopt,
      given["dropout_p"].toDouble(), is_causal, given["scale"].toOptional<double>(), query.size(-3) != key.size(-3))};
}

// One direction of one layer, with time first whatever `batch_first` says.
Stack general_lstm_layer(const NamedArguments& given) {
  const bool has_biases = given["has_biases"].toBool(), is_reversed = given["reverse"].toBool();
  const at::Tensor input = given.tensor("input"), hidden = given.tensor("hx_"), cell = given.tensor("cx_");
  std::vector<at::Tensor> weights{given.tensor("weight0"), given.tensor("weight1")};
  if (has_biases) weights.insert(weights.end(), {given.tensor("weight2"), given.tensor("weight3")});
  const std::vector<int64_t> shape{1, input.size(1), hidden.size(-1)};
  // With no dropout, training only keeps what a backward pass needs.
  const auto [output, last_hidden, last_cell] =
      at::lstm(is_reversed ? input.flip(0) : input, {hidden.reshape(shape), cell.reshape(shape)}, weights, has_biases,
               1, 0., at::GradMode::is_enabled(), false, false);
  return {is_reversed ? output.flip(0) : output, last_hidden.view_as(hidden), last_cell.view_as(cell)};
}

Stack general_recurrence(const NamedArguments& given) {
  // In the order of cuDNN's modes.
  constexpr std::array kNames{"aten::rnn_relu", "aten::rnn_tanh", "aten::lstm", "aten::gru"};
  const std::string_view name = kNames.at(given["mode"].toInt());
  const std::vector<int64_t> batch_sizes = given["batch_sizes"].toIntVector();
  const bool is_packed = !batch_sizes.empty(), has_cell = name == "aten::lstm";
  Stack stack{given["input"]};
  if (is_packed) stack.emplace_back(at::tensor(batch_sizes, at::kLong));
  stack.push_back(has_cell ? c10::IValue(std::vector{given.tensor("hx"), given.tensor("cx")}) : given["hx"]);
  torch::jit::push(stack, given["weight"], given["weight_stride0"].toInt() >= 4, given["num_layers"], given["dropout"],
                   given["train"], given["bidirectional"]);
  if (!is_packed) stack.push_back(given["batch_first"]);
  c10::Dispatcher::singleton().findSchemaOrThrow(name.data(), is_packed ? "data" : "input").callBoxed(&stack);
  if (!has_cell) stack.emplace_back(at::empty({0}, given.tensor("input").options()));
  return stack;
}

at::Tensor biased_gates(const NamedArguments& given, const char* gates, const char* bias) {
  return given.tensor(bias).defined() ? given.tensor(gates) + given.tensor(bias) : given.tensor(gates);
}

Stack general_lstm_cell(const NamedArguments& given) {
  const std::vector<at::Tensor> gates =
      (biased_gates(given, "input_gates", "input_bias") + biased_gates(given, "hidden_gates", "hidden_bias"))
          .chunk(4, 1);
  const at::Tensor cell = gates.at(1).sigmoid() * given.tensor("cx") + gates.at(0).sigmoid() * gates.at(2).tanh();
  return {gates.at(3).sigmoid() * cell.tanh(), cell};
}

Stack general_gru_cell(const NamedArguments& given) {
  const std::vector<at::Tensor> input = biased_gates(given, "input_gates", "input_bias").chunk(3, 1),
                                hidden = biased_gates(given, "hidden_gates", "hidden_bias").chunk(3, 1);
  const at::Tensor reset = (input.at(0) + hidden.at(0)).sigmoid(), update = (input.at(1) + hidden.at(1)).sigmoid();
  const at::Tensor candidate = (input.at(2) + reset * hidden.at(2)).tanh();
  return {(given.tensor("hx") - candidate) * update + candidate};
}

Stack general_batch_norm(const NamedArguments& given) {
  const auto [output, mean, inverse_deviation] =
      at::native_batch_norm(given.tensor("input"), given.tensor("weight"), given.tensor("bias"),
                            given.tensor("running_mean"), given.tensor("running_var"), given["training"].toBool(),
                            given["exponential_average_factor"].toDouble(), given["epsilon"].toDouble());
  return {output, mean, inverse_deviation};
}

struct Substitute {
  // Whether the operator is the CPU's own. Any other belongs to the accelerators that have a kernel for it.
  bool is_for_cpu;
  // The rest of its results are working memory for its own backward operator.
  size_t result_count;
  Stack (*compute)(const NamedArguments&);
};

constexpr std::pair<std::string_view, Substitute> kSubstitutes[] = {
    {"aten::_scaled_dot_product_flash_attention_for_cpu", {true, 1, general_attention}},
    {"aten::_scaled_dot_product_flash_attention", {false, 1, general_attention}},
    {"aten::_scaled_dot_product_efficient_attention", {false, 1, general_attention}},
    {"aten::_scaled_dot_product_cudnn_attention", {false, 1, general_attention}},
    {"aten::_scaled_dot_product_fused_attention_overrideable", {false, 1, general_attention}},
    {"aten::mkldnn_rnn_layer", {true, 3, general_lstm_layer}},
    {"aten::_cudnn_rnn", {false, 3, general_recurrence}},
    {"aten::_thnn_fused_lstm_cell", {false, 2, general_lstm_cell}},
    {"aten::_thnn_fused_gru_cell", {false, 1, general_gru_cell}},
    {"aten::cudnn_batch_norm", {false, 3, general_batch_norm}},
    {"aten::miopen_batch_norm", {false, 3, general_batch_norm}}};

}  // namespace

void make_portable(Graph& graph) {
  for (Node& node : graph.nodes) {
    if (!node.op || !node.op->operator_name().overload_name.empty()) continue;
    const auto found = std::ranges::find(kSubstitutes, std::string_view(node.op->operator_name().name),
                                         &std::pair<std::string_view, Substitute>::first);
    if (found == std::end(kSubstitutes)) continue;
    const Substitute substitute = found->second;
    while (node.targets.size() > substitute.result_count && node.targets.back().slot == kNoSlot) {
      node.targets.pop_back();
    }
    if (node.targets.size() > substitute.result_count) continue;
    node.function = [op = *node.op, checked = std::move(node.function), substitute](Stack& stack) {
      const at::Tensor& first = stack[0].toTensor();
      const bool is_at_home =
          substitute.is_for_cpu ? first.is_cpu() : op.hasKernelForDispatchKey(first.options().computeDispatchKey());
      if (!is_at_home) {
        stack = substitute.compute({op.schema(), stack});
      } else if (checked) {
        checked(stack);
      } else {
        op.callBoxed(&stack);
      }
    };
  }
}

}  // namespace ab::programs
