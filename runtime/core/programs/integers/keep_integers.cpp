#include "core/programs/integers/keep_integers.h"

#include <ATen/ATen.h>

#include <ranges>

#include "core/programs/aliasing.h"
#include "core/programs/integers/forms.h"
#include "core/programs/passes/patterns.h"

namespace ab::programs::integers {

using namespace passes;

namespace {

// Past this depth, a sum of products of bytes may not fit in 32 bits.
constexpr int64_t kMostIntegerDepth = 1 << 16;

// A linear layer that is spread over several steps.
struct LinearSteps {
  QuantizedLayer layer;
  // The input in float32, or quantised, or both.
  std::optional<Operand> floats;
  std::optional<Conversion> quantized;
  // From the product on, each the only user of the one before. The kernel goes before `anchor`.
  std::vector<Step*> steps;
  Step* anchor;
};

Step* only_user(const Editor& graph, const Step& step) {
  const std::vector<Step*>& users = graph.users(step.result());
  return users.size() == 1 && (*users[0])[0].slot == step.result().slot ? users[0] : nullptr;
}

// A constant with an element for each of so many columns, as a vector. Undefined for any other operand.
at::Tensor by_column(const Editor& graph, const Operand& operand, int64_t columns) {
  const at::Tensor values = graph.is_float_on_cpu(operand) ? computed(graph, operand) : at::Tensor();
  if (!values.defined() || (values.numel() != 1 && (values.numel() != columns || values.size(-1) != columns)))
    return {};
  return values.flatten().expand({columns}).contiguous();
}

std::optional<LinearSteps> of_float_product(const Editor& graph, Step& step) {
  const bool adds = step.is("addmm") && constant_number(step[3]) == 1 && constant_number(step[4]) == 1;
  if (!adds && !step.is("linear", "mm", "matmul")) return std::nullopt;
  std::optional<QuantizedLayer> layer = quantized_weight(graph, step[adds + 1], !step.is("linear"));
  if (!layer || layer->steps.dim() != 2 || !graph.is_float_on_cpu(step[adds])) return std::nullopt;
  if (adds || (step.is("linear") && !is_none(step[2]))) {
    layer->bias = by_column(graph, step[adds ? 0 : 2], layer->steps.size(0));
    if (!layer->bias.defined()) return std::nullopt;
  }
  return LinearSteps{
      *layer, step[adds], quantized_input(graph, before_reshapes(graph, step[adds], step), step), {&step}, &step};
}

// torchao's own integer product, with the scale of each row of its input: float(input @ steps) * scale. On some
// processors it adds 128 to the input first, and takes 128 times each column's total from the product.
std::optional<LinearSteps> of_integer_product(const Editor& graph, Step& step) {
  const at::Tensor matrix = step.is("_int_mm") ? computed(graph, step[1]) : at::Tensor();
  if (!matrix.defined() || !matrix.is_cpu() || matrix.scalar_type() != at::kChar || matrix.dim() != 2 ||
      !matrix.numel())
    return std::nullopt;
  std::vector<Step*> steps{&step, only_user(graph, step)};
  Conversion input{step[0], {}, constant(0)};
  if (steps.back() && steps.back()->is("sub.Tensor", "sub_.Tensor") && constant_number((*steps.back())[2]) == 1) {
    const Step* const times = graph.producer((*steps.back())[1]);
    const Step* const sum = times && times->is("mul.Tensor") ? graph.producer((*times)[0]) : nullptr;
    if (!sum || !sum->is("sum.dim_IntList") || (*sum)[0].slot != step[1].slot || step[1].slot == kNoSlot ||
        constant_integers((*sum)[1]) != std::vector<int64_t>{0} || constant_number((*times)[1]) != 128) {
      return std::nullopt;
    }
    input.zero_point = constant(128);
    steps.push_back(only_user(graph, *steps.back()));
    const std::optional<Operand> wide = before_cast(graph, step[0], at::kByte);
    const Step* const shift = wide ? graph.producer(*wide) : nullptr;
    if (shift && binary_of(*shift) == simd::Binary::kAdd && constant_number((*shift)[1]) == 128) {
      const std::optional<Operand> narrow = before_cast(graph, (*shift)[0], at::kInt);
      if (narrow && graph.type(*narrow) && graph.type(*narrow)->dtype == at::kChar && !graph.is_written(*wide) &&
          !graph.is_written((*shift)[0]) && !graph.is_written(step[0])) {
        input = {*narrow, {}, constant(0)};
      }
    }
  }
  if (!steps.back() || !before_cast(graph, steps.back()->result(), at::kFloat)) return std::nullopt;
  Step* const scaling = steps.emplace_back(only_user(graph, *steps.back()));
  if (!scaling || binary_of(*scaling) != simd::Binary::kMul || !graph.is_float_on_cpu((*scaling)[1])) return {};
  const std::optional<TensorType> rows = graph.type(step[0]);
  const std::vector<int64_t> sizes = graph.type((*scaling)[1])->sizes;
  if (!rows || sizes.size() != 2 || sizes[1] != 1 || (sizes[0] != 1 && sizes[0] != rows->sizes.at(0))) return {};
  if (!holds_bytes(graph, input.input) || graph.is_written(input.input)) return std::nullopt;
  input.scale = (*scaling)[1];
  const at::Tensor ones = at::ones({matrix.size(1), 1}, at::kFloat);
  return LinearSteps{{matrix.t(), at::zeros_like(ones, at::kChar), ones, {}}, std::nullopt, input, steps, scaling};
}

// The form of `input` whose rows are arranged as those of `result` are.
std::optional<Operand> arranged_like(const Editor& graph, Operand input, const Operand& result, const Step& user) {
  const std::optional<TensorType> wanted = graph.type(result);
  for (std::optional<TensorType> type; wanted && (type = graph.type(input)) && type->rank() > 0;) {
    const int64_t depth = type->sizes.back();
    if (type->rank() == wanted->rank() && std::equal(type->sizes.begin(), type->sizes.end() - 1, wanted->sizes.begin()))
      return input;
    const Step* const reshape = graph.source(input, user);
    if (!reshape || !reshape->is("reshape", "view")) break;
    input = (*reshape)[0];
    if (!(type = graph.type(input)) || type->rank() == 0 || type->sizes.back() != depth) break;
  }
  return std::nullopt;
}

// Takes in the scales and the bias that follow the product, and the reshapes that give back the rows of `input`.
void extend(const Editor& graph, LinearSteps& found, const Operand& input) {
  QuantizedLayer& layer = found.layer;
  const int64_t columns = layer.steps.size(0);
  while (Step* const next = only_user(graph, *found.steps.back())) {
    const std::optional<TensorType> before = graph.type((*next)[0]), after = graph.type(next->result());
    if (!before || !after || after->rank() == 0 || after->sizes.back() != columns) return;
    const bool adds = next->is("add.Tensor", "add_.Tensor") && constant_number((*next)[2]) == 1;
    if (adds || next->is("mul.Tensor")) {
      const at::Tensor values = by_column(graph, (*next)[1], columns);
      if (!values.defined() || !before->is_like(*after) || !values.isfinite().all().item<bool>()) return;
      if (!adds) layer.scales = layer.scales * values.unsqueeze(1);
      if (layer.bias.defined()) layer.bias = adds ? layer.bias + values : layer.bias * values;
      if (adds && !layer.bias.defined()) layer.bias = values;
    } else if (!next->is("reshape", "view") || !arranged_like(graph, input, next->result(), *found.anchor)) {
      return;
    }
    found.steps.push_back(next);
  }
}

class Replacer {
 public:
  explicit Replacer(Editor& graph) : graph_(graph) {}

  bool replace_linear(Step& step) {
    std::optional<LinearSteps> found = of_float_product(graph_, step);
    if (!found) found = of_integer_product(graph_, step);
    if (!found || !graph_.type(found->steps.back()->result())) return false;
    // `_int_mm` misreads a transposed matrix of one row.
    const int64_t depth = found->layer.steps.size(1);
    const bool is_integer = found->quantized && found->layer.is_symmetric_by_channel() && depth > 1 &&
                            depth <= kMostIntegerDepth && has_integer_products();
    // With floats at hand, the quantised input is of use only to the integer kernel.
    const bool reads_steps = is_integer || !found->floats;
    Operand input = reads_steps ? found->quantized->input : *found->floats;
    extend(graph_, *found, input);
    Step& anchor = *found->anchor;
    const Operand last = found->steps.back()->result();
    const std::optional<TensorType> type = graph_.type(last);
    const std::optional<Operand> arranged = arranged_like(graph_, input, last, anchor);
    if (!arranged && type->rank() != 2) return false;

    std::vector<Operand> operands{arranged.value_or(input)};
    if (reads_steps) operands.insert(operands.end(), {{}, found->quantized->scale, found->quantized->zero_point});
    if (reads_steps && !is_integer) {
      operands.erase(operands.begin() + 1);
      operands = {graph_.insert_before(anchor, kernel_step("dequantize", dequantization(), operands), std::nullopt)};
    }
    Operand result = graph_.insert_before(anchor,
                                          kernel_step(is_integer ? "integer_linear" : "int8_weight_linear",
                                                      kernel_of(found->layer, is_integer), operands),
                                          arranged ? type : std::nullopt);
    if (!arranged) {
      const std::vector<int64_t> sizes{-1, found->layer.steps.size(0)};
      result = graph_.insert_before(anchor, operator_step("reshape", {result, constant(sizes)}), type);
    }
    graph_.forward(last, result);
    // Those that write in place do not go by themselves.
    for (Step* absorbed : found->steps | std::views::reverse) {
      if (absorbed->op) graph_.remove(*absorbed);
    }
    return true;
  }

  bool replace_convolution(Step& step) {
    if (!is_convolution(step) || !step.is("conv2d", "convolution") || graph_.is_pinned(step.result())) return false;
    const std::optional<Conversion> input = quantized_input(graph_, step[0], step);
    if (!input || !constant_number(input->scale) || !constant_integer(input->zero_point)) return false;
    std::optional<QuantizedLayer> layer = quantized_weight(graph_, step[1], false);
    const TensorType type = *graph_.type(input->input);
    if (!layer || layer->steps.dim() != 4 || type.rank() != 4 || !layer->is_symmetric_by_channel()) return false;
    if (!is_none(step[2]) && !(layer->bias = by_column(graph_, step[2], layer->steps.size(0))).defined()) return false;
    const std::optional<kernels::Window> window =
        window_of(2, constant(layer->steps.sizes().slice(2).vec()), step[3], step[4], step[5]);
    const std::optional<int64_t> groups = constant_integer(step.operands.back());
    if (!window || !(groups > 0) || layer->steps.size(0) % *groups || !has_integer_products()) return false;

    // A dynamic size is guessed, since the sizes only decide which layout of the weights is fastest.
    std::vector<int64_t> sizes = type.sizes;
    for (size_t d = 0; d < sizes.size(); ++d) sizes[d] = sizes[d] > 0 ? sizes[d] : d == 0 ? 1 : 56;
    const auto kernel =
        integer_convolution(*layer, {*window, *groups, *constant_number(input->scale),
                                     *constant_integer(input->zero_point), type.dtype == at::kChar, sizes});
    if (kernel) graph_.replace(step, kernel_step("integer_convolution", kernel, {input->input}));
    return kernel != nullptr;
  }

 private:
  struct Packed {
    QuantizedLayer layer;
    bool is_integer;
    std::shared_ptr<kernels::PackedLayer> kernel;
  };

  // A layer that the model calls more than once is packed once.
  std::shared_ptr<kernels::Layer> kernel_of(const QuantizedLayer& layer, bool is_integer) {
    const auto same = std::ranges::find_if(packed_, [&](const Packed& other) {
      const at::Tensor& bias = other.layer.bias;
      return other.is_integer == is_integer && is_same_view(other.layer.steps, layer.steps) &&
             other.layer.scales.equal(layer.scales) && other.layer.zero_points.equal(layer.zero_points) &&
             (bias.defined() ? layer.bias.defined() && bias.equal(layer.bias) : !layer.bias.defined());
    });
    if (same != packed_.end()) return same->kernel->copy();
    packed_.push_back({layer, is_integer, is_integer ? integer_linear(layer) : byte_linear(layer)});
    return packed_.back().kernel->copy();
  }

  Editor& graph_;
  std::vector<Packed> packed_;
};

bool replace_conversion(Editor& graph, Step& step) {
  const std::optional<Conversion> to = as_quantization(graph, step), from = as_dequantization(graph, step);
  const std::optional<Conversion>& found = to ? to : from;
  // What depends only on constants is left to be folded.
  if (!found || graph.is_pinned(step.result()) || computed(graph, found->input).defined()) return false;
  const auto kernel = to ? quantization(graph.type(step.result())->dtype, *to->least, *to->most) : dequantization();
  graph.replace(step,
                kernel_step(to ? "quantize" : "dequantize", kernel, {found->input, found->scale, found->zero_point}));
  return true;
}

}  // namespace

int keep_integers(Editor& graph) {
  int count = 0;
  Replacer replacer(graph);
  for (Step& step : graph.steps())
    count += step.op && (replacer.replace_linear(step) || replacer.replace_convolution(step));
  // Only now, since the layers look for these steps.
  for (Step& step : graph.steps()) count += replace_conversion(graph, step);
  return count;
}

}  // namespace ab::programs::integers
