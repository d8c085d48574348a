// Functions of the host language. An error in one comes back as data, so nothing unwinds through the host's frames.
#pragma once

#include <mutex>

#include "atenbind_core.h"
#include "core/objects.h"

namespace ab {

// What ab_call_fail reported.
class ClosureError : public Error {
 public:
  ClosureError(ab_error_kind kind, std::string message, uint64_t token)
      : Error(kind, std::move(message)), token(token) {}
  uint64_t token;
};

struct CallInputs {
  std::vector<at::Tensor> gradients;
  std::vector<at::Tensor> saved;
  std::vector<bool> needs_gradient;
  std::string message;
};

class Closure {
 public:
  Closure(ab_callback function, std::shared_ptr<void> context) : function_(function), context_(std::move(context)) {}
  // What it gave to ab_call_set_results. Throws a ClosureError if it failed.
  std::vector<at::Tensor> operator()(CallInputs inputs) const;

 private:
  ab_callback function_;
  std::shared_ptr<void> context_;
};

AB_HANDLE(closure, Closure);

}  // namespace ab
