// The C functions of frozen programs.
#include "core/programs/frozen/frozen.h"

using namespace ab;
using namespace ab::programs;

namespace {

const Frozen& frozen_of(ab_program handle) {
  const auto* const frozen = dynamic_cast<const Frozen*>(in::object(handle, "self").get());
  if (!frozen) fail(AB_ERROR_VALUE, "the program is not frozen: use what freeze() returns");
  return *frozen;
}

}  // namespace

ab_error* ab_program_freeze(ab_program* result, ab_program self) {
  return guarded(__func__, [&] {
    const ProgramPointer& program = in::object(self, "self");
    const ab_program_kind kind = program->kind();
    if (kind == AB_PROGRAM_FROZEN) fail(AB_ERROR_VALUE, "the program is frozen already");
    if (kind != AB_PROGRAM_EXPORTED) {
      fail(AB_ERROR_NOT_IMPLEMENTED, kind == AB_PROGRAM_TORCHSCRIPT ? "TorchScript" : "an AOTInductor package",
           " cannot be frozen: freeze what torch.export.save wrote, or a recording");
    }
    const auto turn = program->take_turn();
    give_new(result, ProgramPointer(std::make_shared<Frozen>(static_cast<const Exported&>(*program))));
  });
}

ab_error* ab_program_session(ab_program* result, ab_program self) {
  return guarded(__func__, [&] { give_new(result, frozen_of(self).session()); });
}

ab_error* ab_program_optimizations(ab_value* result, ab_program self) {
  return guarded(__func__, [&] {
    const c10::impl::GenericDict counts = make_dict();
    for (const auto& [name, count] : frozen_of(self).plan().optimizations()) counts.insert(name, count);
    if (const int64_t graphs = frozen_of(self).graph_count()) counts.insert("replay_graphs", graphs);
    give_new(result, counts);
  });
}

ab_error* ab_program_profile(ab_value* result, ab_program self, ab_value args, ab_value kwargs) {
  return guarded(__func__, [&] {
    const Seconds seconds = frozen_of(self).profile(optional_value(args, "args"), optional_value(kwargs, "kwargs"));
    std::multimap<double, std::string, std::greater<>> longest_first;
    for (const auto& [name, taken] : seconds) longest_first.emplace(taken, name);
    const c10::impl::GenericDict times = make_dict();
    for (const auto& [taken, name] : longest_first) times.insert(name, taken);
    give_new(result, times);
  });
}
