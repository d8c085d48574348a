// Which values a pass may move, share or lay out differently without changing what the program computes.
#include <numeric>

#include "core/programs/passes/editor.h"

namespace ab::programs::passes {
namespace {

// Its result depends on where its operand's elements lie.
bool reads_layout(const Step& step) {
  for (const char* start : {"as_strided", "_reshape_alias", "sym_stride", "sym_storage_offset", "sym_is_contiguous",
                            "is_contiguous", "stride", "storage_offset", "view.dtype", "view_copy.dtype",
                            "view_as_complex", "set_", "set.", "resize", "_assert_tensor_metadata"}) {
    if (step.name.starts_with(start)) return true;
  }
  return false;
}

// It refuses or misreads some layouts. Most of these are the kernels behind operators that make a copy first.
bool needs_layout(const Step& step) {
  for (const char* start : {"native_group_norm", "_pdist_forward", "_embedding_bag", "_scaled_", "_weight_", "_thnn_",
                            "mkldnn_", "cudnn_", "_cudnn_", "miopen_"}) {
    if (step.name.starts_with(start)) return true;
  }
  return step.is("view", "view_as", "_unsafe_view");
}

// Unlike reshape or contiguous, it shares its operand's memory whatever the layout.
bool always_views(const Step& step) {
  return !step.written.empty() ||
         step.is("slice.Tensor", "select.int", "narrow", "permute", "transpose.int", "t", "unsqueeze", "squeeze",
                 "squeeze.dim", "squeeze.dims", "expand", "split.Tensor", "split_with_sizes", "chunk", "unbind.int",
                 "diagonal", "alias", "detach");
}

bool ignores_layout(const Step& step) {
  return step.is("linear", "mm", "addmm", "bmm", "embedding", "layer_norm", "native_layer_norm", "sym_size.int");
}

}  // namespace

bool is_opaque(const Step& step) {
  if (step.kernel || reads_layout(step)) return false;
  const bool is_atens = step.op && step.name.find("::") == std::string::npos;
  // Random numbers are drawn in the order of memory.
  if (is_atens) return needs_layout(step) || (!step.is_pure && step.op->hasTag(at::Tag::nondeterministic_seeded));
  return step.function && !step.is_pure;
}

void Editor::find_written() {
  // Values that may share memory form a group. Any two inputs may, since the caller chooses them.
  std::vector<Slot> groups(values_.size());
  std::iota(groups.begin(), groups.end(), 0);
  const auto group_of = [&](Slot slot) {
    while (groups[slot] != slot) slot = groups[slot] = groups[groups[slot]];
    return slot;
  };
  const auto join = [&](Slot a, Slot b) { groups[group_of(a)] = group_of(b); };
  for (const Slot input : inputs_) join(input, inputs_[0]);
  for (const Step& step : steps_) {
    for (const size_t place : step.viewed) {
      step[place].for_each_slot([&](Slot base) { step.for_each_result([&](Slot view) { join(view, base); }); });
    }
  }
  std::vector<bool> is_changed(values_.size());
  for (const Step& step : steps_) {
    for (const size_t place : step.written)
      step[place].for_each_slot([&](Slot slot) { is_changed[group_of(slot)] = true; });
  }
  for (Slot slot = 0; slot < values_.size(); ++slot) {
    values_[slot].is_written = is_changed[group_of(slot)];
    values_[slot].may_view_input = !inputs_.empty() && group_of(slot) == group_of(inputs_[0]);
  }
}

void Editor::find_returned_and_pinned() {
  for (Value& value : values_) value.is_returned = value.shows_layout = false;
  const auto mark = [&](const Operand& operand, bool Value::* which) {
    operand.for_each_slot([&](Slot slot) { values_[slot].*which = true; });
  };
  for (const Operand& result : steps_.back().operands) mark(result, &Value::is_returned);
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    bool is_returned = false, shows_layout = reads_layout(*step);
    step->for_each_result([&](Slot slot) {
      is_returned = is_returned || values_[slot].is_returned;
      shows_layout = shows_layout || (values_[slot].shows_layout && !ignores_layout(*step));
    });
    for (const size_t place : step->viewed) {
      if (is_returned) mark((*step)[place], &Value::is_returned);
      // Whether the write reaches the base depends on whether this step copies.
      if (is_written((*step)[place]) && !always_views(*step)) mark((*step)[place], &Value::shows_layout);
    }
    const bool is_unknown = is_opaque(*step);
    for (size_t place = 0; place < step->operands.size(); ++place) {
      const Operand& operand = (*step)[place];
      // The result of a write in place is laid out as its target was.
      const bool passes_layout = step->written.empty() || std::ranges::count(step->viewed, place) > 0;
      // restore_layouts makes such an operand contiguous again.
      const bool can_restore = step->was_contiguous(place) && !is_written(operand);
      if ((shows_layout && passes_layout) || (is_unknown && !can_restore)) mark(operand, &Value::shows_layout);
    }
  }
}

}  // namespace ab::programs::passes
