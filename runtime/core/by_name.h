// Calls through the dispatcher's boxed interface, for operators that the installed torch's headers do not declare in
// exactly our form: other namespaces, and aten operators that drifted or are gone.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <optional>
#include <string>
#include <vector>

namespace ab {

// How a declared schema maps onto the registered one. Construction fails with both schemas where it cannot.
class Route {
 public:
  explicit Route(const char* declared);
  torch::jit::Stack call(torch::jit::Stack arguments) const;

 private:
  [[noreturn]] void refuse(const std::string& reason) const;
  void match_arguments();
  void match_results() const;
  torch::jit::Stack rearrange(torch::jit::Stack arguments) const;

  const char* text_;
  c10::FunctionSchema declared_;
  c10::OperatorHandle operator_;
  // For each registered argument, the declared one that supplies it; none where its default does.
  std::vector<std::optional<size_t>> sources_;
  // Declared arguments that no longer exist. The call goes through while they are at their defaults.
  std::vector<size_t> dropped_;
  bool same_order_ = true;
};

// Gives `Operator`, which has a `schema`, the `call` that at::_ops has.
template <class Operator>
struct ByName {
  template <class... Arguments>
  static torch::jit::Stack call(Arguments&&... arguments) {
    // A failed construction is tried again, so the operator's library may be loaded after a first call. Never
    // destroyed, since other threads may be calling while the process exits.
    static const Route* const route = new Route(Operator::schema);
    torch::jit::Stack stack;
    stack.reserve(sizeof...(Arguments));
    (stack.emplace_back(std::forward<Arguments>(arguments)), ...);
    return route->call(std::move(stack));
  }
};

}  // namespace ab
