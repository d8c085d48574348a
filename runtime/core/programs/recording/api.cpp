// The C functions of recording.
#include "core/programs/program.h"
#include "core/programs/recorder.h"
#include "core/programs/tree.h"

using namespace ab;
using namespace ab::programs;

namespace {

// Whatever is wrong with its arguments, the call that ends a recording ends it.
struct EndsRecording {
  ~EndsRecording() { cancel_recording(); }
};

}  // namespace

ab_error* ab_record_begin(const ab_tensor* inputs, int inputs_len, int freeze_reads) {
  return guarded(__func__, [&] { begin_recording(in::tensors(inputs, inputs_len, "inputs"), {}, freeze_reads); });
}

ab_error* ab_record_begin_call(ab_value args, ab_value kwargs, int freeze_reads) {
  return guarded(
      __func__, [&] { begin_recording(optional_value(args, "args"), optional_value(kwargs, "kwargs"), freeze_reads); });
}

ab_error* ab_record_name(const char* name, ab_tensor tensor) {
  return guarded(__func__, [&] { name_recorded(std::string(in::string(name, "name")), in::tensor(tensor, "tensor")); });
}

ab_error* ab_record_end(ab_program* result, const ab_tensor* results, int results_len) {
  return guarded(__func__, [&] {
    const EndsRecording always;
    const at::TensorList tensors = in::tensors(results, results_len, "results");
    const std::vector<c10::IValue> all(tensors.begin(), tensors.end());
    give_new(result, end_recording(all.size() == 1 ? all[0] : make_tuple(all)));
  });
}

ab_error* ab_record_end_call(ab_program* result, ab_value results) {
  return guarded(__func__, [&] {
    const EndsRecording always;
    give_new(result, end_recording(in::value(results, "results")));
  });
}

void ab_record_cancel() { cancel_recording(); }
