// Computes now what depends only on weights and fixed sizes, and removes the assertions that this proves.
#include "core/programs/passes/passes.h"
#include "core/programs/passes/patterns.h"

namespace ab::programs::passes {
namespace {

// A result may be this much larger than its operands, beyond what widening them from one byte to four takes.
constexpr double kMostGrowth = 16 << 20;

bool is_assertion(const Step& step) {
  return step.is("_assert_scalar", "_assert_async", "_assert_async.msg", "_assert_tensor_metadata",
                 "sym_constrain_range", "sym_constrain_range_for_size");
}

bool is_small_enough(const Editor& graph, Step& step) {
  if (step.is("expand")) return true;
  double room = kMostGrowth;
  for (Operand& operand : step.operands) {
    for_each_constant_tensor(operand,
                             [&](at::Tensor& tensor) { room += 4.0 * tensor.numel() * tensor.element_size(); });
  }
  step.for_each_result([&](Slot slot) {
    if (const std::optional<TensorType> type = graph.type(in_slot(slot))) {
      double bytes = c10::elementSize(type->dtype);
      for (const int64_t size : type->sizes) bytes *= std::abs(size);
      room -= bytes;
    }
  });
  return room >= 0;
}

std::optional<int64_t> fixed_size(const Editor& graph, const Step& step) {
  const std::optional<TensorType> type = graph.type(step[0]);
  const std::optional<int64_t> dimension = constant_integer(step[1]);
  if (!type || !dimension || *dimension < 0 || *dimension >= type->rank() || graph.is_written(step[0]))
    return std::nullopt;
  return type->sizes[*dimension] >= 0 ? std::optional(type->sizes[*dimension]) : std::nullopt;
}

}  // namespace

int fold_constants(Editor& graph) {
  int count = 0;
  Stack frame(graph.slot_count());
  for (Step& step : graph.steps()) {
    if (const auto size = step.is("sym_size.int") ? fixed_size(graph, step) : std::nullopt) {
      graph.forward(step.result(), constant(*size)), ++count;
      continue;
    }
    if (step.kernel || !(step.is_pure || is_assertion(step)) || !std::ranges::all_of(step.operands, is_constant))
      continue;
    std::vector<Slot> results;
    step.for_each_result([&](Slot slot) { results.push_back(slot); });
    if (std::ranges::any_of(results, [&](Slot slot) { return graph.is_written(in_slot(slot)); })) continue;
    if (!is_small_enough(graph, step)) continue;
    try {
      Stack stack;
      step.run(frame, stack);
    } catch (const std::exception&) {
      // It fails when the program is called, as it did before.
      continue;
    }
    for (const Slot slot : results) graph.forward(in_slot(slot), constant(std::exchange(frame[slot], {})));
    graph.remove(step);
    ++count;
  }
  return count;
}

}  // namespace ab::programs::passes
