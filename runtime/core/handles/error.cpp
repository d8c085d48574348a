#include "core/handles/error.h"

#include <c10/core/DeviceType.h>

#include <new>
#include <stdexcept>
#include <string_view>

#include "atenbind_core.h"

struct ab_error {
  ab_error_kind kind;
  std::string name;
  std::string message;
  uint64_t token = 0;
};

namespace ab {
namespace {

// Returned when there is no memory even for the error.
ab_error no_memory{AB_ERROR_OUT_OF_MEMORY, "", "out of memory"};

template <class Exception>
bool is(const std::exception& error) {
  return dynamic_cast<const Exception*>(&error) != nullptr;
}

ab_error_kind kind_of(const std::exception& error, std::string_view cause) {
  if (const auto* ours = dynamic_cast<const Error*>(&error)) return ours->kind();
  // These are the words of c10's device interfaces for a function that a backend has not implemented.
  for (const char* words : {"Backend doesn't support", "Backend doesn`t support", "getMemoryInfo is not implemented"}) {
    if (cause.starts_with(words)) return AB_ERROR_UNAVAILABLE;
  }
  if (is<c10::IndexError>(error) || is<std::out_of_range>(error)) return AB_ERROR_INDEX;
  if (is<c10::ValueError>(error) || is<std::invalid_argument>(error)) return AB_ERROR_VALUE;
  if (is<c10::TypeError>(error)) return AB_ERROR_TYPE;
  if (is<c10::NotImplementedError>(error)) return AB_ERROR_NOT_IMPLEMENTED;
  if (is<c10::LinAlgError>(error)) return AB_ERROR_LINALG;
  if (is<c10::OutOfMemoryError>(error) || is<std::bad_alloc>(error)) return AB_ERROR_OUT_OF_MEMORY;
  // The CPU allocator throws a plain c10::Error.
  if (cause.find("DefaultCPUAllocator: ") != cause.npos) return AB_ERROR_OUT_OF_MEMORY;
  return AB_ERROR_RUNTIME;
}

std::string cause_of(const std::exception& error) {
  const auto* torch_error = dynamic_cast<const c10::Error*>(&error);
  std::string_view text = torch_error ? torch_error->what_without_backtrace() : error.what();
  // Some errors quote another's what(), backtrace included; a missing kernel is followed by pages of registrations.
  for (const char* tail : {"\nException raised from ", " This could be because the operator doesn't exist"}) {
    text = text.substr(0, text.find(tail));
  }
  return std::string(text.substr(0, text.find_last_not_of(" \n") + 1));
}

// The autograd engine finds streams only on PyTorch's one accelerator, and asserts on meeting any other device.
bool is_backward_beside_npu(std::string_view cause) {
  return cause.starts_with("opt_") && cause.find("INTERNAL ASSERT FAILED") != cause.npos &&
         cause.find("torch/csrc/autograd/") != cause.npos && c10::is_privateuse1_backend_registered();
}

constexpr const char* kOneAccelerator =
    "PyTorch's autograd supports one accelerator in a process, and npu became that when it was first used. Run "
    "backward passes on CUDA, XPU or MPS in a process that makes nothing on npu";

ab_error* make_error(ab_error_kind kind, const char* name, const std::string& cause) {
  return new ab_error{kind, name, name + (": " + cause)};
}

}  // namespace

ab_error* current_error(const char* name) noexcept {
  try {
    try {
      throw;
    } catch (const std::exception& error) {
      const std::string cause = cause_of(error);
      if (is_backward_beside_npu(cause)) return make_error(AB_ERROR_UNAVAILABLE, name, kOneAccelerator);
      ab_error* made = make_error(kind_of(error, cause), name, cause);
      if (const auto* from_closure = dynamic_cast<const ClosureError*>(&error)) made->token = from_closure->token;
      return made;
    } catch (...) {
      return make_error(AB_ERROR_RUNTIME, name, "an exception of unknown type");
    }
  } catch (...) {
    return &no_memory;
  }
}

}  // namespace ab

const char* ab_error_message(const ab_error* error) { return error ? error->message.c_str() : ""; }

const char* ab_error_operator(const ab_error* error) { return error ? error->name.c_str() : ""; }

ab_error_kind ab_error_get_kind(const ab_error* error) { return error ? error->kind : 0; }

uint64_t ab_error_token(const ab_error* error) { return error ? error->token : 0; }

void ab_error_free(ab_error* error) {
  // no_memory must not be deleted. Recognise it by its empty name, since each library of stubs has its own copy.
  if (error && !error->name.empty()) delete error;
}
