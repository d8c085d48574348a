#include "core/programs/recorder.h"

#include <ATen/autocast_mode.h>
#include <torch/library.h>

#include "core/elements.h"
#include "core/programs/transcript.h"

// From torch/csrc/autograd/graph_task.h, which takes seconds to parse.
namespace torch::autograd {
TORCH_API int get_current_graph_task_id();
}

namespace ab::programs {
namespace {

struct Recording {
  Transcript transcript;
  bool freezes_reads;
  bool began_with_grad = c10::GradMode::is_enabled();
  // Set when an operator ran but could not be written down. Its caller may have ignored the error.
  std::string failure = {};
};

thread_local std::unique_ptr<Recording> recording;

Recording& current_recording() {
  if (!recording) fail(AB_ERROR_VALUE, "this thread is not recording");
  return *recording;
}

void note_read() {
  if (!is_recording() || !recording || recording->freezes_reads) return;
  fail(AB_ERROR_CAPTURE,
       "a tensor's value is read while recording, and the program would keep today's value for every input: compute "
       "with tensors instead, or allow it with freeze_reads");
}

struct Observer final : ElementObserver {
  void read(const at::Tensor&) override { note_read(); }
  void filled(const at::Tensor& tensor) override {
    if (!is_recording()) return;
    const Unrecorded insides;
    recording->transcript.add_fresh(tensor);
  }
} observer;

bool gives_tensors(const c10::FunctionSchema& schema) {
  return std::ranges::any_of(schema.returns(), [](const c10::Argument& result) {
    c10::TypePtr type = result.type();
    while (type->containedTypeSize() == 1) type = type->containedType(0);
    return type->kind() == c10::TypeKind::TensorType;
  });
}

// Otherwise it asks about a shape, a dtype or the like.
bool reads_values(const c10::OperatorHandle& op) {
  const std::string& name = op.schema().name();
  return op.hasTag(at::Tag::data_dependent_output) || name == "aten::is_nonzero" || !name.starts_with("aten::");
}

bool is_bookkeeping(const std::string& name) {
  return name == "aten::requires_grad_" || name == "aten::retain_grad" || name == "aten::record_stream" ||
         name.starts_with("profiler::");
}

std::vector<Mode> current_modes() {
  std::vector<Mode> modes;
  if (c10::GradMode::is_enabled() != recording->began_with_grad)
    modes.push_back(grad_mode(c10::GradMode::is_enabled()));
  for (const c10::DeviceType device : {c10::kCPU, c10::kCUDA, c10::kPrivateUse1}) {
    if (at::autocast::is_autocast_enabled(device))
      modes.push_back(autocast_mode(device, at::autocast::get_autocast_dtype(device)));
  }
  return modes;
}

void record_operator(const c10::OperatorHandle& op, Stack* stack) {
  const c10::FunctionSchema& schema = op.schema();
  const bool is_query = !schema.returns().empty() && !schema.is_mutable() && !gives_tensors(schema);
  if (is_query && reads_values(op)) note_read();
  const Unrecorded insides;
  // A thread that was handed another's modes has the key, but no recording.
  if (!recording || is_query || is_bookkeeping(schema.name())) return op.callBoxed(stack);
  if (torch::autograd::get_current_graph_task_id() != -1) {
    fail(AB_ERROR_CAPTURE, "a backward pass cannot be recorded: record the forward pass, and train the program");
  }
  Transcript& transcript = recording->transcript;
  if (schema.name() == "aten::lift_fresh") {
    transcript.add_fresh(stack->back().toTensor());
    return;
  }
  Transcript::Step step =
      transcript.begin_step(op, torch::jit::last(*stack, schema.arguments().size()), current_modes());
  op.callBoxed(stack);
  try {
    transcript.end_step(std::move(step), op, torch::jit::last(*stack, schema.returns().size()));
  } catch (const c10::Error& error) {
    recording->failure = c10::str(op.operator_name(), ": ", error.msg());
    throw;
  }
}

void on_operator(const c10::OperatorHandle& op, Stack* stack) {
  try {
    record_operator(op, stack);
  } catch (Error& error) {
    // The caller may be a composite function, or Python's torch, whose error would not say which operator it was.
    if (error.kind() == AB_ERROR_CAPTURE) error.add_context(c10::str("in ", op.operator_name()));
    throw;
  }
}

}  // namespace

void begin_recording(const c10::IValue& args, const c10::IValue& kwargs, bool freezes_reads) {
  if (recording) fail(AB_ERROR_VALUE, "this thread is already recording");
  // Never destroyed, since other threads may be calling while the process exits.
  [[maybe_unused]] static const torch::Library* const fallback = [] {
    auto* library = new torch::Library(torch::Library::IMPL, "_", kRecordingKey, __FILE__, __LINE__);
    library->fallback(torch::CppFunction::makeFromBoxedFunction<on_operator>());
    return library;
  }();
  recording.reset(new Recording{Transcript(args, kwargs), freezes_reads});
  c10::impl::tls_set_dispatch_key_included(kRecordingKey, true);
  element_observer = &observer;
}

void name_recorded(const std::string& name, const at::Tensor& tensor) {
  const Unrecorded insides;
  current_recording().transcript.name(name, tensor);
}

ProgramPointer end_recording(const c10::IValue& results) {
  Recording ended = std::move(current_recording());
  if (!is_recording()) ended.failure = "the thread was given other modes, which interrupted the recording";
  cancel_recording();
  if (!ended.failure.empty()) fail(AB_ERROR_CAPTURE, "an operator could not be recorded: ", ended.failure);
  return ended.transcript.finish(results);
}

void cancel_recording() noexcept {
  c10::impl::tls_set_dispatch_key_included(kRecordingKey, false);
  element_observer = nullptr;
  recording.reset();
}

}  // namespace ab::programs
