#include "core/programs/frozen/replay.h"

#include <c10/core/InferenceMode.h>
#include <c10/core/StreamGuard.h>
#include <c10/util/ScopeExit.h>

#include "core/devices/backend.h"
#include "core/programs/aliasing.h"
#include "core/programs/frozen/plan.h"
#include "generated/runtime/namespaces.h"

namespace ab::programs {
namespace {

constexpr int64_t kMostGraphs = 16;
constexpr size_t kMostShapes = 64;
// The first call readies the device's libraries. Pushing out another graph takes more, since shapes that take turns
// would otherwise be captured at every call.
constexpr int64_t kCallsToCapture = 2, kCallsToDisplace = 8;

bool can_capture(const passes::Editor& graph, const passes::Step& step) {
  bool is_on_host = false;
  step.for_each_result([&](Slot slot) {
    const std::optional<TensorType> type = graph.type(passes::in_slot(slot));
    is_on_host = is_on_host || (type && type->device.is_cpu());
  });
  if (is_on_host) return false;
  if (!step.op) return step.is_pure || step.name == "return";
  const std::string& name = step.op->operator_name().name;
  if (!name.starts_with("aten::")) return is_npu_operator(name);
  // A copy of an input may lie otherwise in its storage.
  LayoutUse layout;
  layout.add(step);
  const bool reads_layout = layout.strides || name == "aten::sym_stride" || name == "aten::sym_storage_offset";
  const bool waits = name == "aten::item" || step.op->hasTag(at::Tag::data_dependent_output) ||
                     (step.op->hasTag(at::Tag::dynamic_output_shape) && name != "aten::index");
  return !reads_layout && !waits && name != "aten::_print" &&
         (step.is_pure || !step.op->hasTag(at::Tag::nondeterministic_seeded));
}

// The next replay writes over the graph's own results. Those that share memory still do in their copies.
Stack copies_of(const Stack& results) {
  Stack copies = results;
  Snapshot snapshot;
  for (c10::IValue& copy : copies) {
    if (!copy.isTensor()) continue;
    const at::Tensor tensor = copy.toTensor();
    const auto shares_it = [&](const c10::IValue& other) {
      return other.isTensor() && share_storage(other.toTensor(), tensor);
    };
    copy = std::ranges::count_if(results, shares_it) > 1 ? snapshot.copy(tensor) : tensor.clone();
  }
  return copies;
}

}  // namespace

bool can_replay(passes::Editor& graph) {
  return std::ranges::all_of(graph.steps(), [&](const passes::Step& step) { return can_capture(graph, step); });
}

Replayer::~Replayer() {
  try {
    for (Shape& shape : shapes_) drop_graph(shape);
  } catch (const c10::Error&) {
    // The device has failed, and its next use will say so.
  }
}

int64_t Replayer::graph_count() {
  const std::lock_guard lock(mutex_);
  return graph_count_;
}

// Empty unless all the tensors are dense and on one accelerator.
std::optional<c10::Device> Replayer::describe(const Stack& inputs, Key& key) const {
  std::optional<c10::Device> device;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const c10::IValue& input = inputs[i];
    if (input.isInt() || input.isBool()) key.push_back(input.toScalar().toLong());
    if (input.isDouble()) key.push_back(std::bit_cast<int64_t>(input.toDouble()));
    // Any other input is one that export fixed.
    if (!input.isTensor()) continue;
    const at::Tensor& tensor = input.toTensor();
    if (tensor.is_cpu() || tensor.is_meta() || tensor.layout() != at::kStrided || tensor.is_nested()) return {};
    if (std::exchange(device, tensor.device()).value_or(tensor.device()) != tensor.device()) return {};
    key.insert(key.end(), {tensor.device().index(), int64_t(tensor.scalar_type()), tensor.dim()});
    key.insert(key.end(), tensor.sizes().begin(), tensor.sizes().end());
    if (is_buffer_[i]) {
      key.insert(key.end(), tensor.strides().begin(), tensor.strides().end());
      key.push_back(reinterpret_cast<intptr_t>(tensor.const_data_ptr()));
    }
    for (size_t other = 0; !is_buffer_[i] && other < inputs.size(); ++other) {
      // A copy would miss the writes to the buffer.
      if (is_buffer_[other] && share_storage(inputs[other].toTensor(), tensor)) return {};
    }
  }
  return device;
}

Replayer::Shape& Replayer::remember(Key key) {
  const auto known = std::ranges::find(shapes_, key, &Shape::key);
  known == shapes_.end() ? shapes_.push_front({std::move(key)}) : shapes_.splice(shapes_.begin(), shapes_, known);
  if (shapes_.size() > kMostShapes) {
    drop_graph(shapes_.back());
    shapes_.pop_back();
  }
  return shapes_.front();
}

void Replayer::drop_graph(Shape& shape) {
  if (!shape.graph) return;
  if (finished_) finished_->synchronize();
  shape = {std::move(shape.key)};
  --graph_count_;
}

void Replayer::capture(Shape& shape, const Stack& inputs, c10::Device device,
                       c10::function_ref<void(Stack&)> run_steps) {
  Backend& backend = backend_of(device);
  for (auto oldest = shapes_.rbegin(); graph_count_ == kMostGraphs; ++oldest) drop_graph(*oldest);
  try {
    Stack fixed = inputs;
    for (size_t i = 0; i < fixed.size(); ++i) {
      // Later calls write to these in any mode.
      const c10::InferenceMode ordinary_tensors(false);
      if (fixed[i].isTensor() && !is_buffer_[i]) fixed[i] = at::empty_like(fixed[i].toTensor());
    }
    const c10::StreamGuard aside(backend.guard().getNewStream(device, 0));
    std::unique_ptr<GraphImpl> graph = backend.new_graph();
    // A pool ends with its last graph.
    if (graph_count_ == 0) pool_ = backend.new_pool();
    Stack results = fixed;
    graph->capture_begin({0, pool_}, CaptureMode::ThreadLocal);
    run_steps(results);
    graph->capture_end();
    shape.graph = std::move(graph), shape.inputs = std::move(fixed), shape.results = std::move(results);
    ++graph_count_;
  } catch (const c10::Error&) {
    // The device has no graphs, or a step waited for it. Nothing has run, and a real fault recurs in the plain call.
    shape.has_failed = true;
  }
}

void Replayer::replay(Shape& shape, Stack& stack, c10::Stream stream) {
  const c10::StreamGuard on_its_device(stream);
  if (!finished_) finished_.emplace(stream.device_type());
  finished_->block(stream);
  const auto mark_end = c10::make_scope_exit([&] { finished_->record(stream); });
  for (size_t i = 0; i < stack.size(); ++i) {
    if (stack[i].isTensor() && !is_buffer_[i]) shape.inputs[i].toTensor().copy_(stack[i].toTensor());
  }
  shape.graph->replay();
  stack = copies_of(shape.results);
}

void Replayer::run(Stack& stack, c10::function_ref<void(Stack&)> run_steps) {
  Key key;
  const std::optional<c10::Device> device = describe(stack, key);
  if (!device) return run_steps(stack);
  Backend& backend = backend_of(*device);
  const c10::Stream stream = backend.guard().getStream(*device);
  // The caller is capturing a graph of its own, which the steps then join.
  if (backend.is_capturing(stream)) return run_steps(stack);

  std::unique_lock lock(mutex_);
  Shape& shape = remember(std::move(key));
  const int64_t needed = graph_count_ < kMostGraphs ? kCallsToCapture : kCallsToDisplace;
  if (!shape.graph && !shape.has_failed && ++shape.calls >= needed) capture(shape, stack, *device, run_steps);
  if (shape.graph) return replay(shape, stack, stream);
  lock.unlock();
  run_steps(stack);
}

}  // namespace ab::programs
